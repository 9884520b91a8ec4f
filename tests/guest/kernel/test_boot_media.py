"""One kernel boots on every CPU model, and by every way in."""

import pytest


def assert_traces(guest, cpus=2):
    assert len(guest.check("ls /sys/kernel/tracing/per_cpu").split()) == cpus
    guest.check("cd /sys/kernel/tracing; echo 1 > events/sched/sched_process_exec/enable")
    assert "sched_process_exec: filename=/bin/cat" in guest.check("/bin/cat trace")
    guest.start("poweroff")
    assert guest.wait_for_exit() == 0


@pytest.mark.parametrize("cpu", ["qemu64", "max"])
def test_cpu_model(boot, cpu):
    guest = boot(cpu=cpu, cpus=4)
    assert guest.check_busybox("seq 3 | tac") == "3\n2\n1\n"
    assert_traces(guest, cpus=4)


@pytest.mark.parametrize("uefi, firmware", [(False, "SeaBIOS"), (True, "BdsDxe")],
                         ids=["bios", "uefi"])
def test_the_iso_alone(boot, uefi, firmware):
    guest = boot(iso=True, uefi=uefi, tools=False, append="", qemu_arguments=["-device", "VGA"])
    assert firmware in guest.log
    assert "error:" not in guest.log
    assert_traces(guest)
