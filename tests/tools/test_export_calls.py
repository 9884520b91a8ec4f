"""`tracekern export` of the function tracers' records: chosen ones, random ones and Linux's."""

import lzma
import random
import re
import subprocess
from collections import Counter
from functools import partial

import pytest

from harness import PROJECT
from recordings import TEXT, exported, folded, page, slices, write_recording
from tracekern.tracedat import Instance


@pytest.fixture
def make(tmp_path):
    return partial(write_recording, tmp_path)


def enter(time, function, depth, pid=7):
    return time, pid, "funcgraph_entry", TEXT + 16 * function, depth


def leave(time, function, depth, start, pid=7):
    """The clock of its duration is not the buffer's."""
    return (time, pid, "funcgraph_exit", TEXT + 16 * function, depth, (start + 5000) * 1000,
            (time + 5000) * 1000)


def calls(path):
    return sorted(slices(exported(path), "function"), key=lambda each: (each[1], -each[2]))


def weights(path):
    """In microseconds."""
    return {stack.removeprefix("seven;"): int(weight) / 1000
            for stack, weight in (line.rsplit(" ", 1) for line in folded(path).splitlines())}


def tracks(events):
    names = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    return [(each["name"], names[each["tid"]]) for each in events if each.get("cat") == "function"]


def test_a_call_is_one_slice_across_a_sleep_and_a_migration(make):
    path = make([page(enter(1, 1, 0), enter(2, 2, 1), enter(3, 2, 1, pid=8), leave(5, 2, 1, 3, 8))],
                [page(leave(10, 2, 1, 2), enter(11, 3, 1), leave(13, 3, 1, 11),
                      leave(15, 1, 0, 1))])
    assert calls(path) == [("f1", 1, 15), ("f2", 2, 10), ("f2", 3, 5), ("f3", 11, 13)]
    assert weights(path) == {"f1": 4, "f1;f2": 8, "f1;f3": 2, "<...>;f2": 2}


def test_without_sleep_time_a_slice_still_spans_the_sleep_but_weighs_less(make):
    path = make([page(enter(1, 1, 0), enter(2, 2, 1), leave(900, 2, 1, 897),
                      leave(901, 1, 0, 896))])
    assert calls(path) == [("f1", 1, 901), ("f2", 2, 900)]
    assert weights(path) == {"f1": 2, "f1;f2": 3}


@pytest.mark.parametrize("depth", [0, 1, 2], ids=["as-it-is-recorded", "inside", "too-deep"])
def test_an_interrupt_is_inside_the_call_whatever_its_depth(make, depth):
    path = make([page(enter(1, 1, 0), enter(2, 9, depth), leave(4, 9, depth, 2), enter(5, 2, 1),
                      leave(6, 2, 1, 5), leave(9, 1, 0, 1))])
    assert calls(path) == [("f1", 1, 9), ("f9", 2, 4), ("f2", 5, 6)]
    assert weights(path) == {"f1": 5, "f1;f9": 2, "f1;f2": 1}


def test_returns_alone_make_a_graph(make):
    """As under tracing_thresh."""
    path = make([page(leave(20, 3, 2, 10), leave(25, 2, 1, 10), leave(40, 4, 1, 30),
                      leave(50, 1, 0, 5), leave(70, 1, 0, 60))])
    assert calls(path) == [("f1", 5, 50), ("f2", 10, 25), ("f3", 10, 20), ("f4", 30, 40),
                           ("f1", 60, 70)]
    assert weights(path) == {"f1": 30, "f1;f2": 5, "f1;f2;f3": 10, "f1;f4": 10}


def test_calls_may_begin_before_the_recording_and_end_after_it(make):
    path = make([page(enter(10, 2, 1), leave(12, 2, 1, 10), leave(13, 1, 0, 4), enter(20, 1, 0),
                      enter(21, 3, 1), (25, 7, "sys_enter", 0), (40, 8, "sys_enter", 0))])
    assert calls(path) == [("f1", 4, 13), ("f2", 10, 12), ("f1", 20, 25, "end"),
                           ("f3", 21, 25, "end")]
    assert weights(path) == {"f1": 8, "f1;f2": 2, "f1;f3": 4}


def test_a_call_spans_a_loss_only_if_its_duration_says_so(make):
    path = make([page(enter(1, 1, 0), enter(2, 2, 1), enter(3, 3, 2), leave(5, 3, 2, 3)),
                 page(enter(500, 4, 2), leave(501, 4, 2, 500), leave(503, 2, 1, 400),
                      leave(510, 1, 0, 1), lost=9)])
    assert calls(path) == [("f1", 1, 510), ("f2", 2, 5, "end"), ("f3", 3, 5),
                           ("f2", 500, 503, "start"), ("f4", 500, 501)]
    assert weights(path) == {"f1": 8, "f1;[lost]": 495, "f1;f2": 3, "f1;f2;f3": 2, "f1;f2;f4": 1}


def test_a_loss_counts_before_its_cpu_has_reported_it(make):
    path = make([page(enter(1, 1, 0), leave(500, 1, 0, 400))],
                [page((900, 8, "sys_enter", 0), lost=2)])
    assert calls(path) == [("f1", 1, 1, "end"), ("f1", 400, 500)]


def test_each_idle_task_and_each_instance_has_its_own_graph(make):
    def both(pid):
        return [page(enter(1, 1, 0, pid), leave(3, 1, 0, 1, pid))]

    path = make(both(0), both(0), both(7), instances=[Instance("a", "local", [[], [], both(7)])])
    assert sorted(track for _, track in tracks(exported(path))) == [
        "CPU 0 idle functions", "CPU 1 idle functions", "seven functions", "seven functions [a]"]
    assert weights(path) == {"<idle>;f1": 4, "f1": 2, "[a];seven;f1": 2}


def test_a_clock_that_is_not_time_still_gives_weights(make):
    path = make([page(enter(1, 2, 1), leave(3, 2, 1, 1), leave(4, 1, 0, -3))], clock="counter")
    assert calls(path) == [("f1", 0, 3000, "start"), ("f2", 0, 2000)]
    assert weights(path) == {"f1": 5, "f1;f2": 2}


def test_plain_calls_are_named_and_counted(make):
    path = make([page(*[(time, 7, "function", TEXT + 32, TEXT + 20) for time in (1, 2)])])
    assert [(each["name"], each["args"]["parent_ip"])
            for each in exported(path) if each["ph"] == "i"] == [("f2", "f1")] * 2
    assert folded(path) == "seven;f1;f2 2\n"


@pytest.mark.parametrize("missing", [0, 0.02, 0.4])
def test_slices_nest_and_each_return_has_one_whatever_is_missing(make, missing):
    chance = random.Random(1)
    stacks, records, whole = {7: [], 8: []}, [[], []], []
    for time in range(30, 90_000, 30):
        stack = stacks[pid := chance.choice([7, 8])]
        if len(stack) > chance.randrange(8):
            function, start = stack.pop()
            record = leave(time, function, len(stack), start, pid)
            whole.append((f"f{function}", start, time))
        else:
            record = enter(time, function := chance.randrange(3), len(stack), pid)
            stack.append((function, time))
        if chance.random() >= missing:
            chance.choice(records).append(record)
    path = make(*([page(*each[at:at + 50], lost=chance.random() < missing)
                   for at in range(0, len(each), 50)] for each in records))
    ended = [each for each in calls(path) if "end" not in each]
    assert len(ended) == sum(record[2] == "funcgraph_exit" for record in sum(records, []))
    assert missing or sorted(ended) == sorted(whole)
    assert sum(weights(path).values()) <= 2 * 90_000


def test_a_graph_from_linux(tmp_path):
    """Made on Linux 6.12, with /proc/kallsyms cut down, by

        trace-cmd record -p function_graph -l vfs_read -l ksys_read -l '*nanosleep' -l schedule
            -l hrtimer_interrupt -l do_exit -F -c sh -c 'cat /proc/version; sleep 0.02'
    """
    path = tmp_path / "trace.dat"
    packed = PROJECT / "tests/tools/data/linux-graph.dat.xz"
    path.write_bytes(lzma.decompress(packed.read_bytes()))
    raw = subprocess.check_output(["trace-cmd", "report", "-R", path], text=True)
    found = calls(path)
    assert Counter(each[0] for each in found) == Counter(re.findall(r"_entry: +func=(\w+)", raw))
    assert {each[0] for each in found if each[3:]} == {"do_exit"}
    times = weights(path)
    heaviest = max(times, key=times.get)
    assert heaviest.endswith("hrtimer_nanosleep;do_nanosleep;schedule") and times[heaviest] > 15000
