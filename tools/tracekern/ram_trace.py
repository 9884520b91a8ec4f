"""The trace in an image of RAM: its instances' rings, and what describes their records."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

from .buffers import PAGE_MIN, Buffers, write_buffers
from .escape import printable
from .ram_image import BadImage, RamImage, damaged
from .ram_ring import Ring
from .tracedat import Description, Symbol

MAX_EVENTS = 1 << 16
MAX_FORMAT = 1 << 18  # A probe's print format names each element of its arrays.
MAX_NAMES = 1 << 22
MAX_SYMBOLS = 1 << 20
MAX_SYSCALLS = 1 << 16
TASK_NAME_SIZE = 16
SYMBOL = struct.Struct("<QII")
SYMBOL_LETTER_SHIFT = 24


class RamInstance(NamedTuple):
    address: int
    name: str
    clock: str
    cpus: list[list[Ring]]  # two each, either of which may be the snapshot

    def rings(self) -> list[Ring]:
        return [ring for rings in self.cpus for ring in rings]


class RamTrace:
    """Damage to the first instance or the formats raises BadImage; the rest goes in `omissions`."""

    def __init__(self, image: RamImage) -> None:
        self._image = image
        self._room = image.size  # Rings do not overlap, which bounds the work.
        self.omissions: list[str] = []
        first = self._read_instance(image.pointer(image.entry("instances")))
        self.instances = [first]
        self._description = Description(PAGE_MIN, first.clock, self._read_formats())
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
        with self._optional("trace_printk's formats"):
            self._add_printk_formats()
        with self._optional("the names of system calls"):
            self._add_syscall_names()

    def description(self) -> Description:
        return self._description

    def records(self) -> int:
        return sum(ring.records for instance in self.instances for ring in instance.rings())

    def write(self, file: BinaryIO) -> None:
        write_buffers(file, self._description, [
            Buffers(each.name, each.clock, each.cpus) for each in self.instances
            if each is self.instances[0] or any(ring.records for ring in each.rings())])

    @contextmanager
    def _optional(self, part: str) -> Iterator[None]:
        try:
            yield
        except BadImage as error:
            self.omissions.append(f"{part} are missing ({error})")

    def _read_instance(self, address: int) -> RamInstance:
        image = self._image
        buffers = image.pointer(address, "trace_instance.buffers")
        cpus = [self._read_rings(buffers + cpu * image.entry("trace_buffer.size"))
                for cpu in range(image.cpus)]
        clock = image.pointer(address, "trace_instance.clock")
        return RamInstance(address,
                           printable(image.string(image.pointer(address, "trace_instance.name"))),
                           image.name(image.pointer(clock, "trace_clock.name")), cpus)

    def _read_rings(self, buffer: int) -> list[Ring]:
        first = buffer + self._image.entry("trace_buffer.rings")
        rings = [Ring(self._image, first + index * self._image.entry("ring.size"))
                 for index in range(2)]
        self._room -= sum(ring.size for ring in rings)
        if self._room < 0:
            raise damaged("its rings are larger than it is")
        return rings

    def _add_instances(self) -> None:
        for address in self._image.linked_list("instances", "trace_instance.next")[1:]:
            self.instances.append(self._read_instance(address))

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

    def _add_printk_formats(self) -> None:
        image = self._image
        if "printk.size" not in image.header:
            return
        address = image.entry("printk.formats")
        size = int.from_bytes(image.read(image.entry("printk.size"), 4), "little")
        if size > image.size:
            raise damaged(f"its formats take {size} bytes")
        for text in image.read(address, size).split(b"\0")[:-1]:
            if text:
                self._description.printk_formats[address] = text
            address += len(text) + 1

    def _add_syscall_names(self) -> None:
        image = self._image
        if "syscalls.count" not in image.header:
            return
        for number in range(image.count("syscalls.count", MAX_SYSCALLS)):
            if name := image.pointer(image.entry("syscalls") + number * image.pointer_size):
                self._description.syscall_names[number] = image.name(name)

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
