"""No record carries a byte of what the ring, the stack or a CPU's scratch buffer held before."""

import re

import pytest

import every_event
from command import build_module
from harness import APPLETS, PROJECT, Guest, blank_disk
from tracefs import ROOT

pytestmark = pytest.mark.layer("bpf", "capture", "modules", "net")

# `direct` builds records in its ring. A pid list makes `scratch` build them elsewhere and copy
# them, as filters and triggers do.
INSTANCES = ["direct", "scratch"]

PREPARE = rf"""set -e; cd {ROOT}
{every_event.DEFINE}
insmod /root/poison.ko
mkdir instances/direct instances/scratch
echo 30000 >instances/scratch/set_event_notrace_pid
echo traceon >instances/scratch/events/ftrace/print/trigger
for instance in instances/*; do
    echo 4096 >$instance/buffer_size_kb
    echo stacktrace >$instance/events/poison/careless/trigger
    for mask in 1 2; do
        tr '\0' '\245' </dev/zero |
            taskset $mask dd of=$instance/trace_marker bs=4000 count=1100 iflag=fullblock
    done
    echo >$instance/trace
done
"""

# The line that it reads fires the serial port's interrupt.
FIRE = f"""export PATH={APPLETS}:$PATH; set -e
echo ready; read line
{every_event.FIRE}
for width in 1 2 3 4 201 202 203 204; do
    for file in /proc/poison instances/*/trace_marker; do printf %${{width}}s x >$file; done
done
"""


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    """The events that there are, and for each source {event: "clean" or a stray byte's offset}."""
    folder = tmp_path_factory.mktemp("modules")
    files = {**every_event.files(folder), "/root/fire": FIRE,
             "/root/poison.ko": build_module(folder,
                                             PROJECT / "tests/guest/tracing/modules/poison.c")}
    guest = Guest(files=files, programs=every_event.programs(), memory=256,
                  qemu_arguments=blank_disk())
    try:
        guest.check_busybox(PREPARE)
        available = set(re.findall(r":(\w+)", guest.check(f"cat {ROOT}/available_events")))
        guest.start(f"/usr/bin/unclaimed-bytes '{APPLETS}/sh /root/fire' {' '.join(INSTANCES)}")
        guest.expect("ready")
        guest.send("\n")
        output, status = guest.finish()
    finally:
        guest.close()
    assert status == 0, output
    return available, {source: dict(re.findall(rf"^{source} (\w+) (\w+)$", output, re.MULTILINE))
                       for source in ["perf", *INSTANCES]}


@pytest.mark.parametrize("source", ["perf", *INSTANCES])
def test_every_byte_that_no_value_claims_is_zero(outcome, source):
    available, verdicts = outcome
    own = {"print", "kernel_stack"} if source in INSTANCES else set()
    assert {name: at for name, at in verdicts[source].items() if at != "clean"} == {}
    assert (available | own) - every_event.MAY_STAY_SILENT - set(verdicts[source]) == set()
