"""Pipes, FIFOs, poll and select. The cases are in programs/pipe-cases.c."""

import pytest

from c_cases import case_names

GUEST_OPTIONS = {"cpus": 4}


@pytest.mark.layer("posix", only=["select-sets", "temporary-masks"])
@pytest.mark.parametrize("case", case_names("pipe-cases"))
def test_pipes(guest, case):
    assert guest.run(f"pipe-cases {case}") == ("ok\n", 0)


def test_pipeline_ends_when_its_reader_does(guest):
    assert guest.check_busybox("yes | cat | head -n 2") == "y\ny\n"
