"""No test is lost without a word: each is found, and is run or counted."""

import re
import shutil
import subprocess
import sys
from collections import Counter

import pytest

from c_cases import GUEST_TESTS, names_in
from harness import PROJECT, TIMEOUT
from torture_parts import FUZZER, part_of

TESTS = PROJECT / "tests"
TWO = "echo 'ok 1 - first'; echo 'ok 2 - second'"
PASSING = f"echo 1..2; {TWO}"


def run_tests(folder, host_test, guest_test):
    """Runs the two, and one that passes, as `make test` would on a build that has only `net`."""
    for name in "setup.cfg", "tests/conftest.py":
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.copy(PROJECT / name, folder / name)
    (folder / "layers").write_text("net: : kernel/net/\n")
    (folder / "host").write_text(f"#!/bin/sh\n{host_test}\n")
    (folder / "host").chmod(0o755)
    (folder / "tests/test_one.py").write_text(
        f"import os, pytest\ndef test_first(): pass\n{guest_test}\n")
    return subprocess.run(
        [sys.executable, PROJECT / "tools/run_tests.py", "./host"], cwd=folder, timeout=TIMEOUT,
        env={"PATH": "/usr/bin:/bin", "TRACEKERN_BUILD": folder,
             "PYTHONPATH": f"{PROJECT}/tools:{GUEST_TESTS}"}, capture_output=True, text=True)


@pytest.mark.torture
@pytest.mark.parametrize("host_test, guest_test, ending", [
    (PASSING, "", "3 passed, 0 failed"),
    (PASSING, "def test(): assert False", "3 passed, 1 failed"),
    (f"echo 1..3; {TWO}; echo 'not ok 3 - third'; exit 1", "", "3 passed, 1 failed"),
    (f"{PASSING}; echo 'LeakSanitizer: a leak'; exit 23", "", "3 passed, 1 failed"),
    (f"echo 1..4; {TWO}", "", "3 passed, 2 failed"),
    (PASSING, "def test(): os._exit(0)\ndef test_last(): pass", "3 passed, 2 failed"),
    (PASSING, "def test(): return 1 == 2", "3 passed, 1 failed"),
    (PASSING, "@pytest.mark.parametrize('x', [])\ndef test(x): pass", "2 passed, 1 failed"),
    (PASSING, "def test(): pytest.skip('why')", "skipped test: why\n3 passed, 0 failed"),
    (PASSING, "@pytest.mark.layer('nett')\ndef test(): pass", "3 passed, 1 failed"),
    (PASSING, "@pytest.mark.layer('net')\n@pytest.mark.layer('bpf', only=['b'])\n"
              "@pytest.mark.parametrize('x', 'ab')\ndef test(x): assert x == 'a'",
     "1 left out, for layers that this build lacks\n4 passed, 0 failed"),
], ids=["all pass", "guest fails", "host fails", "host leaks", "host stops early", "worker dies",
        "no assert", "no parameters", "skip", "unknown layer", "layers"])
def test_the_last_lines_count_every_test(tmp_path, host_test, guest_test, ending):
    result = run_tests(tmp_path, host_test, guest_test)
    assert result.stdout.endswith(f"\n{ending}\n")
    assert (result.returncode == 0) == ending.endswith(" 0 failed")


def table(entries):
    return f"static const struct test_case cases[] = {{ {entries} }};"


def test_a_table_of_cases_is_read_in_any_layout():
    assert names_in(table('{"a", a}, /* { "b", b }, */ { "c-d",\n  c }')) == ["a", "c-d"]


@pytest.mark.parametrize("entry", ['{ "a", b }', '{ "b c", b }', "CASE(b)", '{ .name = "b" }'])
def test_an_entry_that_would_not_run_is_refused(entry):
    with pytest.raises(ValueError):
        names_in(table(f'{{ "a", a }}, {entry}'))


def test_every_program_and_each_of_its_cases_has_a_user():
    """A test takes a whole table or names the case; or else the program runs that case itself."""
    tests = [path.read_text() for path in (*TESTS.rglob("*.py"), *TESTS.rglob("*.sh"))]
    for path in GUEST_TESTS.rglob("*.c"):
        source, program = path.read_text(), path.stem
        users = "".join(text for text in tests if program in text)
        assert users or not re.search(r"^int main\(", source, re.M) or program == "main", path
        if "run_case(" in source:
            whole = re.search(rf'(case_names|program_cases)\([^)]*"{program}"', users)
            named = set(re.findall(r"[\w-]+", users))
            assert [name for name in names_in(source)
                    if not (whole and not name.startswith("with-")) and name not in named
                    and source.count(f'"{name}"') == 1] == [], path


def test_every_file_of_tests_is_where_pytest_looks():
    folders = [path for path in PROJECT.iterdir() if not (path / "layers").exists()]
    files = [path for folder in folders if not folder.name.startswith(".")
             for path in (folder, *folder.rglob("*.py")) if path.suffix == ".py"]
    assert [path for path in files if re.search(r"^def test_", path.read_text(), re.M)
            and not (TESTS in path.parents and path.name.startswith("test_"))] == []


def test_every_host_test_is_run():
    plan = subprocess.check_output(["make", "--dry-run", "-o", "dependencies", "MAKE=:", "test"],
                                   cwd=PROJECT, env={"PATH": "/usr/bin:/bin"}, text=True)
    assert set(re.findall(r"/host/(\w+)", plan)) == {path.stem for path in TESTS.rglob("test_*.c")}


def test_the_parts_of_torture_share_out_a_files_tests():
    def collect(*options):
        listing = subprocess.check_output(
            [sys.executable, "-m", "pytest", "-q", "--collect-only", "tests/fuzz", *options],
            cwd=PROJECT, text=True, timeout=TIMEOUT)
        return re.findall(r"^\S+\.py::.*", listing, re.MULTILINE)

    tests = collect()
    fuzzers = Counter(part_of(test) for test in tests if re.match(FUZZER, test))
    assert max(fuzzers.values()) <= 4, "a part would take over 30 minutes"
    assert collect("--part=fuzz-files") == [each for each in tests if part_of(each) == "fuzz-files"]
