"""Copies pages out of a ring whose writers are running. docs/attach.md gives the argument.

A page's `sequence` works as a sequence lock: every writer stores the new one before it touches the
page. So a copy is good if the page had the wanted sequence before it, and has it afterwards.
Nothing beyond `commit` is copied, and `commit` is behind every writer, nested or not.
"""

import struct
from typing import NamedTuple

from .ledger import Counts
from .pages import PAGE_HEADER, Span
from .ram_image import BadImage, RamImage, damaged
from .ram_ring import PAGE_SIZES, POSITION_INDEX_SHIFT, POSITION_LENGTH_MASK, position_records

BATCH_BYTES = 1 << 20
TAIL_ATTEMPTS = 8
WORD = struct.Struct("<Q")


class Shape(NamedTuple):
    data: int
    pages: int
    slot_count: int
    page_size: int


class Place(NamedTuple):
    """A page as its `ring_page` describes it."""

    sequence: int
    page: int  # its index
    records_before: int
    dropped_before: int
    end: int


class Copy(NamedTuple):
    sequence: int
    before: Counts
    records: int
    span: Span
    event_ids: set[int]


class Batch(NamedTuple):
    copies: list[Copy]
    total: Counts  # all that the ring has been given
    newest: int  # the sequence of commit's page, or of the last clear if there is no memory
    resume: int  # the sequence at which to go on: `newest`, unless the batch was full


class Unsettled(BadImage):
    """The ring changed in a way that needs another look."""


class LiveRing:
    def __init__(self, image: RamImage, address: int) -> None:
        self._image = image
        self._address = address

    def read(self, known: Batch | None) -> Batch:
        """The pages from where `known` ended. Those that cannot be had are left out."""
        self._image.forget_mappings()
        turned_away = self._counter("turned_away")
        shape = self._shape()
        self._check_settled()
        if not shape.data:
            # The clear that took the memory left the cursor after the last record.
            dropped, newest = self._counter("dropped"), self._cursor("sequence")
            stored = self._cursor("number") - dropped
            self._check_unmoved(shape)
            if stored < 0:
                raise damaged("a ring's counts do not add up")
            return Batch([], Counts(stored, dropped, turned_away), newest, newest)
        if shape.page_size not in PAGE_SIZES \
                or (shape.slot_count + 1) * shape.page_size > self._image.size:
            raise damaged(f"a ring has {shape.slot_count} pages of {shape.page_size} bytes")
        tail = self._tail(shape)
        total = Counts(tail.records_before + position_records(tail.end), self._counter("dropped"),
                       turned_away)
        batch = Batch([], total, tail.sequence, tail.sequence)
        if not known or (known.total.stored, known.resume) != (total.stored, tail.sequence):
            places = self._places(shape, tail, known.resume if known else 0)
            limit = BATCH_BYTES // shape.page_size
            if len(places) > limit:
                batch = batch._replace(resume=places[limit].sequence)
            batch.copies.extend(filter(None, (self._copy(shape, place, turned_away)
                                              for place in places[:limit])))
        self._check_unmoved(shape)
        return batch

    def _tail(self, shape: Shape) -> Place:
        """The page that `commit` is in, ending there."""
        for _ in range(TAIL_ATTEMPTS):
            index = self._number("commit") >> POSITION_INDEX_SHIFT
            sequence = self._sequence(shape, index)
            self._check_settled()
            commit = self._number("commit")
            place = self._place(shape, index)
            self._check_settled()
            if commit >> POSITION_INDEX_SHIFT == index and self._sequence(shape, index) == sequence:
                return place._replace(sequence=sequence, end=commit)
        raise Unsettled("a ring's writer never stayed on a page")

    def _places(self, shape: Shape, tail: Place, oldest: int) -> list[Place]:
        """The pages from `oldest` on that have not been reused, even if a reader has had them."""
        if oldest >= tail.sequence:
            return [tail]
        size, offset = map(self._image.entry, ("ring_page.size", "ring_page.sequence"))
        if not offset + WORD.size <= size <= shape.page_size:
            raise damaged(f"a page's description takes {size} bytes")
        table = self._image.read(shape.pages, (shape.slot_count + 1) * size)
        layout = f"<{offset}xQ{size - offset - WORD.size}x"
        indices = {sequence: index for index, (sequence,)
                   in enumerate(struct.iter_unpack(layout, table)) if sequence >= oldest}
        # A clear leaves an empty page, and the one before that never gets its `end`.
        places, members = [tail], self._members()
        while position_records(places[-1].end) and places[-1].sequence - 1 in indices:
            index = indices[sequence := places[-1].sequence - 1]
            place = Place(sequence, index,
                          *_words(table[index * size:(index + 1) * size], members))
            if place.records_before + position_records(place.end) != places[-1].records_before:
                break
            places.append(place)
        # The guest's reader may hold an older page, which writers pass by.
        if (held := self._cursor("sequence")) < places[-1].sequence and held in indices:
            places.append(self._place(shape, indices[held])._replace(sequence=held))
        return places[::-1]

    def _copy(self, shape: Shape, place: Place, turned_away: int) -> Copy | None:
        length, records = place.end & POSITION_LENGTH_MASK, position_records(place.end)
        if not records or length > shape.page_size - PAGE_HEADER.size:
            return None
        page = self._image.read(shape.data + place.page * shape.page_size,
                                PAGE_HEADER.size + length)
        self._check_settled()
        if self._sequence(shape, place.page) != place.sequence:
            return None
        span = Span(PAGE_HEADER.unpack_from(page)[0], page[PAGE_HEADER.size:])
        try:
            found, event_ids = span.census()
        except BadImage:
            return None
        before = Counts(place.records_before, place.dropped_before, turned_away)
        return Copy(place.sequence, before, records, span, event_ids) if found == records else None

    def _check_settled(self) -> None:
        if self._counter("changing", 1):
            raise Unsettled("a ring was being cleared or resized")

    def _check_unmoved(self, shape: Shape) -> None:
        self._check_settled()
        if self._shape() != shape:
            raise Unsettled("a ring was being resized")

    def _shape(self) -> Shape:
        pointer = self._image.pointer_size
        return Shape(self._number("data", pointer), self._number("pages", pointer),
                     self._number("slot_count", 4), self._number("page_size", 4))

    def _number(self, member: str, size: int = 8) -> int:
        return self._image.number(self._address, f"ring.{member}", size)

    def _counter(self, member: str, size: int = 8) -> int:
        """One that early headers do not describe."""
        return self._number(member, size) if f"ring.{member}" in self._image.header else 0

    def _cursor(self, member: str) -> int:
        return self._image.number(self._address + self._image.entry("ring.reader"),
                                  f"ring_cursor.{member}")

    def _about(self, shape: Shape, index: int) -> int:
        if index > shape.slot_count:
            raise damaged(f"a ring has no page {index}")
        return shape.pages + index * self._image.entry("ring_page.size")

    def _sequence(self, shape: Shape, index: int) -> int:
        return self._image.number(self._about(shape, index), "ring_page.sequence")

    def _members(self) -> list[int]:
        return [self._image.entry(f"ring_page.{member}") for member in Place._fields[2:]]

    def _place(self, shape: Shape, index: int) -> Place:
        """Without its sequence, which must be read before and after the rest."""
        about = self._image.read(self._about(shape, index), self._image.entry("ring_page.size"))
        return Place(0, index, *_words(about, self._members()))


def _words(data: bytes, offsets: list[int]) -> list[int]:
    return [int.from_bytes(data[offset:offset + WORD.size], "little") for offset in offsets]
