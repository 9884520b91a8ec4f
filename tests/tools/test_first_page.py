"""The porting guide's first page, followed to the letter in a small RISC-V kernel."""

import json
import re
import shlex
import shutil
from textwrap import indent

import pytest

from command import report, tracekern
from core_dist import blocks, make, make_core_dist, run
from harness import PROJECT

LINE_LIMIT = 40
ROUNDS = 3
MAKEFILE = """CC = riscv64-unknown-elf-gcc
CFLAGS = -Wall -Wextra -Werror -ffreestanding -march=rv64imac_zicsr -mabi=lp64 -mcmodel=medany
OBJS = kernel.o string.o
%s
run: $(OBJS)
\t$(CC) $(CFLAGS) -nostdlib -Wl,--no-warn-rwx-segments -T link.ld -o kernel.elf $(OBJS)
\ttimeout 60 qemu-system-riscv64 -machine virt -m 128M -bios none -nic none -display none \\
    -monitor none -serial none -kernel kernel.elf $(QEMUOPTS)
"""
SCRIPT = """SECTIONS {
    . = 0x80000000;
    .text : { *(.text.start) *(.text .text.*) }
    .rodata : { *(.rodata .rodata.* .srodata .srodata.*) }
    .data : { *(.data .data.* .sdata .sdata.*) }
    .bss : { *(.sbss .sbss.* .bss .bss.*) }
}
"""
PAGE = (PROJECT / "docs/porting.md").read_text().split("\n## ")[1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    shutil.copytree(PROJECT / "tests/tools/first_page", folder, dirs_exist_ok=True)
    shutil.copy(PROJECT / "samples/riscv/string.c", folder)
    (folder / "link.ld").write_text(SCRIPT)

    make_core_dist(folder)
    (folder / "Makefile").write_text(MAKEFILE % "".join(blocks(PAGE, "make")))
    hooks, calls = blocks(PAGE, "c")
    (folder / "tracing.c").write_text(hooks)
    kernel = (folder / "kernel.c").read_text()
    for place, lines in re.findall(r"(/\*.*\*/\n)((?:[^/].*\n)+)", calls):
        assert kernel.count(place) == 1
        kernel = kernel.replace(place, "\n" + indent(lines, "\t"))
    (folder / "kernel.c").write_text(kernel)
    make("-C", folder, "-j2", "run")
    for command in blocks(PAGE, "sh")[0].splitlines():
        result = tracekern(*shlex.split(command)[1:], cwd=folder)
        assert result.returncode == 0 and b"missing" not in result.stderr, result.stderr
    return folder


def test_the_reader_writes_at_most_40_lines():
    assert 0 < len("".join(blocks(PAGE, "c") + blocks(PAGE, "make")).splitlines()) <= LINE_LIMIT


def test_trace_cmd_reads_every_event_up_to_the_panic(folder):
    text = report(folder / "trace.dat")
    lines = [" ".join(line) for line in re.findall(r"(\S+) +\[000\] +[\d.]+: (\w+): +(.*)", text)]
    assert [re.sub(r"0x\w+", "ADDRESS", line) for line in lines[6:13]] == [
        "reader-1 sched_waking comm=writer pid=2 prio=120 target_cpu=000",
        "reader-1 sched_switch reader:1 [120] S ==> writer:2 [120]",
        "writer-2 sys_enter NR 2 (1, 2, 3, 4, 5, 6)",
        "writer-2 irq_handler_entry irq=7 name=timer",
        "writer-2 irq_handler_exit irq=7 ret=handled",
        "writer-2 bprint ADDRESS: writer wrote 6 bytes",
        "writer-2 sys_exit NR 2 = 6"]
    assert lines[13 * ROUNDS:] == ["writer-2 sched_switch writer:2 [120] S ==> idle:0 [120]"]


def test_the_export_has_named_tracks_with_whole_slices(folder):
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    tracks = {(each["pid"], each["tid"]): each["args"]["name"] for each in events
              if each["name"] == "thread_name"}
    slices = [each for each in events if each["ph"] == "X"]
    assert sorted((tracks[each["pid"], each["tid"]], each["name"]) for each in slices) == sorted(
        ROUNDS * [("CPU 0", "reader"), ("CPU 0", "writer"), *2 * [("CPU 0", "irq 7: timer")],
                  ("reader", "read"), ("writer", "write")])
    assert "missing" not in json.dumps(slices)


def test_the_records_have_the_fields_of_our_own_which_are_linuxs(folder):
    table = (PROJECT / "docs/event-list.md").read_text()
    formats = re.findall(r"name: (\w+)\n(?:.*\n){7}((?:\t.*\n)+)",
                         run(folder, "trace-cmd", "report", "--events"))
    fields = {name: ", ".join(re.findall(r"field:(.*?);", text)) for name, text in formats
              if re.match("sched|sys|irq", name)}
    assert len(fields) == 6
    for name, own in fields.items():
        assert f"| `{name}` | `{own.replace('__data_loc ', '')}` |" in table.replace("pid_t", "int")


BESIDE_OWN_EVENTS = """#define CREATE_TRACE_POINTS
#define TRACE_SYSTEM own
#include <trace/ready.h>
TRACE_EVENT(step, TP_PROTO(int by), TP_ARGS(by), TP_STRUCT__entry(__field(int, by)),
    TP_fast_assign(__entry->by = by;), TP_printk("%d", __entry->by));
void fire(void) { trace_sys_exit(1, 2); trace_printk("%d", 1); }
void say(const char *format) { trace_printk(format, 1); }
"""


@pytest.mark.parametrize("compiler", ["gcc -xc", "clang -xc", "g++ -xc++ -std=c++17",
                                      "clang -xc++ -std=c++17"])
def test_a_file_that_makes_its_own_events_can_fire_the_ready_ones(tmp_path, compiler):
    (tmp_path / "own.c").write_text(BESIDE_OWN_EVENTS)
    run(tmp_path, *compiler.split(), "-Wall", "-Wextra", "-Werror", "-ffreestanding", "-O1",
        f"-I{PROJECT}/include", "-c", "own.c")
    symbols = run(tmp_path, "nm", "own.o")
    assert {"D __tracepoint_step", "U __tracepoint_sys_exit", "U trace_printk_at",
            "U trace_printk"} <= set(re.findall(r"(?m)\w \w+$", symbols))
    assert b"own\0" in (tmp_path / "own.o").read_bytes() and "__cxa_guard" not in symbols
