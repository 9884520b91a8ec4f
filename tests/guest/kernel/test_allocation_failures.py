"""Each allocation on the control paths fails in turn; programs/sweep.h says what must then hold."""

import re
from pathlib import Path

import pytest

from harness import TIMEOUT, TORTURE
from tracefs import ROOT
from tracekern import build

pytestmark = pytest.mark.layer("bpf", "capture")

GUEST_OPTIONS = {
    "files": {"/root/script": "#!/bin/true\n",
              **{f"/root/{module.name}": module
                 for module in Path(build.folder(), "modules").glob("*.ko")}},
    "programs": ["expr"],
}

# A quick run tries the first dozen allocations of each call, and a sample of the rest.
STRIDE = 1 if TORTURE else 100

SCENARIOS = [
    "enabling", "all-events", "filters", "triggers", "histograms", "synthetic-events", "instances",
    "buffers", "readers", "modules", "perf", "bpf", "mmap", "fork", "descriptors", "files",
    "function-sets", "function-tracers", "probes",
    "exec /bin/true", "exec /root/script", "exec /usr/bin/expr 1",
]


@pytest.mark.layer("net", only=["descriptors"])
@pytest.mark.layer("modules", only=["modules", "function-tracers"])
@pytest.mark.layer("functions", only=["function-sets", "function-tracers"])
@pytest.mark.layer("probes", only=["probes"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_request_that_is_short_of_memory_changes_and_leaks_nothing(guest, scenario):
    name, _, program = scenario.partition(" ")
    guest.check(f"echo 8 > {ROOT}/buffer_size_kb; echo > {ROOT}/trace")
    output, status = guest.run(f"fail-each {name} {STRIDE} {program}",
                               timeout=3600 if TORTURE else TIMEOUT)
    if status:
        guest.close()  # the scenario was left half done
    assert not status, output
    steps, refused, survived = map(int, re.search(
        r"(\d+) steps, (\d+) refused, (\d+) survived", output).groups())
    print(f"{scenario}: {steps} steps, {refused} refused, {survived} survived")
    assert refused > steps / 2
