"""`--elf`: the names of a kernel's code, for one that has no table of them in its own memory."""

import os
import shutil
import stat
import struct
import subprocess
from typing import NamedTuple

from .errors import Failure
from .escape import printable
from .tracedat import Symbol

MAGIC = b"\x7fELF"
LITTLE_ENDIAN = 1
RELOCATABLE = 1
SYMBOL_TABLE = 2
EXECUTABLE = 0x4
NO_TYPE, FUNCTION = 0, 2
LOCAL = 0


class Layout(NamedTuple):
    header: str  # the file's type, and its sections' offset, size and count
    section: str
    symbol: str
    order: tuple[int, ...]  # where a symbol has its name, address, size, kind and section


LAYOUTS = {1: Layout("<16xH14xI10xHH", "<4xIIIIII", "<IIIBxH", (0, 1, 2, 3, 4)),
           2: Layout("<16xH22xQ10xHH", "<4xIQQQQI", "<IBxHQQ", (0, 3, 4, 1, 2))}


class Section(NamedTuple):
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int


def read_symbols(path: str) -> list[Symbol]:
    """The symbols of code, by address, one for each."""
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        regular = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        data = file.read(6) if regular else b""
        if len(data) < 6 or data[:4] != MAGIC or data[4] not in LAYOUTS or data[5] != LITTLE_ENDIAN:
            raise Failure(f"{path}: not a little-endian ELF file")
        data += file.read()
    try:
        symbols = _parse(data, LAYOUTS[data[4]])
    except (struct.error, IndexError, ValueError, OverflowError):
        raise Failure(f"{path}: the ELF file is damaged") from None
    if not symbols:
        raise Failure(f"{path}: has no addresses of functions; give the linked, unstripped kernel")
    return _demangled(symbols)


def _demangled(symbols: list[Symbol]) -> list[Symbol]:
    """C++ names without their parameters, if c++filt is at hand. A name is one word."""
    if not any(each.name.startswith("_Z") for each in symbols) or not shutil.which("c++filt"):
        return symbols
    names = subprocess.run(["c++filt", "-p"], input="".join(f"{each.name}\n" for each in symbols),
                           capture_output=True, text=True).stdout.splitlines()
    if len(names) != len(symbols):
        return symbols
    return [each._replace(name=name.replace("(anonymous namespace)::", "").replace(" ", "_"))
            for each, name in zip(symbols, names)]


def _parse(data: bytes, layout: Layout) -> list[Symbol]:
    file_type, offset, size, count = struct.unpack_from(layout.header, data)
    sections = [Section(*struct.unpack_from(layout.section, data, offset + index * size))
                for index in range(count)]
    table = next((section for section in sections if section.type == SYMBOL_TABLE), None)
    if not table or file_type == RELOCATABLE:
        return []
    names = _contents(data, sections[table.link])
    found = []
    for fields in struct.iter_unpack(layout.symbol, _contents(data, table)):
        start, address, _, kind, index = (fields[place] for place in layout.order)
        binding, kind = divmod(kind, 16)
        in_code = index < count and sections[index].flags & EXECUTABLE
        if kind not in (NO_TYPE, FUNCTION) or not in_code:
            continue
        name = printable(names[start:names.index(0, start)]).replace(" ", "_")
        # The rest are the assembler's: local labels, and marks of where code and data start.
        if name and not name.startswith((".L", "$")):
            found.append((kind, binding != LOCAL, name, address))
    # At one address, a function wins over a label, and then a global name over a local one.
    best = {address: Symbol(address, "T" if is_global else "t", name)
            for _, is_global, name, address in sorted(found)}
    # trace-cmd gives the last symbol no extent, so one more marks the end of the code.
    if best:
        end = max(each.address + each.size for each in sections if each.flags & EXECUTABLE)
        best.setdefault(end, Symbol(end, "T", "_etext"))
    return sorted(best.values())


def _contents(data: bytes, section: Section) -> bytes:
    if section.offset + section.size > len(data):
        raise ValueError
    return data[section.offset:section.offset + section.size]
