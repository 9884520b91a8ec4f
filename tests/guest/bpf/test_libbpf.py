"""Programs on Debian's libbpf: the samples, and the helpers' cases in libbpf/."""

import re

import pytest

from c_cases import case_names
from tracekern import build

GUEST_OPTIONS = {"programs": [build.product(path) for path in (
    "samples/bpf/trace-opens", "samples/bpf/trace-exits", "tests/guest/bpf/libbpf/helper-cases")]}

OPENER = "sh -c 'cat /proc/version /no/such/file >/dev/null 2>&1; exit 3'"


def opens(output):
    return re.findall(r"^ *\d+ (\S+) +\d+ us  (.*): (.*)$", output, re.M)


@pytest.mark.parametrize("case", case_names("helper-cases"))
def test_case(guest, case):
    assert guest.run(f"helper-cases {case}") == ("ok\n", 0)


def test_sample_follows_a_command_and_its_children(guest):
    output, status = guest.run(f"trace-opens {OPENER}")
    assert status == 3 and "libbpf" not in output
    assert opens(output)[-2:] == [("cat", "/proc/version", "ok"),
                                  ("cat", "/no/such/file", "No such file or directory")]
    assert re.search(r"^[1-9]\d+ system calls, 0 lost$", output, re.M)


def test_sample_is_relocated_to_this_kernels_task(guest):
    output = guest.check("trace-exits sh -c 'exit 3'")
    assert re.fullmatch(r"status 3, signal 0, after [1-9]\d* us\n", output)


def test_sample_is_configured_through_read_only_data(guest):
    output, _ = guest.run(f"trace-opens -f {OPENER}")
    assert [path for _, path, _ in opens(output)] == ["/no/such/file"]
