"""The last events of each CPU as text: from trace-cmd if it can, or else as field=value."""

import bisect
import dataclasses
import os
import re
import struct
import subprocess
from collections.abc import Iterator
from typing import NamedTuple

from .escape import escape
from .ram_trace import RamTrace
from .tracedat import Description, Instance, write_trace

EVENTS_PER_CPU = 10
TRACE_CMD_SECONDS = 20
COMMON_FIELDS = struct.Struct("<Hxxi")  # the event's id and the pid
COUNTING_CLOCKS = ("counter", "x86-tsc")
ADDRESS_FIELDS = ("ip", "call_site")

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


def last_events(trace: RamTrace) -> str:
    """Lines in the order of time, safe for a terminal."""
    if not any(ring.held for instance in trace.instances for ring in instance.cpus):
        return "The trace buffers hold no events.\n"
    text = _ask_trace_cmd(trace) or "".join(_plain_lines(trace))
    return "The last events of each CPU:\n" + escape(text, keep="\n\t")


def _ask_trace_cmd(trace: RamTrace) -> str:
    """Have it report on a file of just those events, however large the buffers are."""
    description = dataclasses.replace(trace.description(), statistics=[])
    first, *others = [
        Instance(name, clock, [[span.pages(ring.page_size) for span in ring.last(EVENTS_PER_CPU)]
                               for ring in cpus])
        for name, clock, cpus in trace.instances]
    try:
        with open(os.memfd_create("last-events"), "wb") as file:
            write_trace(file, description, first.cpus, others)
            file.flush()
            report = subprocess.run(
                ["trace-cmd", "report", "-i", f"/dev/fd/{file.fileno()}"], pass_fds=[file.fileno()],
                stdin=subprocess.DEVNULL, capture_output=True, timeout=TRACE_CMD_SECONDS,
                check=True).stdout
    except (OSError, subprocess.SubprocessError):
        return ""
    return re.sub(r"\A(?:CPU \d+ is empty\n|cpus=\d+\n)*", "", _text(report))


def _plain_lines(trace: RamTrace) -> Iterator[str]:
    decoder = Decoder(trace.description())
    for name, clock, cpus in trace.instances:
        records = [(record.time, cpu, record.data) for cpu, ring in enumerate(cpus)
                   for span in ring.last(EVENTS_PER_CPU) for record in span.records()]
        for time, cpu, data in sorted(records, key=lambda record: record[0]):
            stamp = time if clock in COUNTING_CLOCKS else "%d.%06d" % divmod(time // 1000, 10**6)
            task, event = decoder.decode(data)
            yield f"{name}{name and ': '}{task:>22} [{cpu:03}] {stamp:>12}: {event}\n"


class Decoder:
    """Knows records by their format files' fields, and nothing of their print formats."""

    def __init__(self, description: Description) -> None:
        self._names = {0: b"<idle>", **description.task_names}
        self._symbols = sorted(description.symbols)
        self._events = {int(title[2]): (_text(title[1]), _fields(text))
                        for formats in description.formats.values() for text in formats
                        if (title := _TITLE.match(text))}

    def decode(self, record: bytes) -> tuple[str, str]:
        """The task, and the event with its fields."""
        event_id, pid = COMMON_FIELDS.unpack_from(record.ljust(COMMON_FIELDS.size, b"\0"))
        name, fields = self._events.get(event_id, (f"event {event_id}", []))
        values = " ".join(f"{field.name}={self._value(field, record)}" for field in fields)
        return f"{_text(self._names.get(pid, b'<...>'))}-{pid}", f"{name}: {values}"

    def _value(self, field: Field, record: bytes) -> str:
        data = record[field.offset:field.offset + field.size if field.size else None]
        number = int.from_bytes(data, "little", signed=field.signed)
        if field.type.startswith(b"__data_loc"):
            length, start = divmod(int.from_bytes(data[:4], "little"), 1 << 16)
            data = record[start:start + length]
        elif not field.is_array and 0 < field.size <= 8:
            if field.name in ADDRESS_FIELDS:
                return self._symbol(number)
            return f"{number:#x}" if b"*" in field.type else str(number)
        if re.fullmatch(rb"(__data_loc |const )*char(\[\])?", field.type):
            return _text(data.partition(b"\0")[0]).removesuffix("\n").replace("\n", "\\n")
        return "{%s}" % data.hex(" ")

    def _symbol(self, address: int) -> str:
        index = bisect.bisect(self._symbols, address, key=lambda symbol: symbol.address)
        return self._symbols[index - 1].name if index else f"{address:#x}"


def _fields(text: bytes) -> list[Field]:
    return [Field(type_, name.decode(), bool(array), int(offset), int(size), signed == b"1")
            for type_, name, array, offset, size, signed in _FIELD.findall(text)
            if not name.startswith(b"common_")]


def _text(data: bytes) -> str:
    return data.decode(errors="backslashreplace")
