"""One CPU's ring in an image of RAM. Its writers and its reader may have stopped at any step."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from .pages import PAGE_HEADER, Span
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
        self._data = image.pointer(address, "ring.data")
        self._slot_count = image.number(address, "ring.slot_count", 4)
        self.page_size = image.number(address, "ring.page_size", 4)
        self.size = (self._slot_count + 1) * self.page_size if self._data else 0
        if self.page_size not in PAGE_SIZES or self.size > image.size:
            raise damaged(f"a ring has {self._slot_count} pages of {self.page_size} bytes")
        self._extents = list(self._find_extents()) if self._data else []
        self.held = sum(extent.records for extent in self._extents)

    def pages(self) -> Iterator[bytes]:
        """As trace_pipe_raw would give them, with losses marked."""
        for extent in self._extents:
            yield self._span(extent).pages(self.page_size)

    def last(self, count: int) -> list[Span]:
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
        return spans

    def statistics(self) -> dict[str, int]:
        """The counts since the last clear, as far as the header describes them."""
        image = self._image
        counts = {"entries": self.held}
        if "ring.cleared" in image.header:
            cleared = self._address + image.entry("ring.cleared")
            for name, member in COUNTERS.items():
                counts[name] = (image.number(self._address, f"ring.{member}")
                                - image.number(cleared, f"ring_counts.{member}"))
        return counts

    def _span(self, extent: Extent) -> Span:
        span = Span(extent.time, self._image.read(extent.address, extent.length), extent.lost)
        if sum(1 for _ in span.records()) != extent.records:
            raise damaged("a page does not hold the records that it counts")
        return span

    def _find_extents(self) -> Iterator[Extent]:
        image = self._image
        commit = image.number(self._address, "ring.commit")
        cursor = self._address + image.entry("ring.reader")
        number = image.number(cursor, "ring_cursor.number")
        lost = image.number(cursor, "ring_cursor.lost")
        reading = image.number(cursor, "ring_cursor.sequence")
        last_index = commit >> POSITION_INDEX_SHIFT
        for sequence, index in self._order(reading, self._about(last_index, "sequence")):
            end = commit if index == last_index else self._about(index, "end")
            length = end & POSITION_LENGTH_MASK
            page = self._data + index * self.page_size
            start = image.number(cursor, "ring_cursor.offset", 4) if sequence == reading else 0
            if not start <= length <= self.page_size - PAGE_HEADER.size:
                raise damaged(f"a page's records run from {start} to {length}")
            address = page + PAGE_HEADER.size + start
            if sequence == reading:
                time = image.number(cursor, "ring_cursor.time")
                records = sum(1 for _ in Span(time, image.read(address, length - start)).records())
            else:
                time = image.number(page)
                records = end % (1 << POSITION_INDEX_SHIFT) >> POSITION_RECORDS_SHIFT
                first = self._about(index, "records_before") + self._about(index, "dropped_before")
                lost += max(first - number, 0)
                number = first
            if records:
                yield Extent(address, length - start, time, records, lost % NUMBER_RANGE)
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
