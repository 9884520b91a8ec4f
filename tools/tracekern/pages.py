"""Ring pages and their records, in the layout of events/header_page and events/header_event."""

import heapq
import struct
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .ram_image import damaged

PAGE_HEADER = struct.Struct("<QQ")
LOST_COUNT = struct.Struct("<Q")
PAGE_LOST, PAGE_LOST_COUNTED = 1 << 31, 1 << 30

WORD = 4
TWO_WORDS = struct.Struct("<II")
TYPE_BITS, DELTA_BITS = 5, 27
TIME_RANGE = 1 << DELTA_BITS + 32  # of an absolute time stamp
TYPE_LONG, TYPE_SHORT_MAX, TYPE_EXTEND, TYPE_TIME = 0, 28, 30, 31
EVENT_IDS = 1 << 16  # A record starts with its event's id.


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
            if kind >= TYPE_EXTEND:
                if kind == TYPE_TIME:
                    time -= time % TIME_RANGE
                time += second << DELTA_BITS | delta
                at += TWO_WORDS.size
                continue
            start = at + (TWO_WORDS.size if kind == TYPE_LONG else WORD)
            at += WORD + (second if kind == TYPE_LONG else kind * WORD)
            if kind > TYPE_SHORT_MAX or at % WORD or not start < at <= len(self.data):
                raise damaged("a record has an impossible length")
            time = (time + delta) % (1 << 64)
            yield Record(time, self.data[start:at], at)

    def census(self) -> tuple[int, set[int]]:
        """How many records there are, and their events' ids. Much faster than records()."""
        if len(self.data) % WORD:
            raise damaged("a page ends within a record")
        words = struct.unpack(f"<{len(self.data) // WORD}I", self.data)
        firsts, at, end, mask = [], 0, len(words), (1 << TYPE_BITS) - 1
        while at + 1 < end:
            kind = words[at] & mask
            if TYPE_LONG < kind <= TYPE_SHORT_MAX:
                firsts.append(words[at + 1])
                at += 1 + kind
            elif kind >= TYPE_EXTEND:
                at += 2
            elif kind == TYPE_LONG and words[at + 1] > WORD and not words[at + 1] % WORD \
                    and at + 2 < end:
                firsts.append(words[at + 2])
                at += 1 + words[at + 1] // WORD
            else:
                break
        if at != end:
            raise damaged("a record has an impossible length")
        return len(firsts), {first % EVENT_IDS for first in set(firsts)}

    def after(self, record: Record) -> "Span":
        return Span(record.time, self.data[record.end:])

    def before(self, time: int) -> tuple["Span", "Span"]:
        """The first record and those up to `time`, and the rest."""
        records = self.records()
        last = next(records)
        for record in records:
            if record.time > time:
                break
            last = record
        return self._replace(data=self.data[:last.end]), self.after(last)


def room(length: int, lost: int) -> int:
    """How much of a page a span takes."""
    return PAGE_HEADER.size + length + (LOST_COUNT.size if lost else 0)


def merge(streams: Iterable[Iterator[Span]]) -> Iterator[Span]:
    """Puts the records of several rings in order of time. No span may be empty."""
    heap: list[tuple[int, int, Span, Iterator[Span]]] = []

    def push(index: int, rest: Iterator[Span], begun: Span | None = None) -> None:
        if span := begun or next(rest, None):
            heapq.heappush(heap, (next(span.records()).time, index, span, rest))

    for index, stream in enumerate(streams):
        push(index, stream)
    while len(heap) > 1:
        _, index, span, stream = heapq.heappop(heap)
        head, tail = span.before(heap[0][0])
        yield head
        push(index, stream, tail if tail.data else None)
    for _, _, span, stream in heap:
        yield span
        yield from stream


def pack(spans: Iterable[Span], page_size: int) -> Iterator[bytes]:
    """Pages of as many spans as fit, each of which must. A loss can only be at a page's start."""
    first, body = Span(0, b""), bytearray()
    for span in spans:
        length = len(body) + TWO_WORDS.size + len(span.data)
        if (body and not span.lost and room(length, first.lost) <= page_size
                and span.time // TIME_RANGE == first.time // TIME_RANGE):
            body += _stamp(TYPE_TIME, span.time % TIME_RANGE) + span.data
            continue
        if body:
            yield _page(first, body, page_size)
        first, body = span, bytearray(span.data)
    if body:
        yield _page(first, body, page_size)


def _stamp(kind: int, time: int) -> bytes:
    high, low = divmod(time, 1 << DELTA_BITS)
    return TWO_WORDS.pack(low << TYPE_BITS | kind, high)


def _make_relative(time: int, body: bytearray) -> None:
    """Turns absolute time stamps into deltas: libtraceevent drops a wider time's top bits."""
    at = 0
    for record in Span(time, bytes(body)).records():
        stamps = []
        while (first := TWO_WORDS.unpack_from(body, at)[0]) % (1 << TYPE_BITS) >= TYPE_EXTEND:
            stamps.append(at)
            at += TWO_WORDS.size
        if stamps and 0 <= record.time - time < TIME_RANGE:
            body[stamps[0]:at] = (_stamp(TYPE_EXTEND, 0) * (len(stamps) - 1)
                                  + _stamp(TYPE_EXTEND, record.time - time))
            body[at:at + WORD] = (first % (1 << TYPE_BITS)).to_bytes(WORD, "little")
        time, at = record.time, record.end


def _page(first: Span, body: bytearray, page_size: int) -> bytes:
    if first.time >= TIME_RANGE:
        _make_relative(first.time, body)
    flags, count = (PAGE_LOST | PAGE_LOST_COUNTED, LOST_COUNT.pack(first.lost)) \
        if first.lost else (0, b"")
    return (PAGE_HEADER.pack(first.time, len(body) | flags) + body + count).ljust(page_size, b"\0")
