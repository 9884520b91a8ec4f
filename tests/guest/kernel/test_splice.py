"""splice and sendfile. The cases are in programs/splice-cases.c."""

import pytest

from c_cases import case_names


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("splice-cases"))
def test_splice(guest, case):
    assert guest.run(f"splice-cases {case}") == ("ok\n", 0)
