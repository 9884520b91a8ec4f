"""`tracekern recover`, and the same rescue from the RAM of a guest that has just crashed."""

import os

from .elf_symbols import read_symbols
from .errors import Failure
from .last_events import last_events
from .options import DEFAULT_CRASH_FILE, Options
from .output import Occupied, Output, stream_beside
from .ram_image import BadImage, RamImage, open_ram_file
from .ram_trace import RamTrace
from .streams import STDERR, write_all


def recover(options: Options) -> int:
    output = _output(options.output)
    try:
        trace = RamTrace(_open_image(options.image, options.output))
        if options.elf:
            trace.description().symbols = read_symbols(options.elf)
        with output.open() as file:
            trace.write(file)
            stdout = stream_beside(file)
    except BadImage as error:
        raise Failure(f"{options.image}: {error}") from None
    write_all(stdout, last_events(trace).encode())
    write_all(STDERR, os.fsencode(f"tracekern: {_summary(trace, output.path)}\n"))
    return 0


def rescue(ram: int, path: str | None) -> str:
    """Save a dead guest's trace and show its end. Returns how that went, to follow the cause."""
    output = _output(path)
    try:
        trace = RamTrace(RamImage(ram))
        try:
            with output.open() as file:
                trace.write(file)
        finally:
            write_all(STDERR, last_events(trace).encode())
    except Failure as failure:
        return f"no trace was saved: {failure}"
    return _summary(trace, output.path)


def has_records(ram: int) -> bool:
    try:
        return RamTrace(RamImage(ram)).records() > 0
    except BadImage:  # The kernel had not started.
        return False


def _output(named: str | None) -> Output:
    return Output(named or DEFAULT_CRASH_FILE, Occupied.REPLACE if named else Occupied.TAKE_NEXT)


def _open_image(path: str, output: str | None) -> RamImage:
    descriptor = open_ram_file(path, output)
    try:
        return RamImage(descriptor)
    finally:
        os.close(descriptor)


def _summary(trace: RamTrace, path: str) -> str:
    count = trace.records()
    parts = [f"saved {count} event{'s' * (count != 1)} in {path}", *trace.omissions]
    if any(ring.changing for instance in trace.instances for ring in instance.rings()):
        parts.append("a ring that was being cleared or resized is missing")
    return "; ".join(parts)
