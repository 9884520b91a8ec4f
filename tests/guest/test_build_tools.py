"""The checks that guard the project must themselves be able to fail."""

import subprocess
import sys

import pytest

from harness import TIMEOUT
from tracekern import build

PASSING = "echo 'ok 1 - first'; echo 'ok 2 - second'"


def run_tool(name, *arguments, cwd):
    return subprocess.run([sys.executable, f"{build.CHECKOUT}/tools/{name}", *arguments], env={},
                          cwd=cwd, capture_output=True, text=True, timeout=TIMEOUT)


@pytest.mark.parametrize("host_test, guest_test, summary", [
    (PASSING, "pass", "3 passed, 0 failed"),
    (PASSING, "assert False", "2 passed, 1 failed"),
    (f"{PASSING}; echo 'not ok 3 - third'; exit 1", "pass", "3 passed, 1 failed"),
    (f"{PASSING}; echo 'LeakSanitizer: a leak'; exit 23", "pass", "3 passed, 1 failed"),
], ids=["all pass", "guest fails", "host fails", "host leaks"])
def test_the_last_line_counts_host_and_guest_tests(tmp_path, host_test, guest_test, summary):
    (tmp_path / "host").write_text(f"#!/bin/sh\n{host_test}\n")
    (tmp_path / "host").chmod(0o755)
    (tmp_path / "test_one.py").write_text(f"def test_one():\n    {guest_test}\n")
    result = run_tool("run_tests.py", "./host", cwd=tmp_path)
    assert result.stdout.splitlines()[-1] == summary
    assert (result.returncode == 0) == summary.endswith(" 0 failed")


@pytest.mark.parametrize("include, allowed", [
    ("<stdint.h>", True), ("<trace/port.h>", True), ('"own.h"', True),
    ("<string.h>", False), ("<kernel/types.h>", False), ("<trace/events/sched.h>", False),
    ('"../outside.h"', False),
])
def test_the_core_includes_only_itself(tmp_path, include, allowed):
    core = tmp_path / "kernel/trace"
    core.mkdir(parents=True)
    (core / "own.h").touch()
    (core / "../outside.h").touch()
    (core / "ring.c").write_text(f"\n#include {include}\n")
    complaint = f"kernel/trace/ring.c:2: the tracing core may not include {include}\n"
    result = run_tool("check_includes.py", cwd=tmp_path)
    assert (result.returncode, result.stderr) == ((0, "") if allowed else (1, complaint))


@pytest.mark.parametrize("source, include, culprit", [
    ("kernel/trace/ring.c", "<trace_port_inline.h>", None),
    ("kernel/trace/ring.c", "<arch/cpu.h>", "the tracing core"),
    ("kernel/trace/ring.c", "<trace/../kernel/task.h>", "the tracing core"),
    ("include/trace/ring.h", "<uapi/errno.h>", "the tracing core"),
    ("include/trace/events/irq.h", "<arch/regs.h>", None),
    ("kernel/tracing/port.c", "<arch/site.h>", None),
    ("kernel/tracing/port.c", '"../bpf/private.h"', "the port"),
    ("kernel/sched/schedule.c", "<arch/machine.h>", None),
    ("kernel/sched/schedule.c", '"trace/private.h"', "the kernel"),
    ("kernel/sched/schedule.c", "<stdio.h>", "the kernel"),
    ("kernel/bpf/maps/hash.c", '"../private.h"', None),
    ("kernel/bpf/load.c", '"../trace/private.h"', "BPF"),
    ("kernel/perf/file.c", '"../bpf/private.h"', "perf"),
    ("arch/x86_64/entry.S", '"../../kernel/private.h"', "arch/"),
    ("fs/debugfs/crash.c", "<trace/event.h>", None),
    ("fs/debugfs/crash.c", "<arch/machine.h>", "debugfs"),
    ("fs/debugfs/crash.c", "<trace_port_inline.h>", "debugfs"),
    ("fs/pipe/pipe.c", "<arch/cpu.h>", "a filesystem"),
    ("fs/pipe/pipe.c", '"../kernel/private.h"', "a filesystem"),
    ("include/uapi/stat.h", "<arch/regs.h>", "the ABI"),
])
def test_the_kernels_parts_depend_on_each_other_one_way(tmp_path, source, include, culprit):
    for name in (source, "kernel/private.h", "kernel/trace/private.h", "kernel/bpf/private.h"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / source).write_text(f"#include {include}\n")
    complaint = f"{source}:1: {culprit} may not include {include}\n"
    result = run_tool("check_includes.py", cwd=tmp_path)
    assert (result.returncode, result.stderr) == ((1, complaint) if culprit else (0, ""))
