"""What the tests of tracing share."""

import re
from typing import NamedTuple

ROOT = "/sys/kernel/tracing"

LINE = re.compile(r"^ *(.*)-(\d+) +\[(\d{3})\] (\S{5}) +(\d+(?:\.\d{6})?): (.*)$", re.MULTILINE)

RESET = f"""cd {ROOT}
echo >set_event; echo >set_event_pid; echo >set_event_notrace_pid; echo 1 >tracing_on
echo ffffffff >tracing_cpumask; echo overwrite >trace_options; echo noevent-fork >trace_options
echo 1408 >buffer_size_kb; echo local >trace_clock; echo >error_log
"""


class Record(NamedTuple):
    task: str
    pid: int
    cpu: int
    flags: str
    time: float
    text: str


def records(text):
    return [Record(task, int(pid), int(cpu), flags, float(time), body)
            for task, pid, cpu, flags, time, body in LINE.findall(text)]


def marks(text):
    return re.findall(r": tracing_mark_write: (.*)", text)


def numbered(text, cpu):
    return [int(number) for number in re.findall(rf"\[{cpu:03}\].* mark (\d+)$", text, re.M)]


def marking(cpu, count):
    """A line of script that writes numbered markers, which numbered() finds again."""
    return (f"taskset {1 << cpu} sh -c 'for i in $(seq {count}); do echo mark $i; done' "
            f">{ROOT}/trace_marker\n")


def numbers(text):
    """The "name: number" lines of a file such as `stats`."""
    return {name: int(value) for name, value in re.findall(r"^([a-zA-Z ]+): +(\d+)$", text, re.M)}


def in_tracefs(guest, script, **options):
    """Run a BusyBox script in the tracing directory, with its settings as they are at boot."""
    return guest.run_busybox(RESET + script, **options).output
