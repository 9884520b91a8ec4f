"""Runs ./tracekern as a user does, and reads what it leaves."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from harness import PROJECT, TIMEOUT
from tracekern.signals import FATAL

COMMAND = [sys.executable, str(PROJECT / "tracekern")]


def tracekern(*arguments, **options):
    options = {"input": b"", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([*COMMAND, *map(str, arguments)], timeout=TIMEOUT, **options)


def outcome(result):
    return result.returncode, result.stdout, result.stderr


def as_in_the_foreground():
    """A background job inherits SIGINT and SIGQUIT ignored, and one under nohup SIGHUP."""
    for number in FATAL:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def started(*arguments, **options):
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
               "preexec_fn": as_in_the_foreground, **options}
    with subprocess.Popen([*COMMAND, *arguments], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(stream, text):
    data = b""
    while text not in data:
        assert select.select([stream], [], [], TIMEOUT)[0], f"no {text} in {data}"
        more = os.read(stream.fileno(), 4096)
        assert more, f"no {text} in {data}"
        data += more
    return data


def qemu_of(process):
    """A descriptor for the command's QEMU, which becomes readable when that has exited."""
    pid = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()
    return open(os.pidfd_open(int(pid)), "rb", buffering=0)


def assert_one_line(result, status, text):
    assert (result.returncode, result.stdout) == (status, b"")
    assert re.fullmatch(rf"tracekern: .*{re.escape(text)}.*\n", result.stderr.decode())


def build_module(folder, source):
    """Compile a C file, which may be named relative to `folder`. Returns the module, in there."""
    result = tracekern("module", source, cwd=folder)
    assert result.returncode == 0, result.stderr.decode()
    return folder / f"{Path(source).stem}.ko"


def report(path="trace.dat"):
    return subprocess.run(["trace-cmd", "report", "-i", path], check=True, text=True,
                          stdout=subprocess.PIPE, timeout=TIMEOUT).stdout


def counts(stderr):
    """The events that `record` says it kept and lost."""
    found = re.search(rb"([\d,]+) events? kept, ([\d,]+) lost", stderr)
    assert found, stderr
    return tuple(int(number.replace(b",", b"")) for number in found.groups())


def record(*arguments):
    """Makes trace.dat, and returns the events kept and lost."""
    result = tracekern("record", *arguments)
    assert result.returncode == 0, result.stderr
    return counts(result.stderr)


def environment(folder, with_trace_cmd):
    """One in which trace-cmd works, or fails."""
    if with_trace_cmd:
        return os.environ
    (folder / "trace-cmd").symlink_to("/bin/false")
    return {**os.environ, "PATH": f"{folder}:{os.environ['PATH']}"}


def events_in(text):
    return len(re.findall(r"\[\d+\].* \d+(?:\.\d+)?: ", text))
