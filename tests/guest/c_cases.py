"""The cases of the C test programs, as their tables of `struct test_case` have them."""

import re
from pathlib import Path

GUEST_TESTS = Path(__file__).parent
TABLE = re.compile(r"struct test_case \w+\[\] = \{(.*?)\};", re.DOTALL)
ENTRY = re.compile(r'\{\s*"([\w-]+)",\s*\w+\s*\},?')
COMMENT = re.compile(r"/\*.*?\*/", re.DOTALL)


def names_in(source):
    """Every byte of the one table must be understood, so that no entry is passed over."""
    table, = TABLE.findall(COMMENT.sub("", source))
    names, rest = ENTRY.findall(table), ENTRY.sub("", table).strip()
    if rest or len(set(names)) != len(names):
        raise ValueError(f"a table of cases has a name twice, or more than entries: {rest}")
    return names


def case_names(program):
    source, = GUEST_TESTS.rglob(f"{program}.c")
    return names_in(source.read_text())


def program_cases(*programs):
    """A command for each case, but for "with-...", which need a test's help."""
    return [f"{program} {name}" for program in programs
            for name in case_names(program) if not name.startswith("with-")]
