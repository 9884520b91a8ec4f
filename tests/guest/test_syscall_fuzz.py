"""Seeded nonsense for every system call: 10 million of them under TRACEKERN_TORTURE."""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from harness import TORTURE
from memory import memory_returns
from tracefs import ROOT
from tracekern import build

SEED = int(os.environ.get("TRACEKERN_SEED", 1))
MODULE = "/root/sample.ko"
NAMES = {int(number): name for name, number in re.findall(
    r"X\((\w+), (\d+)\)", (Path(__file__).parents[2] / "include/uapi/unistd.h").read_text())}

# As root or not, the CPU, whether every event is on, and the calls of a quick and of a whole run.
RUNS = {
    "user": (False, "qemu64", False, 20_000, 7_000_000),
    "user-traced": (False, "max", True, 8_000, 1_000_000),
    "root": (True, "max", False, 6_000, 1_800_000),
    "root-traced": (True, "qemu64", True, 2_000, 200_000),
}


def fuzz(boot, as_root, cpu, traced, calls):
    """How often each call was made and succeeded."""
    guest = boot(cpu=cpu, files={MODULE: Path(build.product("modules/trace-events-sample.ko"))})
    guest.check(f"insmod {MODULE}; rmmod trace_events_sample")  # its event's layout stays
    guest.check(f"echo {traced:d} > {ROOT}/events/enable")
    with memory_returns(guest):
        output = guest.check(f"syscall-fuzz {SEED} {calls} {MODULE if as_root else ''}",
                             timeout=60 + calls / 200)
        guest.check("rm -r /tmp/fuzz")
    assert guest.check("memory-cases file-mappings") == "ok\n"
    assert guest.check("bpf-attach the-last-descriptor-detaches") == "ok\n"
    rows = [[int(word) for word in line.split()] for line in output.splitlines()]
    made, succeeded = (Counter({NAMES[row[0]]: row[column] for row in rows}) for column in (1, 2))
    print(f"{made.total()} calls, {succeeded.total()} succeeded; never:",
          *(name for name in made if not succeeded[name]))
    return made, succeeded


@pytest.mark.parametrize("run", RUNS)
def test_the_kernel_survives_and_its_memory_returns(boot, run):
    as_root, cpu, traced, quick, whole = RUNS[run]
    calls = whole if TORTURE else quick
    made, succeeded = fuzz(boot, as_root, cpu, traced, calls)
    assert made.total() >= calls
    assert succeeded.total() > calls / 20  # or the calls never got past their first checks


def test_every_system_call_is_fuzzed(guest):
    known = re.findall(r"sys_enter_(\w+)", guest.check(f"cat {ROOT}/available_events"))
    fuzzed = {NAMES[int(number)] for number in guest.check("syscall-fuzz list").split()}
    assert len(known) > 100 and set(known) <= fuzzed
