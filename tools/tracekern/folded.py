"""Writes a recording's kernel stacks for flame graphs: `task;outermost;...;innermost count`."""

import re
from collections import Counter
from collections.abc import Callable

from .errors import Failure
from .escape import escape
from .libtrace import Recording
from .merge import merge
from .tasks import Tasks

# The end of a frame, and what readers take for a comment or for indentation.
SYNTAX = re.compile(r";|^[# ]")


def frame(name: str) -> str:
    """The format has no quoting, so what has a meaning in it is written as an escape."""
    return SYNTAX.sub(lambda match: f"\\x{ord(match[0]):02x}", escape(name)) or "<unnamed>"


def write_folded(recording: Recording, write: Callable[[str], object]) -> None:
    counts: Counter[tuple[str, ...]] = Counter()
    for index, series in enumerate(merge(recording)):
        tasks = Tasks(recording)
        # Copies cannot be found across clocks, so each further clock has a root of its own.
        root = [f"[{series.clock} clock]"] if index else []
        for record in series.records:
            tasks.learn(record)
            if record.name == "kernel_stack" and not record.is_copy and (
                    stack := record.stack()) is not None:
                # Were the task's name last, a number at its end would be read as a count.
                callers = [recording.symbol(each) for each in reversed(stack)] or ["[unknown]"]
                counts[(*root, tasks.name(record.pid), *callers)] += 1
    if not counts:
        raise Failure("the recording has no stacks; an event's stacktrace trigger records them")
    for frames, count in sorted(counts.items()):
        write(f"{';'.join(map(frame, frames))} {count}\n")
