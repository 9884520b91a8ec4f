"""tools/install-deps, on a PATH that holds only mocks: no test can reach the real apt."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TIMEOUT
from tracekern import build

RUN_PROGRAMS = ["make", "gcc", "ld", "musl-gcc", "python3", "pahole", "pkg-config",
                "qemu-system-x86_64"]

# Installing a package here provides the program of the same name, or QEMU.
APT_GET = """
echo "apt-get $DEBIAN_FRONTEND $*" >> "$LOG"
read -r line && echo "apt-get read $line" >> "$LOG"
for word; do
    case $word in
    qemu-system-x86) cp "$PATH/make" "$PATH/qemu-system-x86_64" ;;
    gcc) cp "$PATH/make" "$PATH/gcc" ;;
    esac
done
"""
SUDO = """
[ "$1" = -n ] && { echo "sudo -n" >> "$LOG"; shift; } || echo sudo >> "$LOG"
exec "$@"
"""
UPDATE = "apt-get noninteractive -qq -y update"
INSTALL = "apt-get noninteractive -qq -y install --no-install-recommends gcc qemu-system-x86"


class System:
    """A Debian on which root lacks GCC and QEMU, and all programs for tests and lint."""

    def __init__(self, folder):
        self.bin = folder / "bin"
        self.bin.mkdir()
        self._log = folder / "log"
        self._log.touch()
        for program in "cp", "env":
            (self.bin / program).symlink_to(shutil.which(program))
        for program in set(RUN_PROGRAMS) - {"gcc", "qemu-system-x86_64"}:
            self.mock(program, "")
        self.mock("id", "echo 0")
        self.mock("uname", "echo x86_64")
        self.mock("apt-get", APT_GET)
        self.mock("sudo", SUDO)

    def mock(self, program, script):
        (self.bin / program).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / program).chmod(0o755)

    def run(self, *command, **options):
        return subprocess.run(command, env={"PATH": str(self.bin), "LOG": str(self._log)},
                              cwd=build.CHECKOUT, capture_output=True, text=True, timeout=TIMEOUT,
                              **options)

    def install(self, goal="run"):
        return self.run("tools/install-deps", goal, input="meant for the guest\n")

    def install_on_terminal(self, answer):
        master, slave = (open(end, "r+b", buffering=0) for end in os.openpty())
        with master, slave:
            master.write(answer)
            return self.run("tools/install-deps", "run", stdin=slave)

    @property
    def calls(self):
        return self._log.read_text().splitlines()


@pytest.fixture
def system(tmp_path):
    return System(tmp_path)


def test_root_installs_unattended_only_what_running_lacks(system):
    assert system.install().returncode == 0
    assert system.calls == [UPDATE, INSTALL]


def test_an_arm64_host_gets_the_cross_compiler_and_amd64s_musl(system):
    system.mock("uname", "echo aarch64")
    system.mock("dpkg", 'echo "dpkg $*" >> "$LOG"')
    assert "architecture amd64, which will be added" in system.install_on_terminal(b"y\n").stderr
    cross = " gcc-x86-64-linux-gnu binutils-x86-64-linux-gnu musl-dev:amd64 "
    assert system.calls == ["dpkg --add-architecture amd64", UPDATE,
                            INSTALL.replace(" gcc ", cross) + " gcc"]


def test_only_the_bpf_layer_needs_pahole(system):
    (system.bin / "pahole").unlink()
    assert system.run("env", "LAYERS=net", "tools/install-deps", "run").returncode == 0
    assert system.calls == [UPDATE, INSTALL]
    assert "installing dwarves" in system.install().stderr


def test_a_complete_system_is_left_alone(system):
    for program in RUN_PROGRAMS:
        system.mock(program, "")
    result = system.install()
    assert (result.returncode, result.stdout, result.stderr, system.calls) == (0, "", "", [])


def test_other_users_go_through_sudo_which_may_not_prompt_without_a_terminal(system):
    system.mock("id", "echo 1000")
    assert system.install().returncode == 0
    assert system.calls == ["sudo -n", UPDATE, "sudo -n", INSTALL]


@pytest.mark.parametrize("answer", [b"\n", b"y\n"])
def test_a_terminal_is_asked_first(system, answer):
    system.mock("id", "echo 1000")
    result = system.install_on_terminal(answer)
    assert result.returncode == 0
    assert "gcc qemu-system-x86\nInstall them with apt? [Y/n]" in result.stderr
    assert system.calls == ["sudo", UPDATE, "sudo", INSTALL]


@pytest.mark.parametrize("answer", [b"n\n", b"\x04"])
def test_a_refusal_installs_nothing(system, answer):
    assert system.install_on_terminal(answer).returncode == 1
    assert system.calls == []


def test_without_sudo_the_command_for_root_is_given(system):
    system.mock("id", "echo 1000")
    (system.bin / "sudo").unlink()
    result = system.install()
    assert (result.returncode, system.calls) == (1, [])
    assert result.stderr.endswith("as root, run: apt-get install gcc qemu-system-x86\n")


@pytest.mark.parametrize("goal, named, unnamed", [
    ("run", {"gcc", "qemu-system-x86"}, {"xorriso", "shellcheck"}),
    ("test", {"gcc", "qemu-system-x86", "xorriso", "busybox-static"}, {"shellcheck"}),
    ("lint", {"gcc", "clang-tidy", "shellcheck"}, {"qemu-system-x86", "xorriso"}),
])
def test_without_apt_what_is_missing_is_named(system, goal, named, unnamed):
    (system.bin / "apt-get").unlink()
    result = system.install(goal)
    assert result.returncode == 1
    assert set(result.stderr.split()) & (named | unnamed) == named


@pytest.mark.parametrize("script, text", [("exit 100", "could not install"), ("", "still missing")])
def test_an_installation_that_does_not_help_is_an_error(system, script, text):
    system.mock("apt-get", script)
    result = system.install()
    assert result.returncode == 1
    assert text in result.stderr


@pytest.mark.parametrize("goal", ["run", "test", "lint"])
def test_make_builds_nothing_until_the_installer_has_succeeded(system, tmp_path, goal):
    (system.bin / "apt-get").unlink()
    for program in "find", "mkdir":
        (system.bin / program).symlink_to(shutil.which(program))
    result = system.run(shutil.which("make"), "-j8", f"BUILD={tmp_path}/build", goal, input="")
    assert result.returncode != 0
    assert result.stderr.startswith("install-deps: please install")
    assert not (tmp_path / "build").exists()


def test_every_goal_in_the_table_is_accepted(system):
    script = Path(build.CHECKOUT, "tools/install-deps").read_text()
    goals = set(",".join(re.findall(r"^\t\t([a-z,]+)  +\S+  +\S+$", script, re.M)).split(","))
    assert "bench" in goals
    system.run("tools/install-deps", *goals, input="")
    assert system.calls[:1] == [UPDATE]
