"""Writes trace.dat files, version 6, as trace-cmd.dat.v6(5) specifies them."""

import fcntl
import os
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from .errors import Failure

MAGIC = b"\x17\x08\x44tracing"
VERSION = b"6\0"
LITTLE_ENDIAN = 0
LONG_SIZE = 8
FTRACE_SYSTEM = "ftrace"

OPTION_END, OPTION_CPU_STATISTICS, OPTION_INSTANCE, OPTION_CLOCK = 0, 2, 3, 4
OPTION_UNAME, OPTION_VERSION = 5, 9

PAGE_HEADER_SIZE = 16
PAGE_LAYOUT = (b"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
               b"\tfield: local_t commit;\toffset:8;\tsize:8;\tsigned:1;\n"
               b"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
               b"\tfield: char data;\toffset:16;\tsize:%d;\tsigned:0;\n")
RECORD_LAYOUT = (b"# compressed entry header\n"
                 b"\ttype_len    :    5 bits\n"
                 b"\ttime_delta  :   27 bits\n"
                 b"\tarray       :   32 bits\n\n"
                 b"\tpadding     : type == 29\n"
                 b"\ttime_extend : type == 30\n"
                 b"\ttime_stamp : type == 31\n"
                 b"\tdata max type_len  == 28\n")

Pages = Iterable[bytes]  # each piece is one or more whole pages
Statistics = Sequence[Mapping[str, int]]  # for each CPU, as in per_cpu/cpuN/stats


class Symbol(NamedTuple):
    address: int
    letter: str
    name: str
    module: str = ""


@dataclass
class Description:
    """All that a reader needs besides the pages."""

    page_size: int
    clock: str
    formats: dict[str, list[bytes]]  # the text of each event's format file, by system
    task_names: dict[int, bytes] = field(default_factory=dict)
    symbols: list[Symbol] = field(default_factory=list)
    statistics: Statistics = ()
    uname: str = ""  # system, host, release and machine
    tsc_hz: int = 0
    processes: dict[int, int] = field(default_factory=dict)  # of threads that are not the first
    printk_formats: dict[int, bytes] = field(default_factory=dict)  # by address, with no escapes
    syscall_names: dict[int, str] = field(default_factory=dict)  # if they are the kernel's own


class Instance(NamedTuple):
    """A further set of buffers, with the same page size and number of CPUs."""

    name: str
    clock: str
    cpus: Sequence[Pages]
    statistics: Statistics = ()


def unfitness(file: BinaryIO) -> str | None:
    """What the file is, if it cannot take a trace.dat, whose offsets are filled in last."""
    if not file.seekable():
        return "a pipe or a terminal"
    if file.tell() or fcntl.fcntl(file, fcntl.F_GETFL) & os.O_APPEND:
        return "the end of another file"
    return None


def write_trace(file: BinaryIO, description: Description, cpus: Sequence[Pages],
                instances: Sequence[Instance] = ()) -> None:
    """Write a whole file. Pages are taken one piece at a time, CPU after CPU."""
    if reason := unfitness(file):
        raise Failure(f"a trace.dat cannot be written to {reason}")
    file.write(_preamble(description))
    file.write(struct.pack("<I", len(cpus)) + b"options  \0")
    file.writelines(_statistics(description.statistics))
    for instance in instances:
        if instance.statistics:
            file.write(_option(OPTION_CPU_STATISTICS, f"\nBuffer: {instance.name}\n\n\0".encode()))
            file.writelines(_statistics(instance.statistics))
    # The name also follows the table of CPUs, but trace-cmd parses this copy even if it is empty.
    file.write(_option(OPTION_CLOCK, _clock_file(description.clock) + b"\0"))
    if description.uname:
        file.write(_option(OPTION_UNAME, description.uname.encode() + b"\0"))
    file.write(_option(OPTION_VERSION, _version(description, instances) + b"\0"))
    links = []
    for instance in instances:
        payload = bytes(8) + instance.name.encode() + b"\0"
        file.write(_option(OPTION_INSTANCE, payload))
        links.append(file.tell() - len(payload))
    file.write(struct.pack("<H", OPTION_END))
    _write_buffers(file, description.page_size, description.clock, cpus)
    for link, instance in zip(links, instances):
        _patch(file, link, struct.pack("<Q", file.tell()))
        _write_buffers(file, description.page_size, instance.clock, instance.cpus)


def _preamble(description: Description) -> bytes:
    systems = dict(description.formats)
    own_formats = systems.pop(FTRACE_SYSTEM, [])
    symbols = "".join(f"{address:016x} {letter} {name}" + (f"\t[{module}]\n" if module else "\n")
                      for address, letter, name, module in description.symbols)
    # One name to a line, and a reader gives up at an empty one.
    names = b"".join(b"%d %s\n" % (pid, name.replace(b"\n", b"\\n"))
                     for pid, name in sorted(description.task_names.items()) if name.strip())
    return b"".join([
        MAGIC, VERSION, struct.pack("<BBI", LITTLE_ENDIAN, LONG_SIZE, description.page_size),
        b"header_page\0", _sized("<Q", PAGE_LAYOUT % (description.page_size - PAGE_HEADER_SIZE)),
        b"header_event\0", _sized("<Q", RECORD_LAYOUT),
        _formats(own_formats),
        struct.pack("<I", len(systems)),
        *(system.encode() + b"\0" + _formats(formats) for system, formats in systems.items()),
        _sized("<I", symbols.encode()),
        _sized("<I", b"".join(b'0x%x : "%s"\n' % (address, _escaped(text))
                              for address, text in description.printk_formats.items())),
        _sized("<Q", names)])


def _escaped(text: bytes) -> bytes:
    return text.replace(b"\n", b"\\n").replace(b"\t", b"\\t").replace(b'"', b'\\"')


def _write_buffers(file: BinaryIO, page_size: int, clock: str, cpus: Sequence[Pages]) -> None:
    file.write(b"flyrecord\0")
    table_offset = file.tell()
    file.write(bytes(16 * len(cpus)) + _sized("<Q", _clock_file(clock)))
    file.write(bytes(-file.tell() % page_size))
    table = b""
    for pages in cpus:
        start = file.tell()
        file.writelines(pages)
        table += struct.pack("<QQ", start, file.tell() - start)
    _patch(file, table_offset, table)


def _statistics(cpus: Statistics) -> Iterable[bytes]:
    for cpu, counts in enumerate(cpus):
        lines = "".join(f"{name}: {count}\n" for name, count in {"CPU": cpu, **counts}.items())
        yield _option(OPTION_CPU_STATISTICS, lines.encode() + b"\0")


def _version(description: Description, instances: Sequence[Instance]) -> bytes:
    """The writer's name, then what the format has no place for: readers warn of a new option."""
    rate = [f"tsc_hz {description.tsc_hz}"] if description.tsc_hz else []
    threads = [f"tgid {pid} {process}" for pid, process in sorted(description.processes.items())]
    # libtracecmd gives every instance of a version 6 file the first one's clock.
    clocks = [f"clock {each.clock} {each.name}" for each in instances]
    calls = [f"syscall {number} {name}" for number, name in description.syscall_names.items()]
    return "\n".join(["tracekern", *rate, *clocks, *threads, *calls]).encode()


def _clock_file(clock: str) -> bytes:
    return f"[{clock}]\n".encode()


def _patch(file: BinaryIO, offset: int, data: bytes) -> None:
    end = file.tell()
    file.seek(offset)
    file.write(data)
    file.seek(end)


def _formats(formats: list[bytes]) -> bytes:
    return struct.pack("<I", len(formats)) + b"".join(_sized("<Q", text) for text in formats)


def _option(kind: int, payload: bytes) -> bytes:
    return struct.pack("<H", kind) + _sized("<I", payload)


def _sized(length_format: str, data: bytes) -> bytes:
    return struct.pack(length_format, len(data)) + data
