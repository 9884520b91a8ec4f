"""Unpacking the boot archive: every kind of entry, several archives, and damage."""

import gzip
import hashlib
import os
import stat

import pytest

from harness import tools_archive
from tracekern import build

MIB = 1 << 20
FILE = stat.S_IFREG | 0o644


def padded(data):
    return data + bytes(-len(data) % 4)


def entry(name, mode=FILE, data=b"", *, ino=0, nlink=1, owner=0, mtime=0, rdev=(0, 0)):
    fields = ino, mode, owner, owner, nlink, mtime, len(data), 0, 0, *rdev, len(name) + 1, 0
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return padded(f"{header}{name}\0".encode()) + padded(data)


TRAILER = entry("TRAILER!!!", 0)


def base():
    return build.read_product(build.INITRAMFS) + tools_archive()


def test_every_kind_of_entry(boot):
    guest = boot(initrd=base() + b"".join([
        entry("./t", stat.S_IFDIR | 0o750, owner=7),
        entry("t/file", data=b"text\n", owner=5, mtime=1234),
        entry("t/symlink", stat.S_IFLNK | 0o777, b"file"),
        entry("t/first", ino=9, nlink=2),
        entry("t/second", data=b"linked\n", ino=9, nlink=2),
        entry("t/zero", stat.S_IFCHR | 0o666, rdev=(1, 5)),
        entry("t/fifo", stat.S_IFIFO | 0o600),
        entry("t/implied/parents/file", data=b"deep\n"),
        TRAILER,
    ]))
    assert guest.check_busybox("""
        cd /t; cat symlink first implied/parents/file; head -c 3 zero | wc -c
        stat -c '%n %A %u' . fifo; stat -c '%u %Y' file; stat -c %h second
    """) == "text\nlinked\ndeep\n3\n. drwxr-x--- 7\nfifo prw------- 0\n5 1234\n2\n"


def test_later_archives_replace_files_and_merge_directories(boot):
    folder = entry("t", stat.S_IFDIR | 0o755)
    first = [folder, entry("t/kept", data=b"kept\n", ino=1, nlink=2),
             entry("t/file", data=b"the longer old text\n"),
             entry("t/link", stat.S_IFLNK | 0o777, b"kept"), TRAILER]
    second = [folder, entry("t/file", data=b"new\n"),
              entry("t/link", data=b"no link\n", ino=1, nlink=2), TRAILER]
    guest = boot(initrd=base() + b"".join(first) + bytes(512) + b"".join(second))
    assert guest.check("cat /t/kept /t/file /t/link") == "kept\nnew\nno link\n"


def test_a_hard_link_outlives_its_first_name(boot):
    guest = boot(initrd=base() + entry("a", ino=9, nlink=2) + entry("a", data=b"other\n")
                 + entry("b", data=b"linked\n", ino=9, nlink=2) + TRAILER)
    assert guest.check_busybox("cat /a /b; stat -c %h /b") == "other\nlinked\n1\n"


def test_archive_may_fill_most_of_memory(boot):
    data = os.urandom(MIB) * 88
    guest = boot(memory=128, initrd=base() + entry("big", data=data) + TRAILER)
    assert guest.check("busybox md5sum /big").split()[0] == hashlib.md5(data).hexdigest()


GOOD = entry("file", data=b"0123456789")


@pytest.mark.parametrize("archive, message", [
    (b"junk" * 100, "damaged at byte 0: not a cpio header"),
    (gzip.compress(GOOD + TRAILER), "damaged at byte 0: it is compressed"),
    (GOOD + GOOD[:50], f"damaged at byte {len(GOOD)}: it ends inside a header"),
    (GOOD[:-6], "it ends inside a file's data"),
    (GOOD, "it ends before its trailer"),
    (GOOD[:10] + b"x" + GOOD[11:], "a header field is not a hexadecimal number"),
    (entry("odd", 0o644) + TRAILER, 'cannot unpack "odd": its type'),
    (GOOD + entry("file/inside") + TRAILER, 'cannot unpack "file/inside": its path'),
], ids=["junk", "gzip", "header", "data", "trailer", "field", "type", "path"])
def test_damage_is_named_even_when_quiet(boot, archive, message):
    guest = boot(initrd=archive, wait=False)
    assert guest.wait_for_exit() != 0
    assert message in guest.log
