"""The kernel's BTF, and programs' own, whose cases are in programs/bpf-btf.c."""

import re
import subprocess
from collections import Counter

import pytest

from c_cases import program_cases
from tracefs import ROOT
from tracekern import build

SHOW_PARAMETERS = """python
for name, address in {addresses}.items():
    block = gdb.block_for_pc(address)
    if block.is_static:  # a copy of an identical function, for which GCC records no addresses
        continue
    while not block.superblock.is_static:
        block = block.superblock
    print(name, *sorted({{each.name for each in block if each.is_argument}}))
end
"""


@pytest.fixture(scope="module")
def header():
    return subprocess.check_output(["/usr/sbin/bpftool", "btf", "dump", "file",
                                    build.product("tracekern.elf"), "format", "c"], text=True)


@pytest.mark.parametrize("case", program_cases("bpf-btf"))
def test_case(guest, case):
    assert guest.run(case) == ("ok\n", 0)


def test_no_function_has_the_parameters_of_a_namesake(tmp_path):
    kernel = build.product("tracekern.elf")
    raw = subprocess.check_output(["/usr/sbin/bpftool", "btf", "dump", "file", kernel], text=True)
    prototypes = dict(re.findall(r"(?m)^\[(\d+)\] FUNC_PROTO.*\n((?:\t.*\n)*)", raw))
    described = {name: sorted(re.findall(r"'(\w+)'", prototypes[prototype]))
                 for name, prototype in re.findall(r"FUNC '(\w+)' type_id=(\d+)", raw)}
    addresses = {name: int(address, 16) for address, name in re.findall(
        r"(?m)^(\w+) [tT] (\w+)$", subprocess.check_output(["nm", kernel], text=True))
        if name in described}
    # The compiler merges identical functions, and GDB then shows any one of them.
    sharers = Counter(addresses.values())
    addresses = {name: address for name, address in addresses.items() if sharers[address] == 1}
    (tmp_path / "script").write_text(SHOW_PARAMETERS.format(addresses=addresses))
    shown = subprocess.check_output(["gdb", "-nx", "-batch", "-x", tmp_path / "script", kernel],
                                    text=True)
    built = {name: rest for name, *rest in map(str.split, shown.splitlines())}
    assert "vfs_read" in built
    assert {name: own for name, own in built.items() if own != described[name]} == {}


def test_every_tracepoint_has_its_type(guest, header):
    listed = guest.check(f"cat {ROOT}/available_events")
    events = re.findall(r"(?m)^(?!syscalls:)\w+:(\w+)$", listed)
    assert events and set(events) <= set(re.findall(r"\(\*btf_trace_(\w+)\)\(void \*", header))


def test_a_vmlinux_h_compiles_with_libbpfs_headers_and_has_the_records_layouts(guest, header):
    checks = ""
    for event, structure, renamed in [
            ("sched/sched_switch", "trace_event_raw_sched_switch", {}),
            ("sched/sched_wakeup", "trace_event_raw_sched_wakeup_template", {}),
            ("sched/sched_process_exec", "trace_event_raw_sched_process_exec",
             {"filename": "__data_loc_filename"}),
            ("syscalls/sys_enter_kill", "syscall_trace_enter",
             {"__syscall_nr": "nr", "pid": "args[0]", "sig": "args[1]"}),
            ("syscalls/sys_exit_kill", "syscall_trace_exit", {"__syscall_nr": "nr"})]:
        fields = re.findall(r"(\w+)(?:\[\d+\])?;\toffset:(\d+)",
                            guest.check(f"cat {ROOT}/events/{event}/format"))
        assert len(fields) > 4
        for name, offset in fields:
            member = renamed.get(name, name.replace("common_", "ent."))
            checks += (f"_Static_assert(__builtin_offsetof(struct {structure}, {member})"
                       f' == {offset}, "");\n')
    subprocess.run(["clang", "-target", "bpf", "-D__TARGET_ARCH_x86", "-fsyntax-only", "-xc", "-"],
                   input=f"{header}#include <bpf/bpf_helpers.h>\n#include <bpf/bpf_tracing.h>\n"
                   f"#include <bpf/bpf_core_read.h>\n{checks}", text=True, check=True)
