"""POSIX timers, and ptrace. The cases are in programs/{timer,ptrace}-cases.c."""

import pytest

from c_cases import case_names

pytestmark = pytest.mark.layer("posix")


@pytest.mark.parametrize("case", case_names("timer-cases"))
def test_timers(guest, case):
    assert guest.run(f"timer-cases {case}") == ("ok\n", 0)


@pytest.mark.parametrize("case", case_names("ptrace-cases"))
def test_ptrace(guest, case):
    assert guest.run(f"ptrace-cases {case}") == ("ok\n", 0)
