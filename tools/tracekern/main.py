"""Runs a subcommand, and turns each failure into one line."""

import os
import signal

from . import signals
from .cli import make_parser
from .errors import Failure
from .options import Options
from .streams import STDERR, write_all


def dispatch() -> int:
    options = make_parser().parse_args(namespace=Options())
    with signals.interruptible(options.timeout):
        return options.action(options)


def fill_standard_descriptors() -> None:
    """Keep a pipe to QEMU from taking the number of a standard stream that the caller closed."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= STDERR:
        pass
    os.close(descriptor)


def complain(message: str) -> None:
    message = message.replace("\r", "\\r")  # It would hide the start of the line.
    try:
        write_all(STDERR, os.fsencode(f"tracekern: {message}\n"))
    except OSError:
        pass  # Standard error is gone too; the status still tells.


def main() -> int:
    fill_standard_descriptors()
    try:
        return dispatch()
    except signals.Signalled as signalled:
        signalled.die()
    except BrokenPipeError:
        # The reader has all that it wants, as in `tracekern exec ... | head`.
        return 128 + signal.SIGPIPE
    except Failure as failure:
        complain(str(failure))
        return failure.status
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror))
        return Failure.status
