"""The trace that one boot's messages add up to.

Records wait in a temporary file, since their formats may come later. Each message of records says
how many its ring had written and sent before it, so a jump is a loss, and shows whose it was.
"""

import re
from collections import Counter

from .buffers import PAGE_MIN, Buffers
from .frames import Fields, Kind, Malformed
from .pages import Span, room
from .ram_image import BadImage
from .span_file import Chain, SpanFile
from .tracedat import Description, Symbol

CPUS_MAX = 64
COUNT_LIMIT = 1 << 63
PID_LIMIT = 1 << 31
ENTRY_SIZE = 8  # struct trace_entry
NAME = re.compile(rb"[!-~][ -~]{0,1023}")
FORMAT_START = re.compile(rb"name: [!-~]+\nID: (\d{1,5})\nformat:\n")

# The most memory for descriptions, and what one takes beyond its text.
DESCRIPTIONS_MAX, DESCRIPTION_OVERHEAD = 64 << 20, 512

# A reader takes an address for part of the symbol before it, so a gap needs a name too.
GAP_NAME = "[unknown]"


class CapturedRing(Chain):
    """What the kernel never sent counts as overwritten, and what the capture lacks as dropped."""

    def __init__(self, file: SpanFile) -> None:
        super().__init__(file)
        self._next = self._written = self._sent = 0

    def add_records(self, span: Span, records: int, number: int, sent: int) -> None:
        if number < self._next or sent > number:
            raise Malformed
        lost, self._next = number - self._next, number + records
        self.room = max(self.room, room(self.add(span.data, span.time, lost), lost))
        self.records += records
        self.count(self._next, sent + records)

    def count(self, written: int, sent: int) -> None:
        if sent > written:
            raise Malformed
        self._written, self._sent = max(self._written, written), max(self._sent, sent, self.records)
        self.overwritten, self.dropped = self._written - self._sent, self._sent - self.records


class Captured:
    def __init__(self, file: SpanFile) -> None:
        self.ended = False
        self.overflowed = False
        self._rings = [CapturedRing(file) for _ in range(2 * CPUS_MAX)]
        self._cpus, self._clock = 1, "local"
        self._uses: Counter[int] = Counter()
        self._room = DESCRIPTIONS_MAX
        self._formats: dict[int, tuple[str, bytes]] = {}
        self._tasks: dict[int, tuple[int, bytes]] = {}
        self._symbols: dict[int, tuple[int, str, str]] = {}
        self._strings: dict[int, bytes] = {}
        self._syscalls: dict[int, str] = {}
        self._sizes: dict[tuple[Kind, int], int] = {}

    def add(self, kind: int, fields: Fields) -> None:
        """Raises Malformed, having changed nothing. A kind from a later sender is skipped."""
        size = len(fields.rest)
        if kind in (Kind.MACHINE, Kind.END):
            cpus, self._clock = fields.number(CPUS_MAX + 1), _name(fields.string())
            self._cpus = max(self._cpus, cpus)
            self.ended = kind == Kind.END
        elif kind in (Kind.RECORDS, Kind.TOTALS):
            self._add_to_ring(kind, fields)
        elif kind == Kind.FORMAT:
            system, text = _name(fields.string()), fields.string()
            if not (start := FORMAT_START.match(text)):
                raise Malformed
            if self._admit(Kind.FORMAT, int(start[1]), size):
                self._formats[int(start[1])] = system, text
        elif kind == Kind.TASK:
            pid, task = fields.number(PID_LIMIT), (fields.number(PID_LIMIT), fields.string())
            if self._admit(Kind.TASK, pid, size):
                self._tasks[pid] = task
        elif kind == Kind.SYMBOL:
            address, length, name = fields.number(), fields.number(), _name(fields.string())
            module = _name(text) if (text := fields.string()) else ""
            if self._admit(Kind.SYMBOL, address, size):
                self._symbols[address] = length, name, module
        elif kind == Kind.STRING:
            address, text = fields.number(), fields.string()
            if text and self._admit(Kind.STRING, address, size):
                self._strings[address] = text
        elif kind == Kind.SYSCALL:
            number, name = fields.number(), _name(fields.string())
            if self._admit(Kind.SYSCALL, number, size):
                self._syscalls[number] = name

    def has_records(self) -> bool:
        return bool(self._uses)

    def without_format(self) -> int:
        return sum(count for event, count in self._uses.items() if event not in self._formats)

    def buffers(self) -> Buffers:
        return Buffers("", self._clock,
                       [self._rings[2 * cpu:2 * cpu + 2] for cpu in range(self._cpus)])

    def description(self) -> Description:
        description = Description(PAGE_MIN, self._clock, {}, printk_formats=self._strings,
                                  syscall_names=self._syscalls)
        for _, (system, text) in sorted(self._formats.items()):
            description.formats.setdefault(system, []).append(text)
        for pid, (process, task) in self._tasks.items():
            description.task_names[pid] = task
            if process not in (0, pid):
                description.processes[pid] = process
        starts = sorted(self._symbols)
        for address, following in zip(starts, [*starts[1:], 1 << 64]):
            length, name, module = self._symbols[address]
            description.symbols.append(Symbol(address, "t", name, module))
            if length and address + length < following:
                description.symbols.append(Symbol(address + length, "t", GAP_NAME))
        return description

    def _add_to_ring(self, kind: int, fields: Fields) -> None:
        index = fields.number(len(self._rings))
        written, sent = fields.number(COUNT_LIMIT), fields.number(COUNT_LIMIT)
        if kind == Kind.TOTALS:
            self._rings[index].count(written, sent)
        else:
            span = Span(fields.number(), fields.rest)
            events = _events_of(span)
            self._rings[index].add_records(span, len(events), written, sent)
            self._uses.update(events)
            self.ended = False
        self._cpus = max(self._cpus, index // 2 + 1)

    def _admit(self, kind: Kind, key: int, size: int) -> bool:
        growth = size + DESCRIPTION_OVERHEAD - self._sizes.get((kind, key), 0)
        if growth > self._room:
            self.overflowed = True
            return False
        self._room -= growth
        self._sizes[kind, key] = size + DESCRIPTION_OVERHEAD
        return True


def _name(text: bytes) -> str:
    if not NAME.fullmatch(text):
        raise Malformed
    return text.decode()


def _events_of(span: Span) -> list[int]:
    """The id of each record."""
    try:
        records = list(span.records())
    except BadImage:
        raise Malformed from None
    if (not records or records[-1].end != len(span.data)
            or any(len(record.data) < ENTRY_SIZE for record in records)):
        raise Malformed
    return [int.from_bytes(record.data[:2], "little") for record in records]
