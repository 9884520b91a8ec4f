"""Pairs the block events into slices, with a process for each disk.

The events do not identify a request, so it is known by its device, operation and first sector.
Of several such, the oldest is taken to finish first.
"""

import re
from collections.abc import Callable

from .libtrace import Record
from .trace_json import END_MISSING, START_MISSING, Arguments, Document, Slice

MINOR_BITS = 20
MAX_UNFINISHED = 1 << 14  # Bounds the memory of requests that never finish.

# In `rwbs`, an F before the operation's letter asks for a flush first.
OPERATION = re.compile(r"F?([RWDF])")
NAMES = {"R": "read", "W": "write", "D": "discard", "F": "flush"}

Key = tuple[int, str, int]


class Waiting:
    """Slices that have begun, by key and oldest first."""

    def __init__(self, give_up: Callable[[Key, Slice], None]) -> None:
        self._slices: dict[Key, list[Slice]] = {}
        self._count = 0
        self._give_up = give_up

    def put(self, key: Key, new: Slice) -> None:
        if self._count == MAX_UNFINISHED:
            self._drop_oldest()
        self._slices.setdefault(key, []).append(new)
        self._count += 1

    def take(self, key: Key) -> Slice | None:
        if key not in self._slices:
            return None
        self._count -= 1
        return self._slices[key].pop(0) if self._slices[key][1:] else self._slices.pop(key)[0]

    def clear(self) -> None:
        while self._slices:
            self._drop_oldest()

    def _drop_oldest(self) -> None:
        key = next(iter(self._slices))
        if oldest := self.take(key):
            self._give_up(key, oldest)


class Requests:
    """Disks get pids from `first_pid` on, and `label` is added to their names."""

    def __init__(self, document: Document, first_pid: int, label: str) -> None:
        self._document = document
        self._first_pid = first_pid
        self._label = label
        self._pids: dict[int, int] = {}
        # Linux merges a queued request into another, so one that is never issued is no news.
        self._queued = Waiting(lambda key, whole: None)
        self._issued = Waiting(self._give_up)
        self._completions_seen = False
        self._now = 0

    def add(self, record: Record, now: int) -> None:
        device, sector, sectors = map(record.number, ("dev", "sector", "nr_sector"))
        if device is None or sector is None or sectors is None:
            return
        letters = str(record.fields.get("rwbs", ""))
        name = NAMES[match[1]] if (match := OPERATION.match(letters)) else "request"
        key = (device, name, sector if sectors else 0)  # Linux completes a flush at sector -1.
        new = Slice("block", name, now, {"sector": key[2], "nr_sector": sectors, "rwbs": letters})
        if "comm" in record.fields:
            new.arguments["comm"] = record.fields["comm"]

        if record.name == "block_rq_insert":
            new.name = f"queued {name}"
            self._queued.put(key, new)
        elif record.name == "block_rq_issue":
            if queued := self._queued.take(key):
                self._show(key, queued, now, {})
                new.arguments.update(queued.arguments | {"nr_sector": sectors})
            self._issued.put(key, new)
        elif record.name == "block_rq_requeue":
            if issued := self._issued.take(key):
                self._show(key, issued, now, {"requeued": True})
        elif record.name == "block_rq_complete":
            self._completions_seen = True
            error = {"error": record.number("error", "errors")}
            if issued := self._issued.take(key):
                self._show(key, issued, now, error)
            elif sectors:  # After a flush, Linux also completes an empty write, never issued.
                self._show(key, new, now, {**error, **START_MISSING})

    def abandon(self, now: int) -> None:
        """At a loss or the end: what comes later need not belong to what has begun."""
        self._now = now
        self._queued.clear()
        self._issued.clear()

    def _give_up(self, key: Key, whole: Slice) -> None:
        end = max(self._now, whole.start) if self._completions_seen else whole.start
        self._show(key, whole, end, END_MISSING)

    def _show(self, key: Key, whole: Slice, end: int, arguments: Arguments) -> None:
        device = key[0]
        if device not in self._pids:
            self._pids[device] = self._first_pid + len(self._pids)
            major, minor = divmod(device, 1 << MINOR_BITS)
            self._document.name_process(self._pids[device], f"Disk {major},{minor}{self._label}")
        self._document.overlapping(self._pids[device], whole, end, arguments)
