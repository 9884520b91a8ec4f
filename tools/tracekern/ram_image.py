"""A raw image of RAM, read by virtual address through its recovery header (docs/recovery.md).

Nothing in an image is trusted. Every read is checked against the file, and every count against a
limit, so a damaged image raises BadImage after a bounded amount of work.
"""

import errno
import os
import stat
import struct
import weakref
from collections.abc import Iterator

from .errors import Failure, UsageError

MAGIC = b"tracekern rescue"
VERSION = 1
PAGE = 4096
HEADER = struct.Struct("<16sIIQ")
ENTRY = struct.Struct("<32sQ")

MAX_CPUS = 1024
MAX_NAME = 512

LEVEL_SHIFTS = (39, 30, 21, 12)
TABLE_ENTRIES = 512
PRESENT, LARGE_PAGE = 0x1, 0x80
FRAME_BITS = (1 << 52) - PAGE

HIGH_RAM = 4 << 30
FIRMWARE_RESERVE = 64 << 20  # at most this much RAM just below the hole is kept from the kernel


class BadImage(Failure):
    """The image is foreign, truncated or damaged."""


def damaged(what: str) -> BadImage:
    return BadImage(f"the image is damaged: {what}")


class RamImage:
    """Reads an open file, which the caller may then close. A running guest's changes show.

    The file is not mapped, since a mapping would end this process if the file were cut short.
    """

    def __init__(self, descriptor: int) -> None:
        self.size = os.fstat(descriptor).st_size
        refusal = BadImage("not an image of tracekern's RAM: it has no recovery header")
        if self.size < PAGE:
            raise refusal
        self._descriptor = os.dup(descriptor)
        close = weakref.finalize(self, os.close, self._descriptor)
        for start in self._find_magic():
            try:
                self._adopt_header(start)
                return
            except BadImage as error:  # Perhaps only a stray copy.
                refusal = error
        close()
        raise refusal

    def refresh(self) -> bool:
        """Follow a running guest's header and page tables. False if the header has gone."""
        page = os.pread(self._descriptor, PAGE, self._header_start)
        if len(page) < PAGE or not page.startswith(MAGIC):
            return False
        self.forget_mappings()
        if page != self._header_page:
            self._adopt_header(self._header_start)
        return True

    def forget_mappings(self) -> None:
        self._frames: dict[int, int] = {}

    def entry(self, name: str) -> int:
        if name not in self.header:
            raise damaged(f"its header lacks {name}")
        return self.header[name]

    def count(self, name: str, limit: int) -> int:
        if self.entry(name) > limit:
            raise damaged(f"{name} is {self.entry(name)}")
        return self.entry(name)

    def read(self, address: int, size: int) -> bytes:
        if size > self.size:
            raise damaged(f"it cannot hold {size} bytes at {address:#x}")
        pieces = []
        end = address + size
        while address < end:
            length = min(end - address, PAGE - address % PAGE)
            pieces.append(self._read_file(self._locate(address), length))
            address += length
        return b"".join(pieces)

    def number(self, address: int, member: str = "", size: int = 8) -> int:
        offset = self.entry(member) if member else 0
        return int.from_bytes(self.read(address + offset, size), "little")

    def pointer(self, address: int, member: str = "") -> int:
        return self.number(address, member, self.pointer_size)

    def string(self, address: int, limit: int = MAX_NAME) -> bytes:
        text = b""
        while len(text) < limit:
            at = address + len(text)
            piece, end, _ = self.read(at, min(limit - len(text), PAGE - at % PAGE)).partition(b"\0")
            text += piece
            if end:
                return text
        raise damaged(f"the string at {address:#x} has no end")

    def name(self, address: int) -> str:
        """An identifier, made safe for a terminal and for a line of a table."""
        return self.string(address).decode("latin-1").encode("unicode_escape").decode()

    def linked_list(self, head: str, link: str) -> list[int]:
        """Each node stands for at least a page of RAM, which bounds a list that loops."""
        nodes: list[int] = []
        node = self.pointer(self.entry(head))
        while node:
            if len(nodes) > self.size // PAGE:
                raise damaged(f"the list of {head} has no end")
            nodes.append(node)
            node = self.pointer(node, link)
        return nodes

    def _find_magic(self) -> Iterator[int]:
        """Lazily, and only at the start of each page that the guest has touched."""
        for start, end in _extents(self._descriptor, self.size - self.size % PAGE):
            for at in range(start - start % PAGE, end, PAGE):
                if os.pread(self._descriptor, len(MAGIC), at) == MAGIC:
                    yield at

    def _adopt_header(self, start: int) -> None:
        page = self._read_file(start, PAGE)
        _, version, count, address = HEADER.unpack_from(page)
        if version != VERSION:
            raise BadImage(f"its recovery header has version {version}, and this release reads "
                           f"only version {VERSION}")
        if HEADER.size + count * ENTRY.size > PAGE or address % PAGE:
            raise damaged("its header is malformed")
        entries = ENTRY.iter_unpack(page[HEADER.size:HEADER.size + count * ENTRY.size])
        self.header: dict[str, int] = {name.rstrip(b"\0").decode("latin-1"): value
                                       for name, value in entries}
        self.pointer_size = self.entry("pointer.size")
        self.cpus = self.count("cpus", MAX_CPUS)
        if self.pointer_size not in (4, 8) or not self.cpus:
            raise damaged("its header is malformed")
        self._linear_offset: int = address - start
        self._omitted = self._measure_omitted_hole()
        self.forget_mappings()
        if self._locate(address) != start:
            raise damaged("its header is not where it says")
        self._header_start: int = start
        self._header_page: bytes = page

    def _measure_omitted_hole(self) -> int:
        """A memory backend's file goes straight on from the low RAM to that above 4 GiB."""
        end = self.header.get("ram.end", 0)
        missing = end - self.size
        if missing <= 0:
            return 0
        if end > HIGH_RAM and 0 <= HIGH_RAM - missing - self.entry("ram.hole") < FIRMWARE_RESERVE:
            return missing
        raise BadImage(f"the image is truncated: it has {self.size} bytes, and RAM ends at {end}")

    def _locate(self, address: int) -> int:
        """The offset in the file of a virtual address."""
        if "x86_64.page_table" not in self.header:
            mapped = address - self.header.get("direct_map.start", 0)
            if 0 <= mapped < self.header.get("direct_map.size", 0):
                return self._offset_of(mapped)
            return self._offset_of(address - self._linear_offset)
        page, offset = divmod(address, PAGE)
        if page not in self._frames:
            self._frames[page] = self._walk_page_table(address) - offset
        return self._frames[page] + offset

    def _walk_page_table(self, address: int) -> int:
        table = self.entry("x86_64.page_table")
        for shift in LEVEL_SHIFTS:
            slot = self._offset_of(table) + (address >> shift) % TABLE_ENTRIES * 8
            entry = int.from_bytes(self._read_file(slot, 8), "little")
            if not entry & PRESENT:
                raise damaged(f"address {address:#x} is not mapped")
            table = entry & FRAME_BITS
            if entry & LARGE_PAGE:
                break
        return self._offset_of(table >> shift << shift | address % (1 << shift))

    def _offset_of(self, physical: int) -> int:
        return physical - self._omitted if physical >= HIGH_RAM else physical

    def _read_file(self, offset: int, size: int) -> bytes:
        if 0 <= offset <= self.size - size:
            if len(data := os.pread(self._descriptor, size, offset)) == size:
                return data
        raise BadImage(f"the image is truncated or damaged: it has no offset {offset:#x}")


def open_ram_file(path: str, output: str | None) -> int:
    """A descriptor, which the caller closes."""
    status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise BadImage("not a regular file")
    if output and os.path.exists(output) and os.path.samestat(status, os.stat(output)):
        raise UsageError(f"the output would replace the image {path}")
    return os.open(path, os.O_RDONLY | os.O_NONBLOCK)


def _extents(descriptor: int, size: int) -> Iterator[tuple[int, int]]:
    """The parts of a file that are not holes."""
    end = 0
    while end < size:
        try:
            start = os.lseek(descriptor, end, os.SEEK_DATA)
            end = min(os.lseek(descriptor, start, os.SEEK_HOLE), size)
        except OSError as error:
            if error.errno == errno.ENXIO:
                return
            start, end = end, size
        if start < end:
            yield start, end
