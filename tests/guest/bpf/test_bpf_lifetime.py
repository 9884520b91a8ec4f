"""BPF's objects against mappings, wake-ups, epoll and nesting. See programs/bpf-lifetime.c."""

import re
from pathlib import Path

import pytest

GUEST_OPTIONS = {"cpus": 2}

SOURCE = (Path(__file__).parent / "programs" / "bpf-lifetime.c").read_text()


@pytest.mark.parametrize("case", re.findall(r'^\t\t\{ "([\w-]+)",', SOURCE, re.M))
def test_case(guest, case):
    assert guest.run(f"bpf-lifetime {case}") == ("ok\n", 0)
