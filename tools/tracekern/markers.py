"""The forms of marker that Android's atrace defined, and that other programs write too."""

import re
from typing import NamedTuple

_PID, _NAME, _TRACK = r"\|(?P<pid>\d{1,7})", r"\|(?P<name>.*)", r"\|(?P<track>[^|]*)"
_COOKIE = r"\|(?P<value>-?\d{1,20})"
FORMS = {letter: re.compile(letter + rest, re.DOTALL | re.ASCII) for letter, rest in {
    "B": r"\|\d+" + _NAME,
    "E": r"(\|\d*(\|.*)?)?",
    "I": r"\|\d+" + _NAME,
    "C": _PID + _NAME + r"\|(?P<value>-?\d{1,19}(\.\d{1,19})?)",
    "S": _PID + _NAME + _COOKIE,
    "F": _PID + _NAME + _COOKIE,
    "N": _PID + _TRACK + _NAME,
    "G": _PID + _TRACK + _NAME + _COOKIE,
    "H": _PID + _TRACK + f"({_NAME})?" + _COOKIE,
}.items()}

PID_LIMIT = 1 << 22


class Marker(NamedTuple):
    form: str  # its letter, or "I" for plain text
    name: str
    pid: int = 0
    track: str | None = None
    value: str = ""  # a counter's, or the cookie that pairs a start with its finish


def parse_marker(text: str) -> Marker:
    if (form := FORMS.get(text[:1])) and (match := form.fullmatch(text)):
        parts = match.groupdict()
        name, pid = parts.get("name"), int(parts.get("pid", 0))
        if pid < PID_LIMIT:
            return Marker(text[0], text if name is None else name, pid, parts.get("track"),
                          parts.get("value", ""))
    return Marker("I", text)
