"""Dynamically linked programs: those in glibc/, and the host's own through --with."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from c_cases import case_names
from command import assert_one_line, outcome, tracekern
from tracekern import build

BUILT = Path(build.folder(), "glibc-programs")

GUEST_OPTIONS = {
    "programs": [BUILT / "dynamic-cases", BUILT / "fixed-address-cases", BUILT / "call-cases",
                 "bash", "ls", "sort", "stat", "df", "perf", "trace-cmd"],
    "files": {"/root/opened.so": BUILT / "library.so"},
}


@pytest.mark.layer("posix", only=[
    "thread-local-storage", "cancellation", "thread-attributes", "mapping-on-demand"])
@pytest.mark.parametrize("program", ["dynamic-cases", "fixed-address-cases"])
@pytest.mark.parametrize("case", case_names("dynamic-cases"))
def test_a_glibc_program_works(guest, program, case):
    assert guest.run(f"{program} {case}") == ("ok\n", 0)


@pytest.mark.layer("posix", only=[
    "statx-agrees-with-stat", "flock-conflicts", "flock-excludes", "attributes-and-advice",
    "unsharing", "clone3-arguments", "memfd", "pidfd", "ids-for-files", "namespaces",
    "syncing-a-range"])
@pytest.mark.parametrize("case", case_names("call-cases"))
def test_a_call_behaves_as_on_linux(guest, case):
    assert guest.run(f"call-cases {case}") == ("ok\n", 0)


def test_the_interpreter_runs_as_a_program(guest):
    assert guest.check("/lib64/ld-linux-x86-64.so.2 /bin/bash -c 'echo $((6 * 7))'") == "42\n"


def test_gprof_finds_where_the_time_went(boot, tmp_path):
    program = BUILT / "profiled"
    dump = boot(programs=[program]).check("profiled && busybox xxd -p gmon.out")
    (tmp_path / "gmon.out").write_bytes(bytes.fromhex(dump))
    flat = subprocess.check_output(["gprof", "-b", "-p", program], cwd=tmp_path, text=True)
    seconds, function = re.findall(r"^ *[\d.]+ +([\d.]+) .* (\w+)$", flat, re.MULTILINE)[0]
    assert function == "burn" and float(seconds) > 0


@pytest.mark.layer("posix", "net")
def test_ordinary_programs_meet_nothing_unsupported(guest):
    output = guest.check("bash -c 'ls -ld /tmp; stat -c %U /; sort <(echo b; echo a)'")
    assert output.startswith("drwxrwxrwt ") and output.endswith(" /tmp\nroot\na\nb\n")
    assert "/proc\n" in guest.check("df -a")
    assert guest.check("perf --version").startswith("perf version ")
    assert "sched:sched_switch" in guest.check("trace-cmd list -e")
    assert "unsupported" not in guest.check("dmesg")


@pytest.mark.layer("posix")
def test_with_adds_programs_their_settings_and_memory_for_them():
    result = tracekern("exec", "--with", "perf,trace-cmd", "--with", "perf",
                       "perf --version && trace-cmd list -s >/dev/null && echo $PERF_PAGER && "
                       "grep MemTotal /proc/meminfo")
    assert (result.returncode, result.stderr) == (0, b"")
    version, pager, memory = result.stdout.decode().splitlines()
    assert version.startswith("perf version ") and pager == "cat"
    assert int(memory.split()[1]) > 256 << 10


def test_with_takes_a_static_program():
    assert outcome(tracekern("exec", "--with", "busybox", "busybox echo a")) == (0, b"a\n", b"")


@pytest.mark.parametrize("arguments, status, text", [
    (["perf,no-such-program"], 125, "no-such-program is not installed on this machine"),
    (["/etc/passwd"], 125, "/etc/passwd is not an executable file"),
    ([os.path.join(build.CHECKOUT, "tracekern")], 125, "is not an x86_64 ELF program"),
    (["perf,"], 2, "expected names"),
    (["perf,gdb", "--memory", "64"], 125, "do not fit in 64 MiB: use --memory"),
])
def test_with_says_why_it_cannot(arguments, status, text):
    assert_one_line(tracekern("exec", "--with", *arguments, "true"), status, text)


def test_with_names_the_package_of_a_missing_program():
    result = tracekern("exec", "--with", "perf", "true", env={**os.environ, "PATH": "/nowhere"})
    assert_one_line(result, 125, "perf is not installed on this machine (Debian: linux-perf)")


def test_with_names_a_missing_library(tmp_path):
    program = shutil.copy(BUILT / "dynamic-cases", tmp_path)
    assert_one_line(tracekern("exec", "--with", program, "true"), 125, "needs library.so, which")
