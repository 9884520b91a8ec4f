"""Puts programs of the host into a guest, with all that they need to run there.

Every file keeps the path under which the host's dynamic linker finds it, so that the guest's
finds it too, whether by default, through its cache or relative to the program.
"""

import contextlib
import os
import re
import subprocess
from collections.abc import Iterable
from pathlib import Path

from .cpio import Archive
from .errors import Failure

# ELF's magic for 64 bits, little-endian; then, after the type, the machine.
X86_64_ELF = re.compile(rb"\x7fELF\x02\x01.{12}\x3e\x00", re.DOTALL)
ELF_HEADER_SIZE = 64

GUEST_BIN = "/bin"  # first on the guest's PATH, so a program takes the place of its namesake
GUEST_APPLETS = "/usr/bin"  # later on it, so BusyBox only adds the commands that the guest lacks
SYSTEM_PATH = ["/usr/local/sbin", "/usr/sbin", "/sbin"]

# Debian's packages, where the program's own name does not tell.
PACKAGES = {"perf": "linux-perf", "cyclictest": "rt-tests", "hackbench": "rt-tests"}

TERMINFO = [f"{folder}/terminfo/v/vt100" for folder in ("/lib", "/usr/share")]

# What a program or library opens as it runs, by its name up to ".so". A relative path starts in
# its folder. Whatever the host lacks is left out.
COMPANIONS = {
    "libc": ["libgcc_s.so.1", "/etc/ld.so.cache"],  # pthread_cancel() unwinds with libgcc
    "libslang": TERMINFO,
    "libtinfo": TERMINFO,
    "libtraceevent": ["/usr/lib/x86_64-linux-gnu/traceevent/plugins",
                      "/usr/lib64/traceevent/plugins"],
    "perf": ["/usr/share/doc/perf-tip/tips.txt"],
}

# Python finds its library from its own path, which ends in its version.
PYTHON = re.compile(r"(.*)/bin/(python3\.\d+)")
PYTHON_EXTRAS = re.compile(r"config-.*|test|site-packages|idlelib")

ACCOUNTS = {"/etc/passwd": b"root:x:0:0:root:/root:/bin/sh\n", "/etc/group": b"root:x:0:\n"}

# For the kernel's command line, from which init takes its environment. The guest has no pager.
ENVIRONMENT = "PAGER=cat PERF_PAGER=cat"


def add_programs(archive: Archive, names: Iterable[str]) -> int:
    """Add programs by name or path. Returns the MiB of memory that their files will take."""
    before = archive.unpacked_size
    commands: dict[str, str] = {}
    for name in names:
        program = _find(name)
        if commands.setdefault(command := os.path.basename(name), program) != program:
            raise Failure(f"cannot add both {commands[command]} and {program} as {command}")
    files = {file for program in commands.values() for file in (program, *_libraries(program))}
    for program in set(commands.values()):
        files |= _add_python_library(archive, program)
    files |= {companion for file in files for companion in _companions(file)}
    if busybox := commands.get("busybox"):  # First, since later entries replace earlier ones.
        for applet in _applets(busybox):
            archive.add_symlink(f"{GUEST_APPLETS}/{applet}", busybox)
    for file in sorted(files):
        archive.add_path(file, file)
    for command, program in commands.items():
        if (link := f"{GUEST_BIN}/{command}") != program:
            archive.add_symlink(link, program)
    for path, content in ACCOUNTS.items():
        archive.add_file(path, content)
    archive.add_symlink("/etc/mtab", "/proc/mounts")
    return ((archive.unpacked_size - before) >> 20) + 1


def _find(name: str) -> str:
    folders = [""] if "/" in name else os.get_exec_path() + SYSTEM_PATH
    for path in (os.path.join(folder, name) for folder in folders):
        if os.path.isfile(path) and os.access(path, os.X_OK):
            with open(path, "rb") as file:
                if not X86_64_ELF.match(file.read(ELF_HEADER_SIZE)):
                    raise Failure(f"{path} is not an x86_64 ELF program; "
                                  "for a script, use --copy and name its interpreter")
            return os.path.realpath(path)
    if "/" in name:
        raise Failure(f"{name} is not an executable file")
    hint = f" (Debian: {PACKAGES[name]})" if name in PACKAGES else ""
    raise Failure(f"{name} is not installed on this machine{hint}")


def _applets(busybox: str) -> list[str]:
    listing = subprocess.run(["busybox", "--list"], executable=busybox, stdin=subprocess.DEVNULL,
                             capture_output=True)
    if listing.returncode:
        raise Failure(f"{busybox} --list failed, so its applets are not known")
    return os.fsdecode(listing.stdout).split()


def _libraries(program: str) -> list[str]:
    """The interpreter and all libraries, as found without LD_* variables, which the guest lacks."""
    listing = subprocess.run(["ldd", program], stdin=subprocess.DEVNULL, capture_output=True,
                             env={"PATH": os.environ.get("PATH", os.defpath)})
    text = os.fsdecode(listing.stdout)  # For a static program, ldd fails and lists nothing.
    if missing := re.search(r"^\t(.*) => not found$", text, re.MULTILINE):
        raise Failure(f"{program} needs {missing[1]}, which is not installed on this machine")
    paths = re.findall(r"^\t(?:.* => )?(/.*) \(0x\w+\)$", text, re.MULTILINE)
    return [os.path.normpath(path) for path in paths]


def _add_python_library(archive: Archive, program: str) -> set[str]:
    """If the program is Python, add its standard library. Returns the libraries that this needs."""
    needed: set[str] = set()
    if not (python := PYTHON.fullmatch(program)):
        return needed
    for folder, folders, names in os.walk(f"{python[1]}/lib/{python[2]}"):
        folders[:] = sorted(name for name in folders if not PYTHON_EXTRAS.fullmatch(name))
        for file in filter(Path.is_file, (Path(folder, name) for name in sorted(names))):
            # Python would compile a module again if its time were not the one in its cache.
            archive.add_file(str(file), file.read_bytes(), mtime=int(file.stat().st_mtime))
            if file.suffix == ".so":
                with contextlib.suppress(Failure):  # It cannot be imported on the host either.
                    needed.update(_libraries(str(file)))
    return needed


def _companions(file: str) -> Iterable[str]:
    folder, name = os.path.split(file)
    paths = (os.path.join(folder, path) for path in COMPANIONS.get(name.partition(".so")[0], []))
    return filter(os.path.exists, paths)
