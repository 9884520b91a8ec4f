"""Perf events against timers and memory. The cases are in programs/perf-pressure.c."""


def test_a_task_that_keeps_reading_its_clock_is_still_sampled(boot):
    guest = boot(cpus=1, qemu_arguments=["-icount", "shift=0"])
    assert guest.run("perf-pressure busy-reader-is-still-sampled") == ("ok\n", 0)


def test_the_oom_killer_closes_no_event_under_the_faulting_tasks_locks(boot):
    guest = boot(cpus=1, memory=64)
    output, status = guest.run("perf-pressure oom-victim-holds-an-event")
    assert (output.splitlines()[-1], status) == ("ok", 0)
