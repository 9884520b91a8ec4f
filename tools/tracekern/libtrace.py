"""Reads a trace.dat through libtracecmd and libtraceevent, which trust it: see contained.py."""

import ctypes
import heapq
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_longlong, c_uint, c_ulong
from ctypes import c_ulonglong, c_void_p
from functools import partial
from itertools import takewhile
from typing import Literal, NamedTuple

from .errors import Failure

LOAD_NO_PLUGINS = 1
GIVES_TIME = 4  # TRACECMD_FL_IN_USECS
LOG_NONE, LOG_WARNING = 0, 3
ARRAY, POINTER_TYPE, SIGNED, STRING, DYNAMIC, RELATIVE = 1, 2, 4, 8, 16, 256
COMMON_SIZE = 8  # common_type, common_flags, common_preempt_count and common_pid
FLAGS_OFFSET = 2
RECORDS_PER_CHECK = 1024

STACK_ENDS = (0, (1 << 32) - 1, (1 << 64) - 1)
TRAMPOLINE = (1 << 31) - 1  # What Linux puts in a stack for the function tracer's own code.

Value = int | str | list[int]


class TepRecord(ctypes.Structure):
    _fields_ = [("ts", c_ulonglong), ("offset", c_ulonglong), ("missed_events", c_longlong),
                ("record_size", c_int), ("size", c_int), ("data", c_void_p)]


class TepField(ctypes.Structure):
    _fields_ = [("next", c_void_p), ("event", c_void_p), ("type", c_char_p), ("name", c_char_p),
                ("alias", c_char_p), ("offset", c_int), ("size", c_int), ("arraylen", c_uint),
                ("elementsize", c_uint), ("flags", c_ulong)]


class TepEvent(ctypes.Structure):
    _fields_ = [("tep", c_void_p), ("name", c_char_p), ("id", c_int), ("flags", c_int),
                ("nr_common", c_int), ("nr_fields", c_int), ("common_fields", c_void_p),
                ("fields", c_void_p), ("print_fmt", c_void_p * 3), ("system", c_char_p)]


class TraceSeq(ctypes.Structure):
    _fields_ = [("buffer", c_void_p), ("buffer_size", c_uint), ("len", c_uint),
                ("readpos", c_uint), ("state", c_int)]


# Each function's result, then its arguments.
PROTOTYPES: dict[str, tuple[type | None, list[type]]] = {
    "tracecmd_set_loglevel": (None, [c_int]),
    "tracecmd_open": (c_void_p, [c_char_p, c_int]),
    "tracecmd_get_tep": (c_void_p, [c_void_p]),
    "tracecmd_buffer_instances": (c_int, [c_void_p]),
    "tracecmd_buffer_instance_handle": (c_void_p, [c_void_p, c_int]),
    "tracecmd_buffer_instance_name": (c_char_p, [c_void_p, c_int]),
    "tracecmd_get_flags": (c_ulong, [c_void_p]),
    "tracecmd_get_trace_clock": (c_char_p, [c_void_p]),
    "tracecmd_get_uname": (c_char_p, [c_void_p]),
    "tracecmd_get_version": (c_char_p, [c_void_p]),
    "tracecmd_read_data": (POINTER(TepRecord), [c_void_p, c_int]),
    "tracecmd_free_record": (None, [c_void_p]),
    "tep_set_loglevel": (None, [c_int]),
    "tep_get_cpus": (c_int, [c_void_p]),
    "tep_get_long_size": (c_int, [c_void_p]),
    "tep_is_file_bigendian": (c_bool, [c_void_p]),
    "tep_data_type": (c_int, [c_void_p, c_void_p]),
    "tep_data_pid": (c_int, [c_void_p, c_void_p]),
    "tep_find_event": (POINTER(TepEvent), [c_void_p, c_int]),
    "tep_find_function": (c_char_p, [c_void_p, c_ulonglong]),
    "tep_data_comm_from_pid": (c_char_p, [c_void_p, c_int]),
    "tep_print_event": (None, [c_void_p, c_void_p, c_void_p, c_char_p]),
    "tep_print_field_content": (None, [c_void_p, c_char_p, c_int, c_void_p]),
    "trace_seq_init": (None, [c_void_p]),
    "trace_seq_reset": (None, [c_void_p]),
}


class Address(int):
    """The value of a field that is a pointer."""


class Damaged(Exception):
    """What is wrong with the file."""


class Field(NamedTuple):
    name: str
    offset: int
    size: int  # 0: the rest of the record
    element: int
    flags: int
    constant: int | None  # the library's field, if this one may point to a string of the file's


class Instance(NamedTuple):
    name: str  # empty for the main buffer
    clock: str
    handle: int


class Record(NamedTuple):
    time: int  # in ticks of its instance's clock
    cpu: int
    pid: int
    system: str
    name: str
    fields: dict[str, Value]
    lost: int  # events just before this one on its CPU; negative if they were not counted
    instance: str
    flags: int
    text: str | None  # what a marker or trace_printk() wrote
    is_copy: bool = False  # of an earlier record in another instance

    def number(self, *names: str) -> int | None:
        """The first of these fields that is a number. Another kernel's event may have none."""
        return next((value for name in names if isinstance(value := self.fields.get(name), int)),
                    None)

    def called(self) -> int | None:
        """The function, if this is a record of the tracer `function`."""
        return self.number("ip") if (self.system, self.name) == ("ftrace", "function") else None

    def stack(self) -> list[int] | None:
        """The callers, innermost first, if this is the record of a stack."""
        callers = self.fields.get("caller")
        if self.system != "ftrace" or not isinstance(callers, list):
            return None
        return [each for each in takewhile(lambda each: each not in STACK_ENDS,
                                           callers[:self.number("size")]) if each != TRAMPOLINE]


def text(raw: bytes | None) -> str:
    return (raw or b"").partition(b"\0")[0].decode(errors="backslashreplace")


def load_library() -> ctypes.CDLL:
    """libtraceevent's functions are found through libtracecmd, which links to it."""
    try:
        library = ctypes.CDLL("libtracecmd.so.1")
    except OSError:
        raise Failure("libtracecmd is missing; install Debian's libtracecmd1") from None
    for name, (result, arguments) in PROTOTYPES.items():
        function = getattr(library, name)
        function.restype, function.argtypes = result, arguments
    library.tracecmd_set_loglevel(LOG_WARNING)
    # It warns of print formats that it cannot parse, which Linux has, and which are not used here.
    library.tep_set_loglevel(LOG_NONE)
    return library


class Recording:
    """`check_progress` is called before the headers are read, and after every few records."""

    def __init__(self, path: str, check_progress: Callable[[], None]) -> None:
        self._library = library = load_library()
        self._check_progress = check_progress
        check_progress()
        self._formats: dict[int, tuple[str, str, list[Field]]] = {}
        self._symbols: dict[int, str] = {}
        # By instance: how many CPUs' next records follow a loss. Those gaps have begun already.
        self.losing: Counter[str] = Counter()
        self._handle = library.tracecmd_open(os.fsencode(path), LOAD_NO_PLUGINS)
        if not self._handle:
            raise Damaged("libtracecmd cannot open it")
        self._tep = library.tracecmd_get_tep(self._handle)
        self._order: Literal["big", "little"] = (
            "big" if library.tep_is_file_bigendian(self._tep) else "little")
        self.cpus: int = library.tep_get_cpus(self._tep)
        self.uname = text(library.tracecmd_get_uname(self._handle))
        # What tracedat.py adds to the name of the file's writer.
        notes = text(library.tracecmd_get_version(self._handle))
        self.tsc_hz = int(rate[1]) if (rate := re.search(r"\ntsc_hz (\d+)", notes)) else 0
        self.processes = {int(pid): int(process)
                          for pid, process in re.findall(r"\ntgid (\d+) (\d+)", notes)}
        self.syscall_names = {int(number): name
                              for number, name in re.findall(r"\nsyscall (\d+) (.+)", notes)}
        self._clocks = {name: clock for clock, name in re.findall(r"\nclock (\S+) (.+)", notes)}
        self.instances = [self._instance(b"", self._handle)] + [
            self._instance(library.tracecmd_buffer_instance_name(self._handle, index),
                           library.tracecmd_buffer_instance_handle(self._handle, index))
            for index in range(library.tracecmd_buffer_instances(self._handle))]
        self._line = TraceSeq()
        library.trace_seq_init(ctypes.byref(self._line))

    def task_name(self, pid: int) -> str:
        return text(self._library.tep_data_comm_from_pid(self._tep, pid))

    def symbol(self, address: int) -> str:
        if address not in self._symbols:
            if not (name := self._library.tep_find_function(self._tep, address)):
                return hex(address)
            self._symbols[address] = text(name)
        return self._symbols[address]

    def records(self, instances: list[Instance]) -> Iterator[Record]:
        """Those of every CPU, in order of time. An instance can be read once."""
        streams = [self._read(each, cpu) for each in instances for cpu in range(self.cpus)]
        for count, record in enumerate(heapq.merge(*streams, key=lambda each: each.time)):
            if count % RECORDS_PER_CHECK == 0:
                self._check_progress()
            yield record
        self._check_progress()

    def _instance(self, name: bytes, handle: int | None) -> Instance:
        if not handle:
            raise Damaged("libtracecmd cannot open one of its instances")
        clock = text(self._library.tracecmd_get_trace_clock(handle)) or "local"
        if clock == "x86-tsc" and self._library.tracecmd_get_flags(handle) & GIVES_TIME:
            clock = "tsc2nsec"  # The file has the rate, and the library applies it.
        return Instance(text(name), self._clocks.get(text(name), clock), handle)

    def _read(self, instance: Instance, cpu: int) -> Iterator[Record]:
        library = self._library
        while pointer := library.tracecmd_read_data(instance.handle, cpu):
            raw = pointer.contents
            if raw.size < COMMON_SIZE:
                raise Damaged(f"a record of CPU {cpu} is too short")
            data = ctypes.string_at(raw.data, raw.size)
            system, name, fields = self._format(library.tep_data_type(self._tep, pointer))
            values = {field.name: self._value(field, data) for field in fields}
            written = None
            if (system, name) == ("ftrace", "print"):
                written = str(values.get("buf", ""))
            elif system == "ftrace" and name in ("bprint", "bputs"):
                line = self._print(partial(library.tep_print_event, self._tep), pointer, b"%s",
                                   b"INFO")
                written = line.partition(": ")[2]  # after the caller's name
            record = Record(raw.ts, cpu, library.tep_data_pid(self._tep, pointer), system, name,
                            values, raw.missed_events, instance.name, data[FLAGS_OFFSET], written)
            library.tracecmd_free_record(pointer)
            self.losing[instance.name] += bool(record.lost)
            yield record
            self.losing[instance.name] -= bool(record.lost)

    def _print(self, printer: Callable[..., None], *arguments: object) -> str:
        """Only the library's printers can look up the strings that records give by address."""
        line = ctypes.byref(self._line)
        self._library.trace_seq_reset(line)
        printer(line, *arguments)
        return text(ctypes.string_at(self._line.buffer, self._line.len))

    def _format(self, identifier: int) -> tuple[str, str, list[Field]]:
        if identifier not in self._formats:
            if not (pointer := self._library.tep_find_event(self._tep, identifier)):
                raise Damaged(f"event {identifier} has no format")
            event, fields = pointer.contents, []
            system, address = text(event.system), event.fields
            while address:
                raw = TepField.from_address(address)
                name, size, flags = text(raw.name), raw.size, raw.flags
                element = raw.elementsize or 1
                # A stack's format declares eight callers, however many the record has.
                if system == "ftrace" and name == "caller":
                    size, element = 0, self._library.tep_get_long_size(self._tep)
                if size == 0:
                    flags |= ARRAY | (STRING if text(raw.type) == "char" else 0)
                    if (system, text(event.name)) == ("ftrace", "raw_data"):
                        flags &= ~STRING  # Its chars are any bytes.
                elif "char" not in text(raw.type):
                    flags &= ~STRING  # The library takes arrays of u8 for text too.
                constant = raw.type == b"const char *" and system not in ("ftrace", "syscalls")
                fields.append(Field(name, raw.offset, size, element, flags,
                                    address if constant else None))
                address = raw.next
            self._formats[identifier] = system, text(event.name), fields
        return self._formats[identifier]

    def _value(self, field: Field, data: bytes) -> Value:
        name, start, size, element, flags, constant = field
        end = start + size if size else len(data)
        if flags & DYNAMIC and 0 <= start <= end <= len(data):
            length, offset = divmod(int.from_bytes(data[start:end], self._order), 1 << 16)
            start = offset + (end if flags & RELATIVE else 0)
            end = start + length
        if not 0 <= start <= end <= len(data):
            raise Damaged(f"the field {name!r} lies outside its record")
        if flags & STRING:
            return text(data[start:end])
        signed = flags & (SIGNED | POINTER_TYPE) == SIGNED
        if flags & ARRAY:
            return [int.from_bytes(data[at:at + element], self._order, signed=signed)
                    for at in range(start, end - element + 1, element)]
        number = int.from_bytes(data[start:end], self._order, signed=signed)
        if constant:
            string = self._print(self._library.tep_print_field_content, data, len(data), constant)
            if string.removeprefix("0x").lstrip("0") != f"{number:x}".lstrip("0"):
                return string
        return Address(number) if flags & POINTER_TYPE else number
