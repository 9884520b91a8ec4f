"""Histograms in the running kernel."""

import re

import pytest

import manual
from command import report, tracekern
from harness import TORTURE
from tracefs import ROOT, in_tracefs, records

pytestmark = pytest.mark.layer("analysis")

KILL = "events/syscalls/sys_enter_kill"


def totals(text):
    return [tuple(map(int, found)) for found in
            re.findall(r"Hits: (\d+)\s+Entries: (\d+)\s+Dropped: (\d+)", text)]


def test_the_manual_measures_wake_up_latency(guest):
    output = in_tracefs(guest, "".join(manual.examples("docs/histograms.md", "guest"))
                        + "echo left:; cat synthetic_events events/sched/*/hist")
    powers = re.findall(r"{ comm: sleep +, usecs: ~ 2\^(\d+) *} hitcount: +(\d+)", output)
    worst = [int(usecs) for usecs in re.findall(r"\tmax: +(\d+)  prev_comm: \S", output)]
    (fired, _, _), (switches, tasks, _) = totals(output)
    assert tasks == len(worst) == 5
    assert sum(int(count) for _, count in powers) == fired == switches >= 5
    assert int(powers[-1][0]) == (max(worst) - 1).bit_length()
    assert output.rstrip().endswith("left:")


def test_every_hit_of_racing_tasks_is_counted_or_dropped(guest):
    output = in_tracefs(guest, f"""echo 'hist:keys=sig if sig == 0' >{KILL}/trigger
        echo 'hist:keys=common_timestamp:size=128:clock=counter if sig == 0' >>{KILL}/trigger
        for task in 1 2 3 4; do (for i in $(seq 500); do kill -0 $$; done) & done; wait
        cat {KILL}/hist; echo >{KILL}/trigger""")
    assert totals(output) == [(2000, 1, 0), (128, 128, 2000 - 128)]


def test_keys_print_with_the_names_of_tasks_calls_and_functions(guest):
    output = in_tracefs(guest, f"""calls=events/raw_syscalls/sys_enter
        echo 'hist:keys=common_pid.execname,id.syscall if id == 62' >$calls/trigger
        echo 'hist:keys=common_stacktrace' >{KILL}/trigger
        printf killer >/proc/$$/comm; kill -0 $$; echo pid=$$
        cat $calls/hist {KILL}/hist; echo >$calls/trigger; echo >{KILL}/trigger""")
    pid = int(re.search(r"pid=(\d+)", output)[1])
    assert f"{{ common_pid: {'killer':16}[{pid:10}], id: {'sys_kill':30}[ 62] }}" in output
    assert re.search(r"{ common_stacktrace:\n {9}__x64_sys_kill\+0x\w+/0x\w+\n", output)


def test_a_snapshot_ends_with_the_marker_that_took_it(guest):
    output = in_tracefs(guest, """echo >trace; marker=events/ftrace/print/trigger
        echo 'hist:keys=buf:one=1:onmax($one).snapshot() if buf ~ "stop*"' >$marker
        for text in go stop later 'stop again'; do echo $text >trace_marker; done
        cat snapshot; echo >$marker; echo 0 >snapshot""")
    assert [record.text.split(": ")[1] for record in records(output)] == ["go", "stop"]


def test_a_refusal_points_at_its_cause(guest):
    output = in_tracefs(guest, f"""echo 'hist:keys=sig:x=pid/0' >>{KILL}/trigger; cat error_log""")
    assert ("hist:syscalls:sys_enter_kill: error: Division by zero\n"
            "  Command: hist:keys=sig:x=pid/0\n"
            "                               ^") in output


def test_16000_events_can_be_defined_recorded_and_recovered(tmp_path):
    first = 1 if TORTURE else 15901
    script = f"""cd {ROOT}
        for i in $(seq 16000); do echo e$i int pid; done >>synthetic_events
        for i in $(seq {first} 16000); do echo 1 >events/synthetic/e$i/enable; done
        grep -c ^synthetic: set_event
        echo 'hist:keys=common_pid:v=common_pid:onmax($v).trace(e16000,$v)' \\
            >events/ftrace/print/trigger
        echo fire >trace_marker; echo panic >../debug/crash"""
    assert tracekern("exec", script, cwd=tmp_path).stdout == b"%d\n" % (16001 - first)
    assert " e16000: " in report(tmp_path / "crash.dat")
