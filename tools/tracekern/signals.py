"""Turns fatal signals and the time limit into exceptions, so that all clean-up runs.

SIGKILL cannot be caught, so children ask Linux to end them with their parent.
"""

import ctypes
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from .errors import TimedOut

FATAL = (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM)
PR_SET_PDEATHSIG = 1


class Signalled(BaseException):
    """A signal asked this process to end."""

    def __init__(self, number: int) -> None:
        self.number = number

    def die(self) -> NoReturn:
        """End by the same signal, so that a calling shell sees what happened."""
        signal.signal(self.number, signal.SIG_DFL)
        os.kill(os.getpid(), self.number)
        os._exit(128 + self.number)


@contextmanager
def interruptible(timeout: float | None) -> Iterator[None]:
    """Raise Signalled or TimedOut inside the block, even from a blocked write. At most once."""
    # A signal that the caller ignores, as under nohup, stays ignored.
    caught = [number for number in FATAL if signal.getsignal(number) != signal.SIG_IGN]
    caught.append(signal.SIGALRM)
    armed = True

    def interrupt(number: int, frame: object) -> None:
        nonlocal armed
        if not armed:
            return
        armed = False
        if number == signal.SIGALRM and timeout:
            raise TimedOut(f"timed out after {timeout:g} s")
        raise Signalled(number)

    for number in caught:
        signal.signal(number, interrupt)
    signal.setitimer(signal.ITIMER_REAL, timeout or 0)
    try:
        yield
    finally:
        armed = False
        signal.setitimer(signal.ITIMER_REAL, 0)


def note_signals() -> list[int]:
    """From now on, a fatal signal is only added to the list, for work that stops between steps."""
    noted: list[int] = []
    for number in FATAL:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, frame: noted.append(number))
    return noted


def finish_undisturbed() -> None:
    """From now on, neither a signal nor the time limit keeps the work from being saved."""
    for number in *FATAL, signal.SIGALRM:
        signal.signal(number, signal.SIG_IGN)


def die_with(parent: int) -> None:
    """For a child that has just been forked. Its parent may be gone already."""
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:
        os._exit(1)
