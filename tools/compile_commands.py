"""Turns what `make --dry-run` prints into a compilation database, for clangd and its like.

A source that is compiled in several ways keeps the first.
"""

import json
import os
import re
import shlex
import sys

COMPILATION = re.compile(r"^\s*(\S*(?:cc|clang) .*)", re.MULTILINE)


def main() -> None:
    entries: dict[str, object] = {}
    for command in COMPILATION.findall(sys.stdin.read().replace("\\\n", " ")):
        words = shlex.split(command)
        sources = [word for word in words if word.endswith((".c", ".h")) and os.path.exists(word)]
        flags = [word for word in words if word not in sources]
        for source in sources:
            entries.setdefault(
                source, {"directory": os.getcwd(), "file": source, "arguments": [*flags, source]})
    json.dump(list(entries.values()), sys.stdout, indent=1)


if __name__ == "__main__":
    main()
