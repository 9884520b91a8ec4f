"""Finds the frames in a serial capture, and joins them into messages. See docs/serial.md."""

import binascii
import re
import zlib
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

VERSION = 1
OPENING = b"tk%d:" % VERSION
CHECK_SIZE = 4
CONTINUED, UNFINISHED = 0x40, 0x80
MESSAGE_MAX = 1 << 18
NUMBER_BYTES_MAX = 10

# What a tty or a terminal program may put within a line: padding, flow control and line breaks.
FILLER = b"\0\r\n\x11\x13\x7f"
LINE_MAX = 2048
CANDIDATE = re.compile(rb"\{([A-Za-z0-9+/:%s]{1,%d})\}" % (FILLER, LINE_MAX))
ANY_OPENING = re.compile(rb"\{tk(\d{1,4}):")
WITHOUT_PARITY = bytes(byte & 0x7f for byte in range(256))
TEXT = bytes(range(0x20, 0x7f)) + b"\t\r\n\x1b"


class Kind(IntEnum):
    MACHINE = 1
    RECORDS = 2
    TOTALS = 3
    FORMAT = 4
    TASK = 5
    SYMBOL = 6
    STRING = 7
    END = 8
    SYSCALL = 9


class Malformed(Exception):
    """A frame or a message that passed its check, and yet cannot be true."""


class Fields:
    """Takes a frame or a message apart, from its start."""

    def __init__(self, data: bytes) -> None:
        self.rest = data

    def number(self, limit: int = 1 << 64) -> int:
        value = 0
        for index, byte in enumerate(self.rest[:NUMBER_BYTES_MAX]):
            value |= (byte & 0x7f) << 7 * index
            if byte < 0x80 and value < limit:
                self.rest = self.rest[index + 1:]
                return value
        raise Malformed

    def string(self) -> bytes:
        text, end, self.rest = self.rest.partition(b"\0")
        if not end:
            raise Malformed
        return text


class Frame(NamedTuple):
    offset: int  # in the capture
    flags: int
    stream: bytes
    sequence: int
    payload: bytes


class Scanner:
    """Is fed a capture in pieces of any size, and gives the frames that pass their check."""

    def __init__(self) -> None:
        self._size = self._binary = 0
        self._tail = b""
        self._versions: set[int] = set()

    def feed(self, piece: bytes) -> Iterator[Frame]:
        start = self._size - len(self._tail)
        data = self._tail + piece.translate(WITHOUT_PARITY)
        self._size += len(piece)
        self._binary += len(piece.translate(None, TEXT))
        self._versions.update(map(int, ANY_OPENING.findall(data)))
        end = 0
        for match in CANDIDATE.finditer(data):
            end = match.end()
            if frame := _decode(start + match.start(), match[1].translate(None, FILLER)):
                yield frame
        opening = data.rfind(b"{", max(end, len(data) - LINE_MAX - 1))
        self._tail = data[opening:] if opening >= 0 else b""

    def why_nothing(self) -> str:
        """The likeliest reason why a capture gave no frame."""
        if not self._size:
            return "it is empty"
        if VERSION in self._versions:
            return ("every frame in it is damaged: does the capture cut long lines or drop bytes, "
                    "or does the console write within them?")
        if self._versions:
            return (f"its frames are of version {max(self._versions)}, and this tracekern reads "
                    f"version {VERSION}")
        if self._binary > self._size // 4:
            return "it has no frames, and is not text: was it captured at the right baud rate?"
        return "it has text but no frames: does the kernel call trace_frames_send()?"


def _decode(offset: int, text: bytes) -> Frame | None:
    if not text.startswith(OPENING):
        return None
    try:
        data = binascii.a2b_base64(text[len(OPENING):] + b"==")
        body, check = data[:-CHECK_SIZE], data[-CHECK_SIZE:]
        if zlib.crc32(body) != int.from_bytes(check, "little"):
            return None
        fields = Fields(body[3:])
        sequence = fields.number()
    except (binascii.Error, Malformed):
        return None
    return Frame(offset, body[0], body[1:3], sequence, fields.rest)


class Stream:
    """The frames of one boot."""

    def __init__(self, first: Frame) -> None:
        self.missed_at_start = first.sequence
        self.damaged = 0
        self._last = first._replace(sequence=first.sequence - 1)
        self._message: bytearray | None = None

    def owns(self, frame: Frame) -> bool:
        return self._repeats(frame) or (frame.stream == self._last.stream
                                        and frame.sequence > self._last.sequence)

    def add(self, frame: Frame) -> tuple[int, Fields] | None:
        """The kind and the contents of the message that this frame completes."""
        if self._repeats(frame):
            return None
        if missing := frame.sequence - self._last.sequence - 1:
            self.damaged += missing
            self._message = None
        self._last = frame
        if not frame.flags & CONTINUED:
            self._message = bytearray()
        if self._message is None:
            return None
        self._message += frame.payload
        if len(self._message) > MESSAGE_MAX:
            self.damaged += 1
            self._message = None
        if self._message is None or frame.flags & UNFINISHED:
            return None
        message, self._message = bytes(self._message), None
        return frame.flags & ~CONTINUED, Fields(message)

    def _repeats(self, frame: Frame) -> bool:
        return frame[1:] == self._last[1:]
