"""Fails if code that cannot be traced refers to code that can.

Usage: check_notrace.py NM OBJDUMP ELF

A function tracer that ran a traced function would recurse. The ELF must have kept its relocations.
"""

import bisect
import re
import subprocess
import sys

# Each of these is called only once a CPU is out of probe context and takes no part in patching.
EXITS = re.compile(r"handle_(exception|interrupt|nmi)|syscall_(dispatch|leave)"
                   r"|prepare_user_return|double_fault|reschedule|panic"
                   r"|sched_(preempt_from_interrupt|finish_switch)|irq_site_(off|on|return)")
RELOCATION = re.compile(r"^(\w{16}) R_X86_64_(\w+) +([^\s+-]+)([+-]0x\w+)?$", re.MULTILINE)


def escapes(nm: str, objdump: str, elf: str) -> set[tuple[str, str]]:
    listing = subprocess.check_output([nm, "--defined-only", "--numeric-sort", elf], text=True)
    symbols = [(int(address, 16), name)
               for address, _, name in map(str.split, listing.splitlines())]
    addresses = {name: address for address, name in symbols}
    text = range(addresses["_stext"], addresses["_etext"])
    safe = range(addresses["__notrace_start"], addresses["__notrace_end"])
    addresses[".text"] = text.start

    def name_at(address: int) -> str:
        return symbols[bisect.bisect(symbols, (address, "~")) - 1][1]

    found = set()
    relocations = subprocess.check_output([objdump, "--reloc", "--section=.text", elf], text=True)
    inside = [each for each in RELOCATION.findall(relocations)
              if text.start + int(each[0], 16) in safe]
    if not inside:
        sys.exit(f"{elf} has no relocations to check")
    for offset, kind, symbol, addend in inside:
        if addresses.get(symbol, 0) not in text:
            continue
        # A relative one counts from the end of its four bytes.
        target = addresses[symbol] + int(addend or "0", 16) + 4 * kind.startswith("P")
        original = name_at(target).partition(".")[0]  # of a clone
        if target not in safe and not EXITS.fullmatch(original):
            found.add((name_at(text.start + int(offset, 16)), name_at(target)))
    return found


if __name__ == "__main__":
    if faults := escapes(*sys.argv[1:]):
        sys.exit("\n".join(f"{caller} cannot be traced, so {callee} must be __notrace too"
                           for caller, callee in sorted(faults)))
