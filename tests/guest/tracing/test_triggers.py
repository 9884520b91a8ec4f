"""Triggers, stacks, snapshots and instances in the running kernel."""

import re

import pytest
from tracefs import in_tracefs, marks, numbers, records

SIGNAL = "events/signal/signal_generate"


def stacks(text):
    return [re.findall(r" => (\S+)", block) for block in re.findall(r"(?m)(?:^ => .*\n)+", text)]


@pytest.mark.layer("analysis")
def test_a_stack_starts_where_the_event_was_fired_and_ends_at_the_entry(guest):
    stack, = stacks(in_tracefs(guest, """echo stacktrace:1 >events/syscalls/sys_enter_kill/trigger
        kill -0 $$; kill -0 $$; cat trace
        echo '!stacktrace' >events/syscalls/sys_enter_kill/trigger"""))
    assert stack[:2] == ["__x64_sys_kill", "syscall_dispatch"]
    assert not any(frame.startswith("0x") for frame in stack)


def test_a_stack_goes_on_through_an_interrupt(guest):
    found = stacks(in_tracefs(guest, """echo 1 >options/stacktrace
        taskset -p 1 $$ >/dev/null; echo 2 >tracing_cpumask  # so no tick meets tracefs at work
        echo local_timer_entry >set_event
        until grep -q cpu_wait_for_interrupt trace; do sleep 0.1; done
        echo >set_event; echo 0 >options/stacktrace; cat trace"""))
    assert any("cpu_wait_for_interrupt" in stack[1:] for stack in found)
    assert not any(frame.startswith(("trace_", "__trace", "0x"))
                   for stack in found for frame in stack)


@pytest.mark.layer("analysis")
def test_a_marker_fires_triggers(guest):
    snapshot, trace = in_tracefs(guest, """t=events/ftrace/print/trigger
        echo 'snapshot if buf ~ "two*"' >$t; echo 'stacktrace if buf ~ "three*"' >$t
        for word in one two three; do echo $word >trace_marker; done
        cat snapshot; echo @; cat trace
        echo '!snapshot' >$t; echo '!stacktrace' >$t; echo 0 >snapshot""").split("@\n")
    assert (marks(snapshot), marks(trace)) == (["one", "two"], ["three"])
    assert stacks(trace)[0][0] == "tracing_mark_write"


@pytest.mark.layer("analysis")
def test_one_event_switches_anothers_histogram(guest):
    assert numbers(in_tracefs(guest, f"""trap : 10 12; k=events/syscalls/sys_enter_kill
        d=events/signal/signal_deliver
        echo 'hist:keys=sig:pause' >$k/trigger
        echo 'enable_hist:syscalls:sys_enter_kill if sig == 10' >{SIGNAL}/trigger
        echo 'disable_hist:syscalls:sys_enter_kill if sig == 12' >$d/trigger
        for signal in 0 10 0 0 12 0; do kill -$signal $$; done; tr -d ' ' <$k/hist | sed 's/:/: /'
        echo '!enable_hist:syscalls:sys_enter_kill' >{SIGNAL}/trigger; : >$k/trigger
        echo '!disable_hist:syscalls:sys_enter_kill' >$d/trigger
        """))["Hits"] == 3


def test_pause_on_trace_stops_recording_while_the_file_is_open(guest):
    output = in_tracefs(guest, """echo 1 >options/pause-on-trace
        exec 3<trace 4<trace; echo first 2>/dev/null >trace_marker; exec 3<&-
        cat tracing_on; echo second 2>/dev/null >trace_marker; exec 4<&-
        cat tracing_on; echo third >trace_marker; echo 0 >options/pause-on-trace; cat trace""")
    assert (output.split()[:2], marks(output)) == (["1", "1"], ["third"])


@pytest.mark.layer("analysis")
def test_instances_have_their_own_events_filters_and_settings(guest):
    top, one, two = in_tracefs(guest, f"""trap : 10 12; mkdir instances/one instances/two
        echo 'sig == 10' >instances/one/{SIGNAL}/filter; echo 1 >instances/one/{SIGNAL}/enable
        echo 'sig == 12' >instances/two/{SIGNAL}/filter; echo 1 >instances/two/{SIGNAL}/enable
        echo counter >instances/two/trace_clock; echo 16 >instances/two/buffer_subbuf_size_kb
        kill -10 $$; kill -12 $$; echo top >trace_marker
        cat trace; echo @; cat instances/one/trace; echo @
        cat instances/two/trace instances/two/events/header_page
        rmdir instances/one instances/two""").split("@\n")
    assert [[record.text[:23] for record in records(text)] for text in (top, one, two)] == [
        ["tracing_mark_write: top"], ["signal_generate: sig=10"], ["signal_generate: sig=12"]]
    assert re.search(r"\] \S{5} +\d+: signal", two) and "size:16368;" in two


def test_a_removed_instance_leaves_its_directories_empty_and_frees_its_memory(guest):
    output = in_tracefs(guest, """grep MemFree /proc/meminfo
        for round in 1 2 3 4 5; do
            mkdir instances/x; echo 1 >instances/x/snapshot; echo 1 >instances/x/events/sched/enable
            (cd instances/x/events; rmdir $OLDPWD/instances/x; cat enable)
        done; grep MemFree /proc/meminfo""")
    before, after = map(int, re.findall(r"MemFree: +(\d+)", output))
    assert output.count("No such file or directory") == 5
    assert before - after < 512


@pytest.mark.parametrize("clock", ["local", "global", "counter", "mono", "x86-tsc"])
def test_each_clock_orders_records_across_cpus(guest, clock):
    output = in_tracefs(guest, f"""echo stale >trace_marker; echo {clock} >trace_clock
        for i in 1 2 3 4; do taskset $((i % 2 + 1)) sh -c "echo $i >trace_marker"; done
        cat trace_clock trace""")
    assert f"[{clock}]" in output and marks(output) == list("1234")
    assert (clock in ("counter", "x86-tsc")) != bool(re.search(r"\d\.\d{6}: ", output))


@pytest.mark.layer("capture")
def test_poll_on_pages_waits_for_buffer_percent(guest):
    assert in_tracefs(guest, """echo 16 >buffer_size_kb; echo 100 >buffer_percent
        ready() { read -t 0 <per_cpu/cpu0/trace_pipe_raw; echo $?; }
        flood() { taskset 1 sh -c "for i in \\$(seq $1); do echo x; done >trace_marker"; }
        flood 200; ready; echo 50 >buffer_percent; ready
        echo >trace; echo 0 >buffer_percent; ready; flood 1; ready
        echo 50 >buffer_percent""").split() == ["1", "0", "1", "0"]
