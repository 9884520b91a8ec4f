"""Ring pages and their records, in the layout of events/header_page and events/header_event."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from .ram_image import damaged

PAGE_HEADER = struct.Struct("<QQ")
LOST_COUNT = struct.Struct("<Q")
PAGE_LOST, PAGE_LOST_COUNTED = 1 << 31, 1 << 30

WORD = 4
TWO_WORDS = struct.Struct("<II")
TYPE_BITS, DELTA_BITS = 5, 27
TYPE_LONG, TYPE_SHORT_MAX, TYPE_TIME = 0, 28, 31


class Record(NamedTuple):
    time: int
    data: bytes
    end: int  # its offset in the span


class Span(NamedTuple):
    """Consecutive records of one page."""

    time: int  # what the first delta is added to
    data: bytes
    lost: int = 0  # records missing just before these

    def records(self) -> Iterator[Record]:
        time, at = self.time, 0
        while at < len(self.data):
            if at + TWO_WORDS.size > len(self.data):
                raise damaged("a page ends within a record")
            first, second = TWO_WORDS.unpack_from(self.data, at)
            delta, kind = divmod(first, 1 << TYPE_BITS)
            if kind == TYPE_TIME:
                time = second << DELTA_BITS | delta
                at += TWO_WORDS.size
                continue
            start = at + (TWO_WORDS.size if kind == TYPE_LONG else WORD)
            at += WORD + (second if kind == TYPE_LONG else kind * WORD)
            if kind > TYPE_SHORT_MAX or at % WORD or not start < at <= len(self.data):
                raise damaged("a record has an impossible length")
            time = (time + delta) % (1 << 64)
            yield Record(time, self.data[start:at], at)

    def after(self, record: Record) -> "Span":
        return Span(record.time, self.data[record.end:])

    def pages(self, page_size: int) -> bytes:
        """One page; or two, if the count of a loss needs the last record's room."""
        length, body = len(self.data), self.data
        if self.lost and PAGE_HEADER.size + length + LOST_COUNT.size <= page_size:
            length |= PAGE_LOST | PAGE_LOST_COUNTED
            body += LOST_COUNT.pack(self.lost)
        elif self.lost:
            if earlier := list(self.records())[:-1]:
                head = self._replace(data=self.data[:earlier[-1].end])
                return head.pages(page_size) + self.after(earlier[-1]).pages(page_size)
            length |= PAGE_LOST
        return (PAGE_HEADER.pack(self.time, length) + body).ljust(page_size, b"\0")
