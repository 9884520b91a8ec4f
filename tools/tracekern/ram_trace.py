"""The trace in an image of RAM: its instances' rings, and what describes their records."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from .ram_image import BadImage, RamImage, damaged
from .ram_ring import Ring
from .tracedat import Description, Instance, Symbol, write_trace

MAX_EVENTS = 1 << 16
MAX_FORMAT = 1 << 16
MAX_NAMES = 1 << 22
MAX_SYMBOLS = 1 << 20
TASK_NAME_SIZE = 16
SYMBOL = struct.Struct("<QII")
SYMBOL_LETTER_SHIFT = 24


class Buffers(NamedTuple):
    """One instance."""

    name: str
    clock: str
    cpus: list[Ring]


class RamTrace:
    """Damage to the first instance or the formats raises BadImage; the rest goes in `omissions`."""

    def __init__(self, image: RamImage) -> None:
        self._image = image
        self._room = image.size  # Rings do not overlap, which bounds the work.
        self.omissions: list[str] = []
        first = self._read_instance(image.pointer(image.entry("instances")))
        self.cpus = first.cpus
        self.instances = [first]  # and then the others that hold records
        self._description = Description(
            first.cpus[0].page_size, first.clock, self._read_formats(),
            statistics=[ring.statistics() for ring in first.cpus])
        with self._optional("further instances"):
            self._add_instances()
        with self._optional("task names"):
            self._add_tasks()
        with self._optional("the system's names"):
            if "uname" in image.header:
                self._description.uname = image.name(image.entry("uname"))
        self._description.tsc_hz = image.header.get("x86_64.tsc_hz", 0)
        with self._optional("symbols"):
            self._add_symbols()

    def description(self) -> Description:
        return self._description

    def write(self, file: BinaryIO) -> None:
        first, *others = [Instance(name, clock, [ring.pages() for ring in cpus])
                          for name, clock, cpus in self.instances]
        write_trace(file, self._description, first.cpus, others)

    @contextmanager
    def _optional(self, part: str) -> Iterator[None]:
        try:
            yield
        except BadImage as error:
            self.omissions.append(f"{part} are missing ({error})")

    def _read_instance(self, address: int) -> Buffers:
        image = self._image
        buffers = image.pointer(address, "trace_instance.buffers")
        rings = []
        for cpu in range(image.cpus):
            buffer = buffers + cpu * image.entry("trace_buffer.size")
            rings.append(Ring(image, image.pointer(buffer, "trace_buffer.live")))
            self._room -= rings[-1].size
            if self._room < 0 or rings[-1].page_size != rings[0].page_size:
                raise damaged("the sizes of its rings disagree")
        clock = image.pointer(address, "trace_instance.clock")
        return Buffers(image.name(image.pointer(address, "trace_instance.name")),
                       image.name(image.pointer(clock, "trace_clock.name")), rings)

    def _add_instances(self) -> None:
        for address in self._image.linked_list("instances", "trace_instance.next")[1:]:
            instance = self._read_instance(address)
            if not any(ring.held for ring in instance.cpus):
                continue
            if instance.cpus[0].page_size == self._description.page_size:
                self.instances.append(instance)
            else:
                self.omissions.append(f"instance {instance.name} is missing "
                                      "(a trace.dat has one page size)")

    def _read_formats(self) -> dict[str, list[bytes]]:
        image = self._image
        formats: dict[str, list[bytes]] = {}
        events = [image.pointer(image.entry("events") + index * image.pointer_size)
                  for index in range(image.count("events.limit", MAX_EVENTS))]
        for event in dict.fromkeys(filter(None, events)):
            if text := image.pointer(event, "trace_event.format"):
                system = image.name(image.pointer(event, "trace_event.system"))
                formats.setdefault(system, []).append(image.string(text, MAX_FORMAT))
        return formats

    def _add_tasks(self) -> None:
        image = self._image
        if not image.header.get("names.count"):
            return
        count, size = image.count("names.count", MAX_NAMES), image.entry("trace_name.size")
        table = image.read(image.entry("names"), count * size)
        pid_offset, name_offset = image.entry("trace_name.pid"), image.entry("trace_name.name")
        process_offset = image.header.get("trace_name.process", pid_offset)
        for index in range(count):
            at = index * size
            pid = int.from_bytes(table[at + pid_offset:at + pid_offset + 4], "little")
            if pid and pid % count == index:
                name = table[at + name_offset:at + name_offset + TASK_NAME_SIZE]
                self._description.task_names[pid] = name.partition(b"\0")[0]
                at += process_offset
                if (process := int.from_bytes(table[at:at + 4], "little")) not in (0, pid):
                    self._description.processes[pid] = process

    def _add_symbols(self) -> None:
        image = self._image
        if "symbols" in image.header:
            self._add_symbol_table(image.entry("symbols"), image.entry("symbols.count"),
                                   image.entry("symbols.names"), "")
        if "symbols.modules" in image.header:
            for table in image.linked_list("symbols.modules", "symbol_set.next"):
                self._add_symbol_table(image.pointer(table, "symbol_set.symbols"),
                                       image.number(table, "symbol_set.count", 4),
                                       image.pointer(table, "symbol_set.names"),
                                       image.name(image.pointer(table, "symbol_set.module")))

    def _add_symbol_table(self, table: int, count: int, names: int, module: str) -> None:
        symbols = self._description.symbols
        if len(symbols) + count > MAX_SYMBOLS:
            raise damaged(f"a table has {count} symbols")
        for address, _, packed in SYMBOL.iter_unpack(self._image.read(table, count * SYMBOL.size)):
            letter, offset = divmod(packed, 1 << SYMBOL_LETTER_SHIFT)
            if not bytes([letter]).isalpha():
                raise damaged("a symbol has no type")
            symbols.append(Symbol(address, chr(letter), self._image.name(names + offset), module))
