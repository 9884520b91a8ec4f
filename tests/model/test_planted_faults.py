"""The host's tests of nested writers and of threads fail when a fault is planted in the ring."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TORTURE

PROJECT = Path(__file__).parents[2]
BUILD = os.environ.get("TRACEKERN_BUILD", PROJECT / "build")
TIMEOUT = 600

HEADER = "include/trace/ring.h"
WRITE = "kernel/trace/ring/ring_write.c"
LAYOUT = '#include "ring_layout.h"\n'
INLINERS = [WRITE, "kernel/trace/record.c", "tests/host/stepped/script.c"]

# The file, its text, what replaces that, and the scene that must notice.
NESTING_FAULTS = {
    "a drop that an opener misses": (
        WRITE, " | RING_CLOSED | RING_DROPPED", " | RING_CLOSED", "a drop as a page is opened"),
    "a swap that is two instructions": (
        HEADER, "trace_port_local_swap(&ring->reserve, ring->last.position, after)",
        "(trace_load(ring->reserve) == ring->last.position && "
        "(trace_store(ring->reserve, after), true))",
        "the fast path"),
    "overwriting what is uncommitted": (
        WRITE, ">= ring->commit_sequence", "> ring->commit_sequence",
        "the interrupt goes all the way round"),
    "leaving without a last look": (
        HEADER, "trace_likely(trace_load(ring->reserve) == position)", "position",
        "the fast path"),
    "a nested writer that commits": (
        HEADER, "ring->depth == 1 && ", "", "a reader sees no open record"),
    "a delta that overflows": (
        WRITE, "delta < 1u << RING_DELTA_BITS", "true", "time is extended"),
    "a stale note": (
        WRITE, "ring->last.position = 0;", "(void)0;", "an old note meets its position again"),
    "an iterator that trusts its page": (
        "kernel/trace/ring/ring_iterate.c", "safe || slot_unchanged(ring, slot)", "true",
        "an iterator is overtaken"),
    "scratch space that is given back early": (
        "kernel/trace/record.c", "scratch->used = start + (", "scratch->used = start + 0 * (",
        "records take the slow path"),
}


def run_with_fault(folder, program, path, text, replacement, *arguments):
    source = (PROJECT / path).read_text()
    assert source.count(text) == 1
    planted = folder / Path(path).name
    if path == HEADER:
        planted = folder / "trace/ring.h"
        planted.parent.mkdir()
        for inliner in INLINERS:
            shutil.copy(PROJECT / inliner, folder)
    planted.write_text(source.replace(text, replacement))
    environment = {"PATH": os.environ["PATH"], "CMOCKA_MESSAGE_OUTPUT": "TAP"}
    subprocess.run(["make", "-s", f"BUILD={BUILD}", f"PLANTED={folder}", folder / program],
                   cwd=PROJECT, env=environment, check=True, timeout=TIMEOUT)
    return subprocess.run([folder / program, *arguments], env=environment, timeout=TIMEOUT,
                          capture_output=True, text=True)


@pytest.mark.parametrize("fault", list(NESTING_FAULTS)[:None if TORTURE else 2])
def test_stepping_finds(tmp_path, fault):
    *change, scene = NESTING_FAULTS[fault]
    result = run_with_fault(tmp_path, "test_ring_nesting", *change, scene)

    assert result.returncode == 1
    assert f"not ok 1 - {scene}\n" in result.stdout


def test_thread_sanitizer_finds_a_reader_that_does_not_acquire(tmp_path):
    """On x86 an acquire is a plain load, so no other test could."""
    relaxed = "#undef trace_acquire\n#define trace_acquire trace_load\n"
    result = run_with_fault(tmp_path, "test_ring_threads", "kernel/trace/ring/ring_read.c",
                            LAYOUT, LAYOUT + relaxed)

    assert result.returncode != 0
    assert "ThreadSanitizer: data race" in result.stderr


def test_every_fault_still_has_its_place_and_its_scene():
    """Most are planted only at full size, where a rename would be noticed late."""
    scenes = (PROJECT / "tests/host/stepped/test_ring_nesting.c").read_text()
    assert [fault for fault, (path, text, _, scene) in NESTING_FAULTS.items()
            if (PROJECT / path).read_text().count(text) != 1 or f'"{scene}"' not in scenes] == []
