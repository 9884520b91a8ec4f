"""Makes text from a guest or a recording safe to show."""


def escape(text: str, keep: str = "") -> str:
    """What cannot be printed becomes a backslash escape, unless it is in `keep`."""
    return "".join(each if each.isprintable() or each in keep else ascii(each)[1:-1]
                   for each in text)


def printable(text: bytes) -> str:
    """The guest's words as one line that cannot steer a terminal."""
    return escape(text.decode(errors="backslashreplace"))
