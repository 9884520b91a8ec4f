"""perf and BPF on kprobes. The cases are in programs/kprobe-clients.c."""

import re

import pytest

from c_cases import program_cases

pytestmark = pytest.mark.layer("bpf")

GUEST_OPTIONS = {"programs": ["bpftrace", "perf"]}

SCRIPT = """
kprobe:vfs_read /arg2 == 321/ { @asked = sum(arg2); @stack[kstack(2)] = count(); }
kretprobe:vfs_read /retval == 321/ { @got = count(); }
kprobe:vfs_wri* /arg2 == 321/ { @calls[func] = count(); }
"""
COPY = "/usr/bin/busybox dd if=/dev/zero of=/dev/null bs=321 count=3"


@pytest.mark.parametrize("case", program_cases("kprobe-clients"))
def test_case(guest, case):
    assert guest.run(case) == ("ok\n", 0)


def test_bpftrace_has_arguments_results_wildcards_and_stacks(guest):
    guest.write_file("/tmp/probes.bt", SCRIPT)
    output = guest.check(f"bpftrace /tmp/probes.bt -c '{COPY}'")
    assert {"@asked: 963", "@got: 3", "@calls[vfs_write]: 3"} <= set(output.splitlines())
    assert re.search(r"@stack\[\n +vfs_read\+\d+\n +\w*sys_read\+\d+\n\]: 3\n", output)


def test_bpftrace_has_uprobes_user_stacks_and_usdt_with_a_semaphore(guest):
    path = guest.check_busybox("which usdt-ticks").strip()
    guest.write_file("/tmp/user.bt", f"""
        usdt:{path}:ticks:tick {{ @ticks = sum(arg0); }}
        uprobe:{path}:square {{ @asked = sum(arg0); @stack[ustack(2)] = count(); }}
        uretprobe:{path}:square {{ @got = sum(retval); }}""")
    output = guest.check(f"bpftrace /tmp/user.bt -c {path}")
    assert {"watched 3", "@ticks: 6", "@asked: 6", "@got: 14"} <= set(output.splitlines())
    assert re.search(r"@stack\[\n +\S+\n +\S+\n\]: 3\n", output)
    assert guest.check(path) == "watched 0\n"


def dtrace(guest, script, command=COPY):
    guest.write_file("/tmp/probes.d", script)
    return guest.check(f"dtrace -qs /tmp/probes.d -c '{command}'").split()


def test_dtrace_lists_both_ends_of_every_function(guest):
    rows = [row.split()[1:] for row in guest.check("dtrace -l -P fbt").splitlines()[1:]]
    names = guest.check("cat /sys/kernel/tracing/available_filter_functions").split()
    assert rows == [["fbt", "kernel", name, end] for name in names for end in ("entry", "return")]


def test_dtrace_has_arguments_results_wildcards_and_stacks(guest):
    assert dtrace(guest, """
        fbt::vfs_read:entry, fbt::vfs_wri*:entry /arg2 == 321/ { @asked[probefunc] = sum(arg2) }
        fbt:kernel:vfs_read:return /arg1 == 321/ { @got[probename] = count() }""")[-6:] == [
        "vfs_read", "963", "vfs_write", "963", "return", "3"]
    shown = dtrace(guest, """do_sys_open:entry /pid == $target/ {
        printf("%d %s %o ", (int)arg0, copyinstr(arg1), (short)arg3); stack(1) }""",
                   "/usr/bin/busybox dd of=/tmp/made count=0")
    assert re.search(r"-100 /tmp/made 666 kernel`do_sys_open\b", " ".join(shown))


def test_perf_probe_adds_an_event_that_perf_counts(guest):
    output = guest.check_busybox(f"""set -e; cd /tmp; perf probe 'vfs_write size=%dx:u64'
        perf stat -x, -e probe:vfs_write --filter 'size == 321' {COPY}; perf probe -d vfs_write""")
    assert re.search(r"^3,,probe:vfs_write,", output, re.M)
