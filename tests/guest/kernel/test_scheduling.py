"""Real-time policies, and what the scheduler says of where a task's time went."""

import re

import pytest

from tracefs import ROOT

pytestmark = pytest.mark.layer("posix")

SETTINGS = "/proc/sys/kernel"


@pytest.mark.parametrize("case", [
    "policies-are-checked-and-inherited", "users-rise-only-to-their-limit", "priority-is-strict",
    "only-round-robin-takes-turns", "waiting-tasks-move-to-lower-cpus",
    "time-without-sleep-is-limited"])
def test_case(guest, case):
    assert guest.run(f"realtime-cases {case}") == ("ok\n", 0)


def test_the_real_time_share_is_a_setting(boot):
    guest = boot(cpus=1)
    share = f"{SETTINGS}/sched_rt_runtime_us"
    for refused in "1000001", "-2", "x":
        assert guest.run(f"echo {refused} >{share}").status != 0
    assert guest.check(f"cat {share}") == "950000\n"
    guest.check(f"echo 50000 >{share}")
    assert guest.run("realtime-cases a-runaway-leaves-time-for-others") == ("ok\n", 0)
    assert guest.check(f"echo -1 >{share}; cat {share}") == "-1\n"
    assert guest.run("realtime-cases a-runaway-takes-all") == ("ok\n", 0)


def test_events_show_the_priority(guest):
    output = guest.check_busybox(f"""
        echo 1 >{ROOT}/events/sched/sched_process_exit/enable
        realtime-cases priority-is-strict
        cat {ROOT}/trace""")
    assert re.findall(r"comm=realtime-cases pid=\d+ prio=(\d+)", output)[:4] == [
        "69", "79", "79", "89"]


def stat_events(guest, script):
    """Runs a script that leaves a sleeper, and gives its schedstat and its events' times."""
    output = guest.check_busybox(f"""
        cd {ROOT}; echo >trace
        for name in runtime wait sleep; do echo 1 >events/sched/sched_stat_$name/enable; done
        sh -c '{script}; exec sleep 1000' &
        until [ "$(cat /proc/$!/comm)" = sleep ] && grep -q nanosleep /proc/$!/stack &&
            [ "$(cat /proc/$!/wchan)" != 0 ]; do :; done
        cat /proc/$!/schedstat; echo 0 >events/enable; grep " pid=$! " trace; kill $!""")
    times = {"runtime": [], "wait": [], "sleep": []}
    for name, time in re.findall(r"sched_stat_(\w+): comm=\S+ pid=\d+ \w+=(\d+) \[ns\]", output):
        times[name].append(int(time))
    return [int(word) for word in output.split()[:3]], times


def test_stat_events_add_up_to_schedstat(boot):
    guest = boot()
    (ran, _, turns), times = stat_events(guest, "sleep 0.02")
    assert sum(times["runtime"]) == ran and turns >= 2
    assert times["wait"] == times["sleep"] == []

    guest.check(f"echo 1 >{SETTINGS}/sched_schedstats")
    (ran, waited, turns), times = stat_events(guest, "sleep 0.02")
    assert (sum(times["runtime"]), sum(times["wait"]), len(times["wait"])) == (ran, waited, turns)
    assert max(times["sleep"]) > 0


@pytest.mark.layer("functions", only=["function_graph"])
@pytest.mark.parametrize("tracer", ["nop", "function_graph"])
def test_wchan_and_stack_say_where_a_task_sleeps(guest, tracer):
    wchan, *stack = guest.check_busybox(f"""
        echo {tracer} >{ROOT}/current_tracer
        sleep 1000 &
        until grep -q nanosleep /proc/$!/stack && [ "$(cat /proc/$!/wchan)" != 0 ]; do :; done
        cat /proc/$!/wchan; echo; cat /proc/$!/stack; kill $!
        echo nop >{ROOT}/current_tracer""").splitlines()
    names = [re.fullmatch(r"\[<0>\] ([\w.]+)\+0x\w+/0x\w+", line)[1] for line in stack]
    assert names[0] == wchan and "__x64_sys_clock_nanosleep" in names
    assert not any("schedule" in name or "trampoline" in name for name in names)
    assert guest.check("cat /proc/self/wchan") == "0"
    assert "vfs_read+" in guest.check("cat /proc/self/stack")


def test_interrupts_are_counted_by_cpu(guest):
    def counts():
        header, *rows = guest.check("sleep 0.02; cat /proc/interrupts").splitlines()
        assert header.split() == ["CPU0", "CPU1"]
        return {row.split(None, 3)[3].split("  ")[-1]: sum(map(int, row.split()[1:3]))
                for row in rows}

    before, after = counts(), counts()
    assert after["Local timer interrupts"] > before["Local timer interrupts"]
    assert after["ttyS0"] > before["ttyS0"]


def test_a_wait_in_vfork_is_blocked_time_but_not_for_a_disk(boot):
    """Under SCHED_FIFO the child cannot preempt its parent, and exec before that has waited."""
    trace = boot(cpus=1, programs=["/usr/bin/chrt"]).check_busybox(f"""
        echo 1 >{SETTINGS}/sched_schedstats; cd {ROOT}
        echo sched_stat_blocked sched_stat_iowait >set_event
        /usr/bin/chrt -f 1 busybox time true 2>/dev/null; cat trace""")
    assert re.search(r"sched_stat_blocked: comm=busybox pid=\d+ delay=[1-9]", trace)
    assert "sched_stat_iowait" not in trace
