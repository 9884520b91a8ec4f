"""Runs the host tests and the guest tests. Usage: run_tests.py [--part NAME] CMOCKA_PROGRAM...

The last line counts both. It is also written to the file that $TRACEKERN_SUMMARY names, if any.
A test that was announced and gave no result counts as failed. One that was skipped is named above
that line, and those that need a layer which is not built are counted there.
"""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

from torture_parts import HOST_PART, PARTS

HOST_TEST_TIMEOUT = 7200 if os.environ.get("TRACEKERN_TORTURE") else 600
WORKERS = 2
PYTEST = [sys.executable, "-m", "pytest", "-q"]
LEFT_OUT = "needs the layers: "


def tally(announced: int, status: int, **results: int) -> Counter[str]:
    """A run that ends badly (a crash, a leak) or finds no tests counts as at least one failure."""
    counts = Counter(results)
    if (lost := announced - counts.total()) > 0:
        print(f"{lost} of {announced} tests gave no result", flush=True)
        counts["failed"] += lost
    counts["failed"] = counts["failed"] or int(status != 0 or not announced or not counts["passed"])
    return counts


def run_host_test(program: str) -> Counter[str]:
    result = subprocess.run(
        ["timeout", "--verbose", "--kill-after=5", str(HOST_TEST_TIMEOUT), program],
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}, text=True, errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    counts = tally(sum(map(int, re.findall(r"^1\.\.(\d+)$", result.stdout, re.MULTILINE))),
                   result.returncode,
                   passed=len(re.findall(r"^ok \d+ - ", result.stdout, re.MULTILINE)),
                   failed=len(re.findall(r"^not ok \d+ - ", result.stdout, re.MULTILINE)))
    if counts["failed"]:
        print(result.stdout)
    print(f"{'FAIL' if counts['failed'] else 'ok'} {os.path.basename(program)}"
          f" ({counts.total()} tests)\n", end="", flush=True)
    return counts


def outcome(case: ElementTree.Element) -> str:
    if {child.tag for child in case} & {"failure", "error"}:
        return "failed"
    if (skip := case.find("skipped")) is None:
        return "passed"
    if skip.get("message", "").startswith(LEFT_OUT):
        return "left out"
    print(f"skipped {case.get('name')}: {skip.get('message')}")
    return "skipped"


def run_guest_tests(part: str | None) -> Counter[str]:
    pytest = [*PYTEST, f"--part={part}"] if part else PYTEST
    # A file's tests share a guest, and so a worker. The fuzzers share only their file.
    spread = "load" if part and part.startswith("fuzz-") else "loadfile"
    listing = subprocess.run([*pytest, "--collect-only"], stdin=subprocess.DEVNULL,
                             stdout=subprocess.PIPE, text=True).stdout
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        status = subprocess.call(
            [*pytest, f"-n{WORKERS}", f"--dist={spread}", "--max-worker-restart=0",
             f"--junitxml={report}", f"--basetemp={scratch}/tmp"], stdin=subprocess.DEVNULL)
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
        outcomes = Counter(outcome(case) for case in cases if case.get("name"))
    return tally(len(re.findall(r"^\S+\.py::", listing, re.MULTILINE)), status, **outcomes)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--part", choices=PARTS)
    parser.add_argument("programs", nargs="*")
    options = parser.parse_args()
    programs = options.programs if options.part in (None, HOST_PART) else []
    with ThreadPoolExecutor(WORKERS) as pool:
        counts: Counter[str] = sum(pool.map(run_host_test, programs), Counter())
    counts += run_guest_tests(options.part)
    if counts["left out"]:
        print(f"{counts['left out']} left out, for layers that this build lacks")
    summary = f"{counts['passed']} passed, {counts['failed']} failed\n"
    print(summary, end="")
    if path := os.environ.get("TRACEKERN_SUMMARY"):
        Path(path).write_text(summary)
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
