"""The porting guide's example is safe in a kernel that is not tracekern, and its mistakes show."""

import re
import subprocess

import pytest

from command import report, tracekern
from core_dist import BUILD_TIMEOUT, DIVISION, PROCESS, follow_guide, make_core_dist, run
from harness import TIMEOUT, TORTURE

FLAGS = ["-ffreestanding", "-nostdlib", "-fno-pie", "-Iinclude"]
MACHINES = {"x86_64": ["-mgeneral-regs-only"], "i686": ["-m32", "-march=i686"]}
BUILDS = [("gcc", "x86_64", "-O0"), ("gcc", "i686", "-O2")]
if TORTURE:
    BUILDS = [(compiler, machine, level) for compiler in ("gcc", "clang") for machine in MACHINES
              for level in ("-O0", "-O2", "-Os")]

# As a small kernel's: it names no section of the core's, and maps only up to `etext` as code.
STOCK_SCRIPT = """
ENTRY(_start)
SECTIONS {
    . = 0x400000;
    .text : { *(.text .text.*) . = ALIGN(0x1000); etext = .; }
    .rodata : { *(.rodata .rodata.*) }
    . = ALIGN(0x1000);
    .data : { *(.data .data.* %s) }
    .bss : { *(.bss .bss.*) . = ALIGN(0x1000); end = .; }
    /DISCARD/ : { *(.note.*) %s }
}
"""
TRACES = "static int run(void) { return tracing_start(); }"

MISTYPES = r"""
#include <trace/enable.h>
#include <trace/hist.h>

static int run(void)
{
    struct trace_error error = { 0 };
    struct trace_text text = { 0 };
    struct trace_binding *none;

    if (tracing_start())
        return 1;
    if (trace_enable_system(tracing, "dsik", true) != -TRACE_ENOENT)
        return 2;
    none = trace_binding_of(tracing, trace_event_find(trace_span_of("disk"), trace_span_of("x")));
    return trace_enable_event(none, true) != -TRACE_ENOENT ||
           trace_filter_set(none, trace_span_of("sector > 1"), &error) != -TRACE_ENOENT ||
           trace_trigger_write(none, trace_span_of("traceoff"), &error) != -TRACE_ENOENT ||
           trace_hist_show(&text, none) != -TRACE_ENOENT;
}
"""

# It prints its RAM: the kernel, and then a heap that it reaches through a mapping far from that.
CRASHES = r"""
#include <trace/arena.h>
#include <trace/enable.h>
#include <trace/recovery.h>
#include <trace/trigger.h>

#define CREATE_TRACE_POINTS
TRACE_EVENT(seek, TP_PROTO(long by), TP_ARGS(by),
    TP_STRUCT__entry(__field(long, by) __field(long long, wide) __field(size_t, size)),
    TP_fast_assign(__entry->by = by; __entry->wide = by * (1ll << 32); __entry->size = by;),
    TP_printk("\"by\", %ld|%4ld|" "%zd|%lld|100%%ld", __entry->by, __entry->by, __entry->size,
              __entry->wide));

extern struct trace_arena arena;
extern char end[];

static int run(void)
{
    struct trace_arena_unit heap[65536 / sizeof(struct trace_arena_unit)];
    const char *start = (const char *)0x400000;
    struct trace_error error = { 0 };

    arena = (struct trace_arena){ heap, heap, heap + TRACE_COUNT(heap), 0 };
    if (tracing_start() || trace_trigger_write(binding("disk", "seek"),
                                               trace_span_of("stacktrace"), &error))
        return 1;
    trace_recovery_init();
    trace_recovery_add("direct_map.start", (uintptr_t)heap - (end - start));
    trace_recovery_add("direct_map.size", end - start + sizeof(heap));
    trace_disk_read("sda", 7);
    trace_seek(-5);
    console_write(start, end - start);
    console_write((const char *)heap, sizeof(heap));
    return 0;
}
"""

# It prints the bytes of stack for each row of the guide's table. Each row keeps the work before it.
MEASURES = r"""
#include <trace/enable.h>
#include <trace/hist.h>
#include <trace/synth.h>

#define PAINTED 16384
#define PAINT 0xa5
#define KEYS "hist:keys=device,common_stacktrace:size=128:n=sector+1:onmax($n).save(device)"
#define FIRES(from, to) "hist:keys=sector:size=128:onmatch(" from ")." to "(device,sector)"

static struct trace_error error;
static int failed;

static __attribute__((noinline)) uint32_t depth_of(void (*work)(void))
{
    volatile unsigned char *top = __builtin_alloca(1), *at;

    __asm__("" : "+r"(top));
    for (at = top - PAINTED; at < top - 128; at++)
        *at = PAINT;
    work();
    for (at = top - PAINTED; *at == PAINT; at++)
        ;
    return top - at;
}

static void trigger(const char *system, const char *event, const char *command)
{
    failed |= trace_trigger_write(binding(system, event), trace_span_of(command), &error);
}

static void start(void) { failed |= tracing_start(); }

static void add_triggers(void)
{
    trigger("disk", "disk_read", "stacktrace");
    trigger("disk", "disk_read", KEYS);
}

static void add_filter(void)
{
    failed |= trace_filter_set(binding("disk", "disk_read"),
                               trace_span_of("(device ~ \"*d*\" && sector < 9999)"), &error);
}

static void add_cycle(void)
{
    failed |= trace_synth_write(trace_span_of("again char device[]; unsigned int sector"),
                                &error);
    failed |= trace_enable_system(tracing, "synthetic", true);
    trigger("disk", "disk_read", FIRES("disk.disk_read", "again"));
    trigger("synthetic", "again", FIRES("synthetic.again", "again"));
    trigger("synthetic", "again", "stacktrace");
}

static void fire(void)
{
    for (unsigned sector = 0; sector < 1000; sector++)
        trace_disk_read("sda", sector);
}

static void print(void)
{
    struct trace_text text = { 0 };

    tracing_print();
    failed |= analysis_show(&text);
}

static int run(void)
{
    void (*steps[])(void) = { start, add_filter, add_triggers, add_cycle, print };
    uint32_t depths[TRACE_COUNT(steps)], control = 0;

    for (size_t i = 0; i < TRACE_COUNT(steps); i++) {
        uint32_t depth = depth_of(steps[i]);

        control = depth > control ? depth : control;
        depths[i] = steps[i] == print ? control : depth_of(fire);
    }
    console_write((const char *)depths, sizeof(depths));
    return failed != 0;
}
"""
BINDING = """
#include <trace/instance.h>

extern struct trace_instance *tracing;

static inline struct trace_binding *binding(const char *system, const char *name)
{
    return trace_binding_of(tracing, trace_event_find(trace_span_of(system), trace_span_of(name)));
}
"""


class Port:
    """The guide's files and the core, compiled once. Its stacks have three frames."""

    def __init__(self, folder, compiler, machine, level):
        self.level = level
        self.command = [compiler, *FLAGS, *MACHINES[machine], level]
        self.folder = follow_guide(make_core_dist(folder), folder, "")
        (self.folder / "division.c").write_text(DIVISION)
        port = self.folder / "port.c"
        port.write_text(port.read_text().replace("64 * 1024", "1024 * 1024").replace(
            "capacity) { return 0; }",
            "capacity) { frames[0] = 0x80001000; frames[1] = 0x2000; frames[2] = 3; return 3; }"))
        run(self.folder, *self.command, "-c", *self.folder.glob("*.c"),
            *self.folder.glob("src/**/*.c"))
        self.objects = sorted(self.folder.glob("*.o"))

    def link(self, source, folded="", discarded="", without=()):
        (self.folder / "main.c").write_text(PROCESS + BINDING + source)
        (self.folder / "link.ld").write_text(STOCK_SCRIPT % (folded, discarded))
        return subprocess.run(
            [*self.command, "-static", "-Tlink.ld", "-o", "kernel", "main.c",
             *(each for each in self.objects if each.stem not in without)],
            cwd=self.folder, capture_output=True, text=True, timeout=BUILD_TIMEOUT)

    def boot(self, source, **options):
        linked = self.link(source, **options)
        assert linked.returncode == 0, linked.stderr
        return subprocess.check_output([self.folder / "kernel"], timeout=TIMEOUT)


@pytest.fixture(scope="module", params=BUILDS, ids=" ".join)
def port(request, tmp_path_factory):
    return Port(tmp_path_factory.mktemp("port"), *request.param)


def test_a_stock_linker_script_leaves_no_code_after_etext(port):
    port.boot(TRACES)
    symbols = [line.split()[:3] for line in run(port.folder, "nm", "-P", "kernel").splitlines()]
    etext, = (int(address, 16) for name, _, address in symbols if name == "etext")
    assert [name for name, kind, address in symbols
            if kind in "tT" and int(address, 16) >= etext and name != "etext"] == []


def test_it_leaves_floating_point_and_vector_registers_alone(port):
    code = run(port.folder, "objdump", "-d", "--no-show-raw-insn", *port.objects)
    assert "cmpxchg" in code
    assert re.findall(r":\tf\w+ .*|.*%[xy]?mm\d.*", code) == []


@pytest.mark.parametrize("section", ["__tracepoints", "__trace_events"])
def test_a_section_that_is_folded_into_another_fails_the_link(port, section):
    linked = port.link(TRACES, folded=section)
    assert linked.returncode and f"__start_{section}" in linked.stderr


def test_events_that_are_discarded_fail_the_link(port):
    linked = port.link(TRACES, discarded="*(__trace_events)")
    assert linked.returncode and "__start___trace_events" in linked.stderr


def test_a_kernel_with_no_event_yet_starts(port):
    port.boot("#include <trace/unit.h>\nstatic struct trace_unit unit = TRACE_UNIT_OF_IMAGE;\n"
              "static int run(void) { return trace_init(&unit); }"
              "\nstruct tracepoint __tracepoint_disk_read;", without=["tracing", "analysis"])


def test_a_mistyped_system_or_event_is_an_error(port):
    port.boot(MISTYPES)


def test_its_header_can_be_included_twice_and_beside_another(port, tmp_path):
    header = (port.folder / "events.h").read_text()
    (tmp_path / "events.h").write_text(header)
    (tmp_path / "other.h").write_text(header.replace("disk", "tape").replace("DISK", "TAPE"))
    (tmp_path / "both.c").write_text("#define CREATE_TRACE_POINTS\n" + 2 * (
        '#include "events.h"\n#include "other.h"\n'))
    run(port.folder, *port.command, "-Werror", "-fsyntax-only", tmp_path / "both.c")


@pytest.fixture(scope="module")
def recovered(port):
    (port.folder / "ram").write_bytes(port.boot(CRASHES))
    result = tracekern("recover", "ram", "-o", "trace.dat", cwd=port.folder)
    assert result.returncode == 0 and b"missing" not in result.stderr, result.stderr
    return report(port.folder / "trace.dat")


def test_a_trace_is_recovered_through_a_separate_direct_map(recovered):
    assert re.search(r"disk_read: +sda sector=7\n", recovered)


def test_trace_cmd_prints_a_negative_long_with_its_sign(recovered):
    assert re.findall(r"seek: +(.*)", recovered) == ['"by", -5|  -5|-5|-21474836480|100%ld']


def test_trace_cmd_prints_a_stacks_frames(recovered):
    assert re.findall(r"=> .*?(\w+)\)?$", recovered, re.MULTILINE) == ["80001000", "2000", "3"]


def stack_depths(output):
    return list(memoryview(output[-5 * 4:]).cast("I"))


def test_it_takes_no_more_stack_than_the_guide_says(port):
    section = (port.folder / "porting-reference.md").read_text().split("## Stack")[1].split("##")[0]
    limits = [int(row[port.level == "-O0"].replace(",", ""))
              for row in re.findall(r"\| ([\d,]+) \| ([\d,]+) \|", section)]
    depths = stack_depths(port.boot(MEASURES))
    assert len(limits) == len(depths)
    assert all(limit / 4 < depth <= limit for depth, limit in zip(depths, limits)), depths
