"""Writes a recording's kernel stacks for flame graphs: `task;outermost;...;innermost weight`."""

import re
from collections import Counter
from collections.abc import Callable

from .calls import Caller, Graph, Graphs
from .errors import Failure
from .escape import escape
from .libtrace import Recording
from .merge import Series, merge
from .tasks import Tasks

# The end of a frame, and what readers take for a comment or for indentation.
SYNTAX = re.compile(r";|^[# ]")


def frame(name: str) -> str:
    """The format has no quoting, so what has a meaning in it is written as an escape."""
    return SYNTAX.sub(lambda match: f"\\x{ord(match[0]):02x}", escape(name)) or "<unnamed>"


class Weights:
    """One file has one unit, so only the first of these that the recording has is written."""

    def __init__(self) -> None:
        self.times: Counter[tuple[str, ...]] = Counter()
        self.stacks: Counter[tuple[str, ...]] = Counter()
        self.calls: Counter[tuple[str, ...]] = Counter()

    def add(self, recording: Recording, series: Series, root: list[str]) -> None:
        tasks = Tasks(recording)

        def new_graph(caller: Caller) -> Graph:
            top = [*root, f"[{caller.instance}]"] if caller.instance else root
            return Graph(series.timed, lambda call: None, lambda times: self.times.update(
                {(*top, tasks.name(caller.pid), *path): time
                 for path, time in times.items() if time}))

        graphs = Graphs(recording, new_graph)
        for record in series.records:
            tasks.learn(record)
            if graphs.add(record) or record.is_copy:
                continue
            if record.name == "kernel_stack" and (stack := record.stack()) is not None:
                # Were the task's name last, a number at its end would be read as a count.
                callers = [recording.symbol(each) for each in reversed(stack)] or ["[unknown]"]
                self.stacks[(*root, tasks.name(record.pid), *callers)] += 1
            elif (function := record.called()) is not None:
                pair = filter(None, (record.number("parent_ip"), function))
                self.calls[(*root, tasks.name(record.pid), *map(recording.symbol, pair))] += 1
        graphs.finish()


def write_folded(recording: Recording, write: Callable[[str], object]) -> None:
    weights = Weights()
    for index, series in enumerate(merge(recording)):
        # Copies cannot be found across clocks, so each further clock has a root of its own.
        weights.add(recording, series, [f"[{series.clock} clock]"] if index else [])
    if not (chosen := weights.times or weights.stacks or weights.calls):
        raise Failure("the recording has no stacks; -p function_graph or an event's stacktrace "
                      "trigger records them")
    for frames, weight in sorted(chosen.items()):
        write(f"{';'.join(map(frame, frames))} {weight}\n")
