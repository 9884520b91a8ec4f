"""Attaches the file of --disk, which the guest sees as /dev/vda."""

import errno
import fcntl
import os
import stat

from .errors import Failure
from .qemu import SECTOR_SIZE, Qemu


def attach(qemu: Qemu, path: str, iops: int | None) -> None:
    try:
        descriptor, writable = _open(path)
    except OSError as error:
        raise Failure(f"cannot use {path} as a disk: {error.strerror}") from None
    qemu.inherit(descriptor)
    if reason := _unfitness(descriptor, writable):
        raise Failure(f"cannot use {path} as a disk: {reason}")
    qemu.add_arguments(*qemu_arguments(f"/dev/fd/{descriptor}", iops, writable))


def qemu_arguments(name: str, iops: int | None, writable: bool = True) -> list[str]:
    # Without werror, QEMU would pause the guest when the host's file system is full.
    drive = f"id=disk,if=none,format=raw,file={name},cache=writeback,werror=report"
    if not writable:
        drive += ",readonly=on"
    if iops:
        drive += f",throttling.iops-total={iops}"
    # QEMU would merge neighbouring requests, and throttle them as one.
    return ["-drive", drive, "-device", "virtio-blk-pci,drive=disk,request-merging=off"]


def _open(path: str) -> tuple[int, bool]:
    """A descriptor, and whether it can write."""
    if not stat.S_ISREG(os.stat(path).st_mode):
        raise OSError(errno.EINVAL, "it is not a regular file")
    try:
        return os.open(path, os.O_RDWR), True
    except OSError as error:
        if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
            raise
    return os.open(path, os.O_RDONLY), False


def _unfitness(descriptor: int, writable: bool) -> str | None:
    size = os.fstat(descriptor).st_size
    if not size:
        return "it is empty; give it a size, as with truncate -s 64M"
    if size % SECTOR_SIZE:
        return (f"its {size:,} bytes are not whole sectors; "
                f"round it up with truncate -s %{SECTOR_SIZE}")
    if writable:  # QEMU locks the file too, but its complaint would not name it.
        try:
            fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            fcntl.lockf(descriptor, fcntl.LOCK_UN)
        except BlockingIOError:
            return "another program is using it"
    return None
