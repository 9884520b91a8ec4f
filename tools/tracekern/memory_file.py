"""Files in memory, which need no writable folder and leave nothing behind."""

import ctypes
import os

MFD_CLOEXEC = 1


def memory_file(name: str) -> int:
    """A descriptor. Python has os.memfd_create only if the C library had it at Python's build."""
    descriptor: int = ctypes.CDLL(None, use_errno=True).memfd_create(name.encode(), MFD_CLOEXEC)
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return descriptor
