"""The host's end of the bulk channel: an unnamed file to which QEMU appends the guest's frames.

A regular file never makes QEMU wait, so the guest cannot see the host's timing. The frames are
those of include/uapi/hostdata.h.
"""

import os
import struct
import tempfile
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from .errors import Failure, Unwritable
from .qemu import Qemu

VERSION = 2
HEADER = struct.Struct("<HHI")
FRAME_MAX = 576 << 10


class Channel(IntEnum):
    STARTED = 1
    UNKNOWN = 2
    REFUSED = 3
    ENTRY = 4
    CONTENTS = 5
    UNREADABLE = 6
    SENT_ALL = 7
    FINISHED = 8
    PAGE = 9
    SYMBOLS = 10


class Frame(NamedTuple):
    channel: int
    offset: int
    length: int


def spool_folder(path: str) -> str | None:
    is_device = os.path.exists(path) and not os.path.isfile(path)
    return None if is_device else os.path.dirname(os.path.realpath(path))


class Spool:
    """`folder` should be that of `destination`, since /tmp may be small or in memory."""

    def __init__(self, qemu: Qemu, folder: str | None, destination: str) -> None:
        self._destination = destination
        try:
            self._file = tempfile.TemporaryFile(dir=folder, buffering=0)
        except OSError as error:
            raise Unwritable(self._destination, error) from None
        descriptor = qemu.inherit(os.dup(self._file.fileno()))
        qemu.add_arguments("-chardev", f"file,id=bulk,path=/dev/fd/{descriptor}",
                           "-device", "virtio-serial-pci,ioeventfd=off,max_ports=2",
                           "-device", "virtserialport,chardev=bulk,nr=1")

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def frames(self) -> Iterator[Frame]:
        """Every whole frame so far. QEMU may have been killed within the last."""
        offset, size = 0, self.size()
        while offset + HEADER.size <= size:
            version, channel, length = HEADER.unpack(self.read_at(offset, HEADER.size))
            if version != VERSION or length > FRAME_MAX:
                raise Failure("the guest sent data that this version of tracekern cannot read")
            offset += HEADER.size + length
            if offset <= size:
                yield Frame(channel, offset - length, length)

    def read(self, frame: Frame) -> bytes:
        return self.read_at(frame.offset, frame.length)

    def read_at(self, offset: int, length: int) -> bytes:
        return os.pread(self._file.fileno(), length, offset)

    def check_room(self) -> None:
        """Once QEMU has ended: raise what kept it from writing, if that is why data is missing."""
        size = self.size()
        try:
            for offset in size, size + FRAME_MAX:  # A first write may only be cut short.
                os.pwrite(self._file.fileno(), bytes(FRAME_MAX), offset)
        except OSError as error:
            raise Unwritable(self._destination, error) from None
        finally:
            self._file.truncate(size)
