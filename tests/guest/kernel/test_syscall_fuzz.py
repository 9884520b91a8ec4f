"""Seeded nonsense for every system call: 10 million of them under TRACEKERN_TORTURE."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import TIMEOUT, TORTURE
from memory import memory_returns
from tracefs import ROOT
from tracekern.headers import syscall_numbers
from tracekern import build

pytestmark = pytest.mark.layer("bpf", "modules", "net")

SEED = int(os.environ.get("TRACEKERN_SEED", 1))
MODULE = "/root/sample.ko"
NAMES = {number: name for name, number in syscall_numbers().items()}


class Run(NamedTuple):
    quick: int  # calls
    whole: int
    cpus: int = 2
    cpu: str = "qemu64"
    as_root: bool = False
    traced: bool = False  # whether every event is on


RUNS = {
    "user": Run(12_000, 2_000_000),
    "user-one-cpu": Run(0, 5_300_000, cpus=1),
    "user-four-cpus": Run(0, 1_000_000, cpus=4, cpu="max"),
    "user-traced": Run(6_000, 1_000_000, cpu="max", traced=True),
    "root": Run(3_000, 500_000, cpu="max", as_root=True),
    "root-traced": Run(2_000, 200_000, as_root=True, traced=True),
}


def fuzz(boot, run, seed, calls):
    """How often each call was made and succeeded."""
    guest = boot(cpus=run.cpus, cpu=run.cpu,
                 files={MODULE: Path(build.product("modules/trace-events-sample.ko"))})
    # An event's format stays from its first use on, even when its module has gone.
    guest.check(f"insmod {MODULE}; echo 1 > {ROOT}/events/enable; rmmod trace_events_sample")
    guest.check(f"echo {run.traced:d} > {ROOT}/events/enable")
    with memory_returns(guest):
        output = guest.check(f"syscall-fuzz {seed} {calls} {MODULE if run.as_root else ''}",
                             timeout=TIMEOUT + calls / 200)
        guest.check("rm -r /tmp/fuzz")
    assert guest.check("memory-cases file-mappings") == "ok\n"
    assert guest.check("bpf-attach the-last-descriptor-detaches") == "ok\n"
    rows = [[int(word) for word in line.split()] for line in output.splitlines()]
    made, succeeded = (Counter({NAMES[row[0]]: row[column] for row in rows}) for column in (1, 2))
    print(f"{made.total()} calls, {succeeded.total()} succeeded; never:",
          *(name for name in made if not succeeded[name]))
    return made, succeeded


@pytest.mark.parametrize("name", [name for name, run in RUNS.items() if TORTURE or run.quick])
def test_the_kernel_survives_and_its_memory_returns(boot, name):
    run, seed = RUNS[name], SEED * len(RUNS) + list(RUNS).index(name)
    calls = run.whole if TORTURE else run.quick
    made, succeeded = fuzz(boot, run, seed, calls)
    assert made.total() >= calls
    assert succeeded.total() > calls / 20  # or the calls never got past their first checks


def test_every_system_call_is_fuzzed(guest):
    known = re.findall(r"sys_enter_(\w+)", guest.check(f"cat {ROOT}/available_events"))
    fuzzed = {NAMES[int(number)] for number in guest.check("syscall-fuzz list").split()}
    assert len(known) > 100 and set(known) <= fuzzed
