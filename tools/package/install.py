"""Puts the tree under a prefix, and takes it out again.

A manifest, written before anything else, lists the installed files. Only those and the command's
bytecode are ever removed, so a wrong prefix or a user's own files come to no harm.
"""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from tracekern.errors import Failure

from . import tree

MANIFEST = tree.HOME / "manifest"


def check_writable(folder: Path) -> None:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK | os.X_OK):
        raise Failure(f"cannot write in {existing}: use sudo, or another PREFIX such as ~/.local")


def remove_listed(prefix: Path) -> None:
    names = [Path(line) for line in (prefix / MANIFEST).read_text().splitlines()]
    for name in [*names, MANIFEST]:
        (prefix / name).unlink(missing_ok=True)
    shutil.rmtree(prefix / tree.CODE / "__pycache__", ignore_errors=True)
    # Folders such as bin/ are shared, so they stay even when empty.
    for folder in sorted({folder for name in names for folder in name.parents}, reverse=True):
        if folder.is_relative_to(tree.HOME) or folder.is_relative_to(tree.MANUAL):
            with suppress(OSError):
                (prefix / folder).rmdir()


def install(prefix: Path) -> Path:
    with tempfile.TemporaryDirectory(prefix="tracekern-") as scratch:
        staged = Path(scratch)
        tree.stage(staged)
        names = tree.files_below(staged)
        for folder in sorted({name.parent for name in names}):
            check_writable(prefix / folder)
        if (prefix / MANIFEST).exists():
            remove_listed(prefix)
        elif any((prefix / tree.HOME).glob("*")):
            raise Failure(f"{prefix / tree.HOME} holds files that make install did not put there")

        tree.write(prefix / MANIFEST, "".join(f"{name}\n" for name in names).encode())
        for name in names:
            (prefix / name).parent.mkdir(parents=True, exist_ok=True)
            (prefix / name).unlink(missing_ok=True)  # It may be a link into a checkout.
            shutil.copy(staged / name, prefix / name, follow_symlinks=False)
    return prefix / tree.COMMAND


def uninstall(prefix: Path) -> Path:
    if not (prefix / MANIFEST).exists():
        raise Failure(f"make install has put nothing in {prefix}: give the PREFIX that it had")
    remove_listed(prefix)
    return prefix / tree.COMMAND
