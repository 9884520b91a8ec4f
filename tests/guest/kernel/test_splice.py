"""splice and sendfile. The cases are in programs/splice-cases.c."""

import pytest

CASES = [
    "long-chain-keeps-order", "offsets", "refusals", "full-target-loses-nothing",
    "raw-pages-go-whole", "full-pipe-loses-no-record", "raw-waits-for-buffer-percent", "text-pipe",
]


@pytest.mark.parametrize("case", CASES)
def test_splice(guest, case):
    assert guest.run(f"splice-cases {case}") == ("ok\n", 0)
