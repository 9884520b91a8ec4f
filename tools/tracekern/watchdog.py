"""Notices that the guest has crashed, with no help from it, and rescues its trace.

A CPU is hung when its heartbeat stands still although it had the chance to take interrupts. The
wall clock cannot tell that, so a CPU is charged only for:

- the processor time of its thread in QEMU, which a busy or suspended host does not give it;
- samples at which it sleeps and so does QEMU's main loop, which would otherwise be about to deliver
  a timer interrupt: it has halted with interrupts off;
- the main loop's processor time while it sleeps. Under --deterministic that loop never rests then,
  but skips from one timer to the next.

No sample counts for more than INTERVAL, and the caller drains QEMU's pipes between samples. So the
time for which QEMU waited on us, however long, is one sample at most.
"""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .console import Tail
from .errors import Crashed, Failure, TimedOut
from .options import Options
from .qemu import PANIC_STATUS, Qemu
from .ram_image import BadImage, RamImage
from .streams import STDERR, write_all

INTERVAL = 0.2
HANG_SECONDS = 3.0
# Under --deterministic a guest's second is 10^9 instructions, which take the host several seconds.
DETERMINISTIC_SHARE = 0.25

# In /proc/PID/task/TID/stat, counted from the field after the name.
STAT_STATE, STAT_USER_TIME, STAT_SYSTEM_TIME = 0, 11, 12


class Thread(NamedTuple):
    asleep: bool
    seconds: float


class Pulse:
    """What is known of one CPU since its heartbeat last moved."""

    def __init__(self, beats: int) -> None:
        self.beats = beats
        self.silence = 0.0
        self._previous: tuple[Thread, Thread] | None = None

    def charge(self, thread: Thread, main_loop: Thread, share: float = 1.0) -> None:
        """`share` is how much of the thread's time counts."""
        if thread.asleep and main_loop.asleep:
            self.silence += INTERVAL
        elif self._previous:
            thread_before, main_loop_before = self._previous
            seconds = share * (thread.seconds - thread_before.seconds)
            if thread.asleep:
                seconds += main_loop.seconds - main_loop_before.seconds
            self.silence += min(seconds, INTERVAL)
        self._previous = thread, main_loop


@contextmanager
def rescuing_on_timeout(qemu: Qemu, options: Options) -> Iterator[None]:
    """The trace of a guest that is stuck says why, as after a crash."""
    try:
        yield
    except TimedOut as timed_out:
        from .recover import has_records, rescue
        qemu.kill()
        if not has_records(qemu.ram):
            raise
        raise TimedOut(f"{timed_out}; {rescue(qemu.ram, options.crash_file)}") from None


class Watchdog:
    """Call check() at least every INTERVAL while QEMU runs, and check_exit() if it ends early."""

    def __init__(self, qemu: Qemu, options: Options) -> None:
        self._qemu = qemu
        self._debugged = options.gdb
        self._share = DETERMINISTIC_SHARE if options.deterministic else 1.0
        self._crash_file = options.crash_file
        self._image: RamImage | None = None
        self._pulses: dict[int, Pulse] = {}
        self._hung: list[int] = []
        self._next_sample = time.monotonic() + INTERVAL

    def check(self) -> None:
        """End QEMU if a CPU is hung. Its pipes then reach their ends, as after any other crash."""
        if self._debugged or self._hung or time.monotonic() < self._next_sample:
            return
        with suppress(BadImage):  # The kernel has not started yet.
            self._sample()
        self._next_sample = time.monotonic() + INTERVAL
        if any(pulse.silence >= HANG_SECONDS for pulse in self._pulses.values()):
            self._hung = [cpu for cpu, pulse in self._pulses.items()
                          if pulse.silence >= HANG_SECONDS / 2]
            self._qemu.kill()

    def check_exit(self, console: Tail | None = None) -> None:
        """Wait for QEMU, and raise the cause unless the guest powered off or restarted.

        `console` is what the user has not seen; a panic's report is shown from it.
        """
        if cause := self._cause_of_crash():
            from .recover import rescue
            if console:
                write_all(STDERR, console.panic_report().encode())
            raise Crashed(f"{cause}; {rescue(self._qemu.ram, self._crash_file)}")

    def _cause_of_crash(self) -> str | None:
        status = self._qemu.wait()
        complaint = self._qemu.complaint()
        if status == PANIC_STATUS:
            return "the kernel panicked"
        if self._hung:
            cpus = ", ".join(map(str, self._hung))
            return f"CPU{'s' * (len(self._hung) > 1)} {cpus} hung with interrupts off"
        if status < 0:
            raise Failure(f"QEMU was killed by signal {-status}")
        if status or "terminating on signal" in complaint:
            raise Failure(f"QEMU failed: {complaint or f'status {status}'}")
        if "Terminated via GDB" in complaint:
            return None
        # QEMU ends alike on every reset, but the kernel notes those that it means.
        with suppress(BadImage):
            image = self._find_image()
            if not image.number(image.entry("shut_down"), size=1):
                return "the machine was reset by a triple fault"
        return None

    def _find_image(self) -> RamImage:
        self._image = self._image or RamImage(self._qemu.ram)
        return self._image

    def _sample(self) -> None:
        image = self._find_image()
        silent = []
        for cpu in range(image.cpus):
            beats = image.number(image.entry("heartbeats") + cpu * image.entry("heartbeat.size"))
            if beats and cpu in self._pulses and beats == self._pulses[cpu].beats:
                silent.append(cpu)
            else:
                self._pulses[cpu] = Pulse(beats)
        if silent and (pid := self._qemu.running_pid()):
            with suppress(OSError):  # QEMU is ending.
                self._charge(silent, pid)

    def _charge(self, cpus: list[int], pid: int) -> None:
        threads = self._qemu.monitor.cpu_threads()
        main_loop = _read_thread(pid, pid)
        for cpu in threads.keys() & cpus:
            self._pulses[cpu].charge(_read_thread(pid, threads[cpu]), main_loop, self._share)


def _read_thread(pid: int, tid: int) -> Thread:
    with open(f"/proc/{pid}/task/{tid}/stat", "rb") as file:
        fields = file.read().rpartition(b")")[2].split()
    ticks = int(fields[STAT_USER_TIME]) + int(fields[STAT_SYSTEM_TIME])
    return Thread(fields[STAT_STATE] == b"S", ticks / os.sysconf("SC_CLK_TCK"))
