"""Reads a recording in a child process that has limits, and in which a warning is a failure.

A damaged file can crash trace-cmd's libraries, keep them busy for ever, or end a CPU's data early
with only a warning. So a Recording is opened nowhere else.
"""

import os
import resource
import signal
import stat
from collections.abc import Callable
from typing import NoReturn

from . import signals
from .errors import Failure
from .libtrace import Damaged, Recording, text
from .memory_file import memory_file
from .streams import STDERR, STDOUT, write_all
from .tracedat import MAGIC

OUTPUT_CLOSED = 128 + signal.SIGPIPE
MEMORY_LIMIT = 4 << 30
STALL_SECONDS = 10  # of processor time, for the headers or between two checks


def check_progress() -> None:
    """In the child, whose standard error is a file: fail on a warning, or wind up the watchdog."""
    if warning := os.pread(STDERR, 200, 0).strip():
        lines = [line for line in warning.splitlines() if not line.startswith(b"libtracecmd:")]
        raise Damaged(f"libtracecmd says {text((lines or [warning])[0].strip())!r}")
    signal.setitimer(signal.ITIMER_PROF, STALL_SECONDS)


def check_magic(path: str) -> None:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Failure(f"{path}: not a regular file")
    with open(path, "rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise Failure(f"{path}: not a trace.dat file")


def lower_limit(kind: int, most: int) -> None:
    soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(soft, most), hard))


def run_child(path: str, consume: Callable[[Recording], None], report: int,
              parent: int) -> NoReturn:
    """Ends with 0, or with the reason in `report`, or by a signal."""
    status = 1
    try:
        signals.die_with(parent)
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_DATA, MEMORY_LIMIT)
        os.dup2(memory_file("warnings"), STDERR)
        os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        consume(Recording(path, check_progress))
        status = 0
    except BrokenPipeError:
        status = OUTPUT_CLOSED
    except Damaged as damage:
        write_all(report, os.fsencode(f"{path}: truncated or damaged: {damage}"))
    except Failure as failure:
        write_all(report, os.fsencode(str(failure)))
    except Exception as error:
        write_all(report, os.fsencode(f"{path}: cannot be read: {error!r}"))
    finally:
        os._exit(status)


def read_contained(path: str, consume: Callable[[Recording], None]) -> None:
    """Run `consume` in a child process. What it writes is complete only if this returns."""
    check_magic(path)
    reading, writing = os.pipe()
    parent = os.getpid()
    if (child := os.fork()) == 0:
        run_child(path, consume, writing, parent)
    os.close(writing)
    try:
        with open(reading, "rb") as report:
            reason = os.fsdecode(report.read())
    except BaseException:
        os.kill(child, signal.SIGKILL)
        raise
    finally:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if status == OUTPUT_CLOSED:
        raise BrokenPipeError
    if status == -signal.SIGPROF:
        reason = f"{path}: truncated or damaged: libtracecmd makes no progress in it"
    if status:
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        raise Failure(reason or f"{path}: truncated or damaged: its reader ended ({how})")
