"""eventfd and epoll. The cases are in programs/epoll-cases.c."""

import pytest

GUEST_OPTIONS = {"cpus": 4}

CASES = [
    "eventfd-counts", "level-edge-and-one-shot", "ready-files-take-turns",
    "watch-ends-with-its-file", "refusals", "nesting", "signals-and-time-limits", "ping-pong",
    "closing-races-with-waiting",
]


@pytest.mark.parametrize("case", CASES)
def test_epoll(guest, case):
    assert guest.run(f"epoll-cases {case}") == ("ok\n", 0)
