"""The names of x86_64 Linux's system calls, which raw_syscalls events give only by number."""

from .headers import syscall_numbers
from .libtrace import Recording

# How a file of this kernel is recognised if it has no uname: where its first release has this.
SYSCALL_ENTRY = 0xffffffff8010a050

# Where a call's events have another name than its manual page.
MANUAL_NAMES = {"newstat": "stat", "newfstat": "fstat", "newlstat": "lstat", "newuname": "uname",
                "sendfile64": "sendfile", "umount": "umount2"}
NAMES = {number: MANUAL_NAMES.get(name, name) for name, number in syscall_numbers().items()}


def syscall_names(recording: Recording) -> dict[int, str]:
    """Another kernel's or architecture's numbers mean other calls: it has only its own names."""
    if recording.syscall_names:
        return recording.syscall_names
    if words := recording.uname.split():
        return NAMES if (words[0], words[-1]) == ("Linux", "x86_64") else {}
    return NAMES if recording.symbol(SYSCALL_ENTRY) == "syscall_entry" else {}
