"""The base alone, and each layer with only what it needs: built, booted and used.

These builds are also the test of cross compiling, since a kernel takes long to build. Their host
says that it is an arm64, and its compiler has other defaults than Debian's.
"""

import os
import re
import shutil
import subprocess

import pytest

from command import report, tracekern
from harness import ALL_LAYERS, PROJECT, TIMEOUT
from tracefs import ROOT, marking, numbered
from tracekern import build

pytestmark = pytest.mark.torture

# For each layer: its system call, if it has one; its files and events; the layers that it needs.
LAYERS = {
    "analysis": (None, [f"{ROOT}/synthetic_events", f"{ROOT}/events/sched/filter"], []),
    "posix": ("eventfd2", ["/dev/kmsg", "/sys/devices", "/proc/loadavg", "/proc/1/maps",
                           "/proc/1/status", "/proc/cpuinfo"], []),
    "capture": (None, [f"{ROOT}/saved_tgids", f"{ROOT}/events/ftrace/raw_data"], ["posix"]),
    "net": ("socket", ["/proc/net", f"{ROOT}/events/net", "/bin/ping"], []),
    "modules": ("init_module", ["/proc/modules", "/sys/module", "/bin/insmod"], []),
    "perf": ("perf_event_open", ["/sys/bus", "/proc/sys/kernel/perf_event_paranoid"],
             ["analysis", "posix"]),
    "bpf": ("bpf", ["/sys/kernel/btf", "/bin/dtrace"], ["analysis", "posix", "perf"]),
    "functions": (None, [f"{ROOT}/set_ftrace_filter", "/proc/sys/kernel/ftrace_enabled"], []),
    "probes": (None, [f"{ROOT}/kprobe_events"], ["analysis", "functions"]),
    "block": (None, ["/proc/diskstats", f"{ROOT}/events/block"], []),
    "latency": (None, [f"{ROOT}/tracing_max_latency"], ["functions"]),
}
CHOICES = ["", *LAYERS, "net bpf", " ".join(LAYERS)]
DEFAULTS = ("-march=x86-64-v3 -fstack-protector-strong -fstack-clash-protection -fcf-protection "
            "-D_FORTIFY_SOURCE=3 -Wformat -Wformat-security")

CALL = r"""#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
#define TRY(name) if (syscall(SYS_##name, -1L, 0L, 0L, 0L, 0L) >= 0 || errno != ENOSYS) puts(#name);
int main(void) { %s }
"""


def make(*arguments, **variables):
    environment = {name: value for name, value in os.environ.items() if "MAKE" not in name}
    return subprocess.run(["make", "--silent", "-j2", *arguments], cwd=PROJECT, text=True,
                          env=environment | variables, capture_output=True, timeout=4 * TIMEOUT)


@pytest.fixture(scope="module")
def foreign_path(tmp_path_factory):
    programs = tmp_path_factory.mktemp("foreign")
    compiler = shutil.which("x86_64-linux-gnu-gcc")
    for name, script in {"uname": "echo aarch64", "gcc": "exit 1", "musl-gcc": "exit 1",
                         "x86_64-linux-gnu-gcc": f'exec {compiler} {DEFAULTS} "$@"'}.items():
        (programs / name).write_text(f"#!/bin/sh\n{script}\n")
        (programs / name).chmod(0o755)
    return f"{programs}:{os.environ['PATH']}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One for every choice in turn, so that what is left of the last must not matter."""
    return tmp_path_factory.mktemp("layers")


@pytest.fixture(scope="module", params=CHOICES, ids=lambda choice: choice or "base")
def built(request, folder, foreign_path):
    """The layers that the build must have, and a way to run the command on it."""
    result = make(f"BUILD={folder}", f"LAYERS={request.param}", "bootable", "lint-boundaries",
                  PATH=foreign_path)
    assert result.returncode == 0, result.stderr
    chosen = request.param.split()
    environment = {**os.environ, "TRACEKERN_BUILD": str(folder)}
    return ({*chosen, *(needed for name in chosen for needed in LAYERS[name][2])},
            lambda *arguments, **options: tracekern(*arguments, env=environment, **options))


def test_a_missing_layers_files_are_absent_and_its_calls_give_enosys(built, tmp_path):
    layers, run = built
    calls = [call for call, _, _ in LAYERS.values() if call]
    subprocess.run(["musl-gcc", "-static", "-x", "c", "-o", tmp_path / "calls", "-"], check=True,
                   text=True, input=CALL % "".join(f"TRY({call})" for call in calls))
    paths = " ".join(path for _, paths, _ in LAYERS.values() for path in paths)
    found = run("exec", "--copy", tmp_path / "calls",
                f"./calls; for path in {paths}; do [ -e $path ] && echo $path; done")
    assert {*found.stdout.decode().split()} == {
        each for name in layers for each in [LAYERS[name][0], *LAYERS[name][1]] if each}


@pytest.mark.parametrize("choice", ["-p function", "-p function_graph -g vfs_read"])
def test_recording_calls_names_the_layer_if_it_is_missing(built, tmp_path, choice):
    layers, run = built
    result = run("record", *choice.split(), "--", "true", cwd=tmp_path)
    assert (result.returncode, b"built without the layer" in result.stderr) == (
        (0, False) if "functions" in layers else (2, True))


def test_recording_a_probe_names_the_layer_if_it_is_missing(built, tmp_path):
    layers, run = built
    result = run("record", "-e", "p vfs_read", "--", "true", cwd=tmp_path)
    assert (result.returncode, b"needs the layer probes" in result.stderr) == (
        (0, False) if "probes" in layers else (2, True))


def test_the_readmes_first_example_runs(built):
    example = re.search(r"```sh guest\n(.*?)```", (PROJECT / "README.md").read_text(), re.S)[1]
    result = built[1]("run", input=example.encode())
    assert b"sched_process_exec: filename=/bin/cat" in result.stdout


def test_it_runs_on_the_oldest_cpu(built, folder, boot):
    guest = boot(cpu="qemu64", kernel=folder / build.KERNEL,
                 initrd=(folder / build.INITRAMFS).read_bytes())
    guest.check(f"echo 1 > {ROOT}/events/sched/sched_process_exec/enable")
    assert "sched_process_exec: filename=/bin/cat" in guest.check(f"/bin/cat {ROOT}/trace")


def test_a_recording_and_a_crash_give_their_traces(built, tmp_path):
    script = f"seq 1000 | sort >/dev/null; {marking(0, 3)}echo panic >/sys/kernel/debug/crash"
    assert built[1]("record", "-e", "sched:*", "--", script, cwd=tmp_path).returncode == 123
    for name in "trace.dat", "crash.dat":
        text = report(tmp_path / name)
        assert numbered(text, 0) == [1, 2, 3] and "filename=/bin/sort" in text


def test_an_unknown_layer_is_refused():
    assert "no layer nett; LAYERS takes any of: analysis posix" in make("LAYERS=nett").stderr


def test_every_layer_is_tried():
    assert {*LAYERS} == ALL_LAYERS


def test_the_manuals_tables_are_not_written_from_some_layers(tmp_path):
    assert "needs every layer" in make("--dry-run", f"BUILD={tmp_path}", "LAYERS=", "tables").stderr
