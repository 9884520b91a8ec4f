"""eventfd and epoll. The cases are in programs/epoll-cases.c."""

import pytest

from c_cases import case_names
from harness import SIZE_SETTING

pytestmark = pytest.mark.layer("posix")

GUEST_OPTIONS = {"cpus": 4}


@pytest.mark.parametrize("case", case_names("epoll-cases"))
def test_epoll(guest, case):
    assert guest.run(f"{SIZE_SETTING}epoll-cases {case}") == ("ok\n", 0)
