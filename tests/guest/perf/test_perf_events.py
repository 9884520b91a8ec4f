"""perf_event_open(2). The cases are in programs/perf-*.c."""

import pytest

from c_cases import program_cases
from memory import meminfo

GUEST_OPTIONS = {"cpus": 4}

# Caches keep an empty slab each. One ring lost by each killed recorder would be over 1 MiB.
SLACK_KIB = 128


@pytest.mark.parametrize("case", program_cases("perf-counting", "perf-sampling", "perf-misuse"))
def test_case(guest, case):
    assert guest.run(case) == ("ok\n", 0)


def test_unsupported_attributes_are_named_in_the_log(guest):
    guest.check("perf-misuse unsupported-attributes-are-refused")
    log = guest.check("dmesg")
    for name in ("hardware", "PERF_SAMPLE_BRANCH_STACK", "PERF_SAMPLE_READ", "IOC_REFRESH",
                 "namespaces", "build_id", "cgroup", "text_poke"):
        assert name in log


def test_misuse_leaves_no_memory_behind(guest):
    load = " && ".join(f"perf-misuse {case}" for case in (
        "recorders-are-killed", "scribbling-spoils-only-that-ring", "races-lose-no-count",
        "bad-mappings-are-refused", "mapping-outlives-the-descriptor"))
    guest.check(load)
    before = meminfo(guest)
    guest.check(load)
    assert before - meminfo(guest) < SLACK_KIB
