"""Scripts whose output on Linux 6.12 is known; docs/differences.md lists the departures."""

import re
from pathlib import Path

import pytest

CASES = sorted((Path(__file__).parent / "cases").glob("*.sh"))


@pytest.mark.parametrize("script", CASES, ids=lambda path: path.stem)
def test_case_prints_what_linux_prints(boot, script):
    programs = re.findall(r"^# program: (.*)", script.read_text(), re.MULTILINE)
    guest = boot(files={"/tmp/case": script}, programs=programs)
    assert guest.run_busybox("sh /tmp/case").output == script.with_suffix(".out").read_text()
