"""Where the build's products are: in $TRACEKERN_BUILD, or else beside the command.

An installed command has its code laid out as in a checkout, with guest/ in place of build/. No
path is recorded at installation, so the tree works wherever it is put.
"""

import os

from .errors import Failure

KERNEL = "tracekern.elf"
INITRAMFS = "initramfs.cpio"
ISO = "tracekern.iso"
EXPORTER = "tracekern-export"
SDK_FLAGS = "sdk/cflags"
SDK_HEADERS = "sdk/include"

CHECKOUT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
INSTALLED_PRODUCTS = "guest"


def is_installed() -> bool:
    return not os.path.exists(os.path.join(CHECKOUT, "Makefile"))


def folder() -> str:
    default = os.path.join(CHECKOUT, INSTALLED_PRODUCTS if is_installed() else "build")
    return os.path.abspath(os.environ.get("TRACEKERN_BUILD") or default)


def _remedy() -> str:
    if not is_installed():
        return f"run make in {CHECKOUT}"
    if os.environ.get("TRACEKERN_BUILD"):
        return "run make for that build, or unset TRACEKERN_BUILD"
    return "install tracekern again"


def product(name: str) -> str:
    """The path of a product, which must exist."""
    path = os.path.join(folder(), name)
    if not os.path.exists(path):
        raise Failure(f"{path} is missing: {_remedy()}")
    return path


def read_product(name: str) -> bytes:
    with open(product(name), "rb") as file:
        return file.read()
