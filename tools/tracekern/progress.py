"""What `tracekern record` shows while it runs."""

import os
import time
from contextlib import suppress

from .execute import Observer
from .spool import Spool
from .streams import STDERR, write_all

PROGRESS_INTERVAL = 0.25
ERASE_LINE = b"\r\x1b[K"


class Progress(Observer):
    """One line on the terminal, which gives way to the command's output."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._start = self._drawn = time.monotonic()
        self._shown = False
        self._mid_line = False

    def before_output(self, descriptor: int, data: bytes) -> None:
        if os.isatty(descriptor):
            self.erase()
            self._mid_line = not data.endswith(b"\n")

    def tick(self) -> None:
        now = time.monotonic()
        if not self._mid_line and now - self._drawn >= PROGRESS_INTERVAL:
            self._drawn, self._shown = now, True
            say(ERASE_LINE + b"recording: %.1f MiB in %d s; Ctrl-C stops"
                % (self._spool.size() / (1 << 20), now - self._start))

    def erase(self) -> None:
        if self._shown:
            self._shown = False
            say(ERASE_LINE)


def say(text: bytes) -> None:
    with suppress(OSError):  # A terminal that has hung up must not cost the recording.
        write_all(STDERR, text)
