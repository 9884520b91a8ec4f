"""Turns records into tracks and slices.

A slice claims no more than the records show. One whose start is missing has no length. One whose
end is missing stops at the last event of its thread or CPU; if no end of its kind has been seen at
all, as when only sys_enter_openat is recorded, it has no length either.

Marked spans have a track of their own, because each begins inside one write() and ends in another.
"""

import re
from collections.abc import Callable

from .libtrace import Address, Record, Recording, Value
from .syscall_names import syscall_name
from .task_names import IDLE, TaskNames
from .trace_json import END_MISSING, START_MISSING, Document, Slice, Track

# Made-up identifiers lie above every real one.
PID_LIMIT = 1 << 22
MARKER_TIDS = PID_LIMIT
CPUS_PID = 2 * PID_LIMIT

EXACT_IN_JSON = 1 << 53
CODE_FIELDS = {"ip", "parent_ip", "call_site", "caller", "func", "function"}
RESTORED = -1  # The number in rt_sigreturn's exit, from the registers that it restored.

SYSCALL = re.compile(r"sys_(enter|exit)(?:_(.+))?")
INTERRUPT = re.compile(r"(.+)_(entry|exit)")
SPAN_BEGIN = re.compile(r"B\|\d+\|(.*)", re.DOTALL | re.ASCII)
SPAN_END = re.compile(r"E(\|\d*(\|.*)?)?", re.DOTALL | re.ASCII)
COUNTER = re.compile(r"C\|(\d{1,7})\|(.*)\|(-?\d{1,19})", re.DOTALL | re.ASCII)


class Cpu:
    def __init__(self, document: Document, number: int) -> None:
        self.track = Track(document, CPUS_PID, CPUS_PID + 1 + number)
        self.last: int | None = None  # the time of its latest record
        self.running: int | None = None
        # Whom sched_switch took off. Its records may go on for a moment, as that event's stack.
        self.leaving: int | None = None


class Thread:
    def __init__(self, document: Document, pid: int) -> None:
        self.track = Track(document, pid, pid)
        self.spans = Track(document, pid, MARKER_TIDS + pid)
        self.last = 0  # the time and CPU of its latest record
        self.cpu = 0
        self.returned: tuple[int, str] | None = None  # its last call, and the system that ended it


class Timeline:
    def __init__(self, recording: Recording, document: Document) -> None:
        self._recording = recording
        self._document = document
        self._names = TaskNames(recording)
        self._cpus = [Cpu(document, number) for number in range(recording.cpus)]
        self._threads: dict[int, Thread] = {}
        self._ends_seen: set[object] = set()  # keys of slices, and "raw_syscalls" for every call
        self._now = 0

    def add(self, record: Record) -> None:
        self._now = max(self._now, record.time)
        cpu = self._cpus[record.cpu]
        if record.lost:
            self._loss(record, cpu)
        if record.pid not in (cpu.running, cpu.leaving):
            self._abandon(cpu.track, cpu.last)
            self._run(cpu, record.pid, None)
        self._names.learn(record)
        if record.pid not in self._threads:
            self._threads[record.pid] = Thread(self._document, record.pid)
        thread = self._threads[record.pid]

        if (record.system, record.name) == ("sched", "sched_switch"):
            self._switch(record, cpu)
        elif (record.system, record.name) == ("ftrace", "print"):
            self._marker(record, thread)
        elif record.system in ("syscalls", "raw_syscalls") and (
                match := SYSCALL.fullmatch(record.name)):
            self._syscall(record, thread, match[1] == "enter", match[2])
        elif record.system in ("irq", "irq_vectors") and (
                match := INTERRUPT.fullmatch(record.name)):
            self._interrupt(record, cpu, match[2] == "entry", match[1])
        else:
            track = cpu.track if record.pid == IDLE else thread.track
            track.instant(record.system, record.name, self._now, self._arguments(record))
        cpu.last = thread.last = self._now
        thread.cpu = record.cpu

    def finish(self) -> None:
        self._document.name_process(CPUS_PID, "CPUs")
        for number, cpu in enumerate(self._cpus):
            # A task that was switched in, and never out, ran to the end.
            self._abandon(cpu.track, cpu.last if cpu.leaving is None else self._now)
            cpu.track.name(f"CPU {number}")
        for pid, thread in self._threads.items():
            self._abandon(thread.track, thread.last)
            self._abandon(thread.spans, thread.last)
            if thread.track.used or thread.spans.used:
                self._document.name_process(pid, self._names[pid])
                thread.track.name(self._names[pid])
            if thread.spans.used:
                thread.spans.name("markers")

    def _arguments(self, record: Record) -> dict[str, object]:
        return {name: self._shown(name, value) for name, value in record.fields.items()}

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
        cpu.running = cpu.leaving = None
        # An exit after the gap need not belong to the entry before it.
        for thread in self._threads.values():
            if thread.cpu == record.cpu:
                self._abandon(thread.track, thread.last)
                thread.returned = None
        name = f"lost {record.lost} events" if record.lost > 0 else "lost events"
        start = self._now if cpu.last is None else cpu.last
        count = {"count": record.lost} if record.lost > 0 else {}
        cpu.track.add(Slice("loss", name, start, {}), self._now, count)

    def _run(self, cpu: Cpu, pid: int, previous: int | None) -> None:
        cpu.running, cpu.leaving = pid, previous
        if pid != IDLE:
            arguments: dict[str, object] = {"pid": pid}
            if previous is None:
                arguments.update(START_MISSING)
            cpu.track.begin(Slice("task", self._names[pid], self._now, arguments))

    def _switch(self, record: Record, cpu: Cpu) -> None:
        previous = record.number("prev_pid")
        if previous == cpu.running != IDLE:
            self._abandon(cpu.track, cpu.last, keep=1)
            cpu.track.open[0].name = self._names[previous]  # It may have called execve.
            cpu.track.end(self._now, self._arguments(record))
        self._abandon(cpu.track, cpu.last)
        self._run(cpu, record.number("next_pid"), previous)

    def _syscall(self, record: Record, thread: Thread, enters: bool, name: str | None) -> None:
        """syscalls: and raw_syscalls: may both report one call, in either order."""
        number_field = next((each for each in ("__syscall_nr", "nr") if each in record.fields),
                            "id")
        number = record.number(number_field)
        arguments = self._arguments(record)
        del arguments[number_field]
        track = thread.track
        call = track.open[-1] if track.open else None
        new = Slice("syscall", name or syscall_name(number), self._now, arguments, number,
                    {record.system})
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
        number = next((record.number(each) for each in ("irq", "vec") if each in record.fields),
                      None)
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

    def _marker(self, record: Record, thread: Thread) -> None:
        text = str(record.fields.get("buf", "")).removesuffix("\n")
        if match := SPAN_BEGIN.fullmatch(text):
            thread.spans.begin(Slice("marker", match[1], self._now, {}))
        elif SPAN_END.fullmatch(text):
            if thread.spans.open:
                thread.spans.end(self._now, {})
            else:
                thread.spans.add(Slice("marker", text, self._now, {}), self._now, START_MISSING)
        elif match := COUNTER.fullmatch(text):
            self._document.counter(int(match[1]), match[2], self._now, int(match[3]))
        else:
            thread.track.instant("marker", text, self._now, {})


def write_timeline(recording: Recording, write: Callable[[str], object]) -> None:
    document = Document(write)
    timeline = Timeline(recording, document)
    for record in recording.records():
        timeline.add(record)
    timeline.finish()
    document.finish()
