"""Writes the kernel's symbol table, as assembly, from a first link of the kernel.

usage: gen_symbols.py NM FIRST_ELF OUTPUT

The table comes last in the read-only data, so adding it moves only the writable data, and by
whole pages. Addresses from there on are written relative to _sdata for the linker to resolve.
The layout is struct symbol of include/kernel/symbols.h.
"""

import subprocess
import sys
from typing import NamedTuple

PLACEHOLDERS = {"symbol_table", "symbol_count", "symbol_names"}


class Symbol(NamedTuple):
    address: int
    size: int
    name: str
    kind: str


def read_symbols(nm: str, elf: str) -> list[Symbol]:
    listing = subprocess.check_output([nm, "--defined-only", "--portability", elf], text=True)
    symbols = []
    for line in listing.splitlines():
        name, kind, address, *size = line.split()
        if name not in PLACEHOLDERS:
            symbols.append(Symbol(int(address, 16), int(size[0], 16) if size else 0, name, kind))
    return symbols


def without_gaps(symbols: list[Symbol]) -> list[Symbol]:
    """Makes every address in a function, and in the padding after it, resolve to that function.

    A label inside one would hide its rest, and a call that never returns leaves a return address
    just past its end.
    """
    kept: list[Symbol] = []
    for symbol in symbols:
        if not kept or symbol.size or symbol.address >= kept[-1].address + kept[-1].size:
            kept.append(symbol)
    for index, (symbol, following) in enumerate(zip(kept, kept[1:])):
        if symbol.size and symbol.kind in "tT":
            kept[index] = symbol._replace(size=following.address - symbol.address)
    return kept


def assembly(symbols: list[Symbol]) -> list[str]:
    addresses = {symbol.name: symbol.address for symbol in symbols}
    start, data, end = addresses["_text"], addresses["_sdata"], addresses["_end"]
    # Of the symbols at one address, the one with a size comes last, where a search ends.
    kept = without_gaps(sorted(symbol for symbol in symbols if start <= symbol.address <= end))

    lines = ['.section .symbols, "a"', ".balign 8", f".globl {', '.join(sorted(PLACEHOLDERS))}"]
    lines.append("symbol_table:")
    name_offset = 0
    for address, size, name, kind in kept:
        lines.append(f".quad {address:#x}" if address < data else f".quad _sdata+{address - data}")
        letter = "T" if name == "_text" else kind
        lines.append(f".long {size}, {name_offset | ord(letter) << 24}")
        name_offset += len(name) + 1
    lines += ["symbol_count:", f".long {len(kept)}", "symbol_names:"]
    lines += [f'.asciz "{symbol.name}"' for symbol in kept]
    return lines


def main() -> None:
    nm, elf, output = sys.argv[1:]
    with open(output, "w", encoding="ascii") as file:
        print(*assembly(read_symbols(nm, elf)), sep="\n", file=file)


if __name__ == "__main__":
    main()
