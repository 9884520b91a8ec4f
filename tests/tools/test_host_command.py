"""./tracekern, run as a user runs it."""

import fcntl
import os
import random
import re
import select
import shlex
import shutil
import signal
import struct
import subprocess
import termios
from contextlib import contextmanager

import pytest

from command import assert_one_line, outcome, qemu_of, read_until, started, tracekern
from harness import TIMEOUT
from tracekern import build
from tracekern.console import plain_text

PROMPT = b"tracekern:/root# "
PANIC = "echo panic > /sys/kernel/debug/crash"


class Terminal:
    """`tracekern run` on a pseudo-terminal."""

    def __init__(self, process, master, slave, settings):
        self.process = process
        self._master, self._slave, self._settings = master, slave, settings

    def type(self, keys, until=None):
        self._master.write(keys)
        return read_until(self._master, until) if until else None

    def wait(self):
        """The exit status. However the command ends, it must have restored the terminal."""
        status = self.process.wait(TIMEOUT)
        assert termios.tcgetattr(self._slave) == self._settings
        return status


@contextmanager
def on_terminal(*arguments):
    master, slave = (open(end, "r+b", buffering=0) for end in os.openpty())
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("4H", 37, 113, 0, 0))
    settings = termios.tcgetattr(slave)
    with master, slave, started("run", *arguments, stdin=slave, stdout=slave, stderr=slave) as run:
        read_until(master, PROMPT)
        yield Terminal(run, master, slave, settings)


def test_exec_prints_nothing_of_its_own_and_fits_in_64_mib():
    assert outcome(tracekern("exec", "--memory", 64, "true")) == (0, b"", b"")


def test_exec_keeps_output_errors_and_status_apart():
    result = tracekern("exec", "echo 0; echo 'Kernel panic: no' >&2; echo -n 1; exit 42")
    assert outcome(result) == (42, b"0\n1", b"Kernel panic: no\n")


def test_exec_keeps_the_order_of_streams_that_share_a_file():
    result = tracekern("exec", "for i in 1 2 3; do echo o$i; echo e$i >&2; done",
                       stderr=subprocess.STDOUT)
    assert result.stdout.split() == b"o1 e1 o2 e2 o3 e3".split()


def test_exec_hides_the_console():
    result = tracekern("exec", "echo 'Kernel panic: no' > /dev/console; echo 7 > /dev/console")
    assert outcome(result) == (0, b"", b"")


def test_exec_passes_quotes_and_newlines_through():
    result = tracekern("exec", "echo \"it's\" '$HOME \"é\"'\necho two # comment")
    assert outcome(result) == (0, "it's $HOME \"é\"\ntwo\n".encode(), b"")


def test_exec_output_is_binary_safe(tmp_path):
    data = b"\r\n\n\r" + random.Random(1).randbytes(300_000)
    (tmp_path / "data").write_bytes(data)
    assert outcome(tracekern("exec", "--copy", tmp_path / "data", "cat data")) == (0, data, b"")


@pytest.mark.parametrize("command, status", [
    ("no-such-program", 127), ("kill -9 $$", 137), ("sleep 1000 &", 0), ("cat", 0),
])
def test_exec_ends_with_the_shell(command, status):
    assert tracekern("exec", command).returncode == status


def test_exec_reports_a_panic(tmp_path):
    result = tracekern("exec", f"echo before; {PANIC}; echo after", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (123, b"before\n")
    assert result.stderr.startswith(b"Kernel panic: ")
    assert b"syscall_dispatch" in result.stderr
    assert result.stderr.endswith(b": the kernel panicked; saved 0 events in crash.dat\n")


def test_exec_reports_a_guest_that_stops_early():
    result = tracekern("exec", "poweroff; sleep 1000")
    assert result.returncode == 122
    assert b"tracekern: the guest stopped before the command had finished\n" in result.stderr


def test_exec_times_out():
    assert_one_line(tracekern("exec", "--timeout", 0.5, "sleep 1000"), 124, "timed out after 0.5 s")


@pytest.mark.layer("posix")
def test_cpus_and_memory_reach_the_guest():
    result = tracekern("exec", "--cpus", 3, "--memory", "1G",
                       "grep -c ^processor /proc/cpuinfo; grep MemTotal /proc/meminfo")
    online, _, kilobytes, _ = result.stdout.split()
    assert online == b"3"
    assert 900 << 10 < int(kilobytes) <= 1024 << 10


@pytest.mark.parametrize("medium", [[], ["--iso"]], ids=["kernel", "iso"])
def test_copy_keeps_trees_links_and_modes(tmp_path, medium):
    tree = tmp_path / "a, tree"
    (tree / "deep").mkdir(parents=True)
    (tree / "deep/text").write_text("text\n")
    (tree / "link").symlink_to("deep/text")
    (tmp_path / "script").write_text("#!/bin/sh\necho ran\n")
    (tmp_path / "script").chmod(0o751)
    result = tracekern("exec", *medium, "--copy", "a, tree/", "--copy", "script",
                       "pwd; ./script; cat 'a, tree/link'; ls -l script", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"/root\nran\ntext\n-rwxr-x--x")


@pytest.mark.parametrize("medium", [[], ["--iso"]], ids=["kernel", "iso"])
def test_append_reaches_the_kernel(medium):
    result = tracekern("exec", *medium, "--append", "trace_event=sched:sched_switch",
                       "cat /sys/kernel/tracing/set_event")
    assert outcome(result) == (0, b"sched:sched_switch\n", b"")


def test_the_memory_that_a_refusal_suggests_is_enough(tmp_path):
    big = tmp_path / "big"
    big.write_bytes(b"x" * (70 << 20))
    refused = tracekern("exec", "--memory", 64, "--copy", big, "true")
    assert_one_line(refused, 125, "do not fit in 64 MiB")
    memory = int(re.search(rb"--memory (\d+)", refused.stderr)[1])
    result = tracekern("exec", "--memory", memory, "--copy", big, "ls -l big")
    assert str(70 << 20).encode() in result.stdout.split()


@pytest.mark.parametrize("arguments, status, text", [
    ([], 2, "required"),
    (["exec"], 2, "required"),
    (["walk"], 2, "invalid choice"),
    (["exec", "--cpus", "17", "true"], 2, "expected 1 to 16"),
    (["run", "--cpus", "two"], 2, "expected 1 to 16"),
    (["run", "--memory", "63"], 2, "expected 64 to 8192"),
    (["run", "--memory", "9G"], 2, "expected 64 to 8192"),
    (["run", "--timeout", "0"], 2, "expected seconds"),
    (["run", "--timeout", "nan"], 2, "expected seconds"),
    (["run", "--copy", "/"], 2, "no name"),
    (["run", "--copy", "docs", "--copy", "tools/docs"], 2, "cannot copy both"),
    (["run", "--copy", "absent"], 125, "cannot copy absent: No such file"),
    (["run", "--copy", os.devnull], 125, "not a file"),
])
def test_bad_arguments_get_one_line(arguments, status, text):
    assert_one_line(tracekern(*arguments, cwd=build.CHECKOUT), status, text)


def test_a_missing_build_gets_one_line(tmp_path):
    result = tracekern("exec", "true", env={**os.environ, "TRACEKERN_BUILD": str(tmp_path)})
    assert_one_line(result, 125, "is missing: run make")


def test_a_missing_qemu_gets_one_line(tmp_path):
    result = tracekern("exec", "true", env={**os.environ, "PATH": str(tmp_path)})
    assert_one_line(result, 125, "qemu-system-x86_64 is not installed")


def test_a_kernel_that_qemu_refuses_gets_one_line(tmp_path):
    (tmp_path / build.KERNEL).write_text("not a kernel")
    (tmp_path / build.INITRAMFS).symlink_to(build.product(build.INITRAMFS))
    result = tracekern("exec", "true", env={**os.environ, "TRACEKERN_BUILD": str(tmp_path)})
    assert_one_line(result, 125, "QEMU failed: qemu")


@pytest.mark.parametrize("arguments", [("exec", "seq 1000000"), ("run",), ("list",), ("--help",),
                                       ("record", "-e", "sched", "seq 1000000")], ids=" ".join)
def test_a_closed_output_pipe_ends_the_command_quietly(tmp_path, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as output:
        result = tracekern(*arguments, stdout=output, cwd=tmp_path)
    assert result.returncode in (128 + signal.SIGPIPE, -signal.SIGPIPE)
    assert re.fullmatch(rb"(tracekern: trace.dat: .* kept, 0 lost\n)?", result.stderr)


def test_a_full_disk_gets_one_line():
    with open("/dev/full", "wb") as full:
        result = tracekern("exec", "echo lost", stdout=full)
    assert outcome(result) == (125, None, b"tracekern: standard output: No space left on device\n")


def test_the_time_limit_holds_while_the_output_is_not_read():
    with started("exec", "--timeout", "3", "cat /dev/zero") as process:
        assert process.wait(TIMEOUT) == 124


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_output_streams_and_nothing_outlives_a_signal(tmp_path, number):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    with started("exec", "echo up; sleep 1000", env=environment, cwd=tmp_path) as process:
        read_until(process.stdout, b"up\n")
        with qemu_of(process) as qemu:
            process.send_signal(number)
            assert process.wait(TIMEOUT) == -number
            assert select.select([qemu], [], [], TIMEOUT)[0]
        assert process.stderr.read() == b""
    assert not list(tmp_path.iterdir())


def test_gdb_attaches_as_the_message_says():
    with started("exec", "--gdb", "echo resumed") as process:
        advice = read_until(process.stderr, b"\n").decode().partition("run: ")[2]
        assert "127.0.0.1" in advice
        session = subprocess.run(
            [*shlex.split(advice), "-batch", "-nx", "-ex", "hbreak kernel_main", "-ex", "continue",
             "-ex", "detach"], capture_output=True, text=True, timeout=TIMEOUT)
        assert "Breakpoint 1, kernel_main" in session.stdout
        assert process.communicate(timeout=TIMEOUT) == (b"resumed\n", b"")


def test_run_types_piped_input_and_ends_with_it():
    lines = [f"echo line{number}" for number in range(50)]
    result = tracekern("run", input="\n".join([*lines, "wc -c", "12345"]).encode())
    assert result.returncode == 0
    output = plain_text(result.stdout)
    assert re.findall(r"^line\d+$", output, re.MULTILINE) == [line[5:] for line in lines]
    assert re.search(r"^ *6$", output, re.MULTILINE)


def test_run_boots_the_iso():
    result = tracekern("run", "--iso", input=b"cat /sys/kernel/tracing/current_tracer\n")
    assert result.returncode == 0
    assert b"\nnop\r\n" in result.stdout


def test_run_reports_a_panic(tmp_path):
    result = tracekern("run", input=f"{PANIC}\n".encode(), cwd=tmp_path)
    assert result.returncode == 123
    assert result.stderr.endswith(b": the kernel panicked; saved 0 events in crash.dat\n")
    assert b"Kernel panic: " in result.stdout


def test_run_sends_ctrl_c_to_the_guest():
    with on_terminal() as terminal:
        terminal.type(b"cd /sys/kernel/tracing; echo u'p' > trace_marker; cat trace_pipe\r",
                      until=b": up\r\n")
        terminal.type(b"\x03", until=b"tracing# ")
        terminal.type(b"exit\r")
        assert terminal.wait() == 0


def test_run_passes_on_the_size_of_the_terminal():
    with on_terminal("--copy", shutil.which("busybox")) as terminal:
        assert b"\n37 113\r\n" in terminal.type(b"./busybox stty size\r", until=PROMPT)


def test_run_quits_on_its_key():
    with on_terminal() as terminal:
        terminal.type(b"\x1d")
        assert terminal.wait() == 0


def test_run_restores_the_terminal_when_it_is_terminated():
    with on_terminal() as terminal:
        terminal.process.terminate()
        assert terminal.wait() == -signal.SIGTERM


def test_the_kernels_banner_has_the_commands_version():
    version = tracekern("--version").stdout.strip()
    assert re.fullmatch(rb"tracekern \d+\.\d+\.\d+", version)
    assert version + b" (6.12" in tracekern("exec", "dmesg").stdout
