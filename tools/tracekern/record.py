"""`tracekern record`: a command's trace, as a trace.dat on the host.

The guest streams its rings' pages to the spool. Once QEMU has ended, for whatever reason, the rest
is taken from its RAM.
"""

import os

from . import catalog, execute, signals
from .buffers import write_buffers
from .errors import Failure, UsageError
from .escape import printable
from .ledger import tally
from .options import Options
from .output import Occupied, Output, stream_beside
from .progress import Progress, say
from .qemu import Qemu
from .ram_image import RamImage
from .ram_trace import RamTrace
from .selection import boot_arguments, recorder_command
from .spool import Channel, Spool, spool_folder
from .streamed import Recording, unloaded_symbols
from .streams import STDERR
from .tracedat import unfitness


def record(options: Options) -> int:
    path = options.output or "trace.dat"
    command = recorder_command(options)
    output = Output(path, Occupied.REPLACE if options.output else Occupied.MOVE_ASIDE)
    with output.open() as file:
        if reason := unfitness(file):
            raise Failure(f"cannot write {path}: a trace.dat cannot go to {reason}")
        if options.boot:
            options.append = f"{boot_arguments(options)} {options.append}"
        with execute.prepare(options, command) as qemu, \
                Spool(qemu, spool_folder(path), path) as spool:
            outcome = _run(qemu, options, spool, stream_beside(file))
            outcome = _check_recorded(spool, outcome)
            image = RamImage(qemu.ram)
            trace = RamTrace(image)
            instances = Recording(spool, image, trace).instances()
            description = trace.description()
            description.symbols[:0] = unloaded_symbols(spool)
            write_buffers(file, description, instances)
            if options.fetch and isinstance(outcome, int):
                outcome = _fetch(spool, options, outcome)
    if output.moved_to:
        say(os.fsencode(f"tracekern: the earlier {path} is now {output.moved_to}\n"))
    for omission in trace.omissions:
        say(os.fsencode(f"tracekern: {path}: {omission}\n"))
    say(os.fsencode(f"tracekern: {path}: {tally(instances)}\n"))
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _run(qemu: Qemu, options: Options, spool: Spool, stdout: int) -> int | BaseException:
    """The command's status, or what ended it. QEMU has ended on return."""
    progress = Progress(spool)
    try:
        try:
            return execute.run(qemu, options, stdout=stdout,
                               observer=progress if os.isatty(STDERR) else None)
        finally:
            signals.finish_undisturbed()
    except (Failure, signals.Signalled, BrokenPipeError) as ending:
        return ending
    finally:
        qemu.kill()
        progress.erase()


def _check_recorded(spool: Spool, outcome: int | BaseException) -> int | BaseException:
    """Raise unless there is a recording that is whole up to its end. Returns how it ended."""
    notes = {frame.channel: frame for frame in spool.frames()}
    if Channel.UNKNOWN in notes:
        kind, pattern, *names = os.fsdecode(spool.read(notes[Channel.UNKNOWN])).splitlines()
        raise catalog.unknown(kind, pattern, names)
    if Channel.REFUSED in notes:
        raise UsageError(printable(spool.read(notes[Channel.REFUSED])))
    if Channel.FINISHED in notes:
        return outcome
    spool.check_room()
    if isinstance(outcome, int):
        outcome = Failure("the guest's recorder ended before the command")
    if Channel.STARTED not in notes:
        raise outcome
    return outcome


def _fetch(spool: Spool, options: Options, status: int) -> int | Failure:
    """A file that is missing does not cost the recording."""
    from .fetch import store_fetched
    try:
        store_fetched(spool, options.fetch)
    except Failure as failure:
        return failure
    return status
