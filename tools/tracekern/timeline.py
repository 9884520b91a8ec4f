"""Turns records into tracks and slices.

A slice claims no more than the records show. One whose start is missing has no length. One whose
end is missing stops at the last event of its thread or CPU; if no end of its kind has been seen at
all, as when only sys_enter_openat is recorded, it has no length either.

Marked spans have a track of their own, because each begins inside one write() and ends in another.
So have the kernel's functions, because a system call's events fire inside two of them.
"""

import re
from collections.abc import Callable
from itertools import count

from .calls import Call, Caller, Graph, Graphs
from .disk_requests import Requests
from .libtrace import Address, Record, Recording, Value
from .markers import PID_LIMIT, Marker, parse_marker
from .merge import merge
from .syscall_names import syscall_names
from .tasks import IDLE, Tasks
from .trace_json import END_MISSING, START_MISSING, Document, Slice, Track

# Made-up identifiers lie above every real one, and each further clock has a range of its own.
MARKER_TIDS = PID_LIMIT
CPUS_PID = 2 * PID_LIMIT
DISK_PIDS = CPUS_PID + PID_LIMIT // 2
GRAPH_TIDS = 3 * PID_LIMIT
CLOCK_PIDS = 4 * PID_LIMIT

MAX_UNFINISHED = 1 << 14  # Bounds the memory of S and G markers that never finish.
EXACT_IN_JSON = 1 << 53
CODE_FIELDS = {"ip", "parent_ip", "call_site", "callsite", "callback", "caller", "func", "function"}
SYSCALL_NUMBERS = ("__syscall_nr", "nr", "id")
RESTORED = -1  # The number in rt_sigreturn's exit, from the registers that it restored.

SYSCALL = re.compile(r"sys_(enter|exit)(?:_(.+))?")
INTERRUPT = re.compile(r"(.+)_(entry|exit)")


class Cpu:
    def __init__(self, track: Track) -> None:
        self.track = track
        self.last: int | None = None  # the time of its latest record
        self.running: int | None = None
        # Whom sched_switch took off. Its records may go on for a moment, as that event's stack.
        self.leaving: int | None = None


class Thread:
    def __init__(self, pid: int, process: int, track: Track, spans: Track) -> None:
        self.pid = pid
        self.process = process
        self.track = track
        self.spans = spans
        self.graphs: list[tuple[Caller, Track]] = []
        self.name = ""  # as of its latest record, like the time and the CPU
        self.last = 0
        self.cpu = 0
        self.returned: tuple[int, str] | None = None  # its last call, and the system that ended it


class Timeline:
    """Of one clock. `base` is added to its pids, and `label` to the names of its processes."""

    def __init__(self, recording: Recording, document: Document, base: int, label: str,
                 timed: bool) -> None:
        self._recording = recording
        self._document = document
        self._base = base
        self._label = label
        self._timed = timed
        self._tasks = Tasks(recording)
        self._graphs = Graphs(recording, self._new_graph)
        self._graph_tids = count(GRAPH_TIDS)
        self._requests = Requests(document, base + DISK_PIDS, label)
        self._syscall_names = syscall_names(recording)
        self._cpus = [Cpu(self._track(CPUS_PID, CPUS_PID + 1 + number))
                      for number in range(recording.cpus)]
        self._threads: dict[int, Thread] = {}
        self._processes: set[int] = set()  # those that have something to show
        self._unfinished: dict[tuple[int, bool, str, str], Slice] = {}  # oldest first
        self._ends_seen: set[object] = set()  # keys of slices, and "raw_syscalls" for every call
        self._now = 0

    def add(self, record: Record) -> None:
        self._now = max(self._now, record.time)
        cpu = self._cpus[record.cpu]
        if record.lost:
            self._loss(record, cpu)
        if record.is_copy:
            self._graphs.add(record)
            return
        pid, following = record.pid, None
        if (record.system, record.name) == ("sched", "sched_switch"):
            following, previous = record.number("next_pid"), record.number("prev_pid")
            if following is not None and previous is not None:
                pid = previous  # Another kernel may switch from a scheduler's own context.
        if pid not in (cpu.running, cpu.leaving):
            self._abandon(cpu.track, cpu.last)
            self._run(cpu, pid, None)
        self._tasks.learn(record)
        thread = self._thread(pid)

        if record.system == "block":  # Its instant, below, shows the task that it fired in.
            self._requests.add(record, self._now)
        if self._graphs.add(record):
            pass
        elif following is not None:
            self._switch(record, cpu, pid, following)
        elif record.text is not None:
            self._marker(parse_marker(record.text.removesuffix("\n")), thread)
        elif record.system in ("syscalls", "raw_syscalls") and (
                match := SYSCALL.fullmatch(record.name)) and (
                number := record.number(*SYSCALL_NUMBERS)) is not None:
            self._syscall(record, thread, match[1] == "enter", match[2], number)
        elif record.system in ("irq", "irq_vectors") and (
                match := INTERRUPT.fullmatch(record.name)):
            self._interrupt(record, cpu, match[2] == "entry", match[1])
        else:
            track = cpu.track if pid == IDLE else thread.track
            function = record.called()
            category, name = ((record.system, record.name) if function is None
                              else ("function", self._recording.symbol(function)))
            track.instant(category, name, self._now, self._arguments(record))
        cpu.last = thread.last = self._now
        thread.cpu = record.cpu

    def finish(self) -> None:
        self._document.name_process(self._base + CPUS_PID, "CPUs" + self._label)
        for number, cpu in enumerate(self._cpus):
            # A task that was switched in, and never out, ran to the end.
            self._abandon(cpu.track, cpu.last if cpu.leaving is None else self._now)
            cpu.track.name(f"CPU {number}")
        self._graphs.finish()
        self._requests.abandon(self._now)
        for pid, thread in self._threads.items():
            self._retire(thread, self._tasks.name(pid))
        for key in list(self._unfinished):
            self._give_up(key)
        for pid in sorted(self._processes):
            self._document.name_process(self._base + pid, self._tasks.name(pid) + self._label)

    def _track(self, pid: int, tid: int) -> Track:
        return Track(self._document, self._base + pid, self._base + tid)

    def _thread(self, pid: int) -> Thread:
        thread, process = self._threads.get(pid), self._tasks.process(pid)
        if not thread or thread.process != process:
            if thread:  # Its pid has been given to another.
                self._graphs.finish(pid)
                self._retire(thread, thread.name)
            thread = self._threads[pid] = Thread(pid, process, self._track(process, pid),
                                                 self._track(process, MARKER_TIDS + pid))
        thread.name = self._tasks.name(pid)
        return thread

    def _retire(self, thread: Thread, name: str) -> None:
        self._abandon(thread.track, thread.last)
        self._abandon(thread.spans, thread.last)
        for caller, track in thread.graphs:
            owner = name if caller.idle_cpu is None else f"CPU {caller.idle_cpu} idle"
            track.name(f"{owner} functions" + (caller.instance and f" [{caller.instance}]"))
        if thread.track.used or thread.spans.used or (thread.graphs and thread.pid != IDLE):
            self._processes.add(thread.process)
            thread.track.name(name)
        if thread.spans.used:
            thread.spans.name("markers" if thread.pid == thread.process else f"{name} markers")

    def _new_graph(self, caller: Caller) -> Graph:
        thread = self._thread(caller.pid)
        track = self._track(CPUS_PID if caller.pid == IDLE else thread.process,
                            next(self._graph_tids))
        thread.graphs.append((caller, track))

        def show(call: Call) -> None:
            track.add(Slice("function", call.name, call.start, {}), call.end, call.arguments)

        return Graph(self._timed, show, lambda times: None)

    def _arguments(self, record: Record) -> dict[str, object]:
        fields = record.fields
        if record.system == "ftrace":  # Its code addresses have a number's type.
            fields = {name: Address(value) if name in CODE_FIELDS and isinstance(value, int)
                      else value for name, value in fields.items()}
            if (stack := record.stack()) is not None:
                fields["caller"] = list(map(Address, stack))
        return {name: self._shown(name, value) for name, value in fields.items()}

    def _shown(self, name: str, value: Value) -> object:
        if isinstance(value, list):
            return [self._shown(name, each) for each in value]
        if isinstance(value, str) or (abs(value) < EXACT_IN_JSON
                                      and not isinstance(value, Address)):
            return value
        return self._recording.symbol(value) if name in CODE_FIELDS else hex(value)

    def _abandon(self, track: Track, last: int | None, keep: int = 0) -> None:
        """Close the slices above the lowest `keep`, whose ends will not come."""
        latest = last or 0
        while len(track.open) > keep:
            top = track.open[-1]
            lasts = (top.key is None or top.key in self._ends_seen
                     or not top.sources.isdisjoint(self._ends_seen))
            latest = max(latest, top.start)
            track.end(latest if lasts else top.start, END_MISSING)

    def _loss(self, record: Record, cpu: Cpu) -> None:
        self._abandon(cpu.track, cpu.last)
        self._requests.abandon(self._now if cpu.last is None else cpu.last)
        cpu.running = cpu.leaving = None
        # An exit after the gap need not belong to the entry before it.
        for thread in self._threads.values():
            if thread.cpu == record.cpu:
                self._abandon(thread.track, thread.last)
                thread.returned = None
        name = f"lost {record.lost} events" if record.lost > 0 else "lost events"
        start = self._now if cpu.last is None else cpu.last
        number = {"count": record.lost} if record.lost > 0 else {}
        place: dict[str, object] = {"instance": record.instance} if record.instance else {}
        cpu.track.add(Slice("loss", name, start, place), self._now, number)

    def _run(self, cpu: Cpu, pid: int, previous: int | None) -> None:
        cpu.running, cpu.leaving = pid, previous
        if pid != IDLE:
            arguments: dict[str, object] = {"pid": pid}
            if previous is None:
                arguments.update(START_MISSING)
            cpu.track.begin(Slice("task", self._tasks.name(pid), self._now, arguments))

    def _switch(self, record: Record, cpu: Cpu, previous: int, following: int) -> None:
        if previous == cpu.running != IDLE:
            self._abandon(cpu.track, cpu.last, keep=1)
            cpu.track.open[0].name = self._tasks.name(previous)  # It may have called execve.
            cpu.track.end(self._now, self._arguments(record))
        self._abandon(cpu.track, cpu.last)
        self._run(cpu, following, previous)

    def _syscall(self, record: Record, thread: Thread, enters: bool, name: str | None,
                 number: int) -> None:
        """syscalls: and raw_syscalls: may both report one call, in either order."""
        arguments = self._arguments(record)
        del arguments[next(each for each in SYSCALL_NUMBERS if each in arguments)]
        track = thread.track
        call = track.open[-1] if track.open else None
        known = self._syscall_names.get(number, f"syscall {number}")
        new = Slice("syscall", name or known, self._now, arguments, number, {record.system})
        if enters:
            thread.returned = None
            if call and call.key == number and record.system not in call.sources:
                call.sources.add(record.system)
                if name:
                    call.name, call.arguments = name, arguments
                return
            self._abandon(track, thread.last)
            track.begin(new)
            return

        self._ends_seen.add(number if name else record.system)
        returned, thread.returned = thread.returned, (number, record.system)
        if call and number in (call.key, RESTORED):
            track.end(self._now, arguments)
        elif returned and returned[1] != record.system and (
                number == returned[0] or RESTORED in (number, returned[0])):
            thread.returned = None
        else:
            self._abandon(track, thread.last)
            track.add(new, self._now, START_MISSING)

    def _interrupt(self, record: Record, cpu: Cpu, enters: bool, kind: str) -> None:
        number = record.number("irq", "vec")
        name = kind.removesuffix("_handler") + ("" if number is None else f" {number}")
        if "name" in record.fields:
            name += f": {record.fields['name']}"
        new = Slice("interrupt", name, self._now, self._arguments(record), (kind, number))
        track = cpu.track
        depth = next((at for at, each in enumerate(track.open) if each.key == new.key), None)
        if enters:
            if depth is not None:  # An interrupt does not interrupt itself.
                self._abandon(track, cpu.last, keep=depth)
            track.begin(new)
            return
        self._ends_seen.add(new.key)
        if depth is None:
            track.add(new, self._now, START_MISSING)
        else:
            self._abandon(track, cpu.last, keep=depth + 1)
            track.end(self._now, new.arguments)

    def _marker(self, marker: Marker, thread: Thread) -> None:
        new = Slice("marker", marker.name, self._now,
                    {} if marker.track is None else {"track": marker.track})
        if marker.form == "I":
            thread.track.instant(new.category, new.name, self._now, {})
        elif marker.form == "B":
            thread.spans.begin(new)
        elif marker.form == "E" and thread.spans.open:
            thread.spans.end(self._now, {})
        elif marker.form == "E":
            thread.spans.add(new, self._now, START_MISSING)
        else:
            self._process_marker(marker, new)

    def _process_marker(self, marker: Marker, new: Slice) -> None:
        process = self._tasks.process(marker.pid)
        self._processes.add(process)
        pid = self._base + process
        if marker.form == "C":
            value = float(marker.value) if "." in marker.value else int(marker.value)
            self._document.counter(pid, new.name, self._now, value)
            return
        if marker.form == "N":
            self._document.process_instant(pid, new.category, new.name, self._now, new.arguments)
            return
        new.arguments["cookie"] = self._shown("cookie", int(marker.value))
        key = (pid, marker.track is None, marker.name if marker.track is None else marker.track,
               marker.value)
        if marker.form in "SG":
            if key in self._unfinished:
                self._give_up(key)
            elif len(self._unfinished) == MAX_UNFINISHED:
                self._give_up(next(iter(self._unfinished)))
            self._unfinished[key] = new
        elif key in self._unfinished:
            self._document.overlapping(pid, self._unfinished.pop(key), self._now, {})
        else:
            self._document.overlapping(pid, new, self._now, START_MISSING)

    def _give_up(self, key: tuple[int, bool, str, str]) -> None:
        self._document.overlapping(key[0], self._unfinished.pop(key), self._now, END_MISSING)


def write_timeline(recording: Recording, write: Callable[[str], object]) -> None:
    merged = merge(recording)
    document = Document(write, all(series.timed for series in merged))
    for index, (clock, timed, records) in enumerate(merged):
        if timed:
            label = f" [{clock} clock]" if index else ""
        else:
            label = f" [not time: 1 us is 1 tick of {clock}]"
        timeline = Timeline(recording, document, index * CLOCK_PIDS, label, timed)
        for record in records:
            timeline.add(record)
        timeline.finish()
    document.finish()
