"""One CPU's ring in an image of RAM. Its writers and its reader may have stopped at any step."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from .pages import PAGE_HEADER, Span, room
from .ram_image import RamImage, damaged

PAGE_SIZES = [1 << shift for shift in range(12, 20)]

POSITION_INDEX_SHIFT = 40
POSITION_RECORDS_SHIFT = 21
POSITION_LENGTH_MASK = (1 << 20) - 1
SLOT_SEQUENCE_SHIFT = 24
SLOT_EMPTY = 1 << 23
NUMBER_RANGE = 1 << 64

# The names in per_cpu/cpuN/stats, and the counters behind them.
COUNTERS = {"overrun": "overwritten", "dropped events": "dropped", "read events": "read"}


def position_records(position: int) -> int:
    return position % (1 << POSITION_INDEX_SHIFT) >> POSITION_RECORDS_SHIFT


class Page(NamedTuple):
    """A page with all its committed records, whether or not a reader has taken them."""

    sequence: int
    time: int
    records: int
    records_before: int
    dropped_before: int
    address: int  # of the records
    length: int


class Extent(NamedTuple):
    """Where a span lies."""

    address: int
    length: int
    time: int
    records: int
    lost: int


class Ring:
    """The committed records that no reader has taken."""

    def __init__(self, image: RamImage, address: int) -> None:
        self._image = image
        self._address = address
        # One that was stopped half-way through a clear or a move does not add up.
        self.changing = "ring.changing" in image.header and self.counter("changing", 1) != 0
        self._data = 0 if self.changing else image.pointer(address, "ring.data")
        self._slot_count = self.counter("slot_count", 4)
        page_size = self.counter("page_size", 4)
        self.size = (self._slot_count + 1) * page_size if self._data else 0
        if self._data and (page_size not in PAGE_SIZES or self.size > image.size):
            raise damaged(f"a ring has {self._slot_count} pages of {page_size} bytes")
        self.pages = list(self._find_pages(page_size)) if self._data else []
        self._extents = list(self._find_extents())
        self.records = sum(extent.records for extent in self._extents)
        self.room = max((room(extent.length, extent.lost) for extent in self._extents), default=0)

    def counter(self, member: str, size: int = 8) -> int:
        return self._image.number(self._address, f"ring.{member}", size)

    def spans(self) -> Iterator[Span]:
        return map(self._span, self._extents)

    def last(self, count: int) -> Iterator[Span]:
        """The newest `count` records."""
        spans: list[Span] = []
        for extent in reversed(self._extents):
            if count <= 0:
                break
            span = self._span(extent)
            if extent.records > count:
                span = span.after(list(span.records())[-count - 1])
            spans.insert(0, span)
            count -= extent.records
        return iter(spans)

    def statistics(self) -> dict[str, int]:
        """The counts since the last clear, as far as the header describes them."""
        image = self._image
        counts = {"entries": self.records}
        if "ring.cleared" in image.header:
            cleared = self._address + image.entry("ring.cleared")
            for name, member in COUNTERS.items():
                counts[name] = self.counter(member) - image.number(cleared, f"ring_counts.{member}")
        return counts

    def _span(self, extent: Extent) -> Span:
        span = Span(extent.time, self._image.read(extent.address, extent.length), extent.lost)
        if span.census()[0] != extent.records:
            raise damaged("a page does not hold the records that it counts")
        return span

    def _cursor(self, member: str, size: int = 8) -> int:
        cursor = self._address + self._image.entry("ring.reader")
        return self._image.number(cursor, f"ring_cursor.{member}", size)

    def _find_pages(self, page_size: int) -> Iterator[Page]:
        commit = self.counter("commit")
        last_index = commit >> POSITION_INDEX_SHIFT
        for sequence, index in self._order(self._cursor("sequence"),
                                           self._about(last_index, "sequence")):
            end = commit if index == last_index else self._about(index, "end")
            length = end & POSITION_LENGTH_MASK
            start = self._data + index * page_size
            if length > page_size - PAGE_HEADER.size:
                raise damaged(f"a page's records take {length} bytes")
            yield Page(sequence, self._image.number(start), position_records(end),
                       self._about(index, "records_before"), self._about(index, "dropped_before"),
                       start + PAGE_HEADER.size, length)

    def _find_extents(self) -> Iterator[Extent]:
        number, lost, reading = map(self._cursor, ("number", "lost", "sequence"))
        for sequence, time, records, stored, dropped, address, length in self.pages:
            if sequence == reading:
                start, time = self._cursor("offset", 4), self._cursor("time")
                if start > length:
                    raise damaged(f"a page's records run from {start} to {length}")
                address, length = address + start, length - start
                records = Span(time, self._image.read(address, length)).census()[0]
            else:
                lost += max(stored + dropped - number, 0)
                number = stored + dropped
            if records:
                yield Extent(address, length, time, records, lost % NUMBER_RANGE)
                number += records
                lost = 0

    def _order(self, oldest: int, newest: int) -> list[tuple[int, int]]:
        """The sequence number and index of each page in use from `oldest` to `newest`."""
        image = self._image
        table = image.read(image.pointer(self._address, "ring.slots"), 8 * self._slot_count)
        slots = {slot % SLOT_EMPTY: slot for slot, in struct.iter_unpack("<Q", table)}
        if len(slots) != self._slot_count or max(slots, default=0) > self._slot_count:
            raise damaged("a ring's slots do not match its pages")
        pages = [(slot >> SLOT_SEQUENCE_SHIFT, index) for index, slot in slots.items()
                 if not slot & SLOT_EMPTY]
        # The page in no slot is the reader's, even if it stopped before it had noted the swap.
        own, = set(range(self._slot_count + 1)) - slots.keys()
        pages.append((self._about(own, "sequence"), own))
        if newest < oldest or newest not in dict(pages):
            raise damaged("a ring's newest page is missing")
        return sorted(page for page in pages if oldest <= page[0] <= newest)

    def _about(self, index: int, member: str) -> int:
        image = self._image
        if index > self._slot_count:
            raise damaged(f"a ring has no page {index}")
        table = image.pointer(self._address, "ring.pages")
        return image.number(table + index * image.entry("ring_page.size"), f"ring_page.{member}")
