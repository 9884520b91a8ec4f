"""Machines of every size, the command line, the kernel log, NMIs, panics and power."""

import re
import struct
import subprocess
import time

import pytest
from harness import archive
from tracefs import ROOT as TRACING
from tracekern import build

PANIC_STATUS = 3
CR4_SMEP_AND_SMAP = 3 << 20
EFER_NX = 1 << 11


def boot_with_init(boot, init, **options):
    image = build.read_product(build.INITRAMFS) + archive({"/init": init})
    return boot(initrd=image, wait=False, **options)


def per_cpu_register(guest, name):
    values = re.findall(rf"{name}=([0-9a-f]+)", guest.monitor("info registers -a"))
    return [int(value, 16) for value in values]


@pytest.mark.layer("posix")
@pytest.mark.parametrize("cpus, memory", [(1, 64), (16, 64), (3, 8192)])
def test_every_cpu_and_all_memory_are_used(boot, cpus, memory):
    guest = boot(cpus=cpus, memory=memory)
    assert guest.check("cat /sys/devices/system/cpu/online").endswith(f"{cpus - 1}\n")
    assert guest.check("sched-cases affinity-moves-tasks") == "ok\n"
    total_kib = int(re.search(r"MemTotal: +(\d+)", guest.check("cat /proc/meminfo"))[1])
    assert 0.9 * memory < total_kib / 1024 <= memory


@pytest.mark.parametrize("cpu, protections", [("qemu64", 0), ("max", CR4_SMEP_AND_SMAP)])
def test_protections_are_on_wherever_the_cpu_has_them(boot, cpu, protections):
    guest = boot(cpu=cpu, tools=False)
    assert [cr4 & CR4_SMEP_AND_SMAP for cr4 in per_cpu_register(guest, "CR4")] == [protections] * 2
    assert [efer & EFER_NX for efer in per_cpu_register(guest, "EFER")] == [EFER_NX] * 2


def test_a_cpu_without_nx_still_works(boot):
    assert boot(cpu="qemu64,-nx", tools=False).check("echo up") == "up\n"


def test_the_date_is_the_hosts(boot):
    before = time.time()
    date = int(boot().check_busybox("date +%s"))
    assert before - 3 <= date <= time.time() + 1


def test_unknown_options_reach_init(boot):
    guest = boot_with_init(boot, '#!/bin/sh\necho "<$one|$two|$trace_buf_size>"; poweroff\n',
                           append='quiet bare one=1 two="a  b" trace_buf_size=64K')
    assert guest.wait_for_exit() == 0
    assert "<1|a  b|>" in guest.log


@pytest.mark.parametrize("append, shown", [("", True), ("quiet", False)])
def test_quiet_keeps_the_log_off_the_console(boot, append, shown):
    guest = boot(append=append, tools=False)
    assert ("Running /init" in guest.log) == shown
    assert re.search(r"\[ *\d+\.\d{6}\] Running /init\n", guest.check("dmesg"))


@pytest.mark.layer("posix")
def test_the_log_keeps_its_newest_lines(guest):
    log = guest.check_busybox("for i in $(seq 600); do echo line $i >/dev/kmsg; done; dmesg -c")
    numbers = [int(number) for number in re.findall(r"\] line (\d+)", log)]
    assert numbers == list(range(numbers[0], 601)) and 1 < numbers[0] < 100
    assert guest.check("dmesg") == ""


def test_nmis_are_safe_during_system_calls_and_patching(boot):
    guest = boot(cpus=3, cpu="max")
    guest.check(f"echo printk:console > {TRACING}/set_event")
    guest.write_file("/tmp/load", f"""
        enable={TRACING}/events/raw_syscalls/enable
        echo 0 > {TRACING}/set_event_pid; echo started
        while :; do echo 1 > $enable; echo 0 > $enable; done""")
    guest.start("busybox sh /tmp/load")
    guest.expect("started")
    for _ in range(300):
        guest.monitor("nmi")
    guest.send("\x03")
    guest.wait_for_prompt()
    assert set(re.findall(r"NMI on CPU (\d)", guest.check("dmesg"))) == {"0", "1", "2"}
    assert re.search(r" d.[zZ].*console: NMI on CPU", guest.check(f"cat {TRACING}/trace"))


def test_panic_has_a_backtrace_and_the_last_records(boot):
    guest = boot(cpus=4, tools=False)
    guest.check(f"echo last-words > {TRACING}/trace_marker")
    guest.start("echo panic > /sys/kernel/debug/crash")
    assert guest.wait_for_exit() == PANIC_STATUS
    assert re.search(r"^Kernel panic: .*^Backtrace:.* panic\+0x.* syscall_entry\+0x.*last-words",
                     guest.log, re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("init, message", [
    ("#!/bin/sh\nexit 7\n", "init exited with status 7"),
    ("#!/bin/absent\n", "cannot run /init: it, or its interpreter, is not in the initramfs"),
    ("just text", "cannot run /init: it is not a valid x86_64 program or script"),
])
def test_losing_init_is_a_clear_panic(boot, init, message):
    guest = boot_with_init(boot, init)
    assert guest.wait_for_exit() == PANIC_STATUS
    assert f"Kernel panic: {message}" in guest.log


@pytest.mark.parametrize("command", ["poweroff -f", "reboot -f"])
def test_power_off_and_restart_end_qemu(boot, command):
    guest = boot(cpus=4)
    guest.start(f"busybox {command}")
    assert guest.wait_for_exit() == 0


def kernel_symbols():
    """(address, size, name) for each function and object of the final link."""
    listing = subprocess.check_output(["nm", "-S", build.product("tracekern.elf")], text=True)
    rows = [line.split() for line in listing.splitlines()]
    # Task locals have the kind "?": their values are offsets, not addresses.
    return [(int(row[0], 16), int(row[1], 16), row[3]) for row in rows
            if len(row) == 4 and row[2] != "?"]


def test_the_embedded_symbols_match_the_final_link(guest):
    rows = [line.split() for line in guest.check("cat /proc/kallsyms").splitlines()]
    embedded = {(int(address, 16), name) for address, _, name in rows}
    assert {(address, name) for address, _, name in kernel_symbols()} <= embedded


def test_no_site_lies_on_the_way_to_holding_a_cpu(tmp_path):
    table = tmp_path / "sites"
    subprocess.run(["objcopy", "-O", "binary", "-j", "__jump_table",
                    build.product("tracekern.elf"), table], check=True)
    sites = [code for code, _, _ in struct.iter_unpack("<3Q", table.read_bytes())]
    path = re.compile(r"(trap|irq)_dispatch|nmi_|text_patch_|hold|apic_|send_command|memcpy")
    functions = [symbol for symbol in kernel_symbols() if path.match(symbol[2])]
    assert sites and len(functions) > 10
    assert [name for start, size, name in functions
            if any(start <= site < start + size for site in sites)] == []
