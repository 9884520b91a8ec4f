"""Pipes, FIFOs, poll and select. The cases are in programs/pipe-cases.c."""

import pytest

GUEST_OPTIONS = {"cpus": 4}

CASES = [
    "closed-ends", "nonblocking", "long-write-keeps-order", "small-writes-are-atomic", "fifo",
    "reopened-through-proc", "signals-interrupt", "poll-wakes", "select-sets", "temporary-masks",
    "ping-pong",
]


@pytest.mark.parametrize("case", CASES)
def test_pipes(guest, case):
    assert guest.run(f"pipe-cases {case}") == ("ok\n", 0)


def test_pipeline_ends_when_its_reader_does(guest):
    assert guest.check_busybox("yes | cat | head -n 2") == "y\ny\n"
