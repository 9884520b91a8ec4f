"""`tracekern attach`: a running guest's trace, read through the file that backs its RAM."""

import math
import os
import time
from contextlib import closing, suppress

from . import signals
from .buffers import write_buffers
from .elf_symbols import read_symbols
from .errors import Failure
from .ledger import tally
from .options import Options
from .output import Occupied, Output
from .progress import ERASE_LINE, say
from .ram_follower import Follower, Rebooted
from .ram_image import BadImage, RamImage, open_ram_file
from .span_file import Chain, SpanFile
from .streams import STDERR
from .tracedat import unfitness

# In seconds.
FILE_WAIT = 3.0  # QEMU may have been started just now.
CORE_WAIT = 10.0  # without --timeout
SEARCH_INTERVAL = 0.005
ROUND_INTERVAL = 0.002
NAMES_INTERVAL = 0.25
SETTLE_WAIT = 2.0  # at the end, for a backlog or for a ring that is being changed


def attach(options: Options) -> int:
    path = options.output or "trace.dat"
    symbols = read_symbols(options.elf) if options.elf else None
    deadline = time.monotonic() + (options.duration or math.inf)
    output = Output(path, Occupied.REPLACE if options.output else Occupied.MOVE_ASIDE)
    with output.open() as file, closing(SpanFile(path)) as spans:
        if reason := unfitness(file):
            raise Failure(f"cannot write {path}: a trace.dat cannot go to {reason}")
        follower, ram = _wait_for_core(options, path, spans)
        ending = None
        try:
            _follow(follower, options.image, ram, deadline, spans)
        except (Rebooted, BadImage) as failure:
            ending = failure
        finally:
            if os.isatty(STDERR):
                say(ERASE_LINE)
        instances = follower.finish()
        description = follower.names.description()
        description.symbols = symbols or description.symbols
        write_buffers(file, description, instances)
    notes = [f"the earlier {path} is now {output.moved_to}"] if output.moved_to else []
    if ending:
        notes.append(f"{options.image}: {ending}; the recording ends there")
    else:
        notes += [f"{path}: {omission}" for omission in follower.names.omissions]
    for line in *notes, f"{path}: {tally(instances)}":
        say(os.fsencode(f"tracekern: {line}\n"))
    return ending.status if ending else 0


def _wait_for_core(options: Options, output: str,
                   spans: SpanFile) -> tuple[Follower, os.stat_result]:
    start, limit = time.monotonic(), options.duration or CORE_WAIT
    while True:
        began = time.monotonic()
        try:
            descriptor = open_ram_file(options.image, output)
        except FileNotFoundError:
            if began - start >= min(FILE_WAIT, limit):
                raise
        except BadImage as error:
            raise Failure(f"{options.image}: {error}") from None
        else:
            try:
                return Follower(RamImage(descriptor), lambda: Chain(spans)), os.fstat(descriptor)
            except BadImage as error:
                if began - start >= limit:
                    raise Failure(f"{options.image}: no tracing core was found in {limit:g} s: "
                                  f"{error}") from None
            finally:
                os.close(descriptor)
        time.sleep(max(SEARCH_INTERVAL, time.monotonic() - began))


def _follow(follower: Follower, path: str, ram: os.stat_result, deadline: float,
            spans: SpanFile) -> None:
    """Until a signal or the deadline. Signals are only noted, so no round is left half done."""
    stops = signals.note_signals()
    start = named = time.monotonic()
    while not stops and (now := time.monotonic()) < deadline:
        follower.follow()
        if now >= named:
            follower.read_names()
            _check_file(path, ram)
            named = time.monotonic() + NAMES_INTERVAL
            if os.isatty(STDERR):
                say(ERASE_LINE + b"recording: %.1f MiB in %d s; Ctrl-C stops"
                    % (spans.size / (1 << 20), now - start))
        elif not follower.is_behind:
            time.sleep(ROUND_INTERVAL)
    deadline = time.monotonic() + SETTLE_WAIT
    follower.follow()
    while (follower.trouble or follower.is_behind) and time.monotonic() < deadline:
        time.sleep(0 if follower.is_behind else ROUND_INTERVAL)
        follower.follow()
    follower.read_names()
    if follower.trouble:
        raise BadImage(follower.trouble)


def _check_file(path: str, ram: os.stat_result) -> None:
    with suppress(OSError):  # A file that has only lost its name is still the guest's.
        if not os.path.samestat(ram, os.stat(path)):
            raise BadImage("another file has taken its place")
