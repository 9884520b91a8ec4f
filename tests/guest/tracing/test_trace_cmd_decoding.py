"""`trace-cmd report` decodes every event to the values that `trace` shows."""

import base64
import gzip
import re
from typing import NamedTuple

import pytest

import every_event
from harness import Guest, blank_disk
from tracefs import ROOT

pytestmark = pytest.mark.layer("bpf", "capture", "modules", "net")

ENABLE = f"""set -e; cd {ROOT}
{every_event.DEFINE}
echo 1 >events/enable
"""

# Typing this script is what fires the serial port's interrupt.
FIRE = f"""set -e; cd {ROOT}
{every_event.FIRE}
echo 0 >tracing_on; echo 0 >events/enable
cat trace >/tmp/trace
cd /tmp; trace-cmd extract >log 2>&1
"""

HEAD = re.compile(r"^ *(.*)-(\d+) +\[(\d{3})\] (?:\S{5} )? *(\d+\.\d{6}): ", re.MULTILINE)


class Event(NamedTuple):
    cpu: int
    time: str
    task: str
    pid: int
    name: str
    text: str


def parse(listing, name_and_text):
    """The events of a listing, CPU by CPU."""
    parts = HEAD.split(listing)[1:]
    events = [Event(int(cpu), time, task, int(pid), *name_and_text(body.strip()))
              for task, pid, cpu, time, body in zip(*[iter(parts)] * 5)]
    return sorted(events, key=lambda event: event.cpu)


def as_reported(body):
    name, _, text = body.partition(":")
    return name, text.strip()


def as_traced(body):
    """`trace` leaves out the names of some events."""
    if match := re.fullmatch(r"sys_(\w+)\((.*)\)", body):
        return f"sys_enter_{match[1]}", match[2]
    if match := re.fullmatch(r"sys_(\w+) -> (.*)", body):
        return f"sys_exit_{match[1]}", match[2]
    if body.startswith("tracing_mark_write:"):
        return "print", body
    if body.startswith("<stack trace>"):
        return "kernel_stack", body
    return as_reported(body)


def words(event):
    """The names and values, without what the two printers merely spell differently."""
    text = re.sub(r"(?<=\w)/0x\w+| \[\w+\]", "", event.text)  # a symbol's size and module
    text = re.sub(r"\b0x|\(nil\)", "0", text)
    return [word.lstrip("0") for word in re.split(r",? +|=", text)]


def frames(event):
    return re.findall(r"=> ([\w.]+)", event.text)


def fetch(guest, command):
    packed = guest.check_busybox(f"cd /tmp; {{ {command}; }} 2>&1 | gzip -1 | base64")
    return gzip.decompress(base64.b64decode(packed)).decode()


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    guest = Guest(programs=["trace-cmd", *every_event.programs()], qemu_arguments=blank_disk(),
                  files=every_event.files(tmp_path_factory.mktemp("modules")))
    try:
        guest.check_busybox(ENABLE)
        guest.check_busybox(FIRE)
        yield guest
    finally:
        guest.close()


@pytest.fixture(scope="module")
def traced(guest):
    return parse(fetch(guest, "cat trace"), as_traced)


@pytest.fixture(scope="module")
def reported(guest):
    """By the formats alone."""
    return parse(fetch(guest, "trace-cmd report -N"), as_reported)


@pytest.fixture(scope="module")
def reported_by_plugins(guest):
    return fetch(guest, "trace-cmd report")


def test_every_format_parses(guest):
    assert guest.run("trace-cmd check-events") == ("", 0)
    assert guest.run("trace-cmd report --check-events -i /tmp/trace.dat") == ("", 0)


def test_every_event_was_fired(guest, traced):
    available = set(re.findall(r":(\w+)", guest.check(f"cat {ROOT}/available_events")))
    assert {"sample_message", "sizes", "texts", "sys_enter_splice"} <= available
    fired = {event.name for event in traced}
    assert (available | {"print", "kernel_stack"}) - fired - every_event.MAY_STAY_SILENT == set()


def test_both_list_the_same_events(traced, reported):
    assert [event[:-1] for event in reported] == [event[:-1] for event in traced]


def test_fields_have_the_same_values(traced, reported):
    differences = {ours.name: (ours.text, theirs.text) for ours, theirs in zip(traced, reported)
                   if ours.name not in ("kernel_stack", "texts") and words(ours) != words(theirs)}
    assert not differences, "\n".join(map(str, differences.items()))


def test_stacks_have_the_same_frames(traced, reported_by_plugins):
    reported = parse(reported_by_plugins, as_reported)
    ours, theirs = ([frames(event) for event in events if event.name == "kernel_stack"]
                    for events in (traced, reported))
    assert ours == theirs and all(ours)
    assert min(map(len, ours)) < 8 < max(map(len, ours))  # the format names eight


def test_synthetic_stack_is_reported_as_addresses(guest, traced, reported):
    symbols = {name: int(address, 16) for address, name
               in re.findall(r"^(\w+) . (\S+)", fetch(guest, "cat /proc/kallsyms"), re.MULTILINE)}
    ours, theirs = ([event.text.split(" stack=") for event in events if event.name == "texts"]
                    for events in (traced, reported))
    assert len(ours) == len(theirs) == 2
    for (strings, stack), (their_strings, their_stack) in zip(ours, theirs):
        assert strings.split() == their_strings.replace(",", "").split()
        addresses = [symbols[name] + int(offset, 16)
                     for name, offset in re.findall(r"=> (\S+)\+(\w+)", stack)]
        assert addresses == [int(word, 0) for word in re.findall(r"\w+", their_stack)] != []


def test_report_with_plugins_has_no_complaint(traced, reported_by_plugins):
    assert len(parse(reported_by_plugins, as_reported)) == len(traced)
    assert HEAD.split(reported_by_plugins)[0] == "cpus=2\n"
    assert not re.search("FAILED|UNKNOWN|CANT FIND", reported_by_plugins)
