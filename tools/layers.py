"""Looks at a built kernel layer by layer. Usage: layers.py size|check BUILD

size   prints the lines of the files that were compiled into each layer
check  fails if an object uses a symbol across one of the design's boundaries;
       $JOINT_FILES has a word FILE:LAYER for each further layer that a file may use
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

BASE = "the base"
CORE = ("kernel/trace/", "include/trace/")
EVENTS = "include/trace/events/"

# What the port's inline hooks and the compiler have the core use.
PORT = re.compile(r"trace_port_\w+|mem(cpy|move|set|cmp)|tsc_clock|sched_preempt")
PORT_MEMORY = {"trace_port_alloc", "trace_port_free"}

# What WITH_IRQ_SITES plants wherever interrupts go off or on.
IRQ_SITES = re.compile(r"irq_site_(off|on|return)|__tracepoint_irq_(dis|en)able")

# What arch/ may call above itself: the library, and then the entry points that are there for it.
LIBRARY = ("kernel/lib/", "kernel/trace/", "kernel/tracing/syscall_events.c", "kernel/printk.c",
           "kernel/panic.c", "kernel/symbols.c",
           "kernel/sched/locks.c", "kernel/mm/", "fs/vfs/text_file.c")
ENTRY_POINTS = re.compile(
    r"kernel_main|time_init|timers_interrupt|recovery_note_shutdown|syscall_(dispatch|name_once)"
    r"|cpu_count|cpus_online|smp_(handle_calls|mark_online)"
    r"|sched_(preempt\w*|handle_ipi|finish_switch|idle_loop|idle_task)|synchronize_rcu"
    r"|signal_(force|deliver|set_blocked|\w+_altstack)")


class Layer(NamedTuple):
    needs: list[str]
    paths: tuple[str, ...]


class Build:
    def __init__(self, folder: str) -> None:
        self.layers = {BASE: Layer([], ())}
        for line in Path(folder, "layers").read_text().splitlines():
            name, needs, paths = line.split(":")
            self.layers[name] = Layer(needs.split(), tuple(paths.split()))
        root = Path(folder, "kernel")
        self.objects = {str(path.relative_to(root).with_suffix("")): path
                        for path in map(Path, (root / "objects").read_text().split())}

    def layers_of(self, source: str) -> list[str]:
        return [name for name, layer in self.layers.items()
                if source.startswith(layer.paths)] or [BASE]

    def below(self, name: str) -> set[str]:
        """A layer, and all that it may use."""
        return {BASE, name}.union(*map(self.below, self.layers[name].needs))

    def may_use(self, source: str, owner: str) -> bool:
        owners = set(self.layers_of(owner))
        joint = os.environ.get("JOINT_FILES", "").split()
        return (any(f"{source}:{name}" in joint for name in owners)
                or all(self.below(name) & owners for name in self.layers_of(source)))


def files_by_layer(build: Build) -> dict[str, set[str]]:
    """A header belongs to the first layer that includes it."""
    files: dict[str, set[str]] = {name: set() for name in build.layers}
    for source, path in build.objects.items():
        if (rule := path.with_suffix(".d")).exists():
            used = rule.read_text().replace("\\\n", " ").splitlines()[0].split()[1:]
            files[build.layers_of(source)[0]].update(
                os.path.normpath(name) for name in used if not os.path.isabs(name))
    counted: set[str] = set()
    for names in files.values():
        names -= counted
        counted |= names
    return files


def size(build: Build) -> None:
    def lines(names: set[str]) -> int:
        return sum(Path(name).read_bytes().count(b"\n") for name in names)

    files = files_by_layer(build)
    print(f"{'layer':10}{'lines':>8}  of them in the core")
    for name, names in {**files, "all": set().union(*files.values())}.items():
        core = {each for each in names if each.startswith(CORE) and not each.startswith(EVENTS)}
        print(f"{name:10}{lines(names):8,}{lines(core):21,}")


def uses(build: Build) -> Iterator[tuple[str, str, str]]:
    """Each source, a symbol that it uses, and the source that defines that."""
    sources = {str(path): source for source, path in build.objects.items()}
    listing = subprocess.check_output(
        [os.environ.get("CROSS_COMPILE", "") + "nm", "--extern-only", "--portability",
         "--print-file-name", *sources], text=True)
    symbols = [(sources[path.rstrip(":")], name, kind == "U")
               for path, name, kind, *_ in map(str.split, listing.splitlines())]
    owners = {name: source for source, name, undefined in symbols if not undefined}
    for source, name, undefined in symbols:
        if undefined and name in owners:
            yield source, name, owners[name]


def objection(build: Build, source: str, symbol: str, owner: str) -> str | None:
    in_core = source.startswith(CORE) and not source.startswith(EVENTS)
    if in_core:  # It leaves its own optional parts out by its settings.
        if not owner.startswith(CORE) and not PORT.fullmatch(symbol):
            return "the core uses only its port"
    elif symbol in PORT_MEMORY:
        return "the port's memory is the core's"
    elif not build.may_use(source, owner) and not IRQ_SITES.fullmatch(symbol):
        return "a layer uses only the base and the layers that it needs"
    if (source.startswith("arch/") and not owner.startswith(("arch/", EVENTS, *LIBRARY))
            and not ENTRY_POINTS.fullmatch(symbol)):
        return "arch/ calls up only through its entry points"
    if (owner.startswith("fs/debugfs/") and not source.startswith("fs/debugfs/")
            and build.layers_of(source) == [BASE]):
        return "debugfs is above the rest of the base"
    return None


def check(build: Build) -> None:
    if found := [f"{source} uses {symbol} of {owner}, but {reason}"
                 for source, symbol, owner in uses(build)
                 if (reason := objection(build, source, symbol, owner))]:
        sys.exit("\n".join(found))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("size", "check"):
        sys.exit(__doc__)
    {"size": size, "check": check}[sys.argv[1]](Build(sys.argv[2]))
