"""Spin visits every state of the ring's model at several sizes, and finds each seeded mistake."""

import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from harness import TORTURE

MODEL = Path(__file__).parent
MEMORY_MIB = 4000
TIMEOUT = 7200 if TORTURE else 600
ALL_READS = "PEEK|SPAN|ITERATE|COUNT"


class Size(NamedTuple):
    """ring.pml says what these mean."""
    writes: int
    interrupts: int
    sizes: str
    reads: str
    levels: int = 2
    slots: int = 2


SMALL = {
    "round": Size(4, 1, "LARGE", "PEEK"),
    "one_page": Size(3, 1, "SMALL|OVERSIZE", "PEEK"),
    "readers": Size(4, 0, "LARGE", ALL_READS),
}

LARGE = {
    "mixed": Size(5, 1, "SMALL|LARGE", "PEEK"),
    "three_levels": Size(3, 2, "SMALL|LARGE|OVERSIZE", "PEEK", levels=3),
    "three_levels_round": Size(4, 2, "LARGE", "PEEK", levels=3),
    "three_slots": Size(8, 1, "LARGE", "PEEK", slots=3),
    "readers_mixed": Size(4, 1, "SMALL|LARGE", ALL_READS),
    "readers_one_page": Size(3, 1, "SMALL|OVERSIZE|LATE", ALL_READS),
}

SIZES = SMALL | LARGE

# With a size at which the model is otherwise shown to be right.
MISTAKES = {
    "WRITER_STORES_SLOT": "round",
    "READER_STORES_SLOT": "round",
    "NESTED_COMMITS": "one_page",
    "CLOCK_BEFORE_POSITION": "one_page",
    "ITERATOR_TRUSTS_PAGE": "readers",
    "OVERWRITE_UNCOUNTED": "round",
    "OVERWRITES_UNCOMMITTED": "three_levels",
    "NESTED_USES_DELTA": "one_page",
    "LEAVES_WITHOUT_LOOKING": "one_page",
    "DROP_LEAVES_PAGE_OPEN": "one_page",
    "DROP_UNSEEN_BY_OPENER": "three_levels",
    "COMMIT_BEFORE_NUMBERING": "readers",
    "SEQUENCE_BEFORE_COMMIT": "one_page",
    "FINISHED_ASKED_LAST": "one_page",
    "TAIL_UNCHECKED": "readers",
}
QUICK_MISTAKES = 5


def run(command, folder):
    return subprocess.run(command, cwd=folder, check=True, text=True, timeout=TIMEOUT,
                          stdin=subprocess.DEVNULL, stdout=subprocess.PIPE).stdout


def search(folder, size, overwrite, mistake=None, depth=1_000_000):
    """Returns the verifier's report. States are stored whole: compressed, but never as hashes."""
    settings = {name.upper(): value for name, value in SIZES[size]._asdict().items()}
    settings["OVERWRITE"] = int(overwrite)
    if mistake:
        settings[f"MISTAKE_{mistake}"] = 1
    for source in MODEL.glob("*.pml"):
        shutil.copy(source, folder)
    lines = [f"#define {name} ({value})\n" for name, value in settings.items()]
    (folder / "sized.pml").write_text("".join(lines) + '#include "ring.pml"\n')
    run(["spin", "-a", "sized.pml"], folder)
    long = size in LARGE and not mistake
    # Partial order reduction is unsound with the `provided` clause that makes interrupts nest.
    run(["gcc", "-O2" if long else "-O0", "-w", "-DSAFETY", "-DNOREDUCE", "-DNOFAIR", "-DCOLLAPSE",
         f"-DMEMLIM={MEMORY_MIB}", "pan.c", "-o", "pan"], folder)
    return run(["./pan", f"-m{depth}", "-w25" if long else "-w20"], folder)


def is_exhaustive(report):
    return "Full statespace search" in report and not re.search(
        "Search not completed|search depth too small|MEMLIM|out of memory", report)


@pytest.mark.parametrize("overwrite", [True, False], ids=["overwriting", "dropping"])
@pytest.mark.parametrize("size", SIZES if TORTURE else SMALL)
def test_every_state_keeps_the_properties(tmp_path, size, overwrite):
    report = search(tmp_path, size, overwrite)

    print(report)
    assert "errors: 0\n" in report
    assert is_exhaustive(report)


def test_a_search_that_is_cut_short_does_not_count(tmp_path):
    report = search(tmp_path, "round", True, depth=30)

    assert "errors: 0\n" in report
    assert not is_exhaustive(report)


@pytest.mark.parametrize("mistake", list(MISTAKES)[:None if TORTURE else QUICK_MISTAKES])
def test_a_mistake_breaks_a_property(tmp_path, mistake):
    assert "errors: 1\n" in search(tmp_path, MISTAKES[mistake], True, mistake)
    assert "BROKEN: " in run(["./pan", "-r", "-S"], tmp_path)


def test_every_mistake_in_the_model_is_listed():
    text = "".join(source.read_text() for source in MODEL.glob("*.pml"))

    assert set(re.findall(r"MISTAKE_(\w+)", text)) == set(MISTAKES)
