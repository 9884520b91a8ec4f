"""A user who is not root can neither read traces nor attach anything."""

import pytest


@pytest.mark.parametrize("case", [
    "tracefs", "debugfs", "attaching", "mounting", "log-and-devices", "addresses",
    "roots-processes",
])
def test_a_user_is_refused(guest, case):
    guest.check("modprobe trace-events-sample")
    assert guest.check(f"unprivileged {case}") == "ok\n"
