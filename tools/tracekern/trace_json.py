"""Writes Trace Event JSON, one event to a line.

A slice is written whole when it closes, so none is ever left open. Each track holds its open slices
in a stack and closes only from the top, so they nest as long as the times given never go back.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

Arguments = Mapping[str, object]

# No field of an event has a space in its name.
START_MISSING, END_MISSING = {"start missing": True}, {"end missing": True}
MAX_DEPTH = 256  # Bounds the memory of a track whose slices never end.

# Perfetto refuses the surrogate pairs that an encoding in ASCII would need.
ENCODER = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False)
CONTROLS = re.compile("[\x7f-\x9f\u2028\u2029]")  # those that JSON lets stand


def quote(value: object) -> str:
    return CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", ENCODER.encode(value))


def microseconds(nanoseconds: int) -> str:
    return f"{nanoseconds // 1000}.{nanoseconds % 1000:03}"


@dataclass
class Slice:
    category: str
    name: str
    start: int
    arguments: dict[str, object]
    key: object = None  # what its end is recognised by
    sources: set[str] = field(default_factory=set)  # the systems whose events began it


class Document:
    def __init__(self, write: Callable[[str], object], timed: bool) -> None:
        self._write = write
        self._separator = "\n"
        self._last_id = 0
        write('{"displayTimeUnit":"ns","traceEvents":[' if timed else '{"traceEvents":[')

    def add(self, phase: str, name: str, members: str, arguments: Arguments) -> None:
        self._write(f'{self._separator}{{"ph":"{phase}","name":{quote(name)},{members},'
                    f'"args":{quote(arguments)}}}')
        self._separator = ",\n"

    def name_process(self, pid: int, name: str) -> None:
        self.add("M", "process_name", f'"pid":{pid}', {"name": name})

    def counter(self, pid: int, name: str, time: int, value: float) -> None:
        self.add("C", name, f'"pid":{pid},"ts":{microseconds(time)}', {"value": value})

    def overlapping(self, pid: int, whole: Slice, end: int, arguments: Arguments) -> None:
        """A slice of a process that need not nest in any other."""
        self._last_id += 1
        members = (f'"cat":{quote(whole.category)},"pid":{pid},"tid":{pid},'
                   f'"id2":{{"local":"{self._last_id:#x}"}},"ts":')
        self.add("b", whole.name, members + microseconds(whole.start),
                 {**whole.arguments, **arguments})
        self.add("e", whole.name, members + microseconds(end), {})

    def process_instant(self, pid: int, category: str, name: str, time: int,
                        arguments: Arguments) -> None:
        self.add("i", name, f'"cat":{quote(category)},"pid":{pid},"tid":{pid},'
                            f'"ts":{microseconds(time)},"s":"p"', arguments)

    def finish(self) -> None:
        self._write("\n]}\n")


class Track:
    def __init__(self, document: Document, pid: int, tid: int) -> None:
        self._document = document
        self._place = f'"pid":{pid},"tid":{tid}'
        self.open: list[Slice] = []
        self.used = False

    def name(self, name: str) -> None:
        self._document.add("M", "thread_name", self._place, {"name": name})

    def _add(self, phase: str, category: str, name: str, time: int, more: str,
             arguments: Arguments) -> None:
        self.used = True
        members = f'"cat":{quote(category)},{self._place},"ts":{microseconds(time)},{more}'
        self._document.add(phase, name, members, arguments)

    def instant(self, category: str, name: str, time: int, arguments: Arguments) -> None:
        self._add("i", category, name, time, '"s":"t"', arguments)

    def begin(self, new: Slice) -> None:
        if len(self.open) == MAX_DEPTH:
            self.end(new.start, END_MISSING)
        self.open.append(new)

    def end(self, time: int, arguments: Arguments) -> None:
        self.add(self.open.pop(), time, arguments)

    def add(self, whole: Slice, end: int, arguments: Arguments) -> None:
        self._add("X", whole.category, whole.name, whole.start,
                  f'"dur":{microseconds(end - whole.start)}', {**whole.arguments, **arguments})
