"""BPF's objects against mappings, wake-ups, epoll and nesting. See programs/bpf-lifetime.c."""

import pytest

from c_cases import case_names

GUEST_OPTIONS = {"cpus": 2}


@pytest.mark.parametrize("case", case_names("bpf-lifetime"))
def test_case(guest, case):
    assert guest.run(f"bpf-lifetime {case}") == ("ok\n", 0)
