"""Every function traced on four busy CPUs. programs/function-torture.c makes the checks.

TRACEKERN_SEED chooses other rounds, and `pytest -s` shows the figures.
"""

import os
import re
from pathlib import Path

import pytest

from command import build_module
from harness import TORTURE

pytestmark = pytest.mark.layer("functions", "modules")

MODULES = Path(__file__).with_name("modules")
ROUNDS, SWITCHES = (100, 10) if TORTURE else (2, 5)
SEED = int(os.environ.get("TRACEKERN_SEED", 1))
ROUND_TIMEOUT = 600


def test_calls_are_counted_exactly_and_return_while_the_tracer_is_switched(boot, tmp_path):
    files = {f"/root/{name}.ko": build_module(tmp_path, MODULES / f"{name}.c")
             for name in ("function-torture", "visitor")}
    guest = boot(cpus=4, memory=512, files=files)
    guest.check("insmod /root/function-torture.ko")
    guest.start(f"function-torture {ROUNDS} {SWITCHES} {SEED}")
    while (line := guest.expect(r"\n", ROUND_TIMEOUT)).startswith("round "):
        print(line, end="")
    rest, status = guest.finish()
    print(report := line + rest)
    assert status == 0, report
    figures = {name: int(value) for name, value in re.findall(r"^(.+): (\d+)$", report, re.M)}

    assert figures["switches"] == ROUNDS * SWITCHES
    assert [name for name, value in figures.items() if not value] == []
    guest.check("rmmod function-torture")
