"""./tracekern record, list and --fetch. Debian's trace-cmd reads every recording."""

import os
import re
import resource
import select
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from command import (assert_one_line, counts, events_in, outcome, qemu_of, read_until, report,
                     started, tracekern)
from harness import TIMEOUT
from tracekern import fetch
from tracekern.errors import Failure
from tracekern.spool import Channel, Frame

MARKER = "/sys/kernel/tracing/trace_marker"
QUIET = ("-e", "signal_generate")
PADDING = "x" * 1000
OLD = b"an earlier recording"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    return tmp_path


def marks(count):
    return f"for i in $(seq {count}); do echo mark $i {PADDING}; done > {MARKER}"


def marks_in(text):
    return [int(number) for number in re.findall(r"mark (\d+) ", text)]


def test_a_recording_has_the_commands_events_and_not_the_recorders():
    result = tracekern("record", "-e", "sched:*", "-e", "sys_enter_*", "--",
                       "sh", "-c", f"cat /etc/hosts; echo oops >&2; {marks(300)}; exit 7")
    text = report()
    assert result.returncode == 7
    assert b"localhost" in result.stdout and result.stderr.startswith(b"oops\n")
    assert re.search(r"cat-\d+ .*sys_enter_openat", text) and "sched_switch" in text
    assert "sys_enter_ioctl: fd: 0x00000003" not in text and "sys_enter_ppoll" not in text
    assert counts(result.stderr) == (events_in(text), 0)
    assert os.listdir() == ["trace.dat"]


def test_recording_from_the_iso_to_standard_output_also_fetches(folder):
    with open("saved", "wb") as file:
        result = tracekern("record", *QUIET, "--iso", "--fetch", "note", "-o", "/dev/stdout", "--",
                           f"echo said | tee note; {marks(20)}", stdout=file)
    assert result.returncode == 0 and result.stderr.startswith(b"said\n")
    assert marks_in(report("saved")) == list(range(1, 21))
    assert (folder / "note").read_text() == "said\n"


@pytest.mark.layer("analysis")
def test_a_filter_and_a_trigger_apply_to_the_events_before_them():
    tracekern("record", "-e", "signal_generate", "-f", "sig == 10", "-e", "sched_process_exit",
              "-R", "stacktrace", "--", "trap '' USR1 USR2; kill -USR1 $$; kill -USR2 $$")
    text = report()
    assert re.findall(r"sig=(\d+)", text) == ["10"]
    assert text.count("kernel_stack:") == text.count("sched_process_exit:") > 0


@pytest.mark.parametrize("clock, time", [("local", r"\d+\.\d{6}"), ("counter", r"\d+")])
def test_a_recording_names_its_clock(clock, time):
    tracekern("record", *QUIET, "--", f"echo {clock} >/sys/kernel/tracing/trace_clock; {marks(1)}")
    options = subprocess.check_output(["trace-cmd", "dump", "--options"], text=True)
    assert re.search(rf"Option TRACECLOCK.*\n\[{clock}\]\n", options)
    assert re.search(rf"\] +{time}: print:", report())


def test_a_recording_may_be_larger_than_the_guests_memory(folder):
    (folder / "padding").write_text("x" * (1 << 20))
    result = tracekern("record", *QUIET, "--memory", 64, "-b", 8192, "--deterministic",
                       "--copy", "padding", "--",
                       f"for i in $(seq 66); do echo mark $i .; cat padding; done > {MARKER}")
    text = report()
    assert counts(result.stderr) == (events_in(text), 0)
    assert marks_in(text) == list(range(1, 67))
    assert sum(map(len, re.findall(r": (x+)\n", text))) == 66 << 20


def test_the_default_file_moves_an_earlier_one_aside_and_a_named_one_replaces_it(folder):
    results = [tracekern("record", *QUIET, *name, "--", marks(count))
               for count, name in enumerate([(), (), (), ("-o", "trace.dat")], start=1)]
    assert {name: len(marks_in(report(name))) for name in os.listdir()} == {
        "trace.1.dat": 1, "trace.2.dat": 2, "trace.dat": 4}
    assert [re.findall(rb"the earlier trace.dat is now (.*)", each.stderr) for each in results] == [
        [], [b"trace.1.dat"], [b"trace.2.dat"], []]


@pytest.fixture
def in_the_background():
    """As `make test &` leaves this process."""
    before = signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield
    signal.signal(signal.SIGINT, before)


def test_ctrl_c_leaves_a_whole_file_and_nothing_else(in_the_background):
    script = (f"i=0; while i=$((i+1)); do echo mark $i {PADDING} >&3; "
              "[ $i = 1000 ] && echo ready; done 3>" + MARKER)
    with started("record", *QUIET, "--deterministic", "--", script) as process:
        read_until(process.stdout, b"ready")
        with qemu_of(process) as qemu:
            process.send_signal(signal.SIGINT)
            assert process.wait(TIMEOUT) == -signal.SIGINT
            assert select.select([qemu], [], [], 0)[0]
        kept, lost = counts(process.stderr.read())
    assert kept >= 1000 and lost == 0
    assert marks_in(report()) == list(range(1, kept + 1))
    assert os.listdir() == ["trace.dat"]


def test_sigkill_leaves_the_old_file_and_nothing_else(folder):
    (folder / "trace.dat").write_bytes(OLD)
    with started("record", *QUIET, "--", "echo ready; sleep 100") as process:
        read_until(process.stdout, b"ready")
        with qemu_of(process) as qemu:
            process.kill()
            assert select.select([qemu], [], [], TIMEOUT)[0]
    assert os.listdir() == ["trace.dat"] and (folder / "trace.dat").read_bytes() == OLD


def test_a_crash_keeps_what_was_streamed_and_what_was_not():
    result = tracekern("record", *QUIET, "-b", 4096, "--",
                       f"{marks(2000)}; echo panic > /sys/kernel/debug/crash")
    assert result.returncode == 123
    assert marks_in(report()) == list(range(1, 2001))


class Frames:
    """Stands for a spool."""

    def __init__(self, *frames):
        self._frames = frames

    def frames(self):
        return (Frame(channel, index, 0) for index, (channel, _) in enumerate(self._frames))

    def read(self, frame):
        return self._frames[frame.offset][1]


@pytest.mark.parametrize("arguments, status, text", [
    (["-e", "sched_swich"], 2, "the nearest: sched_switch"),
    (["-e", "shed:*"], 2, "sched:*"),
    (["-f", "pid == 1", *QUIET], 2, "-f applies to the -e before it"),
    ([*QUIET, "-b", "4000000"], 2, "lower -b or raise --memory"),
    ([*QUIET, "--deterministic", "--cpus", "2"], 2, "one CPU"),
    ([*QUIET, "-o", "absent/trace.dat"], 125, "cannot write absent/trace.dat"),
    ([*QUIET, "-o", "/dev/full"], 125, "No space left on device"),
])
def test_a_failure_is_one_line_and_spares_the_old_file(folder, arguments, status, text):
    (folder / "trace.dat").write_bytes(OLD)
    assert_one_line(tracekern("record", *arguments, "--", "true"), status, text)
    assert os.listdir() == ["trace.dat"] and (folder / "trace.dat").read_bytes() == OLD


def test_running_out_of_room_midway_is_one_line(folder):
    (folder / "trace.dat").write_bytes(OLD)
    result = tracekern("record", *QUIET, "--memory", 64, "--",
                       f"cat /dev/zero > {MARKER}",
                       preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, [64 << 20] * 2))
    assert_one_line(result, 125, "cannot write trace.dat: File too large")
    assert os.listdir() == ["trace.dat"] and (folder / "trace.dat").read_bytes() == OLD


@pytest.mark.layer("analysis")
def test_a_refused_filter_is_explained():
    result = tracekern("record", *QUIET, "-f", "sgi == 1", "--", "echo ran")
    assert (result.returncode, result.stdout, os.listdir()) == (2, b"", [])
    assert b"Field not found" in result.stderr and b"^" in result.stderr


def test_boot_is_traced_from_before_init():
    tracekern("record", "--boot", "-e", "sched_process_ex*", "--", "true")
    assert re.search(r"filename=(\S+)", report())[1] == "/init"


def test_progress_shows_on_a_terminal():
    ours, theirs = os.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr, \
            started("record", *QUIET, "--", "echo ready; sleep 100", stderr=stderr) as process:
        read_until(process.stdout, b"ready")
        read_until(terminal, b"recording: ")
        process.terminate()
        assert b"\x1b[Ktracekern: trace.dat" in read_until(terminal, b" lost")


@contextmanager
def busy_host():
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(2)]
    try:
        yield
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()


def test_deterministic_recordings_are_the_same_however_busy_the_host(folder):
    script = (f"head -c 16 /dev/urandom > {MARKER}; sleep 0.1; "
              "for i in $(seq 12); do seq 2000 | sort | tail -n 1; done")
    arguments = ("record", "--deterministic", "-e", "*", "-b", 256)
    tracekern(*arguments, "-o", "first.dat", "--", script)
    (folder / "else where").mkdir()
    spare = [os.open(os.devnull, os.O_RDONLY) for _ in range(100)]
    with busy_host():
        tracekern(*arguments, "--", script, cwd="else where", stderr=subprocess.STDOUT,
                  env={**os.environ, "TZ": "Asia/Tokyo"}, pass_fds=spare)
    for descriptor in spare:
        os.close(descriptor)
    first = (folder / "first.dat").read_bytes()
    assert len(first) > 512 << 10, "too small to have been streamed"
    assert first == (folder / "else where/trace.dat").read_bytes()


def test_list_shows_the_events_that_match():
    assert outcome(tracekern("list", "sched_sw*", "signal:*gen*")) == (
        0, b"sched:sched_switch\nsignal:signal_generate\n", b"")
    assert_one_line(tracekern("list", "sys_enter_opnat"), 2, "the nearest: sys_enter_openat")


def test_a_file_that_cannot_be_written_does_not_cost_the_rest(folder):
    long = "x" * 300
    spool = Frames((Channel.ENTRY, f"100644 {long}".encode()), (Channel.CONTENTS, b"lost"),
                   (Channel.ENTRY, b"100644 next"), (Channel.CONTENTS, b"kept"),
                   (Channel.SENT_ALL, b""))
    with pytest.raises(Failure, match=f"^cannot fetch {long}: File name too long$"):
        fetch.store_fetched(spool, [long, "next"])
    assert (folder / "next").read_text() == "kept"


def test_exec_fetches_files_and_folders(folder):
    script = ("mkdir -p out/empty; seq 200000 > 'out/a b'; : > out/run; chmod 755 out/run; "
              "ln -s run out/link; exit 3")
    result = tracekern("exec", "--fetch", "out/", "--fetch", "/proc/version", script)
    assert outcome(result) == (3, b"", b"")
    assert (folder / "out/a b").read_text().split() == [str(n) for n in range(1, 200001)]
    assert sorted(os.listdir("out")) == ["a b", "empty", "link", "run"]
    assert os.access("out/run", os.X_OK) and os.readlink("out/link") == "run"
    assert "6.12" in (folder / "version").read_text()


@pytest.mark.parametrize("leave", ["exit", "poweroff"])
def test_run_fetches_however_the_shell_is_left(folder, leave):
    result = tracekern("run", "--fetch", "note", input=f"echo hi > note; cd /; {leave}\n".encode())
    assert (result.returncode, (folder / "note").read_text()) == (0, "hi\n")


def test_a_missing_file_does_not_cost_the_others():
    result = tracekern("exec", "--fetch", "absent", "--fetch", "/etc/hosts", "true")
    assert_one_line(result, 125, "cannot fetch absent: No such file")
    assert os.listdir() == ["hosts"]


@pytest.mark.parametrize("entry, contents", [
    (b"100644 ../escaped", b""), (b"100644 out/../../escaped", b""), (b"100644 other", b""),
    (b"100644 out/up/escaped", b""), (b"100644 out/up", b""), (b"120777 out/new", b"../.."),
])
def test_a_fetched_name_cannot_leave_its_place(folder, monkeypatch, entry, contents):
    (folder / "here/out").mkdir(parents=True)
    (folder / "here/out/up").symlink_to(folder)
    monkeypatch.chdir("here")
    spool = Frames((Channel.ENTRY, entry), (Channel.CONTENTS, contents), (Channel.SENT_ALL, b""))
    with pytest.raises(Failure):
        fetch.store_fetched(spool, ["out"])
    assert (os.listdir(folder), os.listdir(), os.listdir("out")) == (["here"], ["out"], ["up"])
