"""`tracekern export` of instances, clocks and threads, and of other kernels' recordings."""

import lzma
import struct
import subprocess
from collections import Counter
from functools import partial

import pytest

from harness import PROJECT
from recordings import (EVENTS, TEXT, exported, folded, marker, page, slices, stack, switch,
                        tracekern, write_recording)
from tracekern.tracedat import Instance, Symbol

CLONE_THREAD = 0x10000
SPARE = 2**22 - 1


@pytest.fixture
def make(tmp_path):
    return partial(write_recording, tmp_path)


def names(events, kind):
    return {(each["pid"], each.get("tid")): each["args"]["name"]
            for each in events if each["name"] == f"{kind}_name"}


def instants(events):
    return [(each["name"], each["ts"]) for each in events if each["ph"] == "i"]


def places(events, category):
    return [(each["name"], each["pid"], each["tid"])
            for each in events if each.get("cat") == category]


def knock(time, how=0):
    return time, 7, "knock", how, 0, 2 << 16 | 24, b"x"


def test_an_event_in_two_instances_is_shown_once(make):
    def records(late):
        both = [switch(10, 0, 7), (20, 7, "sys_enter", 0), (21, 7, "sys_enter_read", 0, 5),
                (30, 7, "irq_handler_entry", 4), (40, 7, "irq_handler_exit", 4, 1),
                (50, 7, "sys_exit", 0, 1), (51, 7, "sys_exit_read", 0, 1), knock(60), stack(61, 0),
                knock(70), switch(80, 7, 0)]
        return [page(*((time + late, *rest) for time, *rest in both))]

    alone = exported(make(records(0)))
    path = make(records(0), instances=[Instance("a", "global", [records(2)]),
                                       Instance("b", "local", [records(4)])])
    assert exported(path) == alone
    assert folded(path) == "task;f0 1\n"


@pytest.mark.parametrize("name, main, other", [
    pytest.param("a", [marker(1, b"x")], [marker(2, b"x")], id="written-to-each"),
    pytest.param("a", [knock(1)], [knock(2, how=1)], id="other-fields"),
    pytest.param("a", [knock(1)], [knock(2_000_000)], id="much-later"),
    pytest.param("a", [knock(1), *[(2, 7, "task_newtask", 8, 0)] * 3], [knock(3)], id="not-next"),
])
def test_records_that_only_look_alike_are_all_shown(make, name, main, other):
    events = exported(make([page(*main)], instances=[Instance(name, "local", [[page(*other)]])]))
    assert len(instants(events)) == len(main) + len(other)


def test_a_loss_before_a_copy_is_shown(make):
    events = exported(make([page(knock(1))],
                           instances=[Instance("a", "local", [[page(knock(2), lost=5)]])]))
    assert [each["args"] for each in events if each.get("cat") == "loss"] == [
        {"instance": "a", "count": 5}]


@pytest.mark.parametrize("clock, tsc_hz, times, label", [
    ("boot", 0, [4, 6], ""),
    ("x86-tsc", 2 * 10**9, [2, 3], ""),
    ("uptime", 0, [40_000_000, 60_000_000], ""),
    ("x86-tsc", 0, [0, 2000], " [not time: 1 us is 1 tick of x86-tsc]"),
    ("counter", 2 * 10**9, [0, 2000], " [not time: 1 us is 1 tick of counter]"),
])
def test_ticks_become_time_or_are_called_ticks(make, clock, tsc_hz, times, label):
    path = make([page(knock(4), knock(6))], clock=clock, tsc_hz=tsc_hz)
    events = exported(path)
    assert [time for _, time in instants(events)] == times
    assert set(names(events, "process").values()) == {"CPUs" + label, "seven" + label}
    assert ('"ns"' in path.with_suffix(".json").read_text()) == (not label)


def test_instances_with_different_clocks_are_kept_apart(make):
    def call(time):
        return [page((time, 7, "sys_enter", 0), stack(time, 0), (time + 2, 7, "sys_exit", 0, 1))]

    path = make(call(1), instances=[Instance("a", "tai", [call(2)])])
    events = exported(path)
    assert slices(events, "syscall") == [("read", 1, 3), ("read", 2, 4)]
    assert [names(events, "process")[each["pid"], None]
            for each in events if each["name"] == "read"] == ["seven", "seven [tai clock]"]
    assert folded(path) == "[tai clock];seven;f0 1\nseven;f0 1\n"


def test_a_thread_is_in_the_process_that_it_had_at_the_time(make):
    events = exported(make([page(
        (1, 7, "task_newtask", 8, CLONE_THREAD), (2, 8, "task_newtask", 9, CLONE_THREAD),
        (3, 9, "sys_enter", 0), (4, 7, "task_newtask", 9, 0), (5, 9, "sys_enter", 1))]))
    assert places(events, "syscall") == [("read", 7, 9), ("write", SPARE, SPARE)]
    assert (8, None) not in names(events, "process")


@pytest.mark.parametrize("flags", [0, CLONE_THREAD])
def test_tasks_that_had_one_pid_are_kept_apart(make, flags):
    def life(time, program, call):
        return [(time, 7, "task_newtask", 9, flags),
                (time + 1, 9, "sched_process_exec", 9, program),
                (time + 2, 9, "sys_enter", call), (time + 3, 9, "funcgraph_entry", TEXT, 0)]

    events = exported(make([page(*life(10, b"/cat\0", 0), *life(20, b"/ls\0", 1),
                                 (30, SPARE, "sys_enter", 2))]))
    first, second = (7, 7) if flags else (9, SPARE)
    assert places(events, "syscall") == [("read", first, 9), ("write", second, SPARE),
                                         ("open", SPARE - 1, SPARE - 1)]
    threads = names(events, "thread")
    assert (threads[first, 9], threads[second, SPARE]) == ("cat", "ls (pid 9)")
    assert [threads[pid, tid] for _, pid, tid in places(events, "function")] == [
        "cat functions", "ls (pid 9) functions"]
    assert names(events, "process")[second, None] == ("seven" if flags else "ls (pid 9)")


@pytest.mark.layer("posix")
def test_our_recording_knows_its_threads_and_its_clocks(tmp_path):
    script = """cd /sys/kernel/tracing; mkdir instances/a; echo x86-tsc >instances/a/trace_clock
        echo 1 >instances/a/events/raw_syscalls/enable; echo 1 >events/raw_syscalls/enable
        thread-cases signal-finds-a-willing-thread; sleep 0.2
        echo panic >/sys/kernel/debug/crash"""
    result = tracekern("exec", "--deterministic", "--with",
                       PROJECT / "build/guest-programs/thread-cases", script, cwd=tmp_path)
    assert result.returncode == 123, result.stderr
    events = exported(tmp_path / "crash.dat")
    processes = names(events, "process")
    threads = Counter(processes[pid, None] for pid, _ in names(events, "thread"))
    assert threads["thread-cases"] > list(processes.values()).count("thread-cases") > 0
    # Both clocks measure the same sleep.
    sleeps = {processes[each["pid"], None]: float(each["dur"]) for each in events
              if each["name"].endswith("nanosleep") and "sleep" in processes[each["pid"], None]}
    assert sleeps["sleep [x86-tsc clock]"] == pytest.approx(sleeps["sleep"], rel=0.001)


@pytest.mark.parametrize("uname, entry, name", [
    ("Linux host 6.1.0 x86_64", "other", "syscall 63 (uname if 64-bit)"),
    ("Linux (none) 6.12.0-tracekern x86_64", "other", "uname"),
    ("Linux host 6.1.0 aarch64", "other", "syscall 63"),
    ("Haiku host 1 x86_64", "syscall_entry", "syscall 63"),
    ("", "other", "syscall 63"),
    ("", "syscall_entry", "uname"),
])
def test_only_x86_64_linuxs_calls_get_its_names(make, uname, entry, name):
    symbols = [Symbol(0xffffffff8010a050, "T", entry), Symbol(0xffffffff8010a0e0, "T", "next")]
    path = make([page((1, 7, "sys_enter", 63))], uname=uname, symbols=symbols)
    assert slices(exported(path), "syscall") == [(name, 1, 1, "end")]


def test_linuxs_names_are_certain_only_in_a_64_bit_program(make):
    def enter(time, number, argument):
        return time, 7, "sys_enter", number, struct.pack("<Q", argument)

    events = {**EVENTS, "raw_syscalls:sys_enter": {"long id": "q", "unsigned long args[1]": "8s"}}
    path = make([page(enter(1, 0, 1 << 40), enter(2, 3, 0), enter(3, 59, 0),
                      (4, 7, "sys_exit", 11, 0), enter(5, 4, 1), enter(6, 11, 0),
                      (7, 7, "sys_exit", 59, 0), enter(8, 1, 1))],
                events=events, uname="Linux host 6.12.0 x86_64")
    assert [each[0] for each in slices(exported(path), "syscall")] == [
        "read", "close", "execve", "syscall 11 (munmap if 64-bit)", "syscall 4 (stat if 64-bit)",
        "syscall 11 (munmap if 64-bit)", "execve", "write"]


def test_another_kernels_events_with_linuxs_names_keep_their_own_fields(make):
    events = exported(make(
        [page(switch(1, 0, 7), (2, 7, "sys_enter", 3), (3, 7, "irq_handler_entry", 0x41))],
        events={"sched:sched_switch": {"char from[16]": "16s", "int prev_pid": "i",
                                       "char to[16]": "16s", "int thread": "i"},
                "raw_syscalls:sys_enter": {"long call": "q"},
                "irq:irq_handler_entry": {"char irq[4]": "4s"}}))
    assert [each["args"] for each in events if each.get("cat") not in (None, "task")] == [
        {"from": "task", "prev_pid": 0, "to": "task", "thread": 7}, {"call": 3},
        {"irq": "A", "end missing": True}]


@pytest.mark.parametrize("previous", ["prev_pid", "from"])
def test_a_switch_needs_only_the_next_pid(make, previous):
    fields = {key.replace("prev_pid", previous): code
              for key, code in EVENTS["sched:sched_switch"].items()}
    # With prev_pid, it may be fired in a scheduler's own context.
    leave = 5, 99 if previous == "prev_pid" else 7, *switch(5, 7, 0)[2:]
    path = make([page(switch(1, 0, 7), leave)], events={"sched:sched_switch": fields})
    assert slices(exported(path), "task") == [("task", 1, 5)]


def test_a_recording_from_linux(tmp_path):
    """Made on Linux 6.12, with /proc/kallsyms cut down, by

        trace-cmd record -C x86-tsc --tsc2nsec -p function -l vfs_write --func-stack
            -e rcu_utilization EVENTS -B two EVENTS

    where EVENTS are write()'s, sys_enter_clone and sched_process_fork. A program starts two
    threads, which each write a marker, and then a module calls trace_printk().
    """
    path = tmp_path / "trace.dat"
    path.write_bytes(lzma.decompress((PROJECT / "tests/tools/data/linux.dat.xz").read_bytes()))
    report = subprocess.check_output(["trace-cmd", "report", "-t", path]).decode(errors="replace")
    events = exported(path)
    writes = [each for each in slices(events, "syscall") if each[0] == "write" and not each[3:]]
    assert 2 * len(writes) == report.count(" sys_enter_write:") > 0
    assert f" {writes[0][1] / 10**6:.9f}: sys_enter_write:" in report

    markers = [each for each in events if each.get("cat") == "marker"]
    assert [(each["ph"], each["name"]) for each in markers[:5]] == [
        ("i", "hi \U0001f600"), ("i", "hi \U0001f600"), ("i", "plain: text"),
        ("i", "n=-3 s=caf\xe9\\xff x=0xff"), ("X", "span")]
    first, second = markers[:2]
    assert first["pid"] == second["pid"] and len({first["pid"], first["tid"], second["tid"]}) == 3
    assert "Start context switch" in {each["args"].get("s") for each in events}

    callers = ["vfs_write", "ksys_write", "do_syscall_64", "entry_SYSCALL_64_after_hwframe"]
    assert "=> 7fffffff" in report
    assert all(each["args"]["caller"] == callers for each in events if "caller" in each["args"])
    assert {line.split()[0].partition(";")[2] for line in folded(path).splitlines()} == {
        ";".join(reversed(callers))}
