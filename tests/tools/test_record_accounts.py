"""Whatever a recorded command does to the tracer, each event is in the file or counted as lost."""

import os
import re
import subprocess

import pytest

from command import build_module, counts, events_in, report, tracekern
from harness import TORTURE
from tracefs import ROOT

pytestmark = pytest.mark.usefixtures("folder")

FILLER = "x" * 300

# It fires events with preemption off, so on one CPU the recorder cannot send them.
BURST = """#include <kernel/module.h>
#include <kernel/tracing.h>
static int count;
module_param(count, int, 0);
static int start(void) {
    preempt_disable();
    for (int i = 0; i < count; i++) trace_printk("burst %d", i);
    preempt_enable();
    return 0;
}
static void stop(void) {}
module_init(start); module_exit(stop); MODULE_LICENSE("GPL");
"""


def record(script, *options):
    """Returns the report, having checked it against the last line and the file's own counts."""
    functions = (f"cd {ROOT}; marks() {{ for i in $(seq $1 $2); do echo mark $i {FILLER}; done; }}")
    result = tracekern("record", "-e", "sys_enter_reboot", *options, "--", f"{functions}\n{script}")
    kept, lost = counts(result.stderr)
    text = report()
    statistics = subprocess.check_output(["trace-cmd", "report", "--stat"], text=True)
    assert events_in(text) == kept
    assert sum(map(int, re.findall(r"\b(?:overrun|dropped events): (\d+)", statistics))) == lost
    return result, text, lost


def marks_in(text):
    return [int(number) for number in re.findall(r"mark (\d+) ", text)]


def marked_losses(text):
    return sum(map(int, re.findall(r"(\d+) EVENTS DROPPED", text)))


@pytest.mark.parametrize("change", [
    "echo >trace", "echo >per_cpu/cpu0/trace; echo >per_cpu/cpu1/trace",
    "echo 8 >buffer_size_kb", "echo 4096 >buffer_size_kb",
    "echo 64 >buffer_subbuf_size_kb", "echo local >trace_clock",
    "echo 1 >snapshot", "echo 1 >snapshot; echo 2 >snapshot", "echo 1 >snapshot; echo 0 >snapshot",
    "echo 1 >snapshot; echo 8 >buffer_size_kb",
    "head -n 20 trace_pipe >/dev/null",
    "for cpu in 0 1; do timeout 0.1 cat per_cpu/cpu$cpu/trace_pipe_raw; done >/dev/null",
    "echo nooverwrite >trace_options; echo 8 >buffer_size_kb", "echo 100 >buffer_percent",
])
def test_nothing_is_lost_to(change):
    _, text, lost = record("".join(f"marks {first} {first + 99} >trace_marker; {change}\n"
                                   for first in (1, 101, 201)))
    assert (marks_in(text), lost) == (list(range(1, 301)), 0)


def test_a_snapshot_trigger_on_every_event_leaves_them_in_order():
    _, text, lost = record("echo snapshot >events/ftrace/print/trigger; marks 1 999 >trace_marker")
    assert (marks_in(text), lost) == (list(range(1, 1000)), 0)
    assert os.path.getsize("trace.dat") < 1 << 20


def test_the_commands_own_view_of_the_tracer_is_whole():
    result, _, _ = record("marks 1 2000 >trace_marker; sleep 0.05; grep -c mark trace")
    assert result.stdout == b"2000\n"


def test_instances_are_recorded_even_if_they_are_removed_or_made_again():
    _, text, lost = record("""mkdir instances/stays instances/goes
        echo 512 >instances/stays/buffer_subbuf_size_kb; echo 8 >instances/goes/buffer_size_kb
        marks 1 100 >instances/goes/trace_marker; rmdir instances/goes
        marks 101 4000 >instances/stays/trace_marker; marks 4001 4010 >trace_marker
        mkdir instances/goes; marks 4011 4020 >instances/goes/trace_marker""")
    assert (marks_in(text), lost) == (list(range(1, 4021)), 0)
    assert (text.count("goes: "), text.count("stays: ")) == (110, 3900)


def test_records_of_an_earlier_clock_are_kept_apart():
    _, text, lost = record("marks 1 9 >trace_marker; echo counter >trace_clock\n"
                           "marks 10 12 >trace_marker; echo mono >trace_clock")
    earlier = [line for line in text.splitlines() if line.startswith("@local: ")]
    assert (marks_in("".join(earlier)), len(marks_in(text)), lost) == (list(range(1, 10)), 12, 0)
    assert re.findall(r" (\d+): print: .* mark 1[012] ", text) == ["1", "2", "3"]


def test_killing_the_recorder_keeps_the_recording():
    result, text, _ = record("marks 1 9 >trace_marker; kill -KILL $PPID; sleep 100")
    assert (result.returncode, marks_in(text)) == (125, list(range(1, 10)))
    assert b"recorder ended before the command" in result.stderr


@pytest.mark.parametrize("cpus", [1, 2])
def test_a_flood_of_large_markers_is_kept_whole(cpus):
    script = "busybox dd if=/dev/zero of=trace_marker bs=4054 count=4000"
    _, text, lost = record(script, "--cpus", cpus, "--with", "busybox")
    assert (events_in(text), lost) == (4000, 0)


@pytest.mark.layer("modules")
@pytest.mark.parametrize("option", ["overwrite", "nooverwrite"])
def test_a_burst_larger_than_the_ring_is_kept(tmp_path, option):
    (tmp_path / "burst.c").write_text(BURST)
    build_module(tmp_path, "burst.c")
    burst = "insmod /root/burst.ko count=5000; rmmod burst"
    _, text, lost = record(f"echo {option} >trace_options; {burst}; sleep 0.05\n"
                           f"marks 1 1 >trace_marker; {burst}",
                           "-b", 16, "--copy", "burst.ko", "--cpus", 1)
    numbers = [int(number) for number in re.findall(r"burst +(\d+)", text)]
    assert (numbers, lost) == (2 * list(range(5000)), 0)


def test_what_is_overwritten_before_the_recorder_starts_is_counted_and_marked():
    _, text, lost = record("true", "--append", "trace_event=kmem:* trace_buf_size=8K", "--cpus", 1)
    assert marked_losses(text) == lost > 0


CHANGES = """while [ ! -e /tmp/done ]; do
    echo >trace; echo 1 >snapshot; echo 24 >buffer_size_kb; echo 8 >buffer_subbuf_size_kb
    echo 1 >snapshot; echo 2 >snapshot; echo global >trace_clock; echo 200 >buffer_size_kb
    echo 4 >buffer_subbuf_size_kb; echo 0 >snapshot; echo local >trace_clock
    timeout 0.01 cat trace_pipe >/dev/null
done"""


def test_the_counts_add_up_when_the_tracer_changes_under_busy_writers():
    rounds = 40000 if TORTURE else 2000
    result, text, lost = record(
        f"{CHANGES} & changer=$!\n"
        f"for i in 1 2 3; do (n=0; while [ $((n += 1)) -le {rounds} ]; do : </etc/hosts; done) & "
        "all=\"$all $!\"; done\n"
        "wait $all; touch /tmp/done; wait $changer; echo 0 >tracing_on; cat per_cpu/*/totals",
        "-e", "raw_syscalls", "--cpus", 4)
    written = sum(map(int, re.findall(rb"\bwritten: (\d+)", result.stdout)))
    assert events_in(text) + lost == written > 3 * rounds


def test_a_loss_before_a_record_that_fills_its_page_has_its_count(tmp_path):
    tracekern("exec", f"cd {ROOT}; head -c 4054 /dev/zero >/tmp/f; echo 16 >buffer_size_kb\n"
              "for i in $(seq 50); do cat /tmp/f; done >trace_marker; echo panic >../debug/crash",
              "--cpus", 1)
    text = report("crash.dat")
    assert events_in(text) + marked_losses(text) == 50 > events_in(text)
