"""bpf(2), with programs assembled by hand. The cases are in programs/bpf-*.c."""

import re
import threading

import pytest

from command import build_module
from c_cases import program_cases
from tracefs import ROOT

GUEST_OPTIONS = {"cpus": 4}

# Caches keep an empty slab each. One map lost by each killed tracer would be far more.
SLACK_KIB = 128

TOWER = """#include <kernel/module.h>
#define CREATE_TRACE_POINTS
#include <trace/tracepoint.h>
#undef TRACE_SYSTEM
#define TRACE_SYSTEM tower
TRACE_EVENT(bell, TP_PROTO(int a, signed char b, long c), TP_ARGS(a, b, c),
    TP_STRUCT__entry(__field(int, a)), TP_fast_assign(__entry->a = a;),
    TP_printk("a=%d", __entry->a));
static void hear(void *data, int a, signed char b, long c) { pr_info("heard %d", a); }
static int ring(struct file *file) { trace_bell(-1, -2, -3); return 0; }
static const struct file_ops ops = { .open = ring };
static int __init start(void) {
    return register_trace_bell(hear, NULL) ?: proc_create("bell", 0444, &ops);
}
static void __exit stop(void) { proc_remove("bell"); unregister_trace_bell(hear, NULL); }
module_init(start); module_exit(stop); MODULE_LICENSE("GPL");
"""


@pytest.mark.parametrize("case", program_cases("bpf-maps", "bpf-tool-maps", "bpf-programs",
                                               "bpf-attach", "bpf-links"))
def test_case(guest, case):
    assert guest.run(case) == ("ok\n", 0)


@pytest.mark.layer("probes")
def test_kprobes_know_their_function(guest):
    address = guest.check("grep -w __x64_sys_getpgid /proc/kallsyms").split()[0]
    output = guest.check("bpf-links with-probes-kprobes-know-their-function")
    assert output.split() == [address, address, "ok"]


def test_what_is_unsupported_is_named_in_the_log(guest):
    guest.check("bpf-maps bad-maps-are-refused && bpf-programs attributes-of-any-age-are-read")
    log = guest.check("dmesg")
    for name in ("bpf: maps other than", "bpf: a flag", "bpf: command 6"):
        assert name in log


def test_tracers_leave_no_memory_behind(guest):
    def memory():
        lines = re.findall(r"^(\w+): +(\d+)", guest.check("cat /proc/meminfo"), re.M)
        return {name: int(kib) for name, kib in lines}

    load = ("bpf-attach a-killed-tracer-leaves-nothing && bpf-maps oversized-maps-are-refused && "
            "bpf-maps a-mapping-shows-the-values && bpf-programs unsafe-accesses-are-refused")
    guest.check(load)
    before = memory()
    guest.check(load)
    after = memory()
    assert before["MemFree"] - after["MemFree"] < SLACK_KIB
    assert before["Shmem"] == after["Shmem"]


def test_machine_code_is_not_writable_and_goes_with_its_program(guest):
    def rights(address):
        return re.findall(rf"^{address[:-3]}000: \w+ (\S)\S{{7}}(\S)", guest.monitor("info tlb"),
                          re.M)

    guest.start("bpf-attach with-watcher-code-is-shown")
    address = guest.expect(r"code at \w+\.").split()[-1].rstrip(".")
    assert rights(address) == [("-", "-")]  # neither "no execution" nor "writable"
    guest.send("\n")
    assert guest.finish().status == 0
    assert rights(address) == []


def test_an_nmi_finds_every_key_and_is_refused_a_lock_that_its_cpu_holds(guest):
    finished = threading.Event()

    def raise_nmis():
        while not finished.is_set():
            guest.monitor("nmi")

    guest.start("bpf-attach with-watcher-nmis-meet-a-locked-map")
    guest.expect("started")
    raiser = threading.Thread(target=raise_nmis)
    raiser.start()
    try:
        result = guest.finish()
    finally:
        finished.set()
        raiser.join()
    assert result.status == 0, result.output


@pytest.mark.layer("modules")
def test_programs_on_a_modules_tracepoint(boot, tmp_path):
    (tmp_path / "tower.c").write_text(TOWER)
    guest = boot(files={"/root/tower.ko": build_module(tmp_path, "tower.c")})
    guest.check("insmod tower.ko && bpf-attach with-module-arguments-are-zero-extended")

    enable = f"{ROOT}/events/tower/bell/enable"
    guest.check(f"dmesg -C; echo 1 >{enable}; bpf-attach with-module-every-consumer-hears")
    assert guest.check(f"cat {ROOT}/trace").count("bell: a=-1") == 3
    assert guest.check("dmesg").count("heard -1") == 3

    guest.check(f"echo 0 >{enable}; bpf-attach with-module-a-program-holds-it")
