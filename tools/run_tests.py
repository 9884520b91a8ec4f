"""Runs the host tests and the guest tests. Usage: run_tests.py CMOCKA_PROGRAM...

The last line counts both. It is also written to the file that $TRACEKERN_SUMMARY names, if any.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

HOST_TEST_TIMEOUT = 7200 if os.environ.get("TRACEKERN_TORTURE") else 600
WORKERS = 2


def tally(passed: int, failed: int, status: int) -> Counter[str]:
    """A run that ends badly (a crash, a leak) or finds no tests counts as at least one failure."""
    return Counter(passed=passed, failed=failed or int(status != 0 or not passed))


def run_host_test(program: str) -> Counter[str]:
    result = subprocess.run(
        ["timeout", "--verbose", "--kill-after=5", str(HOST_TEST_TIMEOUT), program],
        env={**os.environ, "CMOCKA_MESSAGE_OUTPUT": "TAP"}, text=True, errors="replace",
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    counts = tally(passed=len(re.findall(r"^ok \d+ - ", result.stdout, re.MULTILINE)),
                   failed=len(re.findall(r"^not ok \d+ - ", result.stdout, re.MULTILINE)),
                   status=result.returncode)
    if counts["failed"]:
        print(result.stdout)
    print(f"{'FAIL' if counts['failed'] else 'ok'} {os.path.basename(program)}"
          f" ({counts.total()} tests)\n", end="", flush=True)
    return counts


def run_guest_tests() -> Counter[str]:
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "report.xml")
        status = subprocess.call(
            [sys.executable, "-m", "pytest", "-q", f"-n{WORKERS}", "--dist=loadfile",
             f"--junitxml={report}", f"--basetemp={scratch}/tmp"], stdin=subprocess.DEVNULL)
        cases = ElementTree.parse(report).iter("testcase") if report.exists() else ()
        outcomes = [{child.tag for child in case} for case in cases]
    return tally(passed=sum(not tags & {"failure", "error", "skipped"} for tags in outcomes),
                 failed=sum(bool(tags & {"failure", "error"}) for tags in outcomes),
                 status=status)


def main(programs: list[str]) -> int:
    with ThreadPoolExecutor(WORKERS) as pool:
        counts: Counter[str] = sum(pool.map(run_host_test, programs), Counter())
    counts += run_guest_tests()
    summary = f"{counts['passed']} passed, {counts['failed']} failed\n"
    print(summary, end="")
    if path := os.environ.get("TRACEKERN_SUMMARY"):
        Path(path).write_text(summary)
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
