"""Runs the program that reads recordings, tools/export/, and makes one line of any failure.

A damaged file can crash trace-cmd's libraries, so it runs with limits, and nothing else opens one.
"""

import os
import resource
import signal
import stat
import subprocess

from . import build, signals
from .errors import Failure, Unwritable
from .escape import printable
from .tracedat import MAGIC

FAILED, DAMAGED, UNWRITABLE = 1, 2, 3  # as in tools/export/process.h
NOT_LOADED = 127  # from the dynamic linker
MEMORY_LIMIT = 4 << 30


def check_magic(path: str) -> None:
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise Failure(f"{path}: not a regular file")
    with open(path, "rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise Failure(f"{path}: not a trace.dat file")


def lower_limit(kind: int, most: int) -> None:
    soft, hard = resource.getrlimit(kind)
    resource.setrlimit(kind, (most if soft == resource.RLIM_INFINITY else min(soft, most), hard))


def run_exporter(job: str, path: str, output: int = subprocess.DEVNULL, name: str = "") -> None:
    """What it writes to the descriptor `output`, called `name`, is complete if this returns."""
    check_magic(path)
    program, parent = build.product(build.EXPORTER), os.getpid()

    def confine() -> None:
        signals.die_with(parent)
        lower_limit(resource.RLIMIT_CORE, 0)
        lower_limit(resource.RLIMIT_DATA, MEMORY_LIMIT)

    try:
        # By its real path, since one such as /dev/stdout or /dev/fd/3 may mean another file there.
        result = subprocess.run([program, job, os.path.realpath(path)], stdout=output,
                                stderr=subprocess.PIPE, preexec_fn=confine)
    except OSError as error:
        raise Failure(f"cannot run {program}: {error.strerror}; "
                      "it must be built for this machine") from None
    status, reason = result.returncode, printable(result.stderr.strip())
    if status == -signal.SIGPIPE:
        raise BrokenPipeError
    if status == UNWRITABLE:
        raise Unwritable(name, OSError(int(reason), os.strerror(int(reason))))
    if status == NOT_LOADED:
        raise Failure(f"{reason}; install Debian's libtracecmd1 and libglib2.0-0")
    if status == FAILED:
        raise Failure(reason)
    if status == -signal.SIGPROF:
        reason = "libtracecmd makes no progress in it"
    elif status != DAMAGED:
        how = signal.strsignal(-status) if status < 0 else f"status {status}"
        reason = f"its reader ended ({how})"
    if status:
        raise Failure(f"{path}: truncated or damaged: {reason}")
