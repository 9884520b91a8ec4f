"""`tracekern recover`, and the same rescue from the RAM of a guest that has just crashed."""

import os
import stat

from .errors import Failure, UsageError
from .last_events import last_events
from .options import DEFAULT_CRASH_FILE, Options
from .output import output_file, stream_beside
from .ram_image import BadImage, RamImage
from .ram_trace import RamTrace
from .streams import STDERR, write_all


def recover(options: Options) -> int:
    path = options.output or DEFAULT_CRASH_FILE
    try:
        trace = RamTrace(_open_image(options.image, path))
        with output_file(path) as file:
            trace.write(file)
            stdout = stream_beside(file)
    except BadImage as error:
        raise Failure(f"{options.image}: {error}") from None
    write_all(stdout, last_events(trace).encode())
    write_all(STDERR, os.fsencode(f"tracekern: {_summary(trace, path)}\n"))
    return 0


def rescue(ram: int, path: str) -> str:
    """Save a dead guest's trace and show its end. Returns how that went, to follow the cause."""
    try:
        trace = RamTrace(RamImage(ram))
        try:
            with output_file(path) as file:
                trace.write(file)
        finally:
            write_all(STDERR, last_events(trace).encode())
    except Failure as failure:
        return f"no trace was saved: {failure}"
    return _summary(trace, path)


def _open_image(path: str, output: str) -> RamImage:
    descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)  # A pipe must not keep us waiting.
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode):
            raise BadImage("not a regular file")
        if os.path.exists(output) and os.path.samestat(status, os.stat(output)):
            raise UsageError(f"the output would replace the image {path}")
        return RamImage(descriptor)
    finally:
        os.close(descriptor)


def _summary(trace: RamTrace, path: str) -> str:
    count = sum(ring.held for instance in trace.instances for ring in instance.cpus)
    return "; ".join([f"saved {count} event{'s' * (count != 1)} in {path}", *trace.omissions])
