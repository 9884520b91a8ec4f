"""A booted guest, driven over the serial console of `qemu -nographic`.

Every wait is for something that the guest says, and has a time limit. A panic, a time-out or an
unexpected end of QEMU raises GuestError with the console's log, and ends the guest.
"""

import json
import os
import re
import select
import shutil
import socket
import subprocess
import time
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tracekern import build
from tracekern.console import PANIC_MARK, PROMPT, READ_SIZE, plain_text
from tracekern.cpio import Archive
from tracekern.options import DEFAULT_MEMORY
from tracekern.programs import ENVIRONMENT, add_programs
from tracekern.qemu import CPU_MODEL, Machine, Qemu

PROJECT = Path(build.CHECKOUT)
ALL_LAYERS = set(re.findall(r"call layer,(\w+)", (PROJECT / "layers.mk").read_text()))
# Only a hang should take this long. On a busy host, each wake-up of another of the guest's CPUs
# waits for the host's scheduler, which can make a second's work take a minute.
TIMEOUT = 240
TORTURE = bool(os.environ.get("TRACEKERN_TORTURE"))  # whether to run at full size
SIZE_SETTING = "TRACEKERN_TORTURE=1 " if TORTURE else ""  # before a command, tells it the same
PANIC_REPORT_TIMEOUT = 5
LOG_SHOWN = 12000
OVMF = "/usr/share/ovmf/OVMF.fd"

APPLETS = "/opt/busybox"
SCRIPT = "/tmp/.script"

# The protocol of programs/receive-file.c.
CHUNK_SIZE = 1024
CHUNK_REQUEST = "\x05"


class GuestError(AssertionError):
    pass


class Result(NamedTuple):
    output: str  # standard output and error, without carriage returns or escape sequences
    status: int


def archive(files):
    """A cpio archive of {guest path: text, bytes or host Path}. Text and bytes are executable."""
    result = Archive()
    parents = {parent for name in files for parent in PurePosixPath("/", name).parents[:-1]}
    for parent in sorted(parents - {PurePosixPath("/tmp"), PurePosixPath("/root")}):
        result.add_directory(str(parent))
    for name, content in files.items():
        if isinstance(content, Path):
            result.add_path(name, str(content))
        else:
            result.add_file(name, _encode(content), 0o755)
    return result.finish()


def blank_disk():
    """QEMU's arguments for a /dev/vda of 8 MiB, whose writes go to a file that QEMU removes."""
    return ["-drive", "id=disk,if=virtio,file.driver=null-co,file.size=8M,file.read-zeroes=on,"
                      "file.latency-ns=1000000,format=raw,snapshot=on"]


@cache
def built_layers():
    return {line.partition(":")[0] for line in build.read_product("layers").decode().splitlines()}


@cache
def tools_archive():
    """BusyBox and the C test programs in /usr/bin, and a link for each applet in APPLETS."""
    busybox = shutil.which("busybox")
    assert busybox, "Debian's busybox-static is not installed"
    result = Archive()
    for folder in "/usr", "/usr/bin", "/opt", APPLETS:
        result.add_directory(folder)
    result.add_contents("/usr/bin", build.product("guest-programs"))
    result.add_path("/usr/bin/busybox", busybox)
    for applet in subprocess.check_output([busybox, "--list"], text=True).split():
        result.add_symlink(f"{APPLETS}/{applet}", "/usr/bin/busybox")
    return result.finish()


class Guest:
    """
    cpus, memory (MiB), cpu   the machine
    append                    the kernel's command line
    files                     more files, as for archive()
    programs                  programs of the host, as for --with; memory grows to fit unless given
    tools                     whether to add BusyBox and the C test programs
    initrd                    bytes to boot in place of the build's image, the tools and `files`
    kernel                    another ELF than the build's
    iso, uefi                 boot the ISO, under the BIOS or under UEFI
    qemu_arguments            anything else
    wait                      whether to wait for the first prompt
    """

    def __init__(self, *, cpus=2, memory=None, cpu=CPU_MODEL, append="quiet", files=None,
                 tools=True, programs=(), initrd=None, kernel=None, iso=False, uefi=False,
                 qemu_arguments=(), wait=True):
        room = 0
        pieces = None if initrd is None else [initrd]
        if initrd is None and (tools or files or programs):
            pieces = [build.read_product(build.INITRAMFS), tools_archive() if tools else b""]
            if programs:
                added = Archive()
                room = add_programs(added, map(str, programs))
                pieces += added.finish_in_pieces()
                append = f"{ENVIRONMENT} {append}"
            pieces.append(archive(files) if files else b"")
        memory = memory or DEFAULT_MEMORY + room
        self.alive = True
        self.at_prompt = False
        self._memory = memory
        self._output = bytearray()
        self._consumed = 0
        self._panic_at = None
        self._monitor = None
        self._monitor_socket, theirs = socket.socketpair()
        self._qemu = Qemu(Machine(cpus=cpus, memory=memory, cpu_model=cpu, iso=iso or uefi,
                                  append=append, initramfs=pieces, kernel=kernel and str(kernel)))
        try:
            self._qemu.add_arguments(
                "-nographic", "-chardev", f"socket,id=qmp,fd={self._qemu.inherit(theirs.detach())}",
                "-mon", "chardev=qmp,mode=control", *(["-bios", OVMF] if uefi else []),
                *qemu_arguments)
            self._qemu.start()
            os.set_blocking(self._qemu.console_input, False)
            if wait:
                self.wait_for_prompt()
        except BaseException:
            self.close()
            raise

    def close(self):
        self.alive = self.at_prompt = False
        self._qemu.close()
        if self._monitor:
            self._monitor.close()
        self._monitor_socket.close()

    @property
    def log(self):
        """All that the console has printed so far, as plain text."""
        return plain_text(bytes(self._output))

    @property
    def raw_log(self):
        """The same as bytes, with the escape sequences."""
        return bytes(self._output)

    # Commands.

    def run(self, command, timeout=TIMEOUT):
        """Type one line at the shell's prompt, and return its Result."""
        self.start(command)
        return self.finish(timeout)

    def check(self, command, timeout=TIMEOUT):
        """Like run(), but the command must succeed. Returns its output."""
        return _output_of(command, self.run(command, timeout))

    def run_busybox(self, script, timeout=TIMEOUT):
        """Run a script under BusyBox's sh, with its applets first on PATH. Returns a Result."""
        self.write_file(SCRIPT, f"export PATH={APPLETS}:$PATH; {script}\n")
        return self.run(f"{APPLETS}/sh {SCRIPT} </dev/null", timeout)

    def check_busybox(self, script, timeout=TIMEOUT):
        """Like run_busybox(), but the script must succeed. Returns its output."""
        return _output_of(script, self.run_busybox(script, timeout))

    def write_file(self, path, content):
        """Create an executable file in the running guest."""
        data = _encode(content)
        self.start(f"/usr/bin/receive-file {path} {len(data)}")
        for offset in range(0, len(data), CHUNK_SIZE):
            self.expect(CHUNK_REQUEST)
            self.send(data[offset:offset + CHUNK_SIZE])
        _output_of(f"receive-file {path}", self.finish())

    # Interaction.

    def start(self, command):
        """Type one line and skip its echo, without waiting for the command to end."""
        assert "\n" not in command, "one line at a time: use run_busybox() or write_file()"
        self.send(command + "\n")
        self.expect(r"\n")

    def finish(self, timeout=TIMEOUT):
        """Wait for the prompt, and return the unread output and the last command's status."""
        output = self.wait_for_prompt(timeout)
        self.start("echo $?")
        return Result(output, int(self.wait_for_prompt().split()[0]))

    def send(self, keys):
        """Type text or bytes, exactly as given."""
        self.at_prompt = False
        pending = _encode(keys)
        console_input, console_output = self._qemu.console_input, self._qemu.console_output
        deadline = time.monotonic() + TIMEOUT
        while pending:
            readable, _, _ = self._select([console_output], [console_input], deadline, "input room")
            if readable:
                self._receive(deadline, "input room")
            else:
                pending = pending[os.write(console_input, pending):]

    def expect(self, pattern, timeout=TIMEOUT):
        """Consume output up to a match of a regular expression, and return that as plain text.

        The pattern sees the console's own bytes, in which lines end with "\\r\\n".
        """
        start, match = self._consume(re.compile(_encode(pattern)), timeout)
        return plain_text(bytes(self._output[start:match.end()]))

    def wait_for_prompt(self, timeout=TIMEOUT):
        """Consume output up to the shell's prompt, and return the plain text before it."""
        start, match = self._consume(PROMPT, timeout)
        self.at_prompt = True
        return plain_text(bytes(self._output[start:match.start()]))

    def wait_for_exit(self, timeout=TIMEOUT):
        """Wait for QEMU to end and return its status: 0 on power-off, 3 on a panic. See `log`."""
        deadline = time.monotonic() + timeout
        while self._read(deadline, "QEMU to exit"):
            pass
        status = self._qemu.wait()
        self.close()
        return status

    # The machine.

    def monitor(self, command):
        """Run a command of QEMU's human monitor, and return what it prints."""
        return self._qmp("human-monitor-command", {"command-line": command})

    @property
    def ram(self):
        """The descriptor of the file behind the guest's RAM."""
        return self._qemu.ram

    def dump_memory(self, path):
        """Write the guest's RAM (below 3 GiB) to a file in which offsets are physical addresses."""
        self._qmp("stop")
        self._qmp("pmemsave", {"val": 0, "size": self._memory << 20, "filename": str(path)})
        self._qmp("cont")

    def _qmp(self, command, arguments=None):
        if not self._monitor:
            self._monitor_socket.settimeout(TIMEOUT)
            self._monitor = self._monitor_socket.makefile("rb")
            self._qmp("qmp_capabilities")
        request = {"execute": command, "arguments": arguments or {}}
        self._monitor_socket.sendall(json.dumps(request).encode())
        for reply in map(json.loads, self._monitor):
            if "return" in reply:
                return reply["return"]
            if "error" in reply:
                self._fail(f"QEMU refused {command}: {reply['error']['desc']}")
        self._fail(f"QEMU exited during {command}")

    def _consume(self, pattern, timeout):
        deadline = time.monotonic() + timeout
        start = position = self._consumed
        while not (match := pattern.search(self._output, position, self._healthy_length())):
            if pattern is PROMPT:  # It is within one line, so long outputs are scanned only once.
                position = max(position, self._output.rfind(b"\n", position))
            self._receive(deadline, "the prompt" if pattern is PROMPT else repr(pattern.pattern))
        self._consumed = match.end()
        return start, match

    def _receive(self, deadline, awaited):
        """Read more output from a guest that must stay healthy."""
        if self._panic_at is not None:
            self.wait_for_exit(PANIC_REPORT_TIMEOUT)
            self._fail("the kernel panicked")
        unchecked = max(0, len(self._output) - len(PANIC_MARK))
        if not self._read(deadline, awaited):
            self._fail(f"QEMU exited with status {self._qemu.wait()} while waiting for {awaited}. "
                       + self._qemu.complaint())
        if (found := self._output.find(PANIC_MARK, unchecked)) >= 0:
            self._panic_at = found

    def _healthy_length(self):
        """What came before a panic counts, even if one read brought both."""
        return len(self._output) if self._panic_at is None else self._panic_at

    def _read(self, deadline, awaited):
        self._select([self._qemu.console_output], [], deadline, awaited)
        output = os.read(self._qemu.console_output, READ_SIZE)
        self._output += output
        return output

    def _select(self, readers, writers, deadline, awaited):
        if not self.alive:
            self._fail("the guest has ended")
        left = deadline - time.monotonic()
        if left <= 0 or not any(ready := select.select(readers, writers, [], left)):
            self._fail(f"timed out waiting for {awaited}")
        return ready

    def _fail(self, reason):
        self.close()
        raise GuestError(f"{reason}\n--- console ---\n{self.log[-LOG_SHOWN:]}")


def _encode(content):
    return content.encode() if isinstance(content, str) else content


def _output_of(command, result):
    if result.status:
        raise GuestError(f"status {result.status} from: {command}\n{result.output}")
    return result.output


class SharedGuest:
    """Keeps one guest for as long as tests leave it at its prompt."""

    def __init__(self, options):
        self._options = options
        self._guest = None

    def get(self):
        if not self._guest or not self._guest.at_prompt:
            self.close()
            self._guest = Guest(**self._options)
        return self._guest

    def close(self):
        if self._guest:
            self._guest.close()
