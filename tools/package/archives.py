"""The tarball and the Debian package. Root owns every file in them, whoever builds them."""

import gzip
import hashlib
import os
import platform
import subprocess
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tracekern import build
from tracekern.headers import VERSION
from tracekern.errors import Failure

from . import tree

KIB = 1024
GZIP_LEVEL = 6

# The architecture is the building machine's, for the sake of the program behind export.
CONTROL = """\
Package: tracekern
Version: {version}
Architecture: {architecture}
Maintainer: {maintainer}
Installed-Size: {size}
Depends: python3 (>= 3.10), qemu-system-x86, gcc-x86-64-linux-gnu, libc6 (>= {libc}),
 libtracecmd1, libtraceevent1, libglib2.0-0 (>= 2.68)
Recommends: kernelshark, trace-cmd
Suggests: bash-completion, bpftrace, gdb, linux-perf
Section: devel
Priority: optional
Description: small x86_64 kernel for tracing, run in QEMU
 The kernel speaks Linux's system calls and tracing files. The tracekern
 command boots it, records and shows its traces, recovers them after a
 crash, and builds modules for it.
"""

# Another version of Python, run by root, adds bytecode that dpkg would leave behind.
PRERM = f"""\
#!/bin/sh
set -e
rm -rf "$DPKG_ROOT/usr/{tree.CODE}/__pycache__"
"""

OTHER_LICENCES = """
The guest's programs are linked with musl, which has the MIT licence too.
tracekern.iso also holds GNU GRUB: see /usr/share/common-licenses/GPL-3.
"""


@contextmanager
def workspace(output: Path) -> Iterator[tuple[Path, Path]]:
    """A folder to fill, and a file that becomes the output once it is complete."""
    with tempfile.TemporaryDirectory(prefix="package-", dir=output.parent) as scratch:
        os.chmod(scratch, 0o700)  # Or every folder would inherit a set-group-ID bit.
        root, partial = Path(scratch, "root"), Path(scratch, output.name)
        yield root, partial
        partial.replace(output)


def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = "root"
    member.mtime = int(member.mtime)
    return member


def make_tarball() -> Path:
    name = f"tracekern-{VERSION}"
    output = Path(build.folder(), f"{name}.tar.gz")
    with workspace(output) as (root, partial):
        tree.stage(root)
        with tarfile.open(partial, "w:gz", compresslevel=GZIP_LEVEL) as archive:
            archive.add(root, name, filter=owned_by_root)
    return output


def maintainer() -> str:
    name = os.environ.get("DEBFULLNAME") or "The tracekern authors"
    address = os.environ.get("DEBEMAIL")
    return f"{name} <{address}>" if address else name


def architecture() -> str:
    return subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()


def follow_debian_policy(usr: Path) -> None:
    """The system's interpreter, a compressed man page, and the licence under its usual name."""
    _, code = (usr / tree.SCRIPT).read_text().split("\n", 1)
    (usr / tree.SCRIPT).write_text(f"#!/usr/bin/python3\n{code}")
    page = usr / tree.MAN_PAGE
    Path(f"{page}.gz").write_bytes(gzip.compress(page.read_bytes(), mtime=0))
    page.unlink()
    manual = usr / tree.MANUAL
    (manual / "copyright").write_text((manual / "LICENSE").read_text() + OTHER_LICENCES)


def write_control_files(root: Path) -> None:
    size, sums = 0, ""
    for name in tree.files_below(root):
        if not (root / name).is_symlink():
            content = (root / name).read_bytes()
            size += (len(content) + KIB - 1) // KIB
            sums += f"{hashlib.md5(content, usedforsecurity=False).hexdigest()}  {name}\n"
    control = CONTROL.format(version=VERSION, maintainer=maintainer(), size=size,
                             architecture=architecture(), libc=platform.libc_ver()[1])
    for file, text in {"control": control, "md5sums": sums, "prerm": PRERM}.items():
        tree.write(root / "DEBIAN" / file, text.encode())
    (root / "DEBIAN/prerm").chmod(0o755)


def make_deb() -> Path:
    output = Path(build.folder(), f"tracekern_{VERSION}_{architecture()}.deb")
    with workspace(output) as (root, partial):
        tree.stage(root / "usr")
        follow_debian_policy(root / "usr")
        write_control_files(root)
        if subprocess.call(["dpkg-deb", "--root-owner-group", "-Zgzip", f"-z{GZIP_LEVEL}",
                            "--build", root, partial], stdout=subprocess.DEVNULL):
            raise Failure(f"{output} was not made: dpkg-deb failed")
    return output
