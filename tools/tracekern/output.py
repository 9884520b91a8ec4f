"""Output files that appear whole or not at all.

The file has no name while it is written, so not even SIGKILL leaves anything behind. Only a
filesystem without O_TMPFILE gets a hidden name for that time.
"""

import errno
import io
import itertools
import os
import stat
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from enum import Enum, auto
from typing import TYPE_CHECKING, BinaryIO

from .errors import Unwritable
from .streams import STDERR, STDOUT, same_file

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

DESCRIPTORS = "/proc/self/fd"
NEW_FILE_MODE = 0o666
NO_UNNAMED_FILES = (errno.EOPNOTSUPP, errno.EISDIR)


class Occupied(Enum):
    """What to do about a file that has the name already. Only the user can give one up."""

    REPLACE = auto()
    MOVE_ASIDE = auto()  # to the next free name
    TAKE_NEXT = auto()  # free name


class Output:
    """Once it has been written, `path` and `moved_to` say where it and the old file went."""

    def __init__(self, path: str, occupied: Occupied) -> None:
        self.path = path
        self.moved_to: str | None = None
        self._occupied = occupied

    @contextmanager
    def open(self) -> Iterator[BinaryIO]:
        """As output_file()."""
        path = self.path
        with ExitStack() as cleanup:
            with _blaming(path):
                old = None if self._occupied is Occupied.TAKE_NEXT else _existing(path)
                if old and not stat.S_ISREG(old.st_mode):
                    draft, descriptor = None, os.open(path, os.O_WRONLY)
                elif old and (inherited := _named_descriptor(path)) is not None:
                    # Opening it anew would lose its offset and O_APPEND.
                    draft, descriptor = None, os.dup(inherited)
                else:
                    place = path if self._occupied is Occupied.TAKE_NEXT else os.path.realpath(path)
                    draft = _Draft(place, old, cleanup)
                    descriptor = draft.descriptor
            # Closing the raw file first keeps a failed block from flushing, and failing again.
            file = io.BufferedWriter(cleanup.enter_context(_File(descriptor, path)))
            yield file
            file.flush()
            if draft:
                with _blaming(path):
                    self._publish(draft)

    def _publish(self, draft: "_Draft") -> None:
        draft.settle()
        if self._occupied is Occupied.TAKE_NEXT:
            self.path = draft.path = _claim_free_name(draft.path)
        elif self._occupied is Occupied.MOVE_ASIDE:
            if (free := _claim_free_name(draft.path)) != draft.path:
                os.replace(draft.path, free)
                self.moved_to = os.path.relpath(free)
        draft.publish()


def output_file(path: str) -> AbstractContextManager[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception.

    Entering fails at once if the place is unwritable. A device, a pipe, and a descriptor that was
    inherited, such as /dev/stdout, are written in place.
    """
    return Output(path, Occupied.REPLACE).open()


def _claim_free_name(path: str) -> str:
    """Creates the first of NAME.dat, NAME.1.dat ... that is free, which no other run can then."""
    stem, extension = os.path.splitext(path)
    for number in itertools.count(1):
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, NEW_FILE_MODE))
            break
        path = f"{stem}.{number}{extension}"
    return path


def check_writable(path: str) -> None:
    """Fail as entering output_file() would, but without opening a pipe or a device."""
    with ExitStack() as cleanup, _blaming(path):
        old = _existing(path)
        if not old or (stat.S_ISREG(old.st_mode) and _named_descriptor(path) is None):
            os.close(_Draft(os.path.realpath(path), old, cleanup).descriptor)
        elif stat.S_ISDIR(old.st_mode):
            raise _error(errno.EISDIR)
        elif not os.access(path, os.W_OK):
            raise _error(errno.EACCES)


def stream_beside(file: BinaryIO) -> int:
    """Where to print so that it does not land in `file`."""
    shared = stat.S_ISREG(os.fstat(STDOUT).st_mode) and same_file(file.fileno(), STDOUT)
    return STDERR if shared else STDOUT


class _File(io.FileIO):
    """Says which file it is when a write fails."""

    def __init__(self, descriptor: int, path: str) -> None:
        super().__init__(descriptor, "w")
        self._path = path

    def write(self, data: "ReadableBuffer") -> int:
        with _blaming(self._path):
            return super().write(data)


class _Draft:
    """The next content of a regular file, in the same folder."""

    def __init__(self, path: str, old: os.stat_result | None, cleanup: ExitStack) -> None:
        if old and not os.access(path, os.W_OK):
            raise _error(errno.EACCES)
        self.path = path
        self._folder = os.open(os.path.dirname(path) or ".", os.O_PATH | os.O_DIRECTORY)
        cleanup.callback(os.close, self._folder)
        self._old = old
        self._hidden = f".tracekern-{os.urandom(8).hex()}"
        cleanup.callback(self._remove_hidden)
        self._unnamed = os.path.isdir(DESCRIPTORS)
        if self._unnamed:
            try:
                self.descriptor = self._open(".", os.O_TMPFILE)
            except OSError as error:
                if error.errno not in NO_UNNAMED_FILES:
                    raise
                self._unnamed = False
        if not self._unnamed:
            self.descriptor = self._open(self._hidden, os.O_CREAT | os.O_EXCL)

    def settle(self) -> None:
        if self._old:
            with suppress(PermissionError):  # Some filesystems have no modes.
                os.fchmod(self.descriptor, stat.S_IMODE(self._old.st_mode))
            os.fsync(self.descriptor)  # A late write error must not cost the old file.

    def publish(self) -> None:
        name = os.path.basename(self.path)
        if self._unnamed:
            # A link cannot replace a file, so that takes a hidden name for an instant.
            with suppress(FileExistsError):
                return self._link(name)
            self._link(self._hidden)
        os.replace(self._hidden, name, src_dir_fd=self._folder, dst_dir_fd=self._folder)

    def _open(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_RDWR, NEW_FILE_MODE, dir_fd=self._folder)

    def _link(self, name: str) -> None:
        os.link(f"{DESCRIPTORS}/{self.descriptor}", name, dst_dir_fd=self._folder)

    def _remove_hidden(self) -> None:
        with suppress(OSError):
            os.unlink(self._hidden, dir_fd=self._folder)


def _existing(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except FileNotFoundError:
        if not os.path.basename(path):
            raise
        return None


def _named_descriptor(path: str) -> int | None:
    """The number of this process's descriptor that an existing path leads to, if it does."""
    while os.path.islink(path):
        folder, name = os.path.split(path)
        if os.path.realpath(folder) == os.path.realpath(DESCRIPTORS):
            return int(name)
        path = os.path.join(folder, os.readlink(path))
    return None


def _error(number: int) -> OSError:
    return OSError(number, os.strerror(number))


@contextmanager
def _blaming(path: str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Unwritable(path, error) from None
