"""The host command's own standard streams, unbuffered."""

import os
import select

STDIN, STDOUT, STDERR = 0, 1, 2


def write_all(descriptor: int, data: bytes) -> None:
    """Write everything, also to a descriptor that the caller has left non-blocking."""
    while data:
        try:
            data = data[os.write(descriptor, data):]
        except BlockingIOError:
            select.select([], [descriptor], [])
        except OSError as error:
            error.filename = "standard error" if descriptor == STDERR else "standard output"
            raise


def same_file(first: int, second: int) -> bool:
    return os.path.samestat(os.fstat(first), os.fstat(second))
