"""Writes cpio archives in the "newc" format, which the kernel unpacks into its root.

Owners are zero, and so are times unless they are asked for, so the same tree always gives the
same bytes.
"""

import mmap
import os
import stat

from .errors import Failure

MAGIC = b"070701"
TRAILER = "TRAILER!!!"
ALIGNMENT = 4
MAX_SIZE = 512 << 20  # the largest initramfs that the kernel accepts

# What a file costs in the guest: whole pages, and its inode and name.
PAGE_SIZE = 4096
NODE_SIZE = 1024

# Files from this size on are mapped, not read. Each then holds a descriptor, so it is not lower.
MAPPED_SIZE = 2 << 20

Piece = bytes | mmap.mmap


class Archive:
    """An archive built in memory. Names are paths in the guest, which makes missing parents."""

    def __init__(self) -> None:
        self._pieces: list[Piece] = []
        self._size = 0
        self._entries = 0
        self.unpacked_size = 0

    def add_directory(self, name: str, mode: int = 0o755) -> None:
        self._add(name, stat.S_IFDIR | mode, b"")

    def add_file(self, name: str, content: Piece, mode: int = 0o644, mtime: int = 0) -> None:
        self._add(name, stat.S_IFREG | mode, content, mtime)

    def add_symlink(self, name: str, target: str) -> None:
        self._add(name, stat.S_IFLNK | 0o777, os.fsencode(target))

    def add_path(self, name: str, source: str) -> None:
        """Add one of the host's files or folders. Only `source` itself is followed if a link."""
        self._add_node(name, source, os.stat(source))

    def add_contents(self, name: str, folder: str) -> None:
        """Add all that is in one of the host's folders, under the guest's folder `name`."""
        for entry in sorted(os.listdir(folder)):
            source = os.path.join(folder, entry)
            self._add_node(f"{name}/{entry}", source, os.lstat(source))

    def finish(self) -> bytes:
        return b"".join(self.finish_in_pieces())

    def finish_in_pieces(self) -> list[Piece]:
        """For an archive that may be large: joining hundreds of MiB takes longer than booting."""
        self._add(TRAILER, 0, b"")
        return self._pieces

    def _add_node(self, name: str, source: str, status: os.stat_result) -> None:
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISDIR(status.st_mode):
            self.add_directory(name, mode)
            self.add_contents(name, source)
        elif stat.S_ISLNK(status.st_mode):
            self.add_symlink(name, os.readlink(source))
        elif not stat.S_ISREG(status.st_mode):
            raise Failure(f"cannot copy {source}: it is not a file, a folder or a link")
        elif self._size + status.st_size > MAX_SIZE:
            raise Failure(f"cannot copy {source}: the files exceed {MAX_SIZE >> 20} MiB")
        else:
            with open(source, "rb") as file:
                if status.st_size >= MAPPED_SIZE:
                    self.add_file(name, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ), mode)
                else:
                    self.add_file(name, file.read(), mode)

    def _add(self, name: str, mode: int, content: Piece, mtime: int = 0) -> None:
        self._entries += 1
        self.unpacked_size += NODE_SIZE + len(content) + -len(content) % PAGE_SIZE
        path = os.fsencode(name.lstrip("/")) + b"\0"
        header = {
            "inode": self._entries, "mode": mode, "uid": 0, "gid": 0, "links": 1, "mtime": mtime,
            "size": len(content), "major": 0, "minor": 0, "rmajor": 0, "rminor": 0,
            "name size": len(path), "checksum": 0,
        }
        self._append(MAGIC + b"".join(b"%08X" % field for field in header.values()) + path)
        self._append(content)

    def _append(self, data: Piece) -> None:
        padding = bytes(-len(data) % ALIGNMENT)
        self._pieces += data, padding
        self._size += len(data) + len(padding)
