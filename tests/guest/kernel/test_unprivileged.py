"""A user who is not root can neither read traces nor attach anything."""

import pytest

from c_cases import case_names

pytestmark = pytest.mark.layer("bpf", "modules", "net")


@pytest.mark.parametrize("case", case_names("unprivileged"))
def test_a_user_is_refused(guest, case):
    guest.check("modprobe trace-events-sample")
    assert guest.check(f"unprivileged {case}") == "ok\n"
