"""One kernel boots on every CPU model, by every way in, and from a cross compiler."""

import os
import subprocess

import pytest

from tracekern import build

BUILD_TIMEOUT = 900


def assert_traces(guest, cpus=2):
    assert guest.check("cat /sys/devices/system/cpu/online") == f"0-{cpus - 1}\n"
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


def test_a_cross_compiled_kernel(boot, tmp_path):
    kernel = tmp_path / build.KERNEL
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    commands = subprocess.check_output(
        ["make", "-j2", "CROSS_COMPILE=x86_64-linux-gnu-", f"BUILD={tmp_path}", kernel],
        cwd=build.CHECKOUT, env=environment, text=True, timeout=BUILD_TIMEOUT)
    assert "x86_64-linux-gnu-gcc " in commands
    assert_traces(boot(kernel=kernel))
