"""What an image of RAM says about its records: formats, task names and symbols.

A running guest may be asked again and again. What it has forgotten since is kept.
"""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from .buffers import PAGE_MIN
from .ram_image import BadImage, RamImage, damaged
from .tracedat import Description, Symbol

MAX_EVENTS = 1 << 16
MAX_FORMAT = 1 << 18  # A probe's print format names each element of its arrays.
MAX_NAMES = 1 << 22
MAX_SYMBOLS = 1 << 20
MAX_SYSCALLS = 1 << 16
TASK_NAME_SIZE = 16
SYMBOL = struct.Struct("<QII")
SYMBOL_LETTER_SHIFT = 24


class RamDescription:
    def __init__(self, image: RamImage) -> None:
        self._image = image
        self._description = Description(PAGE_MIN, "", {})
        self._task_table = b""
        self._symbol_tables: set[tuple[int, int, int, str]] = set()
        self.event_ids: set[int] = set()  # of those whose formats have been read
        self.omissions: list[str] = []

    def description(self) -> Description:
        return self._description

    def read_formats(self) -> None:
        """Raises BadImage, having kept the formats before the damage."""
        image = self._image
        table = image.read(image.entry("events"),
                           image.count("events.limit", MAX_EVENTS) * image.pointer_size)
        events = {event: number for number, (event,) in enumerate(
            struct.iter_unpack("<Q" if image.pointer_size == 8 else "<I", table)) if event}
        for event, number in events.items():
            if number in self.event_ids or not (at := image.pointer(event, "trace_event.format")):
                continue
            system = image.name(image.pointer(event, "trace_event.system"))
            text = image.string(at, MAX_FORMAT)
            # The event may have been freed meanwhile. Its tombstone will have the same format.
            if b"\nID: %d\n" % number in text:
                self._description.formats.setdefault(system, []).append(text)
                self.event_ids.add(number)

    def read_names(self) -> None:
        """All but the formats. Damage goes in `omissions`."""
        image = self._image
        self.omissions = []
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

    @contextmanager
    def _optional(self, part: str) -> Iterator[None]:
        try:
            yield
        except BadImage as error:
            self.omissions.append(f"{part} are missing ({error})")

    def _add_tasks(self) -> None:
        image = self._image
        if not image.header.get("names.count"):
            return
        count, size = image.count("names.count", MAX_NAMES), image.entry("trace_name.size")
        table = image.read(image.entry("names"), count * size)
        if table == self._task_table:
            return
        self._task_table = table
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
        if "syscalls.count" not in image.header or self._description.syscall_names:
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
        if (table, count, names, module) in self._symbol_tables:
            return
        self._symbol_tables.add((table, count, names, module))
        symbols = self._description.symbols
        if len(symbols) + count > MAX_SYMBOLS:
            raise damaged(f"a table has {count} symbols")
        for address, _, packed in SYMBOL.iter_unpack(self._image.read(table, count * SYMBOL.size)):
            letter, offset = divmod(packed, 1 << SYMBOL_LETTER_SHIFT)
            if not bytes([letter]).isalpha():
                raise damaged("a symbol has no type")
            symbols.append(Symbol(address, chr(letter), self._image.name(names + offset), module))
