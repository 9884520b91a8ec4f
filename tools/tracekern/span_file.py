"""Keeps a recording's spans in one unnamed file, so that memory does not grow with it."""

import os
import struct
import tempfile
from collections.abc import Iterator

from .errors import Unwritable
from .ledger import Stretch
from .pages import Span
from .spool import spool_folder

LINK = struct.Struct("<Q")
ENTRY = struct.Struct("<QQQI")  # the link to the stretch's next entry, time, lost, length


class SpanFile:
    def __init__(self, destination: str) -> None:
        self._destination = destination
        self.size = 0
        try:
            self._file = tempfile.TemporaryFile(dir=spool_folder(destination), buffering=0)
        except OSError as error:
            raise Unwritable(destination, error) from None

    def close(self) -> None:
        self._file.close()

    def read(self, offset: int, length: int) -> bytes:
        return os.pread(self._file.fileno(), length, offset)

    def write(self, offset: int, data: bytes) -> None:
        try:
            while data:
                written = os.pwrite(self._file.fileno(), data, offset)
                offset, data = offset + written, data[written:]
        except OSError as error:
            raise Unwritable(self._destination, error) from None
        self.size = max(self.size, offset)


class Chain(Stretch[bytes]):
    """A linked list in the file."""

    def __init__(self, file: SpanFile) -> None:
        super().__init__()
        self._file = file
        self._first = self._last = self._count = 0

    def add(self, data: bytes, time: int, lost: int) -> int:
        place = self._file.size
        self._file.write(place, ENTRY.pack(0, time, lost % (1 << 64), len(data)) + data)
        if self._count:
            self._file.write(self._last, LINK.pack(place))
        else:
            self._first = place
        self._last, self._count = place, self._count + 1
        return len(data)

    def spans(self) -> Iterator[Span]:
        place = self._first
        for _ in range(self._count):
            following, time, lost, length = ENTRY.unpack(self._file.read(place, ENTRY.size))
            yield Span(time, self._file.read(place + ENTRY.size, length), lost)
            place = following
