"""`tracekern exec`: one command, with its output and its status.

Standard output, standard error and the status each leave the guest through an I/O port of their
own (kernel/drivers/hostport.c), and the kernel's messages through the console. Nothing is framed or
escaped, so no output can be mistaken for anything else. A write to a port is complete when its
bytes are in the pipe, so whatever the command wrote is readable by the time its status is.
"""

import os
import select

from . import launch
from .console import READ_SIZE, Tail
from .errors import Stopped
from .options import Options
from .qemu import Qemu
from .streams import STDERR, STDOUT, same_file, write_all
from .watchdog import INTERVAL, Watchdog, rescuing_on_timeout

# As in kernel/drivers/hostport.c.
STDOUT_PORT, STDERR_PORT, STATUS_PORT = 0xE9, 0xEA, 0xEB


class Observer:
    """Is told how a run goes."""

    def before_output(self, descriptor: int, data: bytes) -> None:
        """The command's output is about to be written."""

    def tick(self) -> None:
        """Called at least every INTERVAL."""


def execute(options: Options) -> int:
    with prepare(options, ["sh", "-c", options.command]) as qemu, launch.fetching(qemu, options), \
            rescuing_on_timeout(qemu, options):
        return run(qemu, options)


def prepare(options: Options, words: list[str]) -> Qemu:
    """A machine that will run a program, and to which devices can still be added."""
    # Streams that end in one place share a port, to stay in order. But the guest could tell.
    merged = same_file(STDOUT, STDERR) and not options.deterministic
    errors = "2>&1" if merged else "2>/dev/hosterr"
    fetch = f"sh {launch.FETCH_SCRIPT}\n" if options.fetch else ""
    session = (f"{launch.quote(words)} </dev/null >/dev/hostout {errors}\n"
               f"status=$?\n{fetch}echo $status >/dev/hoststatus\n")
    return Qemu(launch.describe_machine(options, {"session": os.fsencode(session)}, quiet=True))


def run(qemu: Qemu, options: Options, *, stdout: int = STDOUT,
        observer: Observer | None = None) -> int:
    """Start a prepared machine, and return its program's status."""
    outputs = {qemu.add_output_port(STDOUT_PORT): stdout, qemu.add_output_port(STDERR_PORT): STDERR}
    status_pipe = qemu.add_output_port(STATUS_PORT)
    launch.start(qemu, options)
    return _relay(qemu, Watchdog(qemu, options), outputs, status_pipe, observer or Observer())


def _relay(qemu: Qemu, watchdog: Watchdog, outputs: dict[int, int], status_pipe: int,
           observer: Observer) -> int:
    """Copy the output until QEMU ends, which it is made to do once the status is known."""
    console = Tail()
    status = b""
    pipes = [*outputs, status_pipe, qemu.console_output]
    while pipes:
        watchdog.check()
        observer.tick()
        for pipe in select.select(pipes, [], [], INTERVAL)[0]:
            data = os.read(pipe, READ_SIZE)
            if not data:
                pipes.remove(pipe)
            elif pipe in outputs:
                observer.before_output(outputs[pipe], data)
                write_all(outputs[pipe], data)
            elif pipe == status_pipe:
                status += data
                if b"\n" in status:
                    qemu.kill()
            else:
                console.append(data)
    line, complete, _ = status.partition(b"\n")
    if complete and line.isdigit():
        return int(line)
    watchdog.check_exit(console)
    if last_words := console.text().strip():
        write_all(STDERR, f"{last_words}\n".encode())
    raise Stopped("the guest stopped before the command had finished")
