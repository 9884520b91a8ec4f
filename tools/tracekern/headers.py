"""What the command takes from the kernel's headers. An installation has copies of HEADERS."""

import os
import re

from .build import CHECKOUT

VERSION_HEADER = "include/trace/version.h"
SYSCALL_HEADER = "include/uapi/unistd.h"
HEADERS = [VERSION_HEADER]


def _read(header: str) -> str:
    with open(os.path.join(CHECKOUT, header), encoding="utf-8") as file:
        return file.read()


def syscall_numbers() -> dict[str, int]:
    """By the names that the calls' events use."""
    return {name: int(number)
            for name, number in re.findall(r"X\((\w+), (\d+)\)", _read(SYSCALL_HEADER))}


VERSION: str = re.findall(r'#define TRACE_VERSION "(.*)"', _read(VERSION_HEADER))[0]
