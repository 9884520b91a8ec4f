"""What the tests of `tracekern decode` share."""

import random
import re
from typing import NamedTuple

from command import counts, report, tracekern

FRAME = re.compile(rb"\{tk1:[^{}]*\}")
DROPPED_OR_NUMBERED = re.compile(
    r"^CPU:(\d+) \[(\d+) EVENTS DROPPED\]|\[(\d+)\] .* numbered: +number=(\d+)", re.MULTILINE)


class Decoded(NamedTuple):
    said: str
    kept: int
    lost: int
    report: str


def decoded(folder, capture, status=0):
    result = tracekern("decode", "-", "-o", "trace.dat", input=capture, cwd=folder)
    assert (result.returncode, result.stdout) == (status, b""), result.stderr
    return Decoded(result.stderr.decode(), *counts(result.stderr), report(folder / "trace.dat"))


def assert_accounted(trace, written=None):
    """Each gap in a CPU's numbers is marked, in its place and with its size."""
    expected, kept = {}, 0
    for marked, dropped, cpu, number in DROPPED_OR_NUMBERED.findall(trace.report):
        if dropped:
            expected[int(marked)] = expected.get(int(marked), 0) + int(dropped)
        else:
            assert int(number) == expected.get(int(cpu), 0)
            expected[int(cpu)], kept = int(number) + 1, kept + 1
    assert trace.kept == kept > 0
    assert trace.kept + trace.lost >= sum(expected.values())
    assert written in (None, trace.kept + trace.lost)


def with_damage(capture, count):
    """The capture with so many frames damaged, in each way that a line does it."""
    chance = random.Random(count)
    frames = list(FRAME.finditer(capture))
    for index, frame in enumerate(reversed(sorted(
            chance.sample(frames[len(frames) // 10:-len(frames) // 10], count),
            key=re.Match.start))):
        at = chance.randrange(frame.start(), frame.end() - 2)
        before, after = capture[:at], capture[at + 1:]
        capture = [before + bytes([capture[at] ^ 2]) + after,
                   before + after,
                   capture[:at + 1] + b"[ 1.5] eth0: link up\n" + after,
                   capture[:frame.start()] + capture[frame.end():],
                   before + chance.randbytes(300) + capture[frame.end():]][index % 5]
    return capture


def assert_survives_damage(folder, capture, written):
    """For a sample kernel that wrote only so many numbered events."""
    whole, damaged = decoded(folder, capture), decoded(folder, with_damage(capture, 20))
    assert_accounted(whole, written)
    assert_accounted(damaged, written)
    assert whole.said.count("\n") == 1 and "20 frames damaged" in damaged.said
    assert f" {whole.kept - damaged.kept:,} not captured" in damaged.said
    assert damaged.kept < whole.kept
