"""The ring under four parallel CPUs. ring-torture/main.c describes the run, and makes the checks.

TRACEKERN_SEED chooses other rounds, and `pytest -s` shows the figures.
"""

import os
import re

import pytest

from command import build_module
from harness import PROJECT, TORTURE

pytestmark = pytest.mark.layer("analysis", "modules", "capture")

MODULE = PROJECT / "tests/guest/tracing/modules/ring-torture.c"
EVENTS = 100_000_000 if TORTURE else 1_000_000
SEED = int(os.environ.get("TRACEKERN_SEED", 1))
ROUND_TIMEOUT = 600

MUST_HAPPEN = [
    *(f"CPU {cpu}, {context}" for cpu in range(4) for context in ("task", "interrupt", "NMI")),
    "interrupt within task", "NMI within task", "NMI within interrupt",
    "NMI within interrupt within task", "absolute stamps",
    "clears", "growths", "resizes", "page size changes", "snapshots", "snapshot triggers",
    "snapshots emptied", "filter swaps", "site toggles",
    "rejected by a filter", "fired with the site off", "overwritten", "dropped", "discarded",
    "checked in raw pages", "checked in trace_pipe", "checked in trace", "checked in snapshots",
    "reported lost and matched with gaps",
]


def test_no_record_is_torn_repeated_or_out_of_order_and_each_missing_one_is_counted(boot, tmp_path):
    module = build_module(tmp_path, MODULE)
    guest = boot(cpus=4, memory=512, files={"/root/ring-torture.ko": module})
    guest.check(f"insmod /root/ring-torture.ko seed={SEED}")
    guest.start(f"ring-torture {EVENTS} {SEED}")
    while (line := guest.expect(r"\n", ROUND_TIMEOUT)).startswith("round "):
        print(line, end="")
    rest, status = guest.finish()
    print(report := line + rest)
    assert status == 0, report
    figures = {name: int(value) for name, value in re.findall(r"^(.+): (\d+)$", report, re.M)}

    assert [name for name in MUST_HAPPEN if not figures.get(name)] == []
    assert figures["written"] >= EVENTS
    assert figures["fired"] == sum(figures[fate] for fate in (
        "fired with the site off", "rejected by a filter",
        "held", "read", "overwritten", "dropped", "discarded"))
    checked = figures["checked in raw pages"] + figures["checked in trace_pipe"]
    assert checked == figures["read"] >= figures["written"] / 2
    guest.check("rmmod ring-torture")
