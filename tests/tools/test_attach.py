"""./tracekern attach, on running guests and on bad files."""

import lzma
import os
import random
import re
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from command import assert_one_line, counts, events_in, report, started, tracekern
from core_dist import make, make_core_dist
from harness import PROJECT, TIMEOUT, TORTURE
from tracefs import ROOT, marking, numbered
from tracekern.buffers import write_buffers
from tracekern.ledger import tally
from tracekern.ram_follower import Follower, Rebooted
from tracekern.ram_image import BadImage, RamImage
from tracekern.ram_live_ring import LiveRing
from tracekern.ram_trace import RamTrace
from tracekern.span_file import Chain, SpanFile

NUMBERED = 200_000 if TORTURE else 10_000
LOSS = re.compile(r"CPU:(\d+) \[(\d+) EVENTS DROPPED\]")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_asleep(process):
    assert process.poll() is None, process.stderr.read()
    return Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()[0] == "S"


def is_following(process):
    """It sleeps between rounds with the file open, and between searches with it closed."""
    with suppress(OSError):
        return is_asleep(process) and any("ram" in os.readlink(each).rpartition("/")[2]
                                          for each in Path(f"/proc/{process.pid}/fd").iterdir())


def path_of(guest):
    return f"/proc/{os.getpid()}/fd/{guest.ram}"


def stop(process):
    wait_until(lambda: is_following(process))
    process.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=TIMEOUT)[1]
    assert process.returncode == 0, errors
    return counts(errors.splitlines()[-1])


def assert_kept_or_marked(text, cpu, pattern, first, count):
    """Each gap in a CPU's numbers has a mark of exactly its size."""
    expected = first
    for line in text.splitlines():
        if (loss := LOSS.search(line)) and int(loss[1]) == cpu:
            expected += int(loss[2])
        elif found := re.search(rf"\[{cpu:03}\].*{pattern}(\d+)$", line):
            assert int(found[1]) == expected
            expected += 1
    assert expected == first + count


@contextmanager
def following(descriptor, folder):
    """Rounds at the test's own moments. The trace is then in `folder`."""
    spans = SpanFile(str(folder / "trace.dat"))
    follower = Follower(RamImage(descriptor), lambda: Chain(spans))
    yield follower
    with open(folder / "trace.dat", "wb") as file:
        write_buffers(file, follower.names.description(), follower.finish())
    spans.close()


@pytest.mark.torture
@pytest.mark.parametrize("sample, qemu, cpus", [
    ("riscv", "qemu-system-riscv64 -machine virt -bios none", 2),
    ("i386", "qemu-system-i386 -device isa-debug-exit -vga none", 1),
], ids=["riscv", "i386"])
def test_a_sample_kernels_events_are_all_kept_or_counted(tmp_path, sample, qemu, cpus):
    make("-C", PROJECT / "samples" / sample, f"CORE={make_core_dist(tmp_path)}", f"OUT={tmp_path}",
         f"CFLAGS=-DNUMBERED={NUMBERED}")
    with open(tmp_path / "ram", "wb") as ram:
        ram.truncate(8 << 20)
    with started("attach", "ram", "--timeout", str(TIMEOUT), cwd=tmp_path) as process:
        wait_until(lambda: is_asleep(process))
        subprocess.run([*qemu.split(), "-smp", str(cpus), "-m", "8M", "-nic", "none", "-object",
                        "memory-backend-file,id=ram,size=8M,share=on,mem-path=ram", "-machine",
                        "memory-backend=ram", "-display", "none", "-serial", "null", "-no-reboot",
                        "-kernel", "kernel.elf"], cwd=tmp_path, timeout=TIMEOUT)
        kept, lost = stop(process)
    text = report(tmp_path / "trace.dat")
    assert (kept, kept + lost) == (events_in(text), cpus * NUMBERED)
    assert kept > RamTrace(RamImage(os.open(tmp_path / "ram", os.O_RDONLY))).records()
    for cpu in range(cpus):
        assert_kept_or_marked(text, cpu, "number=", 0, NUMBERED)


def test_writers_that_nest_and_lap_tiny_rings_are_all_kept_or_counted(boot, tmp_path):
    guest = boot()
    guest.check(f"cd {ROOT}; echo 8 >buffer_size_kb; mkdir instances/busy; cd instances/busy; "
                "echo 8 >buffer_size_kb")
    with started("attach", path_of(guest), cwd=tmp_path) as process:
        wait_until(lambda: is_following(process))
        guest.check(f"echo 1 >events/enable; {marking(0, NUMBERED).strip()} & "
                    f"{marking(1, NUMBERED).strip()}; wait; echo 0 >events/enable")
        kept, lost = stop(process)
    stats = guest.check("cat per_cpu/*/stats")
    busy = sum(map(int, re.findall(r"^(?:entries|overrun|dropped events): (\d+)", stats, re.M)))
    assert kept + lost == 2 * NUMBERED + busy
    text = report(tmp_path / "trace.dat")
    assert "UNKNOWN" not in text and "FAILED" not in text
    own = "\n".join(line for line in text.splitlines() if not line.lstrip().startswith("busy:"))
    for cpu in range(2):
        assert_kept_or_marked(own, cpu, "mark ", 1, NUMBERED)


def test_readers_clears_resizes_and_new_instances_are_followed(guest, tmp_path):
    written = 0

    def step(count, then=":"):
        nonlocal written
        guest.check(f"taskset 2 sh -c 'for i in $(seq {written + 1} {written + count}); do "
                    f"echo mark $i; done; true' >{ROOT}/trace_marker 2>/dev/null")
        guest.check_busybox(f"cd {ROOT}; {then}")
        written += count
        follower.follow()
        assert not follower.trouble

    with following(guest.ram, tmp_path) as follower:
        step(500, "dd if=per_cpu/cpu1/trace_pipe_raw of=/dev/null bs=4096 count=3")
        step(500, "echo 16 >buffer_size_kb")
        step(300, "echo 1 >snapshot")
        step(300)
        step(7, "echo >trace")
        step(11, "echo 0 >snapshot")
        step(1, "echo 0 >options/overwrite")
        step(2000)
        step(0, "echo >trace; mkdir instances/late")
        step(9, "cd instances/late; echo sched_process_exit >set_event; /bin/true; echo >set_event")
        follower.read_names()
        step(5, "rmdir instances/late; echo 1 >snapshot; echo 0 >snapshot")
    text = report(tmp_path / "trace.dat")
    assert numbered(text, 1)[:1700] == [*range(1, 1601), *range(1608, 1708)]
    assert_kept_or_marked(text, 1, "mark ", 1, written - 5)
    assert sum(counts(tally(follower.finish()).encode())) == written + 1
    assert re.search(r"^late: +true-\d+ .* sched_process_exit: +comm=true", text, re.M)


def test_what_goes_with_a_removed_instance_is_counted(boot, tmp_path):
    guest = boot(memory=64)
    marks = "for i in 1 2 3; do echo mark $i; done"
    with following(guest.ram, tmp_path) as follower:
        guest.check(f"cd {ROOT}/instances; mkdir seen; {marks} >seen/trace_marker")
        follower.follow()
        follower.follow()
        guest.check(f"cd {ROOT}/instances; mkdir unseen; {marks} >seen/trace_marker; "
                    f"{marks} >unseen/trace_marker; rmdir seen unseen")
        follower.follow()
    assert counts(tally(follower.finish()).encode()) == (3, 6)
    assert report(tmp_path / "trace.dat").count(" mark ") == 3


@pytest.mark.parametrize("change", [":", "echo >trace", "echo 24 >buffer_size_kb"])
def test_a_page_that_is_rewritten_between_any_two_reads_is_not_kept(guest, monkeypatch, change):
    """The reads of one ring see an earlier RAM up to each point in turn, and then a later one."""
    guest.check(f"cd {ROOT}; echo 1 >options/overwrite; echo 16 >buffer_size_kb; echo >trace; "
                + marking(1, 700).strip())
    image = RamImage(guest.ram)
    ring = LiveRing(image, RamTrace(image).instances[0].cpus[1][0]._address)
    read, earlier, switch = image._read_file, {}, 0
    monkeypatch.setattr(image, "_read_file", lambda *span: earlier.setdefault(span, read(*span)))
    pages = ring.read(None).copies
    guest.check(f"{change}; {marking(1, 900).strip()}")
    monkeypatch.undo()
    pages += ring.read(None).copies
    assert len(pages) >= 8

    def switching(*span):
        nonlocal reads
        reads += 1
        return earlier[span] if reads <= switch else read(*span)

    monkeypatch.setattr(image, "_read_file", switching)
    reads = 1
    while switch < reads:
        reads, switch = 0, switch + 1
        with suppress(BadImage):
            assert all(copy in pages for copy in ring.read(None).copies)


def test_a_reboot_ends_the_recording_and_keeps_it(boot, tmp_path):
    guest = boot(memory=64, qemu_arguments=["-action", "reboot=reset"])
    guest.check(marking(1, 50).strip())
    (tmp_path / "unseen").mkdir()
    with following(guest.ram, tmp_path / "unseen") as follower, \
            started("attach", path_of(guest), cwd=tmp_path) as process:
        follower.follow()
        wait_until(lambda: is_following(process))
        guest.monitor("system_reset")
        guest.wait_for_prompt()
        errors = process.communicate(timeout=TIMEOUT)[1].decode()
        # This one misses the time without a header, and the new ring has overtaken the old.
        guest.check(marking(1, 500).strip())
        with pytest.raises(Rebooted):
            follower.follow()
    assert process.returncode == 122
    assert re.fullmatch(r".*the guest rebooted.*\n.* 50 events kept, 0 lost\n", errors)
    for folder in tmp_path, tmp_path / "unseen":
        assert numbered(report(folder / "trace.dat"), 1) == list(range(1, 51))


@pytest.fixture
def image(tmp_path):
    packed = (Path(__file__).parent / "data/ram-v1.xz").read_bytes()
    (tmp_path / "ram").write_bytes(lzma.decompress(packed))
    return tmp_path / "ram"


def test_the_timeout_ends_a_recording_of_a_version_1_core(image, tmp_path):
    result = tracekern("attach", image, "--timeout", 0.01, cwd=tmp_path)
    assert_one_line(result, 0, "trace.dat: 300 events kept, 0 lost")
    text = report(tmp_path / "trace.dat")
    assert numbered(text, 1) == list(range(1, 301)) and " sh-" in text


def test_a_file_that_is_cut_short_ends_the_recording(image, tmp_path):
    with open(image, "r+b") as file, following(file.fileno(), tmp_path) as follower:
        follower.follow()
        file.truncate(0)
        with pytest.raises(Rebooted):
            follower.follow()
    assert numbered(report(tmp_path / "trace.dat"), 1) == list(range(1, 301))


def test_damage_during_a_recording_is_read_past_or_reported(image, tmp_path, monkeypatch):
    read, reads, chance = RamImage._read_file, set(), random.Random(1)
    with open(image, "r+b") as file:
        with monkeypatch.context() as patch, following(file.fileno(), tmp_path) as follower:
            patch.setattr(RamImage, "_read_file",
                          lambda self, *span: reads.add(span) or read(self, *span))
            follower.follow()
        places = sorted(start + chance.randrange(size) for start, size in reads for _ in range(4))
        for at in chance.choices(places, k=20000 if TORTURE else 100):
            old = os.pread(file.fileno(), 1, at)
            with following(file.fileno(), tmp_path) as follower, suppress(Rebooted):
                os.pwrite(file.fileno(), chance.randbytes(1), at)
                follower.follow()
                os.pwrite(file.fileno(), old, at)
                follower.follow()
                assert not follower.trouble
            os.pwrite(file.fileno(), old, at)


@pytest.mark.parametrize("name, reason", [
    ("noise", "no tracing core was found"), ("absent", "No such file"), (".", "not a regular file"),
])
def test_a_file_with_no_core_gets_one_line_and_no_output(tmp_path, name, reason):
    (tmp_path / "noise").write_bytes(random.Random(1).randbytes(1 << 20))
    assert_one_line(tracekern("attach", name, "--timeout", 0.01, cwd=tmp_path), 125, reason)
    assert os.listdir(tmp_path) == ["noise"]
