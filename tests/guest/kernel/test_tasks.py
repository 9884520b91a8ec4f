"""Processes, signals, threads, the scheduler and CPU state, on one CPU and on several.

The cases are in programs/{process,signal,thread,sched,cpu}-cases.c.
"""

import pytest
from harness import SIZE_SETTING, SharedGuest
from memory import meminfo

CASES = {
    "process-cases": [
        "wait-reports", "ignored-children-leave-no-zombies", "init-adopts-orphans",
        "vfork-holds-the-parent", "groups-and-sessions", "orphaned-stopped-group-is-hung-up",
        "ids-and-permissions", "names-and-randomness", "used-time-only-grows",
        "capabilities-follow-the-user", "orphan-signal",
    ],
    "signal-cases": [
        "handler-gets-the-sender", "only-realtime-signals-queue", "suspend-and-timed-wait",
        "restart-follows-the-flag", "stop-and-continue", "child-signal-has-the-status",
        "alternate-stack-survives-a-lost-one", "interval-timer-repeats",
        "tiny-interval-starves-nobody", "init-cannot-be-killed", "cpu-timers-count-cpu-time",
        "cpu-limit-warns-once-a-second",
    ],
    "thread-cases": [
        "threads-take-turns", "futex-operations", "robust-lock-outlives-its-owner",
        "exit-ends-every-thread", "exec-takes-over-the-process", "signal-finds-a-willing-thread",
        "stop-holds-every-thread",
    ],
    "sched-cases": [
        "affinity-moves-tasks", "idle-cpus-pull-work", "nice-tasks-get-less",
        "system-calls-are-preempted", "sleeps-are-never-short", "time-never-runs-back-across-cpus",
    ],
    "cpu-cases": [
        "exceptions-become-signals", "hostile-signal-frames", "hostile-entry-state",
        "single-step-into-a-call", "vectors-survive-switches-and-handlers",
    ],
}
COMMANDS = [f"{program} {case}" for program, cases in CASES.items() for case in cases]


@pytest.fixture(scope="module", params=[(1, "qemu64"), (4, "max")], ids=["1-qemu64", "4-max"])
def machine(request):
    cpus, cpu = request.param
    shared = SharedGuest({"cpus": cpus, "cpu": cpu})
    yield shared
    shared.close()


@pytest.mark.layer("posix", only=[
    "ids-and-permissions", "used-time-only-grows", "capabilities-follow-the-user",
    "names-and-randomness", "thread-cases", "nice-tasks-get-less"])
@pytest.mark.parametrize("command", COMMANDS)
def test_case(machine, command):
    assert machine.get().run(SIZE_SETTING + command) == ("ok\n", 0)


def test_avx_registers_are_each_tasks_own(boot):
    guest = boot()
    assert guest.run("cpu-cases avx-survives") == ("ok\n", 0)
    assert guest.run("cpu-cases avx-is-in-the-signal-frame") == ("ok\n", 0)


@pytest.mark.layer("posix")
def test_a_fork_bomb_costs_only_its_owner(boot):
    guest = boot(memory=64)
    assert guest.run("process-cases fork-bomb") == ("ok\n", 0)


def test_running_out_of_tasks_leaks_nothing(boot):
    guest = boot(memory=64, cpus=1)
    command = "process-cases root-runs-out-of-tasks"
    assert guest.run(command) == ("ok\n", 0)
    before = meminfo(guest)
    for _ in range(3):
        assert guest.run(command) == ("ok\n", 0)
    assert meminfo(guest) > before - 128
