"""The accounts of a recording that is made of whole pages: what was kept, and where the rest went.

Every page says how many records its ring had stored and refused before it, so a jump is a loss.
A page may come twice; its sequence number tells.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from .buffers import Buffers, statistics
from .pages import Span, room

Data = TypeVar("Data")  # a page's records, or where they lie


class Counts(NamedTuple):
    """Over a ring's life."""

    stored: int = 0
    dropped: int = 0
    turned_away: int = 0


class Stretch(ABC, Generic[Data]):
    """One ring's spans under one clock. A subclass decides where they are kept."""

    def __init__(self) -> None:
        self.records = self.room = self.overwritten = self.dropped = 0

    @abstractmethod
    def add(self, data: Data, time: int, lost: int) -> int:
        """Returns the length of the records."""

    @abstractmethod
    def spans(self) -> Iterator[Span]: ...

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


class Ledger(Generic[Data]):
    def __init__(self, cpus: int, clock: str, new_stretch: Callable[[], Stretch[Data]]) -> None:
        self._cpus = cpus
        self._new_stretch = new_stretch
        self._positions: dict[tuple[int, ...], Position] = {}
        self._stretches: dict[Source, Stretch[Data]] = {}
        self._last_clocks: dict[str, str] = {"": clock}

    def instances(self) -> list[Buffers]:
        """Times of two clocks cannot be compared, so an earlier clock's records stand apart."""
        groups: dict[tuple[str, str], list[list[Stretch[Data]]]] = {}

        def group(name: str, clock: str) -> list[list[Stretch[Data]]]:
            return groups.setdefault((name, clock), [[] for _ in range(self._cpus)])

        group("", self._last_clocks[""])
        for source, stretch in self._stretches.items():
            if any(stretch.statistics().values()):
                group(source.name, source.clock)[source.cpu].append(stretch)
        return [Buffers(name if clock == self._last_clocks.get(name, clock) else f"{name}@{clock}",
                        clock, [stretches or [self._new_stretch()] for stretches in cpus])
                for (name, clock), cpus in groups.items()]

    def add(self, source: Source, before: Counts, sequence: int, time: int, records: int,
            data: Data) -> None:
        position, stretch = self.count_losses(source, before)
        if records and sequence >= position.sequence:
            length = stretch.add(data, time, position.unmarked)
            stretch.room = max(stretch.room, room(length, position.unmarked))
            stretch.records += records
            position.sequence, position.unmarked = sequence + 1, 0
            position.counts = position.counts._replace(stored=before.stored + records)
            self._last_clocks[source.name] = source.clock

    def count_losses(self, source: Source, counts: Counts) -> tuple[Position, Stretch[Data]]:
        position = self._positions.setdefault(source[:3], Position())
        if source not in self._stretches:
            self._stretches[source] = self._new_stretch()
        stretch = self._stretches[source]
        old = position.counts
        new = Counts(*(max(pair) for pair in zip(old, counts)))
        stretch.overwritten += new.stored - old.stored
        stretch.dropped += new.dropped - old.dropped + new.turned_away - old.turned_away
        position.unmarked += sum(new) - sum(old)
        position.counts = new
        return position, stretch


def tally(instances: list[Buffers]) -> str:
    """The events kept and lost, in words."""
    counts = statistics([track for instance in instances for track in instance.tracks()])
    kept, lost = counts["read events"], counts["overrun"] + counts["dropped events"]
    return f"{kept:,} event{'s' * (kept != 1)} kept, {lost:,} lost"
