"""Checks that the tracing core stays a library. Usage: check_core_includes.py [CHECKOUT]

kernel/trace/ and include/trace/*.h may include only the core's public headers, files beside
themselves, the port's inline hooks and the headers of a freestanding C11 compiler.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

FREESTANDING = {
    "float.h", "iso646.h", "limits.h", "stdalign.h", "stdarg.h", "stdatomic.h", "stdbool.h",
    "stddef.h", "stdint.h", "stdnoreturn.h",
}
PORT_HEADER = "trace_port_inline.h"
INCLUDE = re.compile(r'\s*#\s*include\s*(<[^>]*>|"[^"]*"|\S+)')


def allowed(source: Path, include: str, core: set[Path]) -> bool:
    name = include[1:-1]
    if include.startswith('"'):
        return (source.parent / name).resolve() in core
    return name in FREESTANDING | {PORT_HEADER} or bool(re.fullmatch(r"trace/\w+\.h", name))


def violations(checkout: Path) -> Iterator[str]:
    core = {*checkout.glob("kernel/trace/**/*.[ch]"), *checkout.glob("include/trace/*.h")}
    for source in sorted(core):
        for number, line in enumerate(source.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and not allowed(source, match[1], core):
                place = f"{source.relative_to(checkout)}:{number}"
                yield f"{place}: the tracing core may not include {match[1]}"


def main(checkout: str = ".") -> None:
    found = list(violations(Path(checkout).resolve()))
    if found:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
