"""`tracekern decode`: a capture of a serial line, as a trace.dat."""

import errno
import os
import select
import shlex
import signal
from collections.abc import Iterator
from contextlib import closing, suppress

from . import signals
from .buffers import statistics, write_buffers
from .captured import Captured
from .elf_symbols import read_symbols
from .errors import Failure, Stopped, UsageError
from .frames import Frame, Malformed, Scanner, Stream
from .ledger import tally
from .options import Options
from .output import Occupied, Output
from .progress import say
from .span_file import SpanFile
from .streams import STDIN
from .tracedat import unfitness

PIECE_SIZE = 1 << 16


class Decoder:
    """Follows the first boot that has records, up to the frame at `restart`."""

    def __init__(self, spans: SpanFile) -> None:
        self.scanner = Scanner()
        self.stream: Stream | None = None
        self.trace = Captured(spans)
        self.restart: int | None = None
        self._spans = spans

    def feed(self, piece: bytes) -> None:
        for frame in self.scanner.feed(piece):
            if self.restart is None:
                self._add(frame)

    def _add(self, frame: Frame) -> None:
        if not self.stream or not self.stream.owns(frame):
            if self.trace.has_records():
                self.restart = frame.offset
                return
            self.stream, self.trace = Stream(frame), Captured(self._spans)
        try:
            if message := self.stream.add(frame):
                self.trace.add(*message)
        except Malformed:
            self.stream.damaged += 1


def decode(options: Options) -> int:
    path = options.output or "trace.dat"
    symbols = read_symbols(options.elf) if options.elf else None
    descriptor = _open_capture(options.capture, path)
    name = "standard input" if options.capture == "-" else options.capture
    output = Output(path, Occupied.REPLACE if options.output else Occupied.MOVE_ASIDE)
    with output.open() as file, closing(SpanFile(path)) as spans:
        if reason := unfitness(file):
            raise Failure(f"cannot write {path}: a trace.dat cannot go to {reason}")
        decoder = Decoder(spans)
        with suppress(signals.Signalled):
            _read(descriptor, name, decoder)
        if not decoder.stream:
            raise Failure(f"{name}: {decoder.scanner.why_nothing()}")
        buffers = decoder.trace.buffers()
        description = decoder.trace.description()
        description.symbols = symbols or description.symbols
        write_buffers(file, description, [buffers])
    if output.moved_to:
        say(os.fsencode(f"tracekern: the earlier {path} is now {output.moved_to}\n"))
    for remark in _remarks(decoder, decoder.stream, options.capture):
        say(os.fsencode(f"tracekern: {name}: {remark}\n"))
    counts = statistics(buffers.tracks())
    unsent, missing = counts["overrun"], counts["dropped events"]
    causes = f" ({unsent:,} not sent, {missing:,} not captured)" if unsent or missing else ""
    say(os.fsencode(f"tracekern: {path}: {tally([buffers])}{causes}\n"))
    return 0 if decoder.restart is None else Stopped.status


def _open_capture(capture: str, output: str) -> int:
    descriptor = STDIN if capture == "-" else os.open(capture, os.O_RDONLY | os.O_NOCTTY)
    if os.path.isfile(output) and os.path.samestat(os.fstat(descriptor), os.stat(output)):
        raise UsageError(f"the output would replace the capture {output}")
    return descriptor


def _read(descriptor: int, name: str, decoder: Decoder) -> None:
    """Up to the end, a restart or a signal, which may only come between two pieces."""
    is_terminal = os.isatty(descriptor)
    try:
        while decoder.restart is None:
            select.select([descriptor], [], [])
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signals.FATAL)
            try:
                if not (piece := _read_piece(descriptor, name, is_terminal)):
                    break
                decoder.feed(piece)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
    finally:
        signals.finish_undisturbed()


def _read_piece(descriptor: int, name: str, is_terminal: bool) -> bytes:
    try:
        return os.read(descriptor, PIECE_SIZE)
    except OSError as error:
        if is_terminal and error.errno == errno.EIO:  # It hung up, or was unplugged.
            return b""
        raise Failure(f"{name}: {error.strerror}") from None


def _remarks(decoder: Decoder, stream: Stream, capture: str) -> Iterator[str]:
    if stream.missed_at_start:
        yield f"it lacks the kernel's first {_counted(stream.missed_at_start, 'frame')}"
    if stream.damaged:
        yield f"{_counted(stream.damaged, 'frame')} damaged or missing"
    if count := decoder.trace.without_format():
        yield f"no format came for {_counted(count, 'event')}; a longer capture would have it"
    if decoder.trace.overflowed:
        yield "it has more formats, names and symbols than can be kept"
    if decoder.restart is not None:
        source = "FILE" if capture == "-" else shlex.quote(capture)
        yield ("the kernel restarted, and the trace ends there; for the next boot: "
               f"tail -c +{decoder.restart + 1} {source} | tracekern decode -")
    elif not decoder.trace.ended:
        yield "it ends before trace_frames_finish(), so the last events may be uncounted"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
