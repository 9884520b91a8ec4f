"""Writes a recording's kernel stacks for flame graphs: `task;outermost;...;innermost count`."""

from collections import Counter
from collections.abc import Callable
from itertools import takewhile

from .errors import Failure
from .escape import escape
from .libtrace import Recording
from .task_names import TaskNames

STACK_ENDS = (0, (1 << 32) - 1, (1 << 64) - 1)


def frame(name: str) -> str:
    """The format has no quoting, so what would end a frame or a line is written as an escape."""
    return escape(name).replace(";", r"\x3b") or "<unnamed>"


def write_folded(recording: Recording, write: Callable[[str], object]) -> None:
    names = TaskNames(recording)
    counts: Counter[tuple[str, ...]] = Counter()
    for record in recording.records():
        names.learn(record)
        callers = record.fields.get("caller")
        if (record.system, record.name) == ("ftrace", "kernel_stack") and isinstance(callers, list):
            stack = takewhile(lambda each: each not in STACK_ENDS, callers[:record.number("size")])
            counts[(names[record.pid], *map(recording.symbol, reversed(list(stack))))] += 1
    if not counts:
        raise Failure("the recording has no stacks; an event's stacktrace trigger records them")
    for frames, count in sorted(counts.items()):
        write(f"{';'.join(map(frame, frames))} {count}\n")
