"""Where the build's products are: in $TRACEKERN_BUILD, or else in the checkout's build/."""

import os

from .errors import Failure

KERNEL = "tracekern.elf"
INITRAMFS = "initramfs.cpio"
ISO = "tracekern.iso"
SDK_FLAGS = "sdk/cflags"
SDK_HEADERS = "sdk/include"

CHECKOUT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))


def folder() -> str:
    return os.path.abspath(os.environ.get("TRACEKERN_BUILD") or os.path.join(CHECKOUT, "build"))


def product(name: str) -> str:
    """The path of a product, which must exist."""
    path = os.path.join(folder(), name)
    if not os.path.exists(path):
        raise Failure(f"{path} is missing: run make in {CHECKOUT}")
    return path


def read_product(name: str) -> bytes:
    with open(product(name), "rb") as file:
        return file.read()
