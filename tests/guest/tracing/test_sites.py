"""Sites as they are in the running kernel's text."""

import re
import struct
import subprocess
from collections import defaultdict

import pytest
from harness import TORTURE
from tracefs import ROOT
from tracekern import build

NOP = bytes.fromhex("0f1f440000")
KERNEL_BASE = 0xffffffff80000000


@pytest.fixture(scope="module")
def sites(tmp_path_factory):
    """{tracepoint: [(site, target), ...]}, from the ELF's own sections."""
    kernel, table = build.product("tracekern.elf"), tmp_path_factory.mktemp("sites") / "table"
    subprocess.run(["objcopy", "-O", "binary", "-j", "__jump_table", kernel, table], check=True)
    names = {int(address, 16): name for address, name in re.findall(
        r"^(\w+) .* __tracepoints\t\w+ __tracepoint_(\w+)$",
        subprocess.check_output(["objdump", "-t", kernel], text=True), re.MULTILINE)}
    result = defaultdict(list)
    for site, target, tracepoint in struct.iter_unpack("<QQQ", table.read_bytes()):
        result[names[tracepoint]].append((site, target))
    return result


def code_at(guest, site):
    dump = guest.monitor(f"xp /5xb {site - KERNEL_BASE:#x}")
    return bytes(int(byte, 16) for byte in re.findall(r"0x(\w\w)\b", dump))


def jump(site, target):
    return b"\xe9" + struct.pack("<i", target - site - len(NOP))


def test_every_site_of_an_event_goes_from_nop_to_jmp_and_back(guest, sites):
    name = max(sorted(set(sites) - {"irq_disable", "irq_enable"}),  # which are no events
               key=lambda name: len(sites[name]))
    assert len(sites[name]) > 1
    bystander, _ = sites["sys_enter_getppid"][0]

    def code():
        return [code_at(guest, site) for site, _ in sites[name]]

    assert code() == [NOP] * len(sites[name])
    guest.check(f"echo {name} > {ROOT}/set_event")
    assert code() == [jump(*site) for site in sites[name]]
    assert code_at(guest, bystander) == NOP
    guest.check(f"echo > {ROOT}/set_event")
    assert code() == [NOP] * len(sites[name])


def test_every_event_has_a_site_but_the_exits_of_calls_that_never_return(guest, sites):
    events = guest.check(f"cat {ROOT}/available_events").split()
    assert [event for event in events if event.split(":")[1] not in sites] == [
        "syscalls:sys_exit_exit", "syscalls:sys_exit_exit_group"]


@pytest.mark.layer("posix")
def test_every_cpu_follows_each_switch_under_load(boot):
    rounds = 2000 if TORTURE else 50
    guest = boot(cpus=4)
    assert guest.check(f"toggle-race {rounds}", timeout=rounds) == f"{rounds} rounds on 4 CPUs\n"
