"""./tracekern record with definitions, and probes' records in exports and after a crash."""

import os
import re
import subprocess

import pytest

from command import assert_one_line, environment, record, report, tracekern
from recordings import exported
from tracefs import ROOT

pytestmark = [pytest.mark.layer("probes"), pytest.mark.usefixtures("folder")]

CAT = ("--", "cat", "/etc/hosts")
OPEN = (r"p:myopen do_sys_openat2 path=+0($arg2):ustring bad=+0(\8):string "
        r"start=+0($arg2):u8[2] dfd=$arg1:s32")
SHOWN = 'path="/etc/hosts" bad="" start={47,101} dfd=-100'
HOSTS = 'path == "/etc/hosts"'


def test_a_probe_is_defined_filtered_recorded_and_exported(folder):
    record("-e", OPEN, "-f", HOSTS, "-R", f"stacktrace if {HOSTS}", "--",
           "cat /etc/hosts /proc/version")
    text = report()
    assert re.findall(r"myopen: +\(\w+\) (.*)", text) == [SHOWN]
    assert text.count("=> __x64_sys_openat") == 1
    fields, = (each["args"] for each in exported(folder / "trace.dat") if "myopen" in each["name"])
    assert [fields[name] for name in ("path", "bad", "start", "dfd")] == [
        "/etc/hosts", "", [47, 101], -100]


def test_every_kind_is_recorded_with_or_without_a_name():
    definitions = ["p:two vfs_read", "r vfs_read $retval", "p:two vfs_write", "f vfs_write",
                   "t:own/tap sys_enter", "e:copy syscalls.sys_enter_write fd=$fd:u8",
                   "s:made u64 fd", "sys_enter_write"]
    record(*(word for each in definitions for word in ("-e", each)), "-R",
           "hist:keys=fd:onmatch(syscalls.sys_enter_write).trace(made,fd)", *CAT)
    text = report()
    assert set(re.findall(r"\d: (\w+): ", text)) == {
        "two", "r_vfs_read_0", "vfs_write__entry", "tap", "copy", "made", "sys_enter_write"}
    assert len(set(re.findall(r" two: +(\S+)", text))) == 2


def test_a_uprobe_is_recorded():
    libc = "/lib/x86_64-linux-gnu/libc.so.6"
    listing = subprocess.check_output(["objdump", "-F", "--disassemble=_exit", libc], text=True)
    offset = re.search(r"<_exit\S*> \(File Offset: (\w+)\):", listing)[1]
    record("-e", f"p:leave {libc}:{offset} status=%di:s32", "--with", "sort", "--",
           "/usr/bin/sort", "/etc/hosts")
    text = report()
    assert re.search(r"sort-\d+ .* leave: +\(\w+\) status=0\n", text)


def test_the_longest_format_does_not_spoil_a_recording():
    arrays = " ".join(f"{'a' * 30}{index:02}=+0($stack):x8[64]" for index in range(47))
    record("-e", f"p:wide vfs_write {arrays}", *CAT)
    assert " wide: " in report()


def test_a_bad_definition_is_shown_with_a_caret():
    result = tracekern("record", "-e", "p:bad vfs_read x=%zz", *CAT)
    cause, command, caret = result.stderr.decode().splitlines()[:3]
    assert "Invalid register name" in cause and command[caret.index("^"):] == "%zz"
    assert (result.returncode, os.listdir()) == (2, [])


@pytest.mark.parametrize("arguments, message", [
    (["-e", "# nothing"], "defines no event"), (["--boot", "-e", OPEN], "--boot cannot define")])
def test_a_definition_that_would_do_nothing_is_refused(arguments, message):
    assert_one_line(tracekern("record", *arguments, *CAT), 2, message)


@pytest.mark.parametrize("with_trace_cmd", [True, False])
def test_a_crash_shows_and_keeps_a_probes_records(folder, with_trace_cmd):
    result = tracekern("exec", f"""cd {ROOT}; echo '{OPEN}' > kprobe_events
        echo 1 > events/kprobes/enable; cat /etc/hosts; echo panic > /sys/kernel/debug/crash""",
                       env=environment(folder, with_trace_cmd))
    plain = "__probe_ip=do_sys_openat2 path=/etc/hosts bad= start={2f 65} dfd=-100"
    assert (SHOWN if with_trace_cmd else plain) in result.stderr.decode()
    os.rename("crash.dat", "trace.dat")
    assert SHOWN in report()


def test_recover_finds_a_probes_records_in_an_image(boot, folder):
    guest = boot(memory=64)
    guest.check_busybox(f"""cd {ROOT}; echo '{OPEN}' > kprobe_events
        echo 1 > events/kprobes/enable; cat /etc/hosts""")
    guest.dump_memory(folder / "ram")
    assert tracekern("recover", "ram", "-o", "trace.dat").returncode == 0
    assert SHOWN in report()
