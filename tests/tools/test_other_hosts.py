"""The host command on hosts whose Python, QEMU and programs are not Debian's."""

import os
import shutil
import subprocess

import pytest

from command import assert_one_line, outcome, tracekern

V3_PROGRAM = '''
#include <stdio.h>

int main(void)
{
    __builtin_cpu_init();
    printf("%d\\n", __builtin_cpu_supports("x86-64-v3") != 0);
    __asm__ volatile("vpaddq %ymm0, %ymm0, %ymm0; andn %eax, %eax, %eax");
}
'''


def python_with(folder, change):
    (folder / "sitecustomize.py").write_text(f"import os, sys\n{change}\n")
    return {**os.environ, "PYTHONPATH": str(folder)}


def test_a_python_without_memfd_create(tmp_path):
    options = {"env": python_with(tmp_path, "del os.memfd_create"), "cwd": tmp_path}
    assert tracekern("list", "sched_switch", **options).stdout == b"sched:sched_switch\n"
    crash = "echo last > /sys/kernel/tracing/trace_marker; echo panic > /sys/kernel/debug/crash"
    assert tracekern("exec", crash, **options).returncode == 123
    assert tracekern("export", "crash.dat", **options).returncode == 0


@pytest.mark.parametrize("change, text", [
    ("sys.version_info = (3, 9, 2)", "needs Python 3.10 or later, not 3.9"),
    ("sys.modules['_ctypes'] = None", "lacks the module _ctypes")])
def test_a_python_that_will_not_do_gets_one_line(tmp_path, change, text):
    assert_one_line(tracekern("exec", "true", env=python_with(tmp_path, change)), 125, text)


@pytest.mark.torture
def test_a_hang_is_noticed_whatever_qemu_calls_its_threads(tmp_path):
    qemu = tmp_path / "qemu-system-x86_64"
    qemu.write_text(f'#!/bin/sh\nexec {shutil.which(qemu.name)} "$@" -name debug-threads=off\n')
    qemu.chmod(0o755)
    result = tracekern("exec", "taskset 2 sh -c 'echo hang > /sys/kernel/debug/crash'",
                       cwd=tmp_path, env={**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"})
    assert result.returncode == 123 and b"hung with interrupts off" in result.stderr


def test_a_program_built_for_x86_64_v3_runs(tmp_path):
    subprocess.run(["gcc", "-march=x86-64-v3", "-xc", "-", "-o", tmp_path / "v3"], text=True,
                   input=V3_PROGRAM, check=True)
    assert outcome(tracekern("exec", "--with", tmp_path / "v3", "v3")) == (0, b"1\n", b"")


def test_busybox_adds_the_commands_that_the_guest_lacks():
    result = tracekern("exec", "--with", "busybox", "seq 2 | tac; command -v seq; busybox echo")
    assert outcome(result) == (0, b"2\n1\n/bin/seq\n\n", b"")
