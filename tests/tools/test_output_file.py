"""The host command's output files, which appear whole or not at all."""

import errno
import os

import pytest

from tracekern.output import check_writable, output_file


@pytest.fixture(params=["unnamed", "without O_TMPFILE"])
def old(request, tmp_path, monkeypatch):
    real_open = os.open

    def open_without_unnamed_files(path, flags, *rest, **options):
        if flags & os.O_TMPFILE == os.O_TMPFILE:
            raise OSError(errno.EOPNOTSUPP, os.strerror(errno.EOPNOTSUPP))
        return real_open(path, flags, *rest, **options)

    if request.param != "unnamed":
        monkeypatch.setattr(os, "open", open_without_unnamed_files)
    (tmp_path / "old").write_text("old")
    return tmp_path / "old"


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_file_is_made_or_replaced_at_the_end_and_keeps_its_mode(old):
    old.chmod(0o640)
    with output_file(str(old)) as first, output_file(str(old.with_name("new"))) as second:
        for file in first, second:
            file.write(b"next")
            file.flush()
        assert old.read_text() == "old" and not old.with_name("new").exists()
    assert contents(old.parent) == {"old": "next", "new": "next"}
    assert old.stat().st_mode & 0o777 == 0o640


def test_a_failure_or_a_mere_check_leaves_nothing(old):
    with pytest.raises(KeyboardInterrupt), output_file(str(old)) as file:
        file.write(b"next")
        raise KeyboardInterrupt
    check_writable(str(old))
    check_writable(str(old.with_name("new")))
    assert contents(old.parent) == {"old": "old"}


@pytest.mark.parametrize("mode, expected", [("ab", "old<next>"), ("wb", "<next>")])
def test_an_inherited_descriptor_is_written_where_it_stands(tmp_path, mode, expected):
    (tmp_path / "log").write_text("old")
    with open(tmp_path / "log", mode, buffering=0) as log:
        log.write(b"<")
        with output_file(f"/dev/fd/{log.fileno()}") as file:
            file.write(b"next")
        log.write(b">")
    assert contents(tmp_path) == {"log": expected}
