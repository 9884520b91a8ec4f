"""Counts what a recording kept and what it lost."""

from collections.abc import Iterable, Iterator

from .errors import Failure
from .pages import PAGE_HEADER, PAGE_LOST_COUNTED, TYPE_BITS, TYPE_LONG, TYPE_TIME, WORD, Span


class Tally:
    """Counts the records and the losses in the pages that pass through it."""

    def __init__(self, page_size: int) -> None:
        self._page_size = page_size
        self.kept = 0
        self.lost = 0

    def count(self, pages: Iterable[bytes], statistics: dict[str, int]) -> Iterator[bytes]:
        """One CPU's pages. Readers skip an empty one, so its loss moves to the next."""
        marked = carried = 0
        for page in pages:
            if len(page) != self._page_size:
                raise Failure("the size of the buffers' pages changed during the recording")
            start, flags = PAGE_HEADER.unpack_from(page)
            end = PAGE_HEADER.size + flags % PAGE_LOST_COUNTED
            records = page[PAGE_HEADER.size:end]
            lost = int.from_bytes(page[end:end + 8], "little") if flags & PAGE_LOST_COUNTED else 0
            marked += lost
            self.kept += _count_records(records)
            if records:
                yield Span(start, records, carried + lost).pages(len(page)) if carried else page
            carried = 0 if records else carried + lost
        # The ring also counts losses that no page could mark, but forgets all when it is cleared.
        self.lost += max(marked, statistics.get("overrun", 0) + statistics.get("dropped events", 0))


def _count_records(data: bytes) -> int:
    """Several times as fast as Span.records(), which matters for millions of them."""
    words = memoryview(data[:len(data) // WORD * WORD]).cast("I")
    count, at, end, mask = 0, 0, len(words) - 1, (1 << TYPE_BITS) - 1
    while at < end:
        kind = words[at] & mask
        if kind == TYPE_TIME:
            at += 2
        else:
            count += 1
            at += 1 + (words[at + 1] // WORD if kind == TYPE_LONG else kind)
    return count
