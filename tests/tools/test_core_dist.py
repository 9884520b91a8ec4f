"""The folder that `make core-dist` makes, used as its guide says and with nothing else at hand."""

import itertools
import re
import shutil
import subprocess

import pytest

from core_dist import (BUILD_TIMEOUT, DIVISION, PROCESS, follow_guide, guide_blocks,
                       make_core_dist, run)
from harness import PROJECT, TIMEOUT, TORTURE
from tracefs import records

LIBRARY = {"memcpy", "memset", "memmove", "memcmp"}
STRICT = ["-std=gnu11", "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-nostdlib"]
SMALLEST = ["-DTRACE_CPU_LIMIT=1", "-DTRACE_EVENT_LIMIT=4", "-DTRACE_RECORD_MAX=128"]

# What is left out: the folders that remain, and the most hooks that they may need.
PARTS = {"NOTHING": (["filter", "trigger", "hist", "synth"], 18),
         "HISTOGRAMS": (["filter", "trigger"], 17), "TRIGGERS": (["filter"], 17),
         "FILTERS": ([], 14)}
COMPILERS = {"gcc": ["gcc"], "clang": ["clang"],
             "gcc-riscv": ["riscv64-unknown-elf-gcc", "-march=rv64imac", "-mabi=lp64"],
             "clang-arm64": ["clang", "--target=aarch64-none-elf", "-mgeneral-regs-only",
                             "-moutline-atomics"]}
BUILDS = list(itertools.product(COMPILERS, ["-O0", "-O1", "-O2", "-O3", "-Os"], PARTS))
# Each compiler once, and each choice of parts once.
QUICK_BUILDS = [("clang-arm64", "-O0", "NOTHING"), ("gcc-riscv", "-O0", "HISTOGRAMS"),
                ("gcc", "-O2", "TRIGGERS"), ("clang", "-O0", "FILTERS")]

KERNEL = PROCESS + r"""
static int run(void)
{
    static char page[4096];
    struct trace_text text = trace_text_on(page, sizeof(page));

    trace_disk_read("too early", 0);
    if (tracing_start())
        return 1;
    trace_disk_read("sda", 7);
    tracing_print();
    if (analysis_start())
        return 2;
    for (unsigned sector = 1; sector <= 5000; sector++)
        trace_disk_read("sdb", sector % 200);
    tracing_print();
    if (analysis_show(&text))
        return 3;
    console_write(page, text.length);
    return 0;
}
"""
INLINE_PORT = """
#include "site.h"
#define TRACE_PORT_SITE ARCH_SITE
static inline unsigned trace_port_cpu(void) { return 0; }
"""


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return make_core_dist(tmp_path_factory.mktemp("build"))


@pytest.fixture
def core(dist, tmp_path):
    return follow_guide(dist, tmp_path, KERNEL)


def sources(core, without):
    return [source for folder in [".", *PARTS[without][0]]
            for source in sorted((core / "src" / folder).glob("*.c"))]


def undefined(core, objects):
    symbols = [line.split() for line in run(core, "nm", "-gPA", *objects).splitlines()]
    return ({name for _, name, kind, *_ in symbols if kind == "U"}
            - {name for _, name, kind, *_ in symbols if kind != "U"})


def hooks(core):
    return set(re.findall(r"^\w.*\b(trace_port_\w+)\(", (core / "include/trace/port.h").read_text(),
                          re.MULTILINE))


def assert_kernel_traces(core):
    """The guide's line; what its filter passes, but for one counted gap; and its histogram."""
    output = run(core, "./kernel", timeout=TIMEOUT)
    sectors = [sector % 200 for sector in range(1, 5001) if sector % 200 >= 100]
    first, rest = output.split("\n", 1)
    assert first + "\n" == guide_blocks(core, "text")[0]
    before, lost, after = re.split(r"CPU:0 \[LOST (\d+) EVENTS\]\n", rest)
    gap = len(records(before))
    assert [record.text for record in records(before + after)] == [
        f"disk_read: sdb sector={sector}" for sector in sectors[:gap] + sectors[gap + int(lost):]]
    assert len(records(after)) > 400
    assert re.search(r"sector: ~ 2\^7 +\} hitcount: +1600\n", output)
    assert "Hits: 5000\n" in output


def test_the_folder_holds_only_the_core_its_licence_and_its_guide(dist):
    assert {path.name for path in dist.iterdir()} == {"LICENSE", "porting.md", "include", "src",
                                                      "function", "ready", "arch",
                                                      "porting-fast.md", "porting-reference.md"}
    assert {path.suffix for path in dist.glob("*/**/*") if path.is_file()} == {".c", ".h"}
    assert [path.name for path in dist.glob("include/**")] == ["include", "trace"]
    for page in dist.glob("*.md"):
        assert "](" not in page.read_text(), "a link would lead out of the folder"


def test_function_tracing_needs_only_the_files_and_hooks_that_the_guide_names(core):
    (core / "trace_port_functions.h").touch()
    files = [*sources(core, "FILTERS"), *core.glob("function/*.c"), "src/filter/glob.c",
             "src/trigger/snapshot_hold.c"]
    run(core, "gcc", *STRICT, "-fno-pie", "-DTRACE_WITH_FILTERS=0", "-DTRACE_WITH_FUNCTIONS=1",
        "-I.", "-Iinclude", "-r", "-o", "all.o", *files)
    added = re.findall(r"(?m)^\w.*\b(trace_port_\w+)\(",
                       (core / "include/trace/function_port.h").read_text())
    added.remove("trace_port_prepare_entries")  # only with TRACE_PORT_ENTRIES
    assert {*added} <= undefined(core, ["all.o"]) <= {
        *hooks(core), *added, *LIBRARY, "__start___mcount_loc", "__stop___mcount_loc"}


def test_no_two_sources_compile_to_the_same_object(dist):
    names = [path.name for path in dist.rglob("*.c")]
    assert len(set(names)) == len(names) > 0


def test_the_guide_has_a_contract_for_each_hook_and_a_row_for_each_setting(dist):
    guide = (dist / "porting-reference.md").read_text()
    first_cells = " ".join(re.findall(r"^\| (.*?) \|", guide.split("## The hooks")[1], re.M))
    named = set(re.findall(r"`(\w+)`", first_cells))
    settings = re.findall(r"#define (\w+) ", (dist / "include/trace/config.h").read_text())
    assert {hook.removeprefix("trace_port_") for hook in hooks(dist)} | set(settings) <= named
    assert 14 <= len(hooks(dist)) <= 20


@pytest.mark.parametrize("compiler, level, without", BUILDS if TORTURE else QUICK_BUILDS)
def test_it_compiles_cleanly_and_needs_only_its_port(dist, tmp_path, compiler, level, without):
    run(tmp_path, *COMPILERS[compiler], *STRICT, level, f"-DTRACE_WITH_{without}=0",
        f"-I{dist}/include", "-c", *sources(dist, without))
    needed = undefined(tmp_path, tmp_path.glob("*.o")) - LIBRARY
    assert needed <= hooks(dist)
    assert 14 <= len(needed) <= PARTS[without][1]


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_ports_own_header_gives_it_inline_hooks_and_sites_to_patch(core, compiler):
    shutil.copy(PROJECT / "arch/x86_64/include/arch/site.h", core / "include")
    (core / "include/trace_port_inline.h").write_text(INLINE_PORT)
    (core / "fire.c").write_text('#include "events.h"\nvoid fire(void) { trace_disk_read("", 1); }')
    run(core, compiler, *STRICT, "-O2", "-fno-pie", "-Iinclude", "-c", "fire.c", "tracing.c",
        "src/tracepoint.c")
    needed = undefined(core, core.glob("*.o"))
    assert "trace_port_patch" in needed and "trace_port_cpu" not in needed
    assert run(core, "objdump", "-rj__jump_table", "fire.o").count("__tracepoint_disk_read") == 1


def test_each_header_stands_alone(dist, tmp_path):
    (tmp_path / "trace_port_functions.h").touch()
    for header in (dist / "include/trace").iterdir():
        (tmp_path / f"{header.stem}.c").write_text(f"#include <trace/{header.name}>\n")
    run(tmp_path, "gcc", *STRICT, f"-I{dist}/include", "-I.", "-fsyntax-only",
        *tmp_path.glob("*.c"))


@pytest.mark.parametrize("settings, source, reason", [
    ("WITH_FILTERS=0 WITH_TRIGGERS=1", "init.c", "triggers need filters"),
    ("WITH_TRIGGERS=0 WITH_HISTOGRAMS=1", "init.c", "histograms need triggers"),
    ("WITH_FILTERS=0", "trigger/trigger.c", "leave out trigger/"),
    ("ASIDE_SIZE=512", "init.c", "filters need room"),
    ("CPU_LIMIT=65", "init.c", "a set of CPUs is one word"),
    ("RECORD_MAX=64", "init.c", "16-bit offset")])
def test_settings_that_cannot_work_are_refused(dist, settings, source, reason):
    result = subprocess.run(["gcc", *STRICT, "-Iinclude", "-fsyntax-only", f"src/{source}",
                             *(f"-DTRACE_{setting}" for setting in settings.split())],
                            cwd=dist, capture_output=True, text=True, timeout=BUILD_TIMEOUT)
    assert result.returncode and reason in result.stderr


def test_the_guides_command_gives_a_kernel_that_traces_filters_and_counts(core):
    run(core, "sh", "-ec", guide_blocks(core, "sh")[0])
    assert undefined(core, [f"{source.stem}.o" for source in sources(core, "NOTHING")]) <= (
        hooks(core) | LIBRARY)
    run(core, "cc", "-ffreestanding", "-nostdlib", "-static", "-Iinclude", *core.glob("*.o"),
        "analysis.c", "kernel.c", "string.c", "-o", "kernel")
    assert_kernel_traces(core)


@pytest.mark.parametrize("flags", [
    ["gcc", "-m32", "-march=i686"],
    *([["clang", "-O2", "-Wl,--gc-sections"]] if TORTURE else [])], ids=" ".join)
def test_the_guides_port_runs_with_the_smallest_settings(core, flags):
    (core / "division.c").write_text(DIVISION)
    run(core, *flags, "-ffreestanding", "-nostdlib", "-static", "-fno-pie", "-Iinclude", *SMALLEST,
        *sources(core, "NOTHING"), *core.glob("*.c"), "-o", "kernel")
    assert_kernel_traces(core)
