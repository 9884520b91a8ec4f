"""Checks --accel and --cpu before the boot, which on the wrong CPU would end without a word."""

import json
import os
import subprocess
from functools import partial

from . import signals
from .errors import Failure
from .qemu import PROGRAM, Machine, not_installed

KVM_DEVICE = "/dev/kvm"
CPU_INFO = "/proc/cpuinfo"
KVM_ADVICE = {FileNotFoundError: " (enable virtualization, and load kvm_intel or kvm_amd)",
              PermissionError: " (join the group that owns it)"}
FIRST_CPU = "/machine/unattached/device[0]"

# What the kernel uses without asking CPUID, by QEMU's names.
NEEDED = ("lm", "pae", "pge", "msr", "tsc", "apic", "syscall", "cmov", "fpu", "fxsr", "sse", "sse2")


def check(machine: Machine) -> None:
    if machine.accel == "kvm":
        _check_kvm()
    has = _features(machine, (*NEEDED, "avx", "xsave", "xsaveopt"))
    # The kernel enables XSAVE for AVX, which QEMU 7.2 allows only together with xsaveopt.
    needed = (*NEEDED, "xsaveopt") if {"avx", "xsave"} <= has else NEEDED
    if missing := [name for name in needed if name not in has]:
        raise Failure(f"the CPU {machine.cpu_model} lacks what the kernel needs: "
                      + ", ".join(missing))


def _check_kvm() -> None:
    if (host := os.uname().machine) != "x86_64":
        raise Failure(f"cannot use KVM: the guest is x86_64, and this host is {host}")
    try:
        os.close(os.open(KVM_DEVICE, os.O_RDWR))
    except OSError as error:
        raise Failure(f"cannot use KVM: {KVM_DEVICE}: {error.strerror}"
                      + KVM_ADVICE.get(type(error), "")) from None
    with open(CPU_INFO, encoding="ascii", errors="replace") as file:
        flags = {flag for line in file if line.startswith("flags") for flag in line.split()}
    # A KVM that is made in software, such as PVM, opens too, but the boot stalls under it.
    if not flags & {"vmx", "svm"}:
        raise Failure("cannot use KVM: this host's CPU has neither VT-x nor AMD-V")
    # The guest measures the TSC's rate once, and has no other clock.
    if "constant_tsc" not in flags:
        raise Failure("cannot use KVM: this host's TSC changes its rate with the CPU's")


def _features(machine: Machine, names: tuple[str, ...]) -> set[str]:
    """Those that the model really gets from the accelerator, in a QEMU that runs no code."""
    requests = [{"execute": "qmp_capabilities"},
                *({"execute": "qom-get", "id": name,
                   "arguments": {"path": FIRST_CPU, "property": name}} for name in names),
                {"execute": "quit"}]
    try:
        result = subprocess.run(
            [PROGRAM, "-nodefaults", "-no-user-config", "-S", "-nic", "none", "-display", "none",
             "-machine", "pc,smm=off", "-accel", machine.accel, "-cpu", machine.cpu_model,
             "-qmp", "stdio"], input="".join(json.dumps(each) + "\n" for each in requests),
            capture_output=True, text=True, errors="replace",
            preexec_fn=partial(signals.die_with, os.getpid()))
    except FileNotFoundError:
        raise not_installed() from None
    replies = [json.loads(line) for line in result.stdout.splitlines() if line.startswith("{")]
    if result.returncode or not any("id" in reply for reply in replies):
        causes = [line.removeprefix(f"{PROGRAM}: ") for line in result.stderr.splitlines()
                  if line.startswith(PROGRAM) and "warning:" not in line]
        raise Failure(f"cannot start the CPU {machine.cpu_model} with {machine.accel.upper()}: "
                      + (causes[-1] if causes else f"see {PROGRAM} -cpu help"))
    return {reply["id"] for reply in replies if reply.get("return") is True}
