"""Scripts whose output on Linux 6.12 is known; docs/differences.md lists the departures."""

import re
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "cases"


def header(script, key):
    return " ".join(re.findall(rf"^# {key}: (.*)", script.read_text(), re.MULTILINE)).split()


# Any file makes a case, so one that lacks its script or its output fails.
SCRIPTS = sorted({path.with_suffix(".sh") for path in FOLDER.iterdir()})


@pytest.mark.parametrize("script", [
    pytest.param(script, id=script.stem, marks=pytest.mark.layer(*header(script, "layer")))
    for script in SCRIPTS])
def test_case_prints_what_linux_prints(boot, script):
    guest = boot(files={"/tmp/case": script}, programs=header(script, "program"))
    assert guest.run_busybox("sh /tmp/case").output == script.with_suffix(".out").read_text()
