"""What is left of a trace when the kernel cannot be asked: a panic's report."""

from tracefs import ROOT, marks


def test_a_panic_prints_the_last_records(boot):
    guest = boot()
    guest.check_busybox(f"for i in $(seq 900); do echo mark $i; done >{ROOT}/trace_marker")
    guest.start("echo panic > /sys/kernel/debug/crash")
    assert guest.wait_for_exit() == 3
    assert "crash_store+0x" in guest.log
    assert marks(guest.log) == [f"mark {number}" for number in range(881, 901)]
