"""Merges a recording's instances: one series of records for each clock, with each event once.

An event that is enabled in two instances is written to both, back to back, with a time of its own
in each. Nothing in a file links the two, so a copy is recognised by its place and its contents.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from fractions import Fraction
from itertools import chain
from typing import NamedTuple

from .libtrace import Instance, Record, Recording

SECOND = 10**9
SAME_CLOCK = {"global": "local", "perf": "local"}
TICKS_PER_SECOND = {"local": SECOND, "mono": SECOND, "mono_raw": SECOND, "boot": SECOND,
                    "tai": SECOND, "tsc2nsec": SECOND, "uptime": 100}
SHOWN_TICK = 1000  # nanoseconds, for a clock whose rate is not known

INTERRUPT_FLAGS = 0x58  # in common_flags: hard, soft and non-maskable
# How far a copy may follow. One firing can also write another event: raw_syscalls' and syscalls'.
COPY_RECORDS, COPY_TICKS = 2, SECOND


class Series(NamedTuple):
    clock: str
    timed: bool  # if not, times are SHOWN_TICK for each tick since the first record
    records: Iterator[Record]  # with times in nanoseconds


class Original(NamedTuple):
    record: Record
    place: int
    owners: set[str]  # the instances in which it has been seen


def merge(recording: Recording) -> list[Series]:
    """The main buffer's clock is first. Clocks without records are left out."""
    by_clock: dict[str, list[Instance]] = defaultdict(list)
    for instance in recording.instances:
        by_clock[SAME_CLOCK.get(instance.clock, instance.clock)].append(instance)
    rates = {**TICKS_PER_SECOND, "x86-tsc": recording.tsc_hz}
    merged = []
    for clock, instances in by_clock.items():
        records = recording.records(instances)
        if not (first := next(records, None)):
            continue
        records = chain([first], records)
        if len(instances) > 1:
            records = _mark_copies(records)
        if not (rate := rates.get(clock)):
            records = _scale(records, first.time, Fraction(SHOWN_TICK))
        elif rate != SECOND:
            records = _scale(records, 0, Fraction(SECOND, rate))
        merged.append(Series(clock, bool(rate), records))
    return merged


def _scale(records: Iterator[Record], origin: int, tick: Fraction) -> Iterator[Record]:
    for record in records:
        yield record._replace(time=(record.time - origin) * tick.numerator // tick.denominator)


def _mark_copies(records: Iterator[Record]) -> Iterator[Record]:
    # Only an interrupt can come between a record and its copy, so each level is taken alone.
    places: Counter[tuple[int, int]] = Counter()
    latest: dict[tuple[tuple[int, int], str, str], Original] = {}
    for record in records:
        level, owner = (record.cpu, record.flags & INTERRUPT_FLAGS), record.instance
        original = latest.get(kind := (level, record.system, record.name))
        if (original and owner not in original.owners and record.text is None
                and places[level] - original.place <= COPY_RECORDS
                and record.time - original.record.time <= COPY_TICKS
                and (record.pid, record.fields) == (original.record.pid, original.record.fields)):
            original.owners.add(owner)
            yield record._replace(is_copy=True)
        else:
            places[level] += record.system != "ftrace"  # Stacks and calls come with any event.
            latest[kind] = Original(record, places[level], {owner})
            yield record
