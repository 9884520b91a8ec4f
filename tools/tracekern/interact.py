"""`tracekern run`: the guest's console on this process's standard input and output."""

import codecs
import os
import re
import select
import termios
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from . import launch
from .console import READ_SIZE, Tail
from .errors import UsageError
from .options import Options
from .qemu import Qemu
from .streams import STDERR, STDIN, STDOUT, write_all
from .watchdog import Watchdog, rescuing_on_timeout

QUIT_KEY = b"\x1d"  # Ctrl-]
END_OF_FILE_KEY = b"\x04"  # Ctrl-D

# How long the guest must be silent before piped input goes to a program rather than the shell.
PAUSE = 0.2


class Keyboard:
    """Input from a terminal: each key goes to the guest at once."""

    def __init__(self) -> None:
        self.pending = b""
        self.quit = False

    def wants_input(self) -> bool:
        return True

    def feed(self, data: bytes) -> None:
        self.quit = not data or QUIT_KEY in data
        self.pending += data

    def take(self, *, invited: bool) -> bytes:
        keys, self.pending = self.pending, b""
        return keys


class Typist(Keyboard):
    """Input from a pipe or a file: typed a line at a time, as a person would, and then Ctrl-D.

    Typing ahead would mix the echo into the output of earlier commands.
    """

    def __init__(self) -> None:
        super().__init__()
        self._ended = False
        self._mid_line = False
        self._last = b""  # byte of the input

    def wants_input(self) -> bool:
        return not self._ended and not self.pending

    def feed(self, data: bytes) -> None:
        """A CR ends its line at once: whoever sent it may be waiting for the answer."""
        if not self._last and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise UsageError("the input starts with UTF-16's byte order mark; save it as UTF-8")
        redundant = {b"": codecs.BOM_UTF8, b"\r": b"\n"}.get(self._last, b"")
        self.pending += re.sub(rb"\r\n?", b"\n", data.removeprefix(redundant))
        self._ended, self._last = not data, data[-1:]

    def take(self, *, invited: bool) -> bytes:
        if self._mid_line and self._ended:
            self.pending = b"\n"
        elif not invited and not self._mid_line:
            return b""
        elif self._ended:
            return END_OF_FILE_KEY
        line, newline, self.pending = self.pending.partition(b"\n")
        if line or newline:
            self._mid_line = not newline
        return line + newline


def interact(options: Options) -> int:
    on_terminal = os.isatty(STDIN)
    with Qemu(launch.describe_machine(options, _terminal_settings(), quiet=False)) as qemu, \
            launch.fetching(qemu, options), rescuing_on_timeout(qemu, options):
        launch.start(qemu, options)
        if on_terminal:
            write_all(STDERR, b"tracekern: leave with exit, poweroff or Ctrl-]\n")
        keyboard = Keyboard() if on_terminal else Typist()
        watchdog = Watchdog(qemu, options)
        with _raw_terminal(on_terminal):
            _relay(qemu, watchdog, keyboard)
        if not keyboard.quit:
            watchdog.check_exit()
    return 0


def _relay(qemu: Qemu, watchdog: Watchdog, keyboard: Keyboard) -> None:
    """Copy both ways until QEMU ends or the user quits."""
    os.set_blocking(qemu.console_input, False)
    console = Tail()
    booted = False  # Keys sent earlier would go to the firmware, or be lost in the UART's reset.
    invited = False
    unsent = b""
    while not keyboard.quit:
        watchdog.check()
        if booted and not unsent and (unsent := keyboard.take(invited=invited)):
            invited = False
            console.data.clear()
        readers = [qemu.console_output, *([STDIN] if keyboard.wants_input() else [])]
        writers = [qemu.console_input] if unsent else []
        readable, writable, _ = select.select(readers, writers, [], PAUSE)
        if not readable and not writable:
            invited = booted
        if qemu.console_output in readable:
            output = os.read(qemu.console_output, READ_SIZE)
            if not output:
                return
            write_all(STDOUT, output)
            console.append(output)
            invited = console.at_prompt()
            booted = booted or invited
        if STDIN in readable:
            keyboard.feed(os.read(STDIN, READ_SIZE))
        if writable:
            with suppress(BrokenPipeError):  # QEMU has ended; the console is about to say so.
                unsent = unsent[os.write(qemu.console_input, unsent):]


def _terminal_settings() -> dict[str, bytes]:
    """A serial line carries no window size, so init is told it in a file."""
    try:
        columns, rows = os.get_terminal_size(STDOUT)
    except OSError:
        return {}
    return {"winsize": b"%d %d\n" % (rows, columns)} if rows and columns else {}


@contextmanager
def _raw_terminal(on_terminal: bool) -> Iterator[None]:
    """Leave echo, line editing and Ctrl-C to the guest's own terminal."""
    if not on_terminal:
        yield
        return
    saved = termios.tcgetattr(STDIN)
    try:
        tty.setraw(STDIN, termios.TCSANOW)
        yield
    finally:
        with suppress(termios.error):  # After a hang-up there is nothing to restore.
            termios.tcsetattr(STDIN, termios.TCSANOW, saved)
            if os.isatty(STDOUT):
                write_all(STDOUT, b"\n")
