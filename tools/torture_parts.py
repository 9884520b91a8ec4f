"""The parts of `make torture`. Run as a program, it prints their names.

A test belongs to the first part whose pattern matches the start of its pytest id. The last pattern
matches anything, so every test is in exactly one part.
"""

import re

FUZZER = r"tests/fuzz/test_fuzz\.py::test_no_input_breaks_a_promise"
HOST_PART = "core"  # It has the host's C programs too.

# The libFuzzer targets are last, since the other tests fail sooner. One runs for 10 minutes, so a
# part has room for four on two cores.
PARTS = {
    HOST_PART: r"tests/model/",
    "kernel": r"tests/guest/(kernel|user|block)/",
    "tracing": r"tests/guest/",
    "fuzz-recover": r"tests/tools/test_recover_command\.py::test_a_corrupted_image",
    "tools": f"(?!{FUZZER})",
    "fuzz-events": FUZZER + r"\[(filter|trigger|synth|set_event)\]",
    "fuzz-probes": FUZZER + r"\[(probe|d|btf|bpf)\]",
    "fuzz-files": r"",
}


def part_of(test_id: str) -> str:
    return next(name for name, pattern in PARTS.items() if re.match(pattern, test_id))


if __name__ == "__main__":
    print(*PARTS)
