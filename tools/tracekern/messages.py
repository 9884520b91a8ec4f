"""The text of a trace_printk() record, for when trace-cmd is not there to make it."""

import re
from collections.abc import Callable

# What the core puts off. Widths are bounded, since the format comes from a guest.
_CONVERSION = re.compile(rb"%([#0]{0,2}\d{0,3}(?:\.\d{0,3})?)(ll|l|z|)(p[sS]?|[diuxXs%])")
_WORD = 4


def message(format_: bytes, arguments: bytes, symbol: Callable[[int], str]) -> bytes:
    """Arguments that the record lacks are taken as zeros."""
    at = 0

    def convert(match: re.Match[bytes]) -> bytes:
        nonlocal at
        flags, length, letter = match.groups()
        if letter == b"%":
            return letter
        if letter == b"s":
            string = arguments[at:].partition(b"\0")[0]
            at += len(string) + 1
            return (b"%" + flags + letter) % string
        is_pointer = letter.startswith(b"p")
        start = at + -at % _WORD
        at = start + (2 * _WORD if length or is_pointer else _WORD)
        number = int.from_bytes(arguments[start:at], "little", signed=letter in b"di")
        if is_pointer:
            return b"%#x" % number if letter == b"p" else symbol(number).encode()
        return (b"%" + flags + letter) % number

    return _CONVERSION.sub(convert, format_).removesuffix(b"\n")
