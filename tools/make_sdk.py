"""Usage: make_sdk.py SDK VERMAGIC.c RELEASE COMPILER_FLAG...

Gathers in the folder SDK what building a module takes: include/, the headers of every folder that
a -I flag names, and cflags, the other flags, one to a line.

A module works only with a kernel that was built from the same headers. So both carry a "version
magic", the release and a hash of those headers: modules by a flag, and the kernel by VERMAGIC.c.
"""

import hashlib
import shutil
import sys
from pathlib import Path

HASH_DIGITS = 16

# A module may include the kernel's events in the middle of defining its own.
AROUND_KERNEL_EVENTS = b"""#pragma push_macro("TRACE_SYSTEM")
#pragma push_macro("CREATE_TRACE_POINTS")
#undef CREATE_TRACE_POINTS
#line 1
%s#pragma pop_macro("CREATE_TRACE_POINTS")
#pragma pop_macro("TRACE_SYSTEM")
"""


def read_headers(folders: list[Path]) -> dict[str, bytes]:
    """Each header by the name that includes it. As for the compiler, the first folder wins."""
    return {path.relative_to(folder).as_posix(): path.read_bytes()
            for folder in reversed(folders) for path in folder.rglob("*.h")}


def hash_headers(headers: dict[str, bytes]) -> str:
    digest = hashlib.sha256()
    for name, text in sorted(headers.items()):
        digest.update(f"{name}\0{len(text)}\0".encode() + text)
    return digest.hexdigest()[:HASH_DIGITS]


def main(sdk: Path, kernel_source: Path, release: str, flags: list[str]) -> None:
    headers = read_headers([Path(flag[2:]) for flag in flags if flag.startswith("-I")])
    vermagic = f'"{release} {hash_headers(headers)}"'
    flags = [flag for flag in flags if not flag.startswith("-I")]

    shutil.rmtree(sdk, ignore_errors=True)
    for name, text in headers.items():
        copy = sdk / "include" / name
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(AROUND_KERNEL_EVENTS % text if name.startswith("trace/events/") else text)
    (sdk / "cflags").write_text("\n".join([*flags, f"-DMODULE_VERMAGIC={vermagic}", ""]))
    kernel_source.parent.mkdir(parents=True, exist_ok=True)
    kernel_source.write_text(f"const char module_vermagic[] = {vermagic};\n")


if __name__ == "__main__":
    if len(sys.argv) < 5:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], sys.argv[4:])
