"""Starts QEMU, and makes sure that nothing of it outlives this process.

Everything made for a boot reaches QEMU as an inherited descriptor (a pipe, a socket or a file in
memory), so there is no temporary file to remove. Linux kills QEMU if this process dies first.
"""

import os
import subprocess
from functools import partial

from . import build, signals
from .cpio import Archive, Piece
from .errors import Failure
from .memory_file import memory_file
from .monitor import Monitor

PROGRAM = "qemu-system-x86_64"
SECTOR_SIZE = 512

# All of x86-64-v3, which programs and C libraries of the host may be built for; and RDRAND, which
# QEMU answers from the host's generator, or from -seed. Unlike "max", this is the same CPU in every
# QEMU that can emulate it. QEMU 7.2 lets XSAVE be enabled only together with xsaveopt.
CPU_MODEL = ("qemu64,+ssse3,+sse4.1,+sse4.2,+popcnt,+abm,+movbe,+bmi1,+bmi2,"
             "+xsave,+xsaveopt,+avx,+avx2,+f16c,+fma,+rdrand")

# A panic writes 1 to the debug-exit port, and QEMU exits with (value << 1) | 1.
DEBUG_EXIT_PORT = 0xF4
PANIC_STATUS = 3

# iso/grub.cfg looks for this folder on every disk.
OVERRIDE_FOLDER = "tracekern-override"


class Machine:
    """What to boot, and on what. Memory is in MiB."""

    def __init__(self, *, cpus: int, memory: int, cpu_model: str = CPU_MODEL, iso: bool = False,
                 append: str = "", initramfs: list[Piece] | None = None,
                 kernel: str | None = None, accel: str = "tcg") -> None:
        self.accel = accel
        self.cpus = cpus
        self.memory = memory
        self.cpu_model = cpu_model
        self.iso = iso
        self.append = append
        self.initramfs = initramfs  # None: the build's own
        self.kernel = kernel  # None: the build's own


class Qemu:
    """One run of QEMU: add devices, start(), and close() on every path."""

    def __init__(self, machine: Machine) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._inherited: list[int] = []
        self._owned: list[int] = []
        self._machine = machine
        self._stderr = self._own(memory_file("qemu-stderr"))
        self.ram = self._own(memory_file("guest-ram"))  # outlives QEMU, until close()
        self._console_stdin, self.console_input = os.pipe()
        self.console_output, self._console_stdout = os.pipe()
        self._inherited += [self._console_stdin, self._console_stdout]
        self._owned += [self.console_input, self.console_output]
        self.monitor = Monitor()
        parallel = machine.accel == "tcg" and machine.cpus > 1  # one CPU may use -icount
        self._arguments = [
            PROGRAM, "-nodefaults", "-no-user-config", "-no-reboot",
            "-machine", "pc,smm=off,vmport=off,memory-backend=ram",
            "-chardev", f"socket,id=monitor,fd={self.inherit(self.monitor.qemu_end)}",
            "-mon", "chardev=monitor,mode=control",
            "-accel", "tcg,thread=multi" if parallel else machine.accel,
            "-cpu", machine.cpu_model, "-smp", str(machine.cpus), "-m", str(machine.memory),
            "-nic", "none", "-display", "none",
            "-chardev", "stdio,id=console,signal=off", "-serial", "chardev:console",
            "-device", f"isa-debug-exit,iobase={DEBUG_EXIT_PORT:#x},iosize=4",
        ]

    def __enter__(self) -> "Qemu":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def add_arguments(self, *arguments: str) -> None:
        self._arguments += arguments

    def inherit(self, descriptor: int) -> int:
        """Give a descriptor away to QEMU, which will have it under the same number."""
        self._inherited.append(descriptor)
        return descriptor

    def add_output_port(self, port: int) -> int:
        """Return a pipe that yields each byte that the guest writes to an I/O port."""
        reader, writer = os.pipe()
        name = f"port{port:x}"
        self.add_arguments("-chardev", f"file,id={name},path=/dev/fd/{self.inherit(writer)}",
                           "-device", f"isa-debugcon,iobase={port:#x},chardev={name}")
        return self._own(reader)

    def start(self) -> None:
        self._share_ram()
        if self._machine.iso:
            self._boot_from_iso()
        else:
            self._boot_directly()
        try:
            self._process = subprocess.Popen(
                self._arguments, stdin=self._console_stdin, stdout=self._console_stdout,
                stderr=self._stderr, pass_fds=self._inherited, start_new_session=True,
                preexec_fn=partial(signals.die_with, os.getpid()))
        except FileNotFoundError:
            raise not_installed() from None
        _close_all(self._inherited)

    def wait(self) -> int:
        """Return QEMU's exit status, once the console has reached its end."""
        assert self._process
        return self._process.wait()

    def running_pid(self) -> int | None:
        return self._process.pid if self._process and self._process.poll() is None else None

    def complaint(self) -> str:
        """The last line that QEMU wrote to its standard error."""
        text = os.pread(self._stderr, os.fstat(self._stderr).st_size, 0)
        return text.decode(errors="replace").strip().rpartition("\n")[2]

    def kill(self) -> None:
        """End QEMU now. What it has written can still be read."""
        if self._process:
            self._process.kill()
            self._process.wait()

    def close(self) -> None:
        self.kill()
        self.monitor.close()
        _close_all(self._inherited)
        _close_all(self._owned)

    def _share_ram(self) -> None:
        size = self._machine.memory << 20
        try:
            os.ftruncate(self.ram, size)
        except OSError as error:
            raise Failure(f"cannot make the guest's RAM, a file in memory: {error.strerror} "
                          "(see ulimit -f)") from None
        path = f"/dev/fd/{self.inherit(os.dup(self.ram))}"
        self.add_arguments("-object",
                           f"memory-backend-file,id=ram,size={size},mem-path={path},share=on")

    def _boot_directly(self) -> None:
        machine = self._machine
        kernel = self._share_path(machine.kernel or build.product(build.KERNEL))
        if machine.initramfs is None:
            initramfs = self._share_path(build.product(build.INITRAMFS))
        else:
            initramfs = self._share_bytes(machine.initramfs)
        self.add_arguments("-kernel", kernel, "-initrd", initramfs, "-append", machine.append)

    def _boot_from_iso(self) -> None:
        machine = self._machine
        image = self._share_path(build.product(build.ISO))
        self.add_arguments("-drive", f"id=iso,if=none,media=cdrom,format=raw,file={image}",
                           "-device", "ide-cd,drive=iso,bootindex=0")
        if machine.initramfs is not None or machine.append:
            disk = self._share_bytes([_override_disk(machine)])
            # The kernel drives only legacy devices, so this one does not become /dev/vda.
            # Its place in the boot order makes it GRUB's hd0, also beside --disk.
            self.add_arguments("-drive", f"id=override,if=none,readonly=on,format=raw,file={disk}",
                               "-device",
                               "virtio-blk-pci,drive=override,disable-legacy=on,bootindex=1")

    def _share_path(self, path: str) -> str:
        """Name a file for QEMU, whose options give commas and spaces in a path a meaning."""
        return f"/dev/fd/{self.inherit(os.open(path, os.O_RDONLY))}"

    def _share_bytes(self, pieces: list[Piece]) -> str:
        descriptor = self.inherit(memory_file("tracekern"))
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(pieces)
        return f"/dev/fd/{descriptor}"

    def _own(self, descriptor: int) -> int:
        self._owned.append(descriptor)
        return descriptor


def not_installed() -> Failure:
    return Failure(f"{PROGRAM} is not installed (Debian: qemu-system-x86)")


def _override_disk(machine: Machine) -> bytes:
    """A disk from which the ISO's GRUB takes a command line and an initramfs.

    GRUB reads a cpio archive as a filesystem, so the ISO itself never has to be rebuilt.
    """
    disk = Archive()
    disk.add_directory(OVERRIDE_FOLDER)
    options = machine.append.replace("'", "'\\''")
    disk.add_file(f"{OVERRIDE_FOLDER}/options.cfg", f"set options='{options}'\n".encode())
    if machine.initramfs is not None:
        disk.add_file(f"{OVERRIDE_FOLDER}/{build.INITRAMFS}", b"".join(machine.initramfs))
    image = disk.finish()
    return image + bytes(-len(image) % SECTOR_SIZE)


def _close_all(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())
