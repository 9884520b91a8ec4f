"""A recording's rings: the pages that the guest sent, and then those that only its RAM has.

Every page says how many records its ring had stored and refused before it, so a jump is a loss.
A page that was sent may still be in RAM too; its sequence number tells.
"""

import re
import struct
from array import array
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .buffers import Buffers
from .escape import printable
from .pages import Span, room
from .ram_image import RamImage
from .ram_trace import RamTrace
from .spool import Channel, Spool
from .tracedat import Symbol

PAGE = struct.Struct("<QHHIQQQQQQ")  # struct hostdata_page
SYMBOL = re.compile(rb"^([0-9a-f]{1,16}) ([A-Za-z]) ([!-~]+) ([!-~]+)$", re.MULTILINE)

Reader = Callable[[int, int], bytes]  # by place and length


class Counts(NamedTuple):
    """Over a ring's life."""

    stored: int = 0
    dropped: int = 0
    turned_away: int = 0


class Stretch:
    """One ring's spans under one clock. Each is kept as four words, for there are many."""

    def __init__(self) -> None:
        self.records = self.room = self.overwritten = self.dropped = 0
        self._parts: dict[Reader, array[int]] = {}

    def add(self, read: Reader, place: int, length: int, time: int, lost: int) -> None:
        self._parts.setdefault(read, array("Q")).extend((place, length, time, lost))
        self.room = max(self.room, room(length, lost))

    def spans(self) -> Iterator[Span]:
        for read, words in self._parts.items():
            for place, length, time, lost in zip(*[iter(words)] * 4):
                yield Span(time, read(place, length), lost)

    def statistics(self) -> dict[str, int]:
        return {"entries": 0, "overrun": self.overwritten, "dropped events": self.dropped,
                "read events": self.records}


@dataclass
class Position:
    """How far one ring has been followed."""

    sequence: int = 0
    counts: Counts = Counts()
    unmarked: int = 0  # lost since the last record


class Source(NamedTuple):
    serial: int  # an instance's name may be used again
    cpu: int
    ring: int
    name: str
    clock: str


def unloaded_symbols(spool: Spool) -> list[Symbol]:
    return [Symbol(int(address, 16), *map(bytes.decode, words))
            for frame in spool.frames() if frame.channel == Channel.SYMBOLS
            for address, *words in SYMBOL.findall(spool.read(frame))]


class Recording:
    def __init__(self, spool: Spool, image: RamImage, trace: RamTrace) -> None:
        self._cpus = image.cpus
        self._positions: dict[tuple[int, ...], Position] = {}
        self._stretches: dict[Source, Stretch] = {}
        self._last_clocks: dict[str, str] = {"": trace.instances[0].clock}
        self._read_spool(spool)
        self._read_ram(image, trace)

    def instances(self) -> list[Buffers]:
        """Times of two clocks cannot be compared, so an earlier clock's records stand apart."""
        groups: dict[tuple[str, str], list[list[Stretch]]] = {}

        def group(name: str, clock: str) -> list[list[Stretch]]:
            return groups.setdefault((name, clock), [[] for _ in range(self._cpus)])

        group("", self._last_clocks[""])
        for source, stretch in self._stretches.items():
            if any(stretch.statistics().values()):
                group(source.name, source.clock)[source.cpu].append(stretch)
        return [Buffers(name if clock == self._last_clocks.get(name, clock) else f"{name}@{clock}",
                        clock, [stretches or [Stretch()] for stretches in cpus])
                for (name, clock), cpus in groups.items()]

    def _read_spool(self, spool: Spool) -> None:
        for frame in spool.frames():
            if frame.channel != Channel.PAGE:
                continue
            serial, cpu, ring, names_length, sequence, time, records, *counts = \
                PAGE.unpack(spool.read_at(frame.offset, PAGE.size))
            name, _, clock = spool.read_at(frame.offset + PAGE.size, names_length).partition(b"\0")
            start = PAGE.size + names_length
            self._add(Source(serial, cpu, ring, printable(name), printable(clock)), Counts(*counts),
                      sequence, time, records,
                      (spool.read_at, frame.offset + start, frame.length - start))

    def _read_ram(self, image: RamImage, trace: RamTrace) -> None:
        for address, name, clock, cpus in trace.instances:
            serial = image.number(address, "trace_instance.serial")
            for cpu, rings in enumerate(cpus):
                for index, ring in enumerate(rings):
                    source = Source(serial, cpu, index, name, clock)
                    turned_away = ring.counter("turned_away")
                    for page in ring.pages:
                        self._add(source,
                                  Counts(page.records_before, page.dropped_before, turned_away),
                                  page.sequence, page.time, page.records,
                                  (image.read, page.address, page.length))
                    self._count_losses(source, Counts(0, ring.counter("dropped"), turned_away))

    def _add(self, source: Source, before: Counts, sequence: int, time: int, records: int,
             data: tuple[Reader, int, int]) -> None:
        position, stretch = self._count_losses(source, before)
        if records and sequence >= position.sequence:
            stretch.add(*data, time, position.unmarked)
            stretch.records += records
            position.sequence, position.unmarked = sequence + 1, 0
            position.counts = position.counts._replace(stored=before.stored + records)
            self._last_clocks[source.name] = source.clock

    def _count_losses(self, source: Source, counts: Counts) -> tuple[Position, Stretch]:
        position = self._positions.setdefault(source[:3], Position())
        if source not in self._stretches:
            self._stretches[source] = Stretch()
        stretch = self._stretches[source]
        old = position.counts
        new = Counts(*(max(pair) for pair in zip(old, counts)))
        stretch.overwritten += new.stored - old.stored
        stretch.dropped += new.dropped - old.dropped + new.turned_away - old.turned_away
        position.unmarked += sum(new) - sum(old)
        position.counts = new
        return position, stretch
