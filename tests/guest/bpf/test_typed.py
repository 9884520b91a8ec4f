"""Programs with typed pointers, and callbacks: the cases of libbpf/typed-cases.c."""

import pytest

from c_cases import case_names
from tracekern import build

GUEST_OPTIONS = {"programs": [build.product("tests/guest/bpf/libbpf/typed-cases")]}


@pytest.mark.layer("probes", only=["functions"])
@pytest.mark.parametrize("case", case_names("typed-cases"))
def test_case(guest, case):
    assert guest.run(f"typed-cases {case}") == ("ok\n", 0)
