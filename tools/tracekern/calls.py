"""Pairs the records of function_graph into calls, for each thread.

Any record may be missing, and not always with a loss to say so: tracing can be paused, and under
tracing_thresh only slow returns are written. Depth alone proves nothing either, since an interrupt
that comes while a call is being recorded gets the depth of that call. So an entry closes nothing.
A return finds its entry, and what lies between the two is inside the call; or it has no entry, and
says by its duration when it began. The calls that come out always nest.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from .libtrace import Record, Recording
from .tasks import IDLE
from .trace_json import END_MISSING, START_MISSING, Arguments

LOST = "[lost]"
SLACK = 20_000  # nanoseconds, between the time of an entry's record and the start of its duration
MAX_PENDING = 1024  # Bounds the memory of a thread whose calls never return.

SelfTimes = Counter[tuple[str, ...]]  # nanoseconds, by the path of calls


class Caller(NamedTuple):
    """Each instance has a graph of its own, and each CPU an idle task."""

    instance: str
    pid: int
    idle_cpu: int | None


class Call(NamedTuple):
    name: str
    start: int
    end: int
    arguments: Arguments


@dataclass
class Entry:
    name: str
    depth: int
    start: int
    began_by: int | None = None  # After a loss, the return of a later call must not pass for ours.


@dataclass
class Finished:
    """Consecutive calls that have ended, and whose caller has not; or, with no depth, a loss."""

    depth: int | None
    start: int
    end: int
    duration: int
    times: SelfTimes = field(default_factory=Counter)


class Graph:
    """One thread's."""

    def __init__(self, timed: bool, on_call: Callable[[Call], None],
                 on_times: Callable[[SelfTimes], None]) -> None:
        self._timed = timed
        self._on_call = on_call
        self._on_times = on_times
        self._pending: list[Entry | Finished] = []  # in order of time
        self._settled = 0  # when what came before those ended
        self.last = self.cpu = 0  # of the thread's latest record

    def enter(self, name: str, depth: int, now: int) -> None:
        if len(self._pending) >= MAX_PENDING:
            self.finish()
        self._pending.append(Entry(name, depth, now))

    def leave(self, name: str, depth: int, now: int, duration: int, arguments: Arguments,
              loss: int) -> None:
        """`loss` is when the CPU last lost records."""
        pending = self._pending
        start = now - duration if self._timed else now
        for at in reversed(range(len(pending))):
            entry = pending[at]
            if isinstance(entry, Entry) and (entry.name, entry.depth) == (name, depth):
                if entry.began_by is not None and start > entry.began_by + SLACK:
                    continue
                self._abandon(at + 1, depth=None)
                call, inside = Call(name, entry.start, now, arguments), self._take(at + 1)
                pending.pop()
                break
        else:
            call, inside = self._without_entry(Call(name, start, now, arguments), depth, loss)
            if self._timed and call.start > start:
                duration = now - call.start
        self._add(self._close(call, depth, duration, inside))
        if len(pending) >= MAX_PENDING or (depth <= 0 and len(pending) == 1):
            self.finish()

    def doubt(self) -> None:
        """Some CPU is losing records, and the thread may have gone there."""
        for each in self._pending:
            if isinstance(each, Entry) and each.began_by is None:
                each.began_by = self.last

    def lose(self, start: int, end: int) -> None:
        """The thread may have done anything meanwhile."""
        if any(isinstance(each, Entry) for each in self._pending):
            start = max(start, self.last)
            duration = end - start if self._timed else 0
            self._add(Finished(None, start, end, duration, Counter({(LOST,): duration})))
            self.last = end

    def finish(self) -> None:
        self._abandon(0, depth=None)
        for each in self._take(0):
            self._settled = each.end
            if each.depth is not None:
                self._on_times(each.times)

    def _without_entry(self, call: Call, depth: int, loss: int) -> tuple[Call, list[Finished]]:
        pending, at = self._pending, len(self._pending)
        while at and (each := pending[at - 1]).depth is not None and each.depth > depth and (
                not self._timed or call.start < (
                    each.end if isinstance(each, Finished) else each.start)):
            at -= 1
        self._abandon(at, depth=None)
        inside = self._take(at)
        self.last = self._end_of_pending()
        self._abandon(0, depth)
        start = max(call.start, self._end_of_pending(), loss)
        if not self._timed or call.start < loss:
            call = call._replace(arguments={**call.arguments, **START_MISSING})
        return call._replace(start=min(start, inside[0].start) if inside else start), inside

    def _end_of_pending(self) -> int:
        if not self._pending:
            return self._settled
        top = self._pending[-1]
        return top.end if isinstance(top, Finished) else top.start

    def _abandon(self, first: int, depth: int | None) -> None:
        """Closes the entries from `first` on, or those of them at `depth` or deeper."""
        pending = self._pending
        for at in reversed(range(first, len(pending))):
            entry = pending[at]
            if not isinstance(entry, Entry) or (depth is not None and entry.depth < depth):
                continue
            inside: list[Finished] = []
            for each in pending[at + 1:]:
                if not isinstance(each, Finished) or each.depth is None or (
                        each.depth <= entry.depth):
                    end = inside[-1].end if inside else entry.start
                    break
                inside.append(each)
            else:
                end = self.last
            call = Call(entry.name, entry.start, end, END_MISSING)
            pending[at:at + 1 + len(inside)] = [
                self._close(call, entry.depth, end - entry.start if self._timed else 0, inside)]

    def _take(self, first: int) -> list[Finished]:
        taken = [each for each in self._pending[first:] if isinstance(each, Finished)]
        del self._pending[first:]
        return taken

    def _close(self, call: Call, depth: int, duration: int, inside: list[Finished]) -> Finished:
        self._on_call(call)
        below = sum(each.duration for each in inside)
        times: SelfTimes = Counter({(call.name,): max(duration - below, 0)})
        for each in inside:
            for path, time in each.times.items():
                times[(call.name, *path)] += time
        return Finished(depth, call.start, call.end, max(duration, below), times)

    def _add(self, new: Finished) -> None:
        top = self._pending[-1] if self._pending else None
        if isinstance(top, Finished) and top.depth == new.depth:
            top.end = new.end
            top.duration += new.duration
            top.times.update(new.times)
        else:
            self._pending.append(new)


class Graphs:
    """Of one clock. Every record is to be shown to `add`, in order of time."""

    def __init__(self, recording: Recording, make: Callable[[Caller], Graph]) -> None:
        self._recording = recording
        self._make = make
        self._graphs: dict[Caller, Graph] = {}
        self._last: dict[tuple[str, int], int] = {}  # by instance and CPU: its latest record
        self._losses: dict[tuple[str, int], int] = {}  # likewise: the end of its latest loss
        self._now = 0

    def add(self, record: Record) -> bool:
        """Whether the record is one of a graph."""
        now = self._now = max(self._now, record.time)
        ring = record.instance, record.cpu
        if record.lost:
            self._lose(*ring)
        self._last[ring] = now
        caller = Caller(record.instance, record.pid, record.cpu if record.pid == IDLE else None)
        graph, is_call = self._graphs.get(caller), False
        if graph and self._recording.losing[record.instance]:
            graph.doubt()
        if record.system == "ftrace" and record.name in ("funcgraph_entry", "funcgraph_exit"):
            function, depth = record.number("func"), record.number("depth")
            if function is not None and depth is not None:
                graph = self._graphs[caller] = graph or self._make(caller)
                self._follow(graph, record, self._recording.symbol(function), depth)
                is_call = True
        if graph:
            graph.last, graph.cpu = now, record.cpu
        return is_call

    def finish(self, pid: int | None = None) -> None:
        """Of every thread, or of one."""
        for caller in [each for each in self._graphs if pid in (None, each.pid)]:
            self._graphs.pop(caller).finish()

    def _follow(self, graph: Graph, record: Record, name: str, depth: int) -> None:
        if record.name == "funcgraph_entry":
            graph.enter(name, depth, self._now)
            return
        duration = (record.number("rettime") or 0) - (record.number("calltime") or 0)
        value = record.number("retval")
        graph.leave(name, depth, self._now, max(duration, 0),
                    {} if value is None else {"retval": hex(value)},
                    self._losses.get((record.instance, record.cpu), 0))

    def _lose(self, instance: str, cpu: int) -> None:
        self._losses[instance, cpu] = self._now
        for caller, graph in self._graphs.items():
            if caller.instance == instance:
                graph.doubt()
                if graph.cpu == cpu:
                    graph.lose(self._last.get((instance, cpu), 0), self._now)
