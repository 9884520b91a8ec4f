"""--disk and --disk-iops, and the slices that `export` makes of requests."""

import fcntl
import os

import pytest

from command import assert_one_line, tracekern
from recordings import exported, page, write_recording

VDA = 254 << 20


@pytest.fixture
def disk(tmp_path):
    path = tmp_path / "nbd:a,b=c d"
    path.write_bytes(b"old".ljust(1 << 16, b"\0"))
    return path


def requests(events):
    """Each one's name, start and end, and which of those is missing."""
    ends = {each["id2"]["local"]: each["ts"] for each in events if each["ph"] == "e"}
    return sorted((each["name"], each["ts"], ends[each["id2"]["local"]],
                   *(side for side in ("start", "end") if f"{side} missing" in each["args"]))
                  for each in events if each["ph"] == "b")


@pytest.mark.layer("block")
def test_what_was_synced_is_in_the_file_and_the_recording_after_a_crash(disk):
    script = ("echo new | busybox dd of=/dev/vda seek=1 conv=fsync; head -c 3 /dev/vda; "
              "echo panic >/sys/kernel/debug/crash")
    result = tracekern("record", "-e", "block", "--with", "busybox", "--disk", disk.name,
                       "--disk-iops", 1000, "--", script, cwd=disk.parent)
    assert (result.returncode, result.stdout[:3]) == (123, b"old")
    assert disk.read_bytes()[512:516] == b"new\n"
    events = exported(disk.parent / "trace.dat")
    assert [(name, *missing) for name, _, _, *missing in requests(events)
            if "queued" not in name] == [("flush",), ("read",), ("read",), ("write",)]
    assert "Disk 254,0" in {each["args"].get("name") for each in events}


@pytest.mark.layer("block")
def test_the_disk_that_grub_reads_is_not_the_guests(disk):
    result = tracekern("exec", "--iso", "--timeout", 60, "--disk", disk, "head -c 3 /dev/vda")
    assert (result.returncode, result.stdout) == (0, b"old")


def test_an_unfit_file_is_refused(disk, tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "odd").write_bytes(bytes(513))
    os.mkfifo(tmp_path / "fifo")
    with open(disk, "r+b") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        for name, reason in {"absent": "No such file", "empty": "it is empty",
                             "odd": "513 bytes are not whole sectors", disk.name: "using it",
                             "fifo": "not a regular file"}.items():
            assert_one_line(tracekern("exec", "--disk", name, "true", cwd=tmp_path), 125, reason)
    assert_one_line(tracekern("exec", "--disk-iops", 5, "true"), 2, "needs --disk")
    assert_one_line(tracekern("exec", "--disk", disk, "--deterministic", "true"), 2, "--disk")


def test_requests_are_slices_that_may_overlap(tmp_path):
    def event(time, step, rwbs, sector, sectors=8):
        return time, 7, f"block_rq_{step}", VDA, sectors, sector, rwbs, 0

    first = page(
        event(1, "complete", b"R", 64), event(2, "insert", b"WS", 0), event(3, "issue", b"WS", 0),
        event(4, "issue", b"RA", 0), event(5, "issue", b"R", 0), event(6, "complete", b"RA", 0),
        event(7, "complete", b"WS", 0), event(8, "complete", b"R", 0),
        event(9, "issue", b"FF", 0, 0), event(10, "complete", b"FF", 2**64 - 1, 0),
        event(11, "complete", b"WS", 0, 0), event(12, "issue", b"FWS", 8),
        event(13, "requeue", b"FWS", 8), event(14, "issue", b"FWS", 8),
        event(15, "insert", b"R", 9))
    path = write_recording(tmp_path, [first, page(event(20, "complete", b"WS", 8), lost=3)])
    assert requests(exported(path)) == [
        ("flush", 9, 10), ("queued write", 2, 3), ("read", 1, 1, "start"), ("read", 4, 6),
        ("read", 5, 8), ("write", 3, 7), ("write", 12, 13), ("write", 14, 15, "end"),
        ("write", 20, 20, "start")]
