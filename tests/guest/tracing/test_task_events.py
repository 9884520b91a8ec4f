"""The scheduler's, signals', interrupts', locks' and log's events fire, with the right values."""

import re

import pytest

from tracefs import ROOT as TRACING, in_tracefs, records


def trace(guest, events, command):
    """Returns the command's words of output, and the trace that it left."""
    guest.check(f"echo > {TRACING}/trace; echo '{events}' > {TRACING}/set_event")
    output = guest.check(f"{command}; echo > {TRACING}/set_event")
    return output.split(), guest.check(f"cat {TRACING}/trace")


def assert_in_order(text, patterns):
    position = 0
    for pattern in patterns:
        match = re.compile(pattern).search(text, position)
        assert match, f"no {pattern!r} after position {position} in:\n{text}"
        position = match.end()


def test_the_life_of_a_process(guest):
    (parent, child, _), text = trace(guest, "sched:* task:*", "task-events life")
    assert_in_order(text, [
        rf"task_newtask: pid={child} comm=task-events clone_flags=0 oom_score_adj=0\n",
        rf"sched_process_fork: comm=task-events pid={parent} "
        rf"child_comm=task-events child_pid={child}\n",
        rf"sched_wakeup_new: comm=task-events pid={child} prio=120 target_cpu=000\n",
        rf"task_rename: pid={child} oldcomm=task-events newcomm=renamed oom_score_adj=0\n",
        rf"\[000\].*sched_switch: prev_comm=renamed prev_pid={child} prev_prio=125 prev_state=R\+ ",
        rf"sched_migrate_task: comm=renamed pid={child} prio=125 orig_cpu=0 dest_cpu=1\n",
        rf"\[001\].*sched_switch: prev_comm=renamed prev_pid={child} prev_prio=125 prev_state=T ",
        rf"-{parent} .*sched_waking: comm=renamed pid={child} prio=125 target_cpu=001\n",
        rf"sched_wakeup: comm=renamed pid={child} prio=125 target_cpu=001\n",
        rf"sched_process_exec: filename=/bin/sleep pid={child} old_pid={child}\n",
        rf"sched_process_exit: comm=sleep pid={child} prio=125\n",
        rf"prev_comm=sleep prev_pid={child} prev_prio=125 prev_state=Z ",
        rf"sched_process_free: comm=sleep pid={child} prio=125\n",
    ])
    assert f"sched_process_wait: comm=task-events pid={child} prio=120\n" in text
    assert re.search(r"prev_state=S ==> next_comm=swapper/\d next_pid=0 next_prio=120\n", text)
    assert re.search(r"<idle>-0 .*prev_comm=swapper/\d prev_pid=0 prev_prio=120 prev_state=R ",
                     text)


def test_signals_say_what_became_of_them(guest):
    (pid, handler, _), text = trace(guest, "signal:*", "task-events signals")
    target = f"comm=task-events pid={pid}"
    assert re.findall(rf"-{pid} .* (signal_.* sig=(?:10|23) .*)", text) == [
        f"signal_generate: sig=23 errno=0 code=0 {target} grp=1 res=1",
        f"signal_generate: sig=10 errno=0 code=0 {target} grp=1 res=0",
        f"signal_generate: sig=10 errno=0 code=0 {target} grp=1 res=2",
        f"signal_deliver: sig=10 errno=0 code=0 sa_handler={handler} sa_flags=4000004",
        f"signal_generate: sig=10 errno=0 code=-6 {target} grp=0 res=0",
        f"signal_deliver: sig=10 errno=0 code=-6 sa_handler={handler} sa_flags=4000004",
    ]


def test_typing_interrupts(guest):
    _, text = trace(guest, "irq:*", "true")
    assert_in_order(text, [r" d.h.* irq_handler_entry: irq=4 name=ttyS0\n",
                           r" d.h.* irq_handler_exit: irq=4 ret=handled\n"])


def test_an_idle_cpu_halts_and_keeps_ticking(guest):
    # A stalled host skips ticks, so this waits until each CPU has woken from a few halts by one.
    woken = f"grep -A1 -h timer_exit {TRACING}/per_cpu/cpu$c/trace | grep -c state=4294967295"
    _, text = trace(guest, "irq_vectors:* power:*",
                    f"for c in 0 1; do until [ $({woken}) -ge 4 ]; do sleep 0.1; done; done")
    for cpu in 0, 1:
        assert_in_order(text, [rf"<idle>-0 +\[00{cpu}\] {event}\n" for event in (
            rf"d.* cpu_idle: state=1 cpu_id={cpu}",
            r"d.h.* local_timer_entry: vector=236",
            r"d.h.* local_timer_exit: vector=236",
            rf"d.* cpu_idle: state=4294967295 cpu_id={cpu}",
        )] * 2)


@pytest.mark.layer("posix")
def test_contended_locks(guest):
    """Whether two CPUs collide is up to the host, so the load runs until they have."""
    guest.check_busybox(f"""
        cd {TRACING}; echo > trace; echo 'lock:*' > set_event
        until grep -q SPIN trace && grep -q MUTEX trace; do task-events contend; done
        echo > set_event""")
    for kind in "SPIN", "MUTEX":
        begin = guest.check_busybox(f"grep {kind} {TRACING}/trace | head -n 1")
        pid, lock = re.search(rf"-(\d+) .*contention_begin: (\w+) \(flags={kind}\)", begin).groups()
        guest.check_busybox(f"grep -q -- '-{pid} .*contention_end: {lock} (ret=0)' {TRACING}/trace")


@pytest.mark.layer("posix")
def test_log_lines(guest):
    _, text = trace(guest, "printk:console", "echo '<3>a line' > /dev/kmsg")
    assert re.findall(r"console: (.*)", text) == ["a line"]


def test_a_raw_exit_names_its_call_after_execve_and_in_a_new_child(guest):
    trace = in_tracefs(guest, "echo sys_exit >set_event; /bin/true; echo >set_event; cat trace")
    assert {"sys_exit: NR 56 = 0", "sys_exit: NR 59 = 0"} <= {each.text for each in records(trace)}
