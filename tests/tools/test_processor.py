"""--accel and --cpu. No test needs KVM, or starts it."""

import os

import pytest

from command import assert_one_line, tracekern
from tracekern import launch, processor
from tracekern.cli import make_parser
from tracekern.errors import Failure
from tracekern.options import Options
from tracekern.qemu import Machine, Qemu


def test_the_guest_gets_the_model():
    result = tracekern("exec", "--cpu", "Nehalem", "cat /proc/cpuinfo")
    assert result.returncode == 0 and b"Nehalem" in result.stdout


@pytest.mark.parametrize("arguments, status, text", [
    (["run", "--cpu", "z80"], 125, "cannot start the CPU z80 with TCG: unable to find"),
    (["exec", "--cpu", "qemu32", "true"], 125, "lacks what the kernel needs: lm"),
    (["record", "-e", "sched", "--cpu", "qemu64,-tsc", "true"], 125, "the kernel needs: tsc"),
    (["exec", "--accel", "kvm", "--deterministic", "true"], 2, "cannot have --accel kvm")])
def test_a_cpu_that_will_not_do_gets_one_line(tmp_path, arguments, status, text):
    assert_one_line(tracekern(*arguments, cwd=tmp_path), status, text)


@pytest.mark.parametrize("host, device, flags, text", [
    ("aarch64", os.devnull, "", "this host is aarch64"),
    ("x86_64", "absent", "", "absent: No such file or directory .*load kvm_intel"),
    ("x86_64", os.devnull, "constant_tsc", "neither VT-x nor AMD-V"),
    ("x86_64", os.devnull, "svm", "TSC changes its rate")])
def test_a_host_without_kvm_is_told_why(tmp_path, monkeypatch, host, device, flags, text):
    (tmp_path / "cpuinfo").write_text(f"flags\t: fpu {flags}\n")
    monkeypatch.setattr(os, "uname", lambda: os.uname_result(("", "", "", "", host)))
    monkeypatch.setattr(processor, "KVM_DEVICE", tmp_path / device)
    monkeypatch.setattr(processor, "CPU_INFO", tmp_path / "cpuinfo")
    with pytest.raises(Failure, match=f"^cannot use KVM: .*{text}"):
        processor.check(Machine(cpus=1, memory=64, accel="kvm"))


def test_kvm_is_given_the_hosts_cpu(monkeypatch):
    monkeypatch.setattr(processor, "check", lambda machine: None)
    options = make_parser().parse_args(["exec", "--accel", "kvm", "true"], Options())
    with Qemu(launch.describe_machine(options, {}, quiet=True)) as qemu:
        assert " -accel kvm -cpu host -smp 2 " in " ".join(qemu._arguments)
