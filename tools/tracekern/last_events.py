"""The last events of each CPU as text: from trace-cmd if it can, or else as field=value."""

import bisect
import os
import re
import struct
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from .buffers import Buffers, write_buffers
from .escape import escape
from .memory_file import memory_file
from .messages import message
from .pages import Span, merge, room
from .ram_ring import Ring
from .ram_trace import RamTrace
from .tracedat import Description

EVENTS_PER_CPU = 10
CALLS_PER_CPU = 40  # Calls come so fast that ten say little.
CALL_EVENTS = ("function", "funcgraph_entry", "funcgraph_exit")
INDENT_MAX = 64
TRACE_CMD_SECONDS = 20
COMMON_FIELDS = struct.Struct("<Hxxi")  # the event's id and the pid
MESSAGE_FIELDS = struct.Struct("<8xQQ")  # of bprint and bputs: the caller and the format
COUNTING_CLOCKS = ("counter", "uptime", "x86-tsc")
ADDRESS_FIELDS = ("ip", "parent_ip", "func", "call_site", "__probe_ip", "__probe_func",
                  "__probe_ret_ip")

_LOSS = re.compile(r"(CPU:\d+ \[(?:\d+ )?EVENTS DROPPED\])\n")
# The task's name is too short to imitate what follows it.
_STACK = re.compile(r"[^\n]{0,32}\[\d+\] +[\d.]+: kernel_stack: [^\n]*(?:\n=> [^\n]*)*\n?\Z")
_TITLE = re.compile(rb"name: (\S+)\nID: (\d{1,9})\n")
_FIELD = re.compile(rb"^\tfield:([^;\n]{0,200}) (\w+)(\[\d*\])?;"
                    rb"\toffset:(\d{1,9});\tsize:(\d{1,9});\tsigned:(\d);", re.MULTILINE)


class Field(NamedTuple):
    type: bytes
    name: str
    is_array: bool
    offset: int
    size: int
    signed: bool


class Latest:
    """The last records of one CPU, from both its rings."""

    def __init__(self, rings: list[Ring], decoder: "Decoder") -> None:
        singles = [single for span in merge(ring.last(CALLS_PER_CPU) for ring in rings)
                   for single in _singles(span)][-CALLS_PER_CPU:]
        self.has_calls = any(decoder.is_call(next(each.records()).data) for each in singles)
        self._spans = singles if self.has_calls else singles[-EVENTS_PER_CPU:]
        self.room = max((room(len(span.data), span.lost) for span in self._spans), default=0)

    def spans(self) -> Iterator[Span]:
        return iter(self._spans)

    def statistics(self) -> dict[str, int]:
        return {}


def last_events(trace: RamTrace) -> str:
    """Whatever a record says, it stays text, and on its own line."""
    if not trace.records():
        return "The trace buffers hold no events.\n"
    description = trace.description()
    decoder = Decoder(description)
    return "The last events of each CPU:\n" + "\n".join(
        "".join(f"{escape(line)}\n" for line in
                list(_ask_trace_cmd(description, part)) or _plain_lines(decoder, part))
        for part in _paragraphs(trace, decoder))


def _paragraphs(trace: RamTrace, decoder: "Decoder") -> Iterator[list[Buffers]]:
    """Events are shown in the order of time. Calls can only be followed on one CPU at a time."""
    together = []
    for each in trace.instances:
        cpus = [Latest(rings, decoder) for rings in each.cpus]
        if any(latest.has_calls for latest in cpus):
            yield from ([Buffers(each.name, each.clock, [[other] * (other is latest)
                                                         for other in cpus])]
                        for latest in cpus if latest.room)
        elif any(latest.room for latest in cpus):
            together.append(Buffers(each.name, each.clock, [[latest] for latest in cpus]))
    if together:
        yield together


def _singles(span: Span) -> Iterator[Span]:
    while span.data:
        first, span = span.before(-1)
        yield first


def _ask_trace_cmd(description: Description, instances: list[Buffers]) -> Iterator[str]:
    """Have it report on a file of just those events, however large the buffers are.

    It starts each record with its instance's name, so names that no guest can know tell the start
    of a record from a newline within one.
    """
    tag = os.urandom(16).hex()
    # trace-cmd would take uptime's ticks for nanoseconds, and show them all as 0.
    clock = "counter" if instances[0].clock == "uptime" else instances[0].clock
    nothing = Buffers("", clock, [[] for _ in instances[0].cpus])
    tagged = [each._replace(name=f"{tag}{index:04}") for index, each in enumerate(instances)]
    try:
        with open(memory_file("last-events"), "wb") as file:
            write_buffers(file, description, [nothing, *tagged])
            file.flush()
            report = subprocess.run(
                ["trace-cmd", "report", "-O", "fgraph:tailprint", "-i", f"/dev/fd/{file.fileno()}"],
                pass_fds=[file.fileno()], stdin=subprocess.DEVNULL, capture_output=True,
                timeout=TRACE_CMD_SECONDS, check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return
    for piece in _text(report).split(tag)[1:]:
        index, _, text = piece.partition(": ")
        label = _label(instances[int(index)].name)
        if loss := _LOSS.match(text):
            yield label + loss[1]
            text = text[loss.end():]
        text = text.removesuffix("\n")
        yield from (label + text).rstrip("\n").split("\n") if _STACK.match(text) else [label + text]


def _plain_lines(decoder: "Decoder", instances: list[Buffers]) -> Iterator[str]:
    for name, clock, cpus in instances:
        records = [(record.time, cpu, record.data) for cpu, tracks in enumerate(cpus)
                   for latest in tracks for span in latest.spans() for record in span.records()]
        for time, cpu, data in sorted(records, key=lambda record: record[0]):
            stamp = time if clock in COUNTING_CLOCKS else "%d.%06d" % divmod(time // 1000, 10**6)
            task, event = decoder.decode(data)
            yield f"{_label(name)}{task:>22} [{cpu:03}] {stamp:>12}: {event}"


def _label(instance: str) -> str:
    return instance and f"{instance}: "


class Decoder:
    """Knows records by their format files' fields, and nothing of their print formats."""

    def __init__(self, description: Description) -> None:
        self._names = {0: b"<idle>", **description.task_names}
        self._printk_formats = description.printk_formats
        self._symbols = sorted(description.symbols)
        self._events = {int(title[2]): (_text(title[1]), _fields(text))
                        for formats in description.formats.values() for text in formats
                        if (title := _TITLE.match(text))}

    def is_call(self, record: bytes) -> bool:
        name, _ = self._events.get(int.from_bytes(record[:2], "little"), ("", []))
        return name in CALL_EVENTS

    def decode(self, record: bytes) -> tuple[str, str]:
        """The task, and the event with its fields."""
        event_id, pid = COMMON_FIELDS.unpack_from(record.ljust(COMMON_FIELDS.size, b"\0"))
        name, fields = self._events.get(event_id, (f"event {event_id}", []))
        values = {field.name: self._value(field, record) for field in fields}
        return (f"{_text(self._names.get(pid, b'<...>'))}-{pid}",
                self._message(name, record) or _event_text(name, values))

    def _message(self, name: str, record: bytes) -> str | None:
        caller, address = MESSAGE_FIELDS.unpack_from(record.ljust(MESSAGE_FIELDS.size, b"\0"))
        if name not in ("bprint", "bputs") or address not in self._printk_formats:
            return None
        text = message(self._printk_formats[address], record[MESSAGE_FIELDS.size:], self._symbol)
        return f"{name}: {self._symbol(caller)}: {_text(text)}"

    def _value(self, field: Field, record: bytes) -> str:
        data = record[field.offset:field.offset + field.size if field.size else None]
        number = int.from_bytes(data, "little", signed=field.signed)
        if field.type.startswith((b"__data_loc", b"__rel_loc")):
            length, start = divmod(int.from_bytes(data[:4], "little"), 1 << 16)
            if field.type.startswith(b"__rel_loc"):
                start += field.offset + field.size
            data = record[start:start + length]
        elif not field.is_array and 0 < field.size <= 8:
            if field.name in ADDRESS_FIELDS:
                return self._symbol(number)
            return f"{number:#x}" if b"*" in field.type else str(number)
        if re.fullmatch(rb"(__data_loc |__rel_loc |const )*char(\[\])?", field.type):
            return _text(data.partition(b"\0")[0]).removesuffix("\n")
        return "{%s}" % data.hex(" ")

    def _symbol(self, address: int) -> str:
        index = bisect.bisect(self._symbols, address, key=lambda symbol: symbol.address)
        return self._symbols[index - 1].name if index else f"{address:#x}"


def _event_text(name: str, values: dict[str, str]) -> str:
    if name in CALL_EVENTS and "func" in values and values.get("depth", "").isdecimal():
        line = "%s() {" if name == "funcgraph_entry" else "} /* %s */"
        return "  " * min(int(values["depth"]), INDENT_MAX) + line % values["func"]
    return f"{name}: " + " ".join(f"{field}={value}" for field, value in values.items())


def _fields(text: bytes) -> list[Field]:
    return [Field(type_, name.decode(), bool(array), int(offset), int(size), signed == b"1")
            for type_, name, array, offset, size, signed in _FIELD.findall(text)
            if not name.startswith(b"common_")]


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
