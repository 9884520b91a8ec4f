"""The files under a prefix, which are the same for an installation, the tarball and the .deb."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from tracekern import build
from tracekern.cli import make_parser
from tracekern.errors import Failure
from tracekern.headers import HEADERS

from .completion import completion_script
from .man_page import man_page

SOURCE = Path(build.CHECKOUT)

COMMAND = Path("bin/tracekern")
HOME = Path("lib/tracekern")
SCRIPT = HOME / "tracekern"
CODE = HOME / "tools/tracekern"
EXPORTER = HOME / build.INSTALLED_PRODUCTS / build.EXPORTER
MANUAL = Path("share/doc/tracekern")
MAN_PAGE = Path("share/man/man1/tracekern.1")
COMPLETION = Path("share/bash-completion/completions/tracekern")

PRODUCTS = [build.KERNEL, build.INITRAMFS, build.ISO, build.SDK_FLAGS, build.SDK_HEADERS]
DOCUMENTS = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "docs",
             "samples/modules", "samples/bpf"]


def write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def copy(source: Path, target: Path) -> None:
    """Only contents are copied: modes in a checkout depend on its owner's umask."""
    if not source.is_dir():
        write(target, source.read_bytes())
        return
    for child in source.iterdir():
        if child.name != "__pycache__":
            copy(child, target / child.name)


def files_below(root: Path) -> list[Path]:
    return sorted(path.relative_to(root) for path in root.rglob("*") if not path.is_dir())


def compile_code(root: Path) -> None:
    """Users cannot write bytecode into a prefix, and without it every start would compile.

    It is checked by hash, because copying a tree changes its times. The command runs under the
    python3 on PATH, which need not be the one that runs this.
    """
    for python in {sys.executable, shutil.which("python3") or sys.executable}:
        if subprocess.call([python, "-I", "-m", "compileall", "-q", "-s", root,
                            "--invalidation-mode=checked-hash", root / CODE]):
            raise Failure(f"{python} could not compile the command")


def stage(root: Path) -> None:
    """Fill a new prefix."""
    copy(SOURCE / "tracekern", root / SCRIPT)
    (root / SCRIPT).chmod(0o755)
    (root / COMMAND).parent.mkdir()
    (root / COMMAND).symlink_to(os.path.relpath(SCRIPT, COMMAND.parent))
    copy(SOURCE / "tools/tracekern", root / CODE)
    compile_code(root)
    for name in HEADERS:
        copy(SOURCE / name, root / HOME / name)
    for name in PRODUCTS:
        copy(Path(build.product(name)), root / HOME / build.INSTALLED_PRODUCTS / name)
    copy(Path(build.product(build.EXPORTER)), root / EXPORTER)
    (root / EXPORTER).chmod(0o755)
    for name in DOCUMENTS:
        copy(SOURCE / name, root / MANUAL / name)
    write(root / MAN_PAGE, man_page(make_parser()).encode())
    write(root / COMPLETION, completion_script(make_parser()).encode())
