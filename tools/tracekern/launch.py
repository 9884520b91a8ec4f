"""From the options that all subcommands share to a QEMU that is ready to start."""

import os
from contextlib import AbstractContextManager, nullcontext

from . import build, programs
from .cpio import MAX_SIZE, Archive
from .errors import Failure, UsageError
from .options import DEFAULT_CPUS, DEFAULT_MEMORY, Options
from .output import check_writable
from .qemu import Machine, Qemu
from .streams import STDERR, write_all

WORKING_DIRECTORY = "/root"
SETTINGS_DIRECTORY = "/etc/tracekern"
FETCH_SCRIPT = f"{SETTINGS_DIRECTORY}/fetch"  # as in user/lib/host.c

# The kernel keeps an eighth of RAM for its rings, and about this much for itself and the shell.
RING_SHARE = 8
KERNEL_BYTES = 16 << 20

GDB_PORT = 1234

# Time is one nanosecond for each instruction, and jumps to the next timer when the CPU is idle.
DETERMINISTIC_ARGUMENTS = ("-icount", "shift=0,sleep=off", "-seed", "0",
                           "-rtc", "base=2000-01-01T00:00:00,clock=vm")


def describe_machine(options: Options, settings: dict[str, bytes], *, quiet: bool) -> Machine:
    """`settings` are files for the guest's init, by their names in SETTINGS_DIRECTORY."""
    if options.crash_file:  # The default is not checked: a read-only folder must not stop a run.
        check_writable(options.crash_file)
    if options.disk_iops and options.disk is None:
        raise UsageError("--disk-iops needs --disk")
    if options.fetch:
        settings = {**settings, os.path.basename(FETCH_SCRIPT): _fetch_script(options.fetch)}
    machine = Machine(cpus=_cpus(options), memory=options.memory or DEFAULT_MEMORY, iso=options.iso)
    if options.accel != "tcg" or options.cpu is not None:
        _choose_processor(machine, options)
    append = ["quiet"] if quiet else []
    if settings or options.copy or options.programs:
        archive = Archive()
        archive.add_directory(os.path.dirname(SETTINGS_DIRECTORY))
        archive.add_directory(SETTINGS_DIRECTORY)
        for name, content in settings.items():
            archive.add_file(f"{SETTINGS_DIRECTORY}/{name}", content)
        if options.programs:
            room = programs.add_programs(archive, options.programs)
            machine.memory = options.memory or DEFAULT_MEMORY + room
            append.append(programs.ENVIRONMENT)
        _add_copies(archive, options.copy)
        machine.initramfs = [build.read_product(build.INITRAMFS), *archive.finish_in_pieces()]
        _check_room(sum(map(len, machine.initramfs)), archive.unpacked_size, machine.memory)
    machine.append = " ".join([*append, options.append]).strip()
    return machine


def start(qemu: Qemu, options: Options) -> None:
    if options.disk is not None:
        from . import disk
        disk.attach(qemu, options.disk, options.disk_iops)
    port = _add_gdb_server(qemu) if options.gdb else None
    if options.deterministic:
        qemu.add_arguments(*DETERMINISTIC_ARGUMENTS)
    qemu.start()
    if port:
        import shlex
        kernel = shlex.quote(os.path.join(build.folder(), build.KERNEL))
        write_all(STDERR, os.fsencode("tracekern: waiting for GDB; in another terminal, run: "
                                      f"gdb {kernel} -ex 'target remote 127.0.0.1:{port}'\n"))


def fetching(qemu: Qemu, options: Options) -> AbstractContextManager[None]:
    """Run QEMU inside this block, after which the files of --fetch are stored."""
    if not options.fetch:
        return nullcontext()
    from . import fetch
    return fetch.fetching(qemu, options)


def fetched_name(path: str) -> str:
    return os.path.basename(path.rstrip("/"))


def quote(words: list[str]) -> str:
    """As a command for the guest's shell."""
    return " ".join("'" + word.replace("'", "'\\''") + "'" for word in words)


def _cpus(options: Options) -> int:
    if not options.deterministic:
        return options.cpus or DEFAULT_CPUS
    if options.cpus not in (None, 1):
        raise UsageError("--deterministic has one CPU: leave --cpus out")
    if options.iso or options.disk is not None:
        raise UsageError(f"--deterministic cannot have {'--iso' if options.iso else '--disk'}: "
                         "a disk takes the host's time to read")
    return 1


def _choose_processor(machine: Machine, options: Options) -> None:
    from . import processor
    if options.accel == "kvm" and options.deterministic:
        raise UsageError("--deterministic cannot have --accel kvm: "
                         "only the emulator counts instructions")
    machine.accel = options.accel
    machine.cpu_model = "host" if options.cpu is None else options.cpu
    processor.check(machine)


def _fetch_script(paths: list[str]) -> bytes:
    """It removes itself, so that it runs once, whichever way the guest goes down."""
    sources: dict[str, str] = {}
    for path in paths:
        name = fetched_name(path)
        if name in ("", ".", ".."):
            raise UsageError(f"cannot fetch {path!r}: it has no name to give it on the host")
        if sources.setdefault(name, path) != path:
            raise UsageError(f"cannot fetch both {sources[name]} and {path} as {name}")
    return os.fsencode(f"/bin/rm {FETCH_SCRIPT}\ncd {WORKING_DIRECTORY}\n"
                       f"/bin/hostsend -- {quote(list(sources.values()))}\n")


def _add_copies(archive: Archive, paths: list[str]) -> None:
    sources: dict[str, str] = {}
    for path in paths:
        absolute = os.path.abspath(path)
        name = os.path.basename(absolute)
        if not name:
            raise UsageError(f"cannot copy {path}: it has no name to give it in the guest")
        if sources.setdefault(name, absolute) != absolute:
            raise UsageError(f"cannot copy both {sources[name]} and {absolute} as {name}")
        try:
            archive.add_path(f"{WORKING_DIRECTORY}/{name}", path)
        except OSError as error:
            raise Failure(f"cannot copy {error.filename}: {error.strerror}") from None
        except RecursionError:
            raise Failure(f"cannot copy {path}: its folders nest too deeply") from None


def _check_room(packed: int, unpacked: int, memory: int) -> None:
    if packed > MAX_SIZE:
        raise Failure(f"the copied files and the guest's own exceed {MAX_SIZE >> 20} MiB")
    # The kernel frees the archive while it unpacks it, so only the larger form has to fit.
    needed = (max(packed, unpacked) + KERNEL_BYTES) * RING_SHARE // (RING_SHARE - 1)
    if needed > memory << 20:
        raise Failure(f"the copied files do not fit in {memory} MiB: "
                      f"use --memory {(needed >> 20) + 1} or more")


def _add_gdb_server(qemu: Qemu) -> int:
    """Hold the guest until GDB connects to the returned port: GDB's usual one, if it is free."""
    import socket  # Here, like shlex above, because every import slows every start.
    try:
        listener = socket.create_server(("127.0.0.1", GDB_PORT))
    except OSError:
        listener = socket.create_server(("127.0.0.1", 0))
    port: int = listener.getsockname()[1]
    descriptor = qemu.inherit(listener.detach())
    qemu.add_arguments("-chardev", f"socket,id=gdb,fd={descriptor},server=on,wait=off,nodelay=on",
                       "-gdb", "chardev:gdb", "-S")
    return port
