"""Writes the manual's tables of events and of system calls. Usage: gen_tables.py FOLDER

It boots the built kernel and asks it, so the tables say what the definitions compiled to.
"""

import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tracekern.headers import syscall_numbers

PROJECT = Path(__file__).parents[1]
QUERY = "cd /sys/kernel/debug; cat tracepoints; grep -H '' tracing/events/*/*/format"
TIMEOUT = "60"

NOTICE = "<!-- Written by `make tables`; the text is in tools/gen_tables.py. -->\n"

EVENTS_INTRODUCTION = """
# The events

A record's fields are what [filters](filters.md), [histograms](histograms.md) and BPF's `TRACEPOINT`
programs see, after the `common_` ones. The tracepoint's arguments are what a
[module's probe](modules.md#probes), a `RAW_TRACEPOINT` program and [dtrace](dtrace.md) get.
Each [system call](syscalls.md) has two more events. `ftrace:print` is the record of
`trace_marker`, `ftrace:kernel_stack` that of `stacktrace` and `ftrace:user_stack` that of
`userstacktrace`. `ftrace:bprint` and `ftrace:bputs` are those of `trace_printk`.
No tracepoint fires them.
"""

SYSCALLS_INTRODUCTION = """
# The system calls

These {count} have Linux's numbers for x86_64, and the names that its events use. Each has the event
`syscalls:sys_enter_NAME`, whose fields are its arguments, and `syscalls:sys_exit_NAME`, with the
field `ret`. [limits.md](limits.md#the-kernel) says what happens to other calls.
"""


class Event(NamedTuple):
    system: str
    name: str
    fields: list[str]


def parse_events(answer: str) -> list[Event]:
    fields = defaultdict(list)
    for system, name, field in re.findall(r"/(\w+)/(\w+)/format:\tfield:(.*?);", answer):
        fields[system, name].append(field)
    return [Event(system, name, [field for field in declared if " common_" not in field])
            for (system, name), declared in sorted(fields.items())]


def parse_prototypes(answer: str) -> dict[str, str]:
    return dict(re.findall(r"^(\w+) +\d+ +\(?(.*?)\)?$", answer, re.MULTILINE))


def table(heading: list[str], rows: Iterable[list[str]]) -> str:
    lines = [heading, ["---"] * len(heading), *rows]
    return "\n" + "".join(f"| {' | '.join(cells)} |\n" for cells in lines)


def code(text: str) -> str:
    return f"`{text}`" if text else ""


def events_page(events: list[Event], prototypes: dict[str, str]) -> str:
    page = NOTICE + EVENTS_INTRODUCTION
    for system in sorted({event.system for event in events} - {"syscalls"}):
        page += f"\n## {system}\n" + table(
            ["event", "fields", "arguments"],
            ([code(name), code(", ".join(fields).replace("__data_loc ", "")),
              code(prototypes.get(name, ""))]
             for its_system, name, fields in events if its_system == system))
    return page


def syscalls_page(events: list[Event]) -> str:
    numbers = syscall_numbers()
    calls = {name.removeprefix("sys_enter_"): [each for each in fields if "__syscall_" not in each]
             for system, name, fields in events
             if system == "syscalls" and name.startswith("sys_enter_")}
    return NOTICE + SYSCALLS_INTRODUCTION.format(count=len(calls)) + table(
        ["number", "name", "arguments"],
        ([str(numbers[name]), code(name), code(", ".join(calls[name]))]
         for name in sorted(calls, key=numbers.__getitem__)))


def main(folder: str) -> None:
    answer = subprocess.check_output(
        [sys.executable, PROJECT / "tracekern", "exec", "--timeout", TIMEOUT, QUERY], text=True)
    events = parse_events(answer)
    Path(folder, "event-list.md").write_text(events_page(events, parse_prototypes(answer)))
    Path(folder, "syscalls.md").write_text(syscalls_page(events))


if __name__ == "__main__":
    main(*sys.argv[1:])
