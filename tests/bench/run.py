"""Usage: run.py [PART...]. What `make bench` runs; docs/performance.md explains each part.

The status is 1 if a target is missed.
"""

import lzma
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(os.environ.get("TRACEKERN_BUILD", HERE.parents[1] / "build"))
PROGRAMS = BUILD / "bench"
OURS = BUILD / "tracekern.elf"
KERNELS = {"linux": "linux", "ours": OURS}
LINUX_IMAGE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache"),
                   "tracekern-compare/vmlinuz")

GROWTH_LIMIT = 1.1
READER_SLACK_KIB = 64
HOST_COST_LIMIT = 2
HOST_SPEED_UP = 1.8
BOOTS = 5
MEMORY_STEP = 2

FIRST_RECORD = ("cd /sys/kernel/tracing; echo first >trace_marker;"
                "grep 'write: first' trace | tr -d : | awk '{ print \"first\", $4 }'")


def boot(kernel, script, *options):
    return subprocess.run([HERE / "boot", *map(str, options), kernel, "-"], input=script,
                          capture_output=True, text=True)


def figures(result):
    """Each name's numbers, from lines of a name and then numbers."""
    found = defaultdict(list)
    if result.returncode or " - " in result.stdout:
        sys.exit(f"bench: a measurement failed:\n{result.stdout}{result.stderr}")
    for name, *numbers in map(str.split, result.stdout.splitlines()):
        found[name] += map(float, numbers)
    return found


def scale(kernel, part, *options):
    return figures(boot(kernel, f"scale {part}", "-f", PROGRAMS / "scale", *options))


def row(label, *cells):
    texts = [f"{cell:,.2f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"{label:44}" + "".join(f"{text:>14}" for text in texts), flush=True)


def beside_linux(label, measure):
    linux, ours = (float(measure(kernel)) for kernel in KERNELS.values())
    row(label, linux, ours, f"{ours / linux:.3f}")


def costs():
    """Instructions for each operation"""
    return subprocess.call([HERE / "bench", OURS]) == 0


def wall():
    """The same in time: ticks of the host's clock"""
    return subprocess.call([HERE / "bench", "-w", OURS]) == 0


def sites():
    """Disabled sites, in instructions"""
    ticks, turns = figures(boot(OURS, "insmod site.ko; dmesg | grep -o 'site_ticks.*'", "-i",
                                "-f", PROGRAMS / "site.ko"))["site_ticks"]
    ours, linux = (scale(kernel, "idle", "-i") for kernel in (OURS, "linux"))
    row("one site", ticks / turns)
    for variant in "no-sites", "no-entries":
        bare = scale(PROGRAMS / variant / "tracekern.elf", "idle", "-i")
        row("", variant, "ours", "added", "linux")
        for name in "null_syscall", "switch":
            row(name, *bare[name], *ours[name], ours[name][0] - bare[name][0], *linux[name])
        if bare["null_syscall"] == ours["null_syscall"]:
            sys.exit(f"bench: the {variant} build has left nothing out")
    return round(ticks / turns) == 1


def enable():
    """Enabling every event on 4 CPUs, in microseconds"""
    linux, ours = (scale(kernel, "enable", "-c", 4, "-t", 600) for kernel in KERNELS.values())
    row("", "linux", "ours")
    row("events", *(int(boot(kernel, "wc -l </sys/kernel/tracing/available_events").stdout)
                    for kernel in KERNELS.values()))
    row("the write", statistics.median(linux["enable_us"]), statistics.median(ours["enable_us"]))
    for label, name in [("sites", "sites"), ("until the other CPUs stand still", "gathering_us"),
                        ("while they do", "holding_us")]:
        row(label, "", statistics.median(ours[name]))
    row("the same, in thousands of instructions", "",
        statistics.median(scale(OURS, "enable", "-i")["holding_us"]))
    return True


def host_seconds(kernel):
    start = time.monotonic()
    figures(boot(kernel, FIRST_RECORD))
    return time.monotonic() - start


def packed_kib(kernel):
    if kernel == "linux":
        return LINUX_IMAGE.stat().st_size / 1024
    with tempfile.NamedTemporaryFile() as stripped:
        subprocess.check_call(["objcopy", "--strip-all", kernel, stripped.name])
        return len(lzma.compress(Path(stripped.name).read_bytes())) / 1024


def text_kib(kernel):
    lines = boot(kernel, "grep -w -e _stext -e _etext /proc/kallsyms").stdout.splitlines()
    start, end = sorted(int(line.split()[0], 16) for line in lines)
    return (end - start) / 1024


def least_memory(kernel):
    fails, works = 0, 256
    while works - fails > MEMORY_STEP:
        middle = (fails + works) // 2
        if boot(kernel, FIRST_RECORD, "-c", 1, "-m", middle, "-t", 20).stdout.startswith("first "):
            works = middle
        else:
            fails = middle
    return works


def start():
    """Booting, with BusyBox as init"""
    row("", "linux", "ours", "ratio")
    beside_linux("first record, millions of instructions",
                 lambda kernel: figures(boot(kernel, FIRST_RECORD, "-i"))["first"][0] * 1000)
    beside_linux("the whole run, seconds on the host",
                 lambda kernel: statistics.median(host_seconds(kernel) for _ in range(BOOTS)))
    beside_linux("code, KiB", text_kib)
    beside_linux("compressed image, KiB", packed_kib)
    beside_linux("least memory, MiB", least_memory)
    return True


def host():
    """The core on this CPU, in nanoseconds for each event"""
    ns = {name: value for name, (value,) in figures(
        subprocess.run(PROGRAMS / "host", capture_output=True, text=True)).items()}
    ratio, speed_up = ns["event_1"] / ns["floor_1"], ns["event_1"] / ns["event_2"]
    row("", "clock and copy", "event", "ratio", "target")
    row("1 writer", ns["floor_1"], ns["event_1"], ratio, HOST_COST_LIMIT)
    row("2 writers", ns["floor_2"], ns["event_2"])
    row("their throughput, to that of 1", ns["floor_1"] / ns["floor_2"], speed_up, "",
        HOST_SPEED_UP)
    return ratio <= HOST_COST_LIMIT and speed_up >= HOST_SPEED_UP


def growth():
    """Ten times as much, in instructions for each event"""
    cases = scale(OURS, "growth", "-i", "-t", 600)
    *base_costs, base_kib = cases["base"]
    row("", "written", "trace", "trace_pipe", "reader's KiB")
    for name, values in cases.items():
        row(name, *values)
    return all(kib <= base_kib + READER_SLACK_KIB
               and all(cost <= base * GROWTH_LIMIT for cost, base in zip(each, base_costs))
               for *each, kib in cases.values())


PARTS = {part.__name__: part for part in (costs, sites, enable, start, host, growth, wall)}


def main(names):
    if not set(names) <= set(PARTS):
        sys.exit(f"bench: the parts are {', '.join(PARTS)}")
    missed = []
    for name in names or PARTS:
        print(f"\n== {name}: {PARTS[name].__doc__}", flush=True)
        if not PARTS[name]():
            missed.append(name)
    print(f"\nshort of target: {' '.join(missed)}" if missed else "\nevery target is met")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
