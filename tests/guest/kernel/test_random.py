"""Where random numbers come from."""

import pytest

from command import tracekern

SAMPLE = "head -c 32 /dev/urandom"
# Without -seed: the guest's clocks repeat exactly, so they add nothing.
SAME_TIMING = {"cpus": 1, "qemu_arguments": ["-icount", "shift=0,sleep=off",
                                             "-rtc", "base=2000-01-01T00:00:00,clock=vm"]}


def test_the_seed_is_the_hosts(boot):
    init = "#!/bin/sh\nmount -t devtmpfs dev /dev\n" f"{SAMPLE} | busybox md5sum; poweroff\n"
    guests = [boot(files={"/init": init}, wait=False, **SAME_TIMING) for _ in range(2)]
    assert len({guest.expect(r"[0-9a-f]{32}")[-32:] for guest in guests}) == 2


@pytest.mark.parametrize("options, said", [({}, "seeded from timing jitter"),
                                           (SAME_TIMING, "the numbers are predictable")])
def test_without_rdrand_jitter_is_gathered_or_its_lack_is_logged(boot, options, said):
    assert said in boot(cpu="qemu64", tools=False, **options).check("dmesg")


def test_timers_and_other_cpus_do_not_pass_for_jitter(boot):
    """On a slow counted clock they take a share of many timings. The CPUs must take turns."""
    guest = boot(cpu="qemu64", tools=False, cpus=1,
                 qemu_arguments=["-smp", "4", "-icount", "shift=7,sleep=off"])
    log = guest.check("dmesg")
    assert "4 present" in log and "the numbers are predictable" in log


def test_a_deterministic_run_depends_only_on_what_is_written_to_urandom():
    first, again, other = (
        tracekern("exec", "--deterministic", f"echo {seed} >/dev/urandom; {SAMPLE}").stdout
        for seed in (1, 1, 2))
    assert len(first) == 32 and first == again != other
