"""The checks that guard the project must themselves be able to fail."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from harness import TIMEOUT
from tracekern import build


def run_tool(name, *arguments, cwd):
    return subprocess.run([sys.executable, f"{build.CHECKOUT}/tools/{name}", *arguments],
                          env={"PATH": os.defpath}, cwd=cwd,
                          capture_output=True, text=True, timeout=TIMEOUT)


def fake_build(folder, sources):
    """Compiles {path: C text} as the kernel's build would, under three layers."""
    (folder / "build/kernel").mkdir(parents=True)
    (folder / "build/layers").write_text("perf: : kernel/perf/ kernel/trace/tap.c\n"
                                         "bpf: perf: kernel/bpf/ arch/x86_64/bpf/\n"
                                         "net: : kernel/net/\n")
    objects = {path: f"build/kernel/{path}.o" for path in sources if path.endswith(".c")}
    (folder / "build/kernel/objects").write_text("\n".join(objects.values()))
    for path, text in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    for path, target in objects.items():
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        subprocess.run(["gcc", "-MMD", "-Iinclude", "-c", path, "-o", target], cwd=folder,
                       check=True)


@pytest.mark.parametrize("source, symbol, owner, complaint", [
    ("kernel/bpf/a.c", "f", "kernel/perf/b.c", None),
    ("kernel/bpf/a.c", "f", "kernel/b.c", None),
    ("kernel/perf/a.c", "f", "kernel/bpf/b.c", "the layers that it needs"),
    ("kernel/bpf/a.c", "f", "kernel/net/b.c", "the layers that it needs"),
    ("fs/a.c", "f", "kernel/net/b.c", "the layers that it needs"),
    ("fs/a.c", "f", "kernel/trace/tap.c", "the layers that it needs"),
    ("kernel/trace/a.c", "trace_port_cpu", "kernel/tracing/b.c", None),
    ("kernel/trace/a.c", "kmalloc", "kernel/mm/b.c", "only its port"),
    ("kernel/bpf/a.c", "trace_port_alloc", "kernel/tracing/b.c", "the core's"),
    ("arch/x86_64/a.c", "timers_interrupt", "kernel/time/b.c", None),
    ("arch/x86_64/bpf/a.c", "f", "kernel/bpf/b.c", "entry points"),
    ("kernel/time/a.c", "f", "fs/debugfs/b.c", "above the rest"),
    ("kernel/net/a.c", "f", "fs/debugfs/b.c", None),
])
def test_symbols_may_cross_a_boundary_only_one_way(tmp_path, source, symbol, owner, complaint):
    fake_build(tmp_path, {source: f"extern int {symbol}; int *use = &{symbol};",
                          owner: f"int {symbol};"})
    result = run_tool("layers.py", "check", "build", cwd=tmp_path)
    assert result.returncode == bool(complaint)
    if complaint:
        assert result.stderr.startswith(f"{source} uses {symbol} of {owner}, but ")
        assert complaint in result.stderr


def test_a_header_counts_once_for_the_lowest_layer_that_includes_it(tmp_path):
    fake_build(tmp_path, {"include/trace/both.h": "\n" * 100, "include/one.h": "\n" * 10,
                          "include/unused.h": "\n" * 1000,
                          "kernel/a.c": "#include <trace/both.h>\n",
                          "kernel/net/b.c": "#include <trace/both.h>\n#include <one.h>\n"})
    rows = run_tool("layers.py", "size", "build", cwd=tmp_path).stdout.splitlines()[1:]
    assert [row.split()[-3:] for row in rows] == [
        ["base", "101", "100"], ["perf", "0", "0"], ["bpf", "0", "0"], ["net", "12", "0"],
        ["all", "113", "100"]]


def test_the_compilation_database_compiles_the_kernel_and_the_programs(tmp_path):
    tree = shutil.copytree(build.CHECKOUT, tmp_path / "tree", ignore=shutil.ignore_patterns(
        ".*", "build", os.path.basename(build.folder())))
    subprocess.run(["make", "-s", "compile_commands.json"], cwd=tree, env={"PATH": os.defpath},
                   check=True, timeout=TIMEOUT)
    commands = {entry["file"]: entry["arguments"]
                for entry in json.loads((tree / "compile_commands.json").read_text())}
    assert {str(path.relative_to(tree)) for top in ("arch", "kernel", "fs", "user")
            for path in (tree / top).rglob("*.c")} <= set(commands)
    assert "-mcmodel=kernel" in commands["kernel/trace/record.c"]
    for source in "kernel/main.c", "user/bin/uname.c":
        words = commands[source]
        (tree / words[words.index("-o") + 1]).parent.mkdir(parents=True)
        subprocess.run(words, cwd=tree, check=True)
