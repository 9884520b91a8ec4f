"""One kernel boots on every CPU model, by every way in, and from a cross compiler."""

import os
import shutil
import subprocess

import pytest

from tracekern import build

BUILD_TIMEOUT = 900
DEFAULTS = ("-march=x86-64-v3 -fstack-protector-strong -fstack-clash-protection -fcf-protection "
            "-D_FORTIFY_SOURCE=3 -Wformat -Wformat-security")


def assert_traces(guest, cpus=2):
    assert guest.check("grep -c ^processor /proc/cpuinfo") == f"{cpus}\n"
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


def test_a_kernel_cross_compiled_on_another_distribution(boot, tmp_path):
    """The host says that it is an arm64, and its compiler has other defaults than Debian's."""
    compiler = shutil.which("x86_64-linux-gnu-gcc")
    for name, script in {"uname": "echo aarch64", "gcc": "exit 1", "musl-gcc": "exit 1",
                         "x86_64-linux-gnu-gcc": f'exec {compiler} {DEFAULTS} "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    environment.update(PATH=f"{tmp_path}:{os.environ['PATH']}")
    folder = tmp_path / "build"
    subprocess.run(["make", "-s", "-j2", f"BUILD={folder}", "bootable"], cwd=build.CHECKOUT,
                   env=environment, check=True, timeout=BUILD_TIMEOUT)
    assert_traces(boot(cpu="qemu64", kernel=folder / build.KERNEL,
                       initrd=(folder / build.INITRAMFS).read_bytes()))
