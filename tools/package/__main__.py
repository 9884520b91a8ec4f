"""Usage: python3 -m package install|uninstall|dist|deb, with $PREFIX and $DESTDIR."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

from tracekern.errors import Failure

from .archives import make_deb, make_tarball
from .install import install, uninstall


def destination() -> Path:
    # Some shells leave the tilde of PREFIX=~/.local as it is.
    staging, prefix = (os.path.expanduser(os.environ.get(name, ""))
                       for name in ("DESTDIR", "PREFIX"))
    return Path(f"{staging}/{prefix}" if staging else prefix or "/").absolute()


GOALS: dict[str, Callable[[], str]] = {
    "install": lambda: f"installed {install(destination())}",
    "uninstall": lambda: f"removed {uninstall(destination())}",
    "dist": lambda: f"made {make_tarball()}",
    "deb": lambda: f"made {make_deb()}",
}


def main() -> None:
    if len(sys.argv) != 2 or (goal := sys.argv[1]) not in GOALS:
        sys.exit(__doc__)
    os.umask(0o022)  # Whoever installs, everyone may run.
    try:
        print(GOALS[goal]())
    except Failure as failure:
        sys.exit(f"{goal}: {failure}")
    except OSError as error:
        path = error.filename2 or error.filename
        sys.exit(f"{goal}: {path}: {error.strerror}" if path else f"{goal}: {error.strerror}")


main()
