"""Reads a trace.dat through libtracecmd and libtraceevent, which trust it: see contained.py."""

import ctypes
import heapq
import os
from collections.abc import Callable, Iterator
from ctypes import POINTER, c_bool, c_char_p, c_int, c_longlong, c_uint, c_ulong
from ctypes import c_ulonglong, c_void_p
from typing import Literal, NamedTuple

from .errors import Failure

LOAD_NO_PLUGINS = 1
LOG_NONE, LOG_WARNING = 0, 3
ARRAY, POINTER_TYPE, SIGNED, STRING, DYNAMIC, RELATIVE = 1, 2, 4, 8, 16, 256
COMMON_SIZE = 8  # common_type, common_flags, common_preempt_count and common_pid
RECORDS_PER_CHECK = 1024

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


# Each function's result, then its arguments.
PROTOTYPES: dict[str, tuple[type | None, list[type]]] = {
    "tracecmd_set_loglevel": (None, [c_int]),
    "tracecmd_open": (c_void_p, [c_char_p, c_int]),
    "tracecmd_get_tep": (c_void_p, [c_void_p]),
    "tracecmd_buffer_instances": (c_int, [c_void_p]),
    "tracecmd_buffer_instance_handle": (c_void_p, [c_void_p, c_int]),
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


class Record(NamedTuple):
    time: int  # nanoseconds
    cpu: int
    pid: int
    system: str
    name: str
    fields: dict[str, Value]
    lost: int  # events just before this one on its CPU; negative if they were not counted

    def number(self, name: str) -> int:
        value = self.fields.get(name)
        if not isinstance(value, int):
            raise Damaged(f"{self.name!r} has no number {name}")
        return value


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
        self._handle = library.tracecmd_open(os.fsencode(path), LOAD_NO_PLUGINS)
        if not self._handle:
            raise Damaged("libtracecmd cannot open it")
        self._tep = library.tracecmd_get_tep(self._handle)
        self._order: Literal["big", "little"] = (
            "big" if library.tep_is_file_bigendian(self._tep) else "little")
        self.cpus: int = library.tep_get_cpus(self._tep)

    def task_name(self, pid: int) -> str:
        return text(self._library.tep_data_comm_from_pid(self._tep, pid))

    def symbol(self, address: int) -> str:
        return text(self._library.tep_find_function(self._tep, address)) or hex(address)

    def records(self) -> Iterator[Record]:
        """Those of every CPU and instance, in order of time. They can be read once."""
        library = self._library
        handles = [self._handle] + [
            library.tracecmd_buffer_instance_handle(self._handle, index)
            for index in range(library.tracecmd_buffer_instances(self._handle))]
        if not all(handles):
            raise Damaged("libtracecmd cannot open one of its instances")
        streams = [self._read(handle, cpu) for handle in handles for cpu in range(self.cpus)]
        for count, record in enumerate(heapq.merge(*streams, key=lambda each: each.time)):
            if count % RECORDS_PER_CHECK == 0:
                self._check_progress()
            yield record
        self._check_progress()

    def _read(self, handle: int, cpu: int) -> Iterator[Record]:
        library = self._library
        while pointer := library.tracecmd_read_data(handle, cpu):
            raw = pointer.contents
            if raw.size < COMMON_SIZE:
                raise Damaged(f"a record of CPU {cpu} is too short")
            data = ctypes.string_at(raw.data, raw.size)
            system, name, fields = self._format(library.tep_data_type(self._tep, pointer))
            record = Record(raw.ts, cpu, library.tep_data_pid(self._tep, pointer), system, name,
                            {field.name: self._value(field, data) for field in fields},
                            raw.missed_events)
            library.tracecmd_free_record(pointer)
            yield record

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
                elif "char" not in text(raw.type):
                    flags &= ~STRING  # The library takes arrays of u8 for text too.
                fields.append(Field(name, raw.offset, size, element, flags))
                address = raw.next
            self._formats[identifier] = system, text(event.name), fields
        return self._formats[identifier]

    def _value(self, field: Field, data: bytes) -> Value:
        name, start, size, element, flags = field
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
        return Address(number) if flags & POINTER_TYPE else number
