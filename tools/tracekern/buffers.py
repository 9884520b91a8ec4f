"""From rings to a trace.dat, which has one page size, and one stream of records for each CPU."""

import dataclasses
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import BinaryIO, NamedTuple, Protocol

from .pages import Span, merge, pack
from .tracedat import Description, Instance, write_trace

PAGE_MIN = 4096


class Track(Protocol):
    """The records of one ring."""

    room: int  # the most that one of its spans takes of a page

    def spans(self) -> Iterator[Span]: ...

    def statistics(self) -> dict[str, int]:
        """Under the names in per_cpu/cpuN/stats."""


class Buffers(NamedTuple):
    """One instance. A CPU's live ring and its snapshot hold different records of one history."""

    name: str
    clock: str
    cpus: Sequence[Sequence[Track]]

    def tracks(self) -> list[Track]:
        return [track for tracks in self.cpus for track in tracks]


def write_buffers(file: BinaryIO, description: Description, instances: Sequence[Buffers]) -> None:
    """The first instance is the file's own, and has no name there."""
    room = max((track.room for each in instances for track in each.tracks()), default=0)
    page_size = max(PAGE_MIN, 1 << (room - 1).bit_length())
    first, *others = [
        Instance(name, clock,
                 [pack(merge(track.spans() for track in tracks), page_size) for tracks in cpus],
                 [statistics(tracks) for tracks in cpus])
        for name, clock, cpus in instances]
    write_trace(file, dataclasses.replace(description, page_size=page_size, clock=first.clock,
                                          statistics=first.statistics), first.cpus, others)


def statistics(tracks: Sequence[Track]) -> Counter[str]:
    total: Counter[str] = Counter()
    for track in tracks:
        total.update(track.statistics())
    return total
