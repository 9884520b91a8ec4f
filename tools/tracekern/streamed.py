"""A recording's rings: the pages that the guest sent, and then those that only its RAM has."""

import re
import struct
from array import array
from collections.abc import Callable, Iterator

from .escape import printable
from .ledger import Counts, Ledger, Source, Stretch
from .pages import Span
from .ram_image import RamImage
from .ram_trace import RamTrace
from .spool import Channel, Spool
from .tracedat import Symbol

PAGE = struct.Struct("<QHHIQQQQQQ")  # struct hostdata_page
SYMBOL = re.compile(rb"^([0-9a-f]{1,16}) ([A-Za-z]) ([!-~]+) ([!-~]+)$", re.MULTILINE)

Reader = Callable[[int, int], bytes]  # by place and length
Extent = tuple[Reader, int, int]


class Extents(Stretch[Extent]):
    """Each span stays where it is, and is noted as four words, for there are many."""

    def __init__(self) -> None:
        super().__init__()
        self._parts: dict[Reader, array[int]] = {}

    def add(self, data: Extent, time: int, lost: int) -> int:
        read, place, length = data
        self._parts.setdefault(read, array("Q")).extend((place, length, time, lost))
        return length

    def spans(self) -> Iterator[Span]:
        for read, words in self._parts.items():
            for place, length, time, lost in zip(*[iter(words)] * 4):
                yield Span(time, read(place, length), lost)


def unloaded_symbols(spool: Spool) -> list[Symbol]:
    return [Symbol(int(address, 16), *map(bytes.decode, words))
            for frame in spool.frames() if frame.channel == Channel.SYMBOLS
            for address, *words in SYMBOL.findall(spool.read(frame))]


class Recording(Ledger[Extent]):
    def __init__(self, spool: Spool, image: RamImage, trace: RamTrace) -> None:
        super().__init__(image.cpus, trace.instances[0].clock, Extents)
        self._read_spool(spool)
        self._read_ram(image, trace)

    def _read_spool(self, spool: Spool) -> None:
        for frame in spool.frames():
            if frame.channel != Channel.PAGE:
                continue
            serial, cpu, ring, names_length, sequence, time, records, *counts = \
                PAGE.unpack(spool.read_at(frame.offset, PAGE.size))
            name, _, clock = spool.read_at(frame.offset + PAGE.size, names_length).partition(b"\0")
            start = PAGE.size + names_length
            self.add(Source(serial, cpu, ring, printable(name), printable(clock)), Counts(*counts),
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
                        self.add(source,
                                 Counts(page.records_before, page.dropped_before, turned_away),
                                 page.sequence, page.time, page.records,
                                 (image.read, page.address, page.length))
                    self.count_losses(source, Counts(0, ring.counter("dropped"), turned_away))
