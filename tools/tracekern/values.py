"""Checks and converts the values of options, as types for argparse."""

import argparse
from collections.abc import Callable

from .options import CPUS, DISK_IOPS, MEMORY

MAX_TIMEOUT = 365 * 24 * 3600
MAX_BUFFER_KIB = MEMORY[-1] << 10
MIB_PER_UNIT = {"m": 1, "g": 1024}


def cpu_count(text: str) -> int:
    if not text.isdecimal() or int(text) not in CPUS:
        raise argparse.ArgumentTypeError(f"expected {CPUS[0]} to {CPUS[-1]}, not {text!r}")
    return int(text)


def request_rate(text: str) -> int:
    if not text.isdecimal() or int(text) not in DISK_IOPS:
        raise argparse.ArgumentTypeError(
            f"expected {DISK_IOPS[0]} to {DISK_IOPS[-1]} requests a second, not {text!r}")
    return int(text)


def mebibytes(text: str) -> int:
    unit = MIB_PER_UNIT.get(text[-1:].lower())
    digits, unit = (text[:-1], unit) if unit else (text, 1)
    if not digits.isdecimal() or int(digits) * unit not in MEMORY:
        raise argparse.ArgumentTypeError(
            f"expected {MEMORY[0]} to {MEMORY[-1]} MiB, such as 512, 512M or 2G, not {text!r}")
    return int(digits) * unit


def seconds(text: str) -> float:
    try:
        if 0 < float(text) <= MAX_TIMEOUT:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"expected seconds, above 0 and up to a year, not {text!r}")


def kibibytes(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= MAX_BUFFER_KIB:
        raise argparse.ArgumentTypeError(f"expected 1 to {MAX_BUFFER_KIB} KiB, not {text!r}")
    return int(text)


def depth(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a number of levels, not {text!r}")
    return int(text)


def as_typed(text: str) -> str:
    """Without what an editor adds to a file, from which "$(cat FILE)" may have taken it."""
    return text.removeprefix("\ufeff").strip("\r\n")


def boot_options(text: str) -> str:
    return " ".join(as_typed(text).splitlines())


def one_line(text: str) -> str:
    text = as_typed(text)
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError(f"expected one line of text, not {text!r}")
    return text


def tagged(flag: str) -> Callable[[str], tuple[str, str]]:
    """For options that share one list, because their order matters."""
    return lambda text: (flag, one_line(text))


def program_names(text: str) -> list[str]:
    if not all(names := as_typed(text).split(",")):
        raise argparse.ArgumentTypeError(f"expected names such as perf,trace-cmd, not {text!r}")
    return names
