"""Seeded nonsense for the system calls. For a longer run: syscall-fuzz SEED ROUNDS in a guest."""

import pytest

ROUNDS = 40


@pytest.mark.parametrize("seed, cpu", [(1, "qemu64"), (2, "max")])
def test_the_kernel_survives_with_every_event_on(boot, seed, cpu):
    guest = boot(cpu=cpu)
    guest.check("echo 1 > /sys/kernel/tracing/events/enable")
    succeeded = int(guest.check(f"syscall-fuzz {seed} {ROUNDS}").split()[0])
    assert succeeded > 20 * ROUNDS  # or the calls never got past their first checks
    assert guest.check("rm -r /tmp/fuzz; memory-cases file-mappings") == "ok\n"


def test_the_kernel_survives_roots_bpf_and_perf_calls(boot):
    guest = boot()
    succeeded = int(guest.check(f"syscall-fuzz 3 {ROUNDS} root").split()[0])
    assert succeeded > 20 * ROUNDS
    assert guest.check("bpf-attach the-last-descriptor-detaches") == "ok\n"
