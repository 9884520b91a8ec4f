"""`tracekern record`: a command's trace, as a trace.dat on the host.

The guest's recorder streams finished pages to the spool. Once QEMU has ended, for whatever reason,
the rest is taken from its RAM. The kernel consumes a page only after the spool has it, so none is
missing, and only a CPU's last streamed page can also still be in RAM.
"""

import os
from collections.abc import Iterable, Iterator

from . import catalog, execute, signals
from .errors import Failure, UsageError
from .escape import printable
from .options import Options
from .output import output_file, stream_beside
from .progress import Progress, say
from .qemu import Qemu
from .ram_image import RamImage
from .ram_trace import RamTrace
from .spool import Channel, Spool
from .streams import STDERR
from .tally import Tally
from .tracedat import unfitness, write_trace

BOOT_EVENTS_MAX = 1500  # of the kernel's 2,048 bytes of command line


def record(options: Options) -> int:
    path = options.output or "trace.dat"
    command = _recorder_command(options)
    with output_file(path) as file:
        if reason := unfitness(file):
            raise Failure(f"cannot write {path}: a trace.dat cannot go to {reason}")
        if options.boot:
            options.append = f"{_boot_arguments(options)} {options.append}"
        with execute.prepare(options, command) as qemu, \
                Spool(qemu, _spool_folder(path), path) as spool:
            outcome = _run(qemu, options, spool, stream_beside(file))
            _check_recorded(spool, outcome, options)
            trace = RamTrace(RamImage(qemu.ram))
            description = trace.description()
            tally = Tally(description.page_size)
            write_trace(file, description,
                        [tally.count(_pages(spool, cpu, ring.pages(), description.page_size),
                                     ring.statistics())
                         for cpu, ring in enumerate(trace.cpus)])
            if options.fetch and isinstance(outcome, int):
                outcome = _fetch(spool, options, outcome)
    advice = "; a larger -b would lose fewer" if tally.lost else ""
    say(os.fsencode(f"tracekern: {path}: {tally.kept:,} event{'s' * (tally.kept != 1)} kept, "
                    f"{tally.lost:,} lost{advice}\n"))
    if isinstance(outcome, BaseException):
        raise outcome
    return outcome


def _pages(spool: Spool, cpu: int, unread: Iterable[bytes], page_size: int) -> Iterator[bytes]:
    last = b""
    for frame in spool.frames():
        if frame.channel == Channel.FIRST_CPU + cpu:
            last = spool.read(frame)
            yield last
    for piece in unread:
        for start in range(0, len(piece), page_size):
            if (page := piece[start:start + page_size]) != last:
                yield page
            last = b""


def _recorder_command(options: Options) -> list[str]:
    if options.selection[0][0] != "-e":
        raise UsageError(f"{options.selection[0][0]} applies to the -e before it, and has none")
    if options.boot and any(flag != "-e" for flag, _ in options.selection):
        raise UsageError("--boot cannot have -f or -R: the kernel starts before they can be set")
    words = ["/bin/recorder", *(["-k"] if options.boot else [])]
    if options.buffer_size:
        words += ["-b", str(options.buffer_size)]
    words += [word for pair in options.selection for word in pair]
    script = options.words[0] if len(options.words) == 1 else None
    return [*words, "--", *(options.words if script is None else ["/bin/sh", "-c", script])]


def _boot_arguments(options: Options) -> str:
    """The kernel's command line takes no wildcards but SYSTEM:*, so they are expanded here."""
    events = catalog.available_events(options)
    chosen = {event for _, pattern in options.selection
              for event in catalog.select(pattern, events)}
    partial = {event.partition(":")[0] for event in events if event not in chosen}
    names = ",".join(sorted({name if system in partial else f"{system}:*"
                             for system, name in (event.split(":") for event in chosen)}))
    if len(names) > BOOT_EVENTS_MAX:
        raise UsageError("too many single events for --boot: name whole systems, as in syscalls:*")
    size = f" trace_buf_size={options.buffer_size}K" if options.buffer_size else ""
    return f"trace_event={names}{size}"


def _spool_folder(path: str) -> str | None:
    is_device = os.path.exists(path) and not os.path.isfile(path)
    return None if is_device else os.path.dirname(os.path.realpath(path))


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


def _check_recorded(spool: Spool, outcome: int | BaseException, options: Options) -> None:
    """Raise unless there is a recording that is whole up to the end of the run."""
    notes = {frame.channel: frame for frame in spool.frames()}
    if Channel.UNKNOWN in notes:
        pattern, *events = os.fsdecode(spool.read(notes[Channel.UNKNOWN])).splitlines()
        raise catalog.unknown_event(pattern, events)
    if Channel.REFUSED in notes:
        raise UsageError(printable(spool.read(notes[Channel.REFUSED])))
    if Channel.FINISHED in notes:
        return
    spool.check_room()
    if isinstance(outcome, int):
        raise Failure("the guest's recorder ended before the command")
    if Channel.STARTED not in notes:
        raise outcome


def _fetch(spool: Spool, options: Options, status: int) -> int | Failure:
    """A file that is missing does not cost the recording."""
    from .fetch import store_fetched
    try:
        store_fetched(spool, options.fetch)
    except Failure as failure:
        return failure
    return status
