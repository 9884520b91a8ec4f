"""Checks that the kernel's parts depend on each other one way. Usage: check_includes.py [CHECKOUT]

A part reaches another only through public headers, and only if MAY_USE says so. The tracing core is
a library: it has its own headers, the port's inline hooks, and those of a freestanding compiler.
"""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

CORE, PORT, ARCH, KERNEL = "the tracing core", "the port", "arch/", "the kernel"
BPF, PERF, FS, DEBUGFS, ABI = "BPF", "perf", "a filesystem", "debugfs", "the ABI"
COMPILER = "the compiler"

# The first folder that holds a file decides its part.
PARTS = {
    "kernel/trace/": CORE,
    "kernel/tracing/": PORT,
    "kernel/bpf/": BPF,
    "kernel/perf/": PERF,
    "kernel/": KERNEL,
    "arch/": ARCH,
    "fs/debugfs/": DEBUGFS,
    "fs/": FS,
    "include/trace/events/": KERNEL,
    "include/trace/": CORE,
    "include/uapi/": ABI,
    "include/": KERNEL,
}

# BPF, perf and the filesystems have no public headers: the kernel declares what it asks of them.
MAY_USE = {
    CORE: {CORE, PORT},
    PORT: {CORE, KERNEL, ABI, ARCH},
    ARCH: {CORE, KERNEL, ABI, ARCH},
    KERNEL: {CORE, KERNEL, ABI, ARCH},
    BPF: {CORE, KERNEL, ABI, ARCH},
    PERF: {CORE, KERNEL, ABI, ARCH},
    FS: {CORE, KERNEL, ABI},
    DEBUGFS: {CORE, KERNEL, ABI},
    ABI: {KERNEL, ABI},
}

FREESTANDING = {
    "float.h", "iso646.h", "limits.h", "stdalign.h", "stdarg.h", "stdatomic.h", "stdbool.h",
    "stddef.h", "stdint.h", "stdnoreturn.h",
}
PORT_HEADER = "trace_port_inline.h"
PUBLIC_HEADER = re.compile(r"<((?:\w+/)*\w+\.h)>")
INCLUDE = re.compile(r'\s*#\s*include\s*(<[^>]*>|"[^"]*"|\S+)')


def part_of(path: str) -> str | None:
    return next((part for folder, part in PARTS.items() if path.startswith(folder)), None)


def owner_of_public(name: str) -> str | None:
    if name in FREESTANDING:
        return COMPILER
    if name == PORT_HEADER:
        return PORT
    if name.startswith("arch/"):
        return ARCH
    return part_of(f"include/{name}") if "/" in name else None


def allowed(checkout: Path, source: Path, part: str, include: str) -> bool:
    if include.startswith('"'):
        target = os.path.normpath(source.parent / include[1:-1])
        return part_of(target) == part and (checkout / target).is_file()
    public = PUBLIC_HEADER.fullmatch(include)
    return public is not None and owner_of_public(public[1]) in MAY_USE[part] | {COMPILER}


def violations(checkout: Path) -> Iterator[str]:
    sources = {path.relative_to(checkout)
               for folder in PARTS for path in checkout.glob(f"{folder}**/*.[chS]")}
    for source in sorted(sources):
        part = part_of(str(source))
        for number, line in enumerate((checkout / source).read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if part and match and not allowed(checkout, source, part, match[1]):
                yield f"{source}:{number}: {part} may not include {match[1]}"


def main(checkout: str = ".") -> None:
    found = list(violations(Path(checkout)))
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
