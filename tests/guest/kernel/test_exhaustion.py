"""Whatever one program uses up, a bystander and the shell go on, and the memory comes back."""

import re

import pytest

from harness import TIMEOUT, TORTURE
from memory import memory_returns
from tracefs import ROOT, numbers, records

# Whether each runs the machine out of memory, and so must be killed.
OFFENDERS = {
    "fork-bomb": False, "fat-fork-bomb": True, "pages": True, "unmapped-pages": True, "pipes": True,
    "texts": True, "watches": True, "packets": False, "file-contents": False, "file-names": False,
    "drained-pipes": True, "file-renames": False, "file-lookups": False, "file-links": False,
    "file-holes": False, "file-symlinks": False, "file-mappings": False,
}


def assert_shell_is_usable(guest):
    assert guest.check("seq 3000 | sort -n | tail -n 1") == "3000\n"


def file_space(guest):
    """By statfs: blocks and inodes in use, and the blocks that are left for users."""
    blocks, free, available, inodes, free_inodes = map(
        int, guest.check("busybox stat -f -c '%b %f %a %c %d' /tmp").split())
    return blocks - free, inodes - free_inodes, available


def assert_root_can_store_and_trace(guest):
    assert file_space(guest)[2] == 0
    guest.check(f"mkdir {ROOT}/instances/new && echo 1 >{ROOT}/instances/new/snapshot &&"
                f" rmdir {ROOT}/instances/new && seq 100000 >/tmp/root && rm /tmp/root")


@pytest.mark.layer("net", only=["packets"])
@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", OFFENDERS)
@pytest.mark.torture
def test_using_up_memory_costs_only_the_offender(boot, case):
    guest = boot(memory=64)
    space = file_space(guest)
    with memory_returns(guest):
        assert "Stopped" in guest.run(f"offenders {case}").output
        if case.startswith("file"):
            assert_root_can_store_and_trace(guest)
        assert_shell_is_usable(guest)
        assert guest.check("fg").endswith("\nok\n")
        guest.check("rm -r /tmp/hoard")
    assert file_space(guest) == space
    killed = re.findall(r"Out of memory: killed process \d+ \((.*)\)", guest.check("dmesg"))
    assert set(killed) == ({"offenders"} if OFFENDERS[case] else set())


@pytest.mark.layer("posix", "analysis")
def test_readers_that_are_killed_leave_nothing_behind(boot):
    guest, rounds = boot(), 400 if TORTURE else 4
    with memory_returns(guest):
        guest.check(f"mkdir {ROOT}/instances/doomed")
        assert guest.check(f"killed-readers {rounds}", timeout=TIMEOUT + 3 * rounds) == "ok\n"
        guest.check(f"rmdir {ROOT}/instances/doomed")


@pytest.mark.parametrize("cpus, memory", [(8, 256), (2, 64)])
def test_every_event_with_stack_traces_leaves_the_shell_usable(boot, cpus, memory):
    guest = boot(cpus=cpus, memory=memory)
    # An event's format is kept from its first use on, for recovery.
    guest.check(f"cd {ROOT}; echo 1 > events/enable; echo 0 > events/enable; echo > trace")
    with memory_returns(guest):
        guest.check("echo 1 > options/stacktrace; echo 1 > events/enable")
        assert guest.check("cat events/enable") == "1\n"
        for _ in range(20 if TORTURE else 1):
            guest.check(f"for cpu in $(seq 0 {cpus - 1}); do taskset -c $cpu ls /proc >/dev/null &"
                        " done; wait")
            assert_shell_is_usable(guest)
            texts = [record.text for record in
                     records(guest.check("head -n 200 trace_pipe"))]
            assert "<stack trace>" in texts and len(set(texts)) > 2
        guest.check("echo 0 > events/enable; echo 0 > options/stacktrace")
    for cpu in range(cpus):
        totals = numbers(guest.check(f"cat per_cpu/cpu{cpu}/totals"))
        assert totals.pop("written") == sum(totals.values()) > 100
