"""`--fetch`: files and folders from the guest, put in the current directory.

The guest is not trusted. A name must start with one that was asked for and may not climb, and
nothing is written through a symbolic link, whoever made it.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice

from .errors import Failure, Unwritable
from .escape import printable
from .launch import fetched_name
from .options import Options
from .output import output_file
from .qemu import Qemu
from .spool import Channel, Frame, Spool

PERMISSIONS = 0o777


class _Unreadable(Exception):
    """The guest could not read the rest of a file."""


@contextmanager
def fetching(qemu: Qemu, options: Options) -> Iterator[None]:
    """Run QEMU inside the block. The files are stored if it ends normally."""
    with Spool(qemu, ".", "to the current directory") as spool:
        try:
            yield
        except Failure:
            qemu.kill()
            spool.check_room()
            raise
        qemu.kill()
        store_fetched(spool, options.fetch)


def store_fetched(spool: Spool, paths: list[str]) -> None:
    """Store all that arrived, and then fail if anything did not."""
    if not any(frame.channel == Channel.SENT_ALL for frame in spool.frames()):
        spool.check_room()
        raise Failure("nothing was fetched: the guest was stopped before it had sent the files")
    wanted = {fetched_name(path) for path in paths}
    frames = _Frames(spool)
    problems = []
    while frame := frames.take():
        if frame.channel == Channel.UNREADABLE:
            problems.append(printable(spool.read(frame).lstrip(b"\0")))
        elif frame.channel == Channel.ENTRY:
            mode, name = _parse_entry(spool.read(frame), wanted)
            try:
                with suppress(_Unreadable):
                    _store(name, mode, frames.contents())
            except (OSError, Unwritable) as error:
                problems.append(f"{printable(os.fsencode(name))}: {error.strerror}")
    if problems:
        more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
        raise Failure(f"cannot fetch {problems[0]}{more}")


class _Frames:
    """The frames of files, with one of look-ahead."""

    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._rest = (frame for frame in spool.frames() if frame.channel != Channel.PAGE)
        self._next = next(self._rest, None)

    def take(self) -> Frame | None:
        frame, self._next = self._next, next(self._rest, None)
        return frame

    def contents(self) -> Iterator[bytes]:
        while self._next and self._next.channel == Channel.CONTENTS:
            yield self._spool.read(self._next)
            self.take()
        if self._next and self._next.channel == Channel.UNREADABLE:
            if self._spool.read(self._next).startswith(b"\0"):
                raise _Unreadable


def _parse_entry(entry: bytes, wanted: set[str]) -> tuple[int, str]:
    mode, _, name = os.fsdecode(entry).partition(" ")
    parts = name.split("/")
    if parts[0] not in wanted or {"", ".", ".."} & set(parts) or "\0" in name \
            or not 0 < len(mode) <= 6 or mode.strip("01234567"):
        raise Failure(f"the guest sent a file that was not asked for: {printable(entry)}")
    return int(mode, 8) & 0xFFFF, name


def _store(name: str, mode: int, contents: Iterator[bytes]) -> None:
    parts = name.split("/")
    for depth in range(1, len(parts)):
        if os.path.islink("/".join(parts[:depth])):
            raise OSError(0, "a symbolic link is in the way")
    present = os.lstat(name).st_mode if os.path.lexists(name) else 0
    if stat.S_ISDIR(mode):
        if not stat.S_ISDIR(present):
            os.mkdir(name, mode & PERMISSIONS | stat.S_IRWXU)
    elif stat.S_ISLNK(mode):
        _store_link(name, b"".join(islice(contents, 1)), replace=stat.S_ISLNK(present))
    elif present and not stat.S_ISREG(present):
        raise OSError(0, "something other than a file is in the way")
    else:
        with output_file(name) as file:
            file.writelines(contents)
            # The new file's mode has passed the umask, or is that of the file that it replaces.
            readable = os.fstat(file.fileno()).st_mode & 0o666
            os.fchmod(file.fileno(), (readable | (readable & 0o444) >> 2) & mode | stat.S_IRUSR)


def _store_link(name: str, target: bytes, *, replace: bool) -> None:
    if target.startswith(b"/") or b".." in target.split(b"/") or b"\0" in target:
        raise OSError(0, "it is a link that leads out of its folder")
    if replace:
        os.unlink(name)
    os.symlink(target, name)
