"""trace_printk() in another kernel: its own text and trace-cmd's agree with printf's."""

import re
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest

from command import build_module, report, tracekern
from core_dist import DIVISION, PROCESS, make_core_dist, run
from harness import PROJECT, TIMEOUT
from tracekern.last_events import last_events
from tracekern.ram_image import RamImage
from tracekern.ram_trace import RamTrace

# A call's arguments, the record that it makes, and its text.
LINES = [
    (r'"plain\n"', "bputs", "plain"),
    (r'"100%% \"sure\"\tof: it"', "bprint", '100% "sure"\tof: it'),
    (r'"%d %i %u %x %X\n", -1, -2, 3u, 255, 255', "bprint", "-1 -2 3 ff FF"),
    ('"%ld %lu %zu %lld %llx", -5l, 6ul, (size_t)7, -(1ll << 40), 1ull << 40', "bprint",
     "-5 6 7 -1099511627776 10000000000"),
    ('"%lx", 0x80000000ul', "bprint", "80000000"),
    ('"[%5d] [%05u] [%#x] [%.3d] [%6s]", 1, 2u, 3, 4, "ab"', "bprint",
     "[    1] [00002] [0x3] [004] [    ab]"),
    ('"%s%s %d %s %lld", word, "", 8, "abcde", 9ll', "bprint", "before 8 abcde 9"),
    (r'"%s", "ends\n"', "bprint", "ends"),
    ('"%ps", (void *)0x1234', "bprint", "0x1234"),
    ('"%s %d", long_word, 77', "bprint", "x" * 247 + " 77"),
    ('"%d%d%d%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2', "bprint", "123456789012"),
    ('"%d%d%d%d%d%d%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, 1, 2, 3', "print",
     "1234567890123"),
    ('''"%c|%-3d|%.*s|%.2s|%hhd", 'c', 1, 2, word, word, 3''', "print", "c|1  |be|be|3"),
    (r'"back\\n"', "print", r"back\n"),
    ('variable, 5', "print", "variable 5"),
    ('"%s", word', "bprint", "before"),
    ('"%d" "' + "." * 200 + '", 1', "print", "1" + "." * 200),  # The legend is full.
]
KERNEL = r"""
uint64_t trace_port_clock(void) { return clock_ns(); }
extern char __executable_start[], end[];
const char *variable = "variable %%d";

static int run(void)
{
    static char long_word[400];
    char word[] = "before";

    __builtin_memset(long_word, 'x', sizeof(long_word) - 1);
    trace_printk("too early %%d", 1);
    if (trace_start(16) || trace_start(16) != -TRACE_EEXIST)
        return 1;
    for (int round = 0; round < 2; round++) {
        %s
    }
    __builtin_memcpy(word, "after", 6);
    trace_stop();
    trace_printk("too late");
    trace_dump(console_write);
    console_write("", 1);
    console_write(__executable_start, end - __executable_start);
    return 0;
}
"""


class Traced(NamedTuple):
    own: str
    reported: str
    ram: Path


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return make_core_dist(tmp_path_factory.mktemp("build"))


@pytest.fixture(scope="module", params=["-m64", "-m32 -march=i686"])
def traced(request, dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("printk")
    (folder / "events.h").write_text("#include <trace/ready.h>\n")
    (folder / "kernel.c").write_text(
        PROCESS + DIVISION + KERNEL % "\n".join(f"trace_printk({call});" for call, *_ in LINES))
    run(folder, "gcc", *request.param.split(), "-ffreestanding", "-nostdlib", "-static", "-fno-pie",
        f"-I{dist}/include", "-DTRACE_WITH_FILTERS=0", "-DTRACE_ARENA_KIB=128",
        "-DTRACE_PRINTK_FORMATS_SIZE=300", "-o", "kernel", "kernel.c", *dist.glob("src/*.c"),
        *dist.glob("ready/*.c"), PROJECT / "samples/riscv/string.c")
    own, _, ram = subprocess.check_output([folder / "kernel"], timeout=TIMEOUT).partition(b"\0")
    (folder / "ram").write_bytes(ram)
    result = tracekern("recover", "ram", "-o", "trace.dat", cwd=folder)
    assert result.returncode == 0 and b"missing" not in result.stderr, result.stderr
    return Traced(own.decode(), report(folder / "trace.dat"), folder / "ram")


def test_the_kernel_prints_each_line_as_it_was_at_the_call(traced):
    assert [line.split(": ", 2)[2] for line in traced.own.splitlines()] == 2 * [
        text for *_, text in LINES]


def test_trace_cmd_prints_the_same_from_records_that_put_the_formatting_off(traced):
    assert re.findall(r"\d: (\w+): +0x\w+: (.*)", traced.reported) == 2 * [
        (record, text) for _, record, text in LINES]


def test_a_crashs_last_lines_have_the_text_without_trace_cmd_too(traced, monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("tracekern.last_events.EVENTS_PER_CPU", len(LINES))
    with traced.ram.open() as ram:
        shown = last_events(RamTrace(RamImage(ram.fileno())))
    assert re.findall(r"(?:bprint|bputs): 0x\w+: (.*)", shown) == [
        text.replace("\t", r"\t") for _, record, text in LINES if record != "print"]


MODULE = r"""#include <kernel/module.h>
static int __init greet(void)
{
    char name[] = "world";

    trace_printk("hello \"%s\" %d\n", name, -3);
    trace_printk("bye\n");
    return 0;
}
static void __exit leave(void) {}
module_init(greet); module_exit(leave); MODULE_LICENSE("GPL");
"""


@pytest.mark.layer("modules")
@pytest.mark.layer("capture")
def test_a_modules_formats_outlive_it_and_are_listed_once(tmp_path):
    (tmp_path / "greeter.c").write_text(MODULE)
    build_module(tmp_path, "greeter.c")
    result = tracekern("record", "-e", "module_load", "--copy", "greeter.ko", "--", "sh", "-c",
                       "for round in 1 2; do insmod /root/greeter.ko; rmmod greeter; done; "
                       "cat /sys/kernel/tracing/printk_formats", cwd=tmp_path)
    assert re.findall(r"0x\w+ : (.*)", result.stdout.decode()) == [
        r'"hello \"%s\" %d\n"', r'"bye\n"'], result.stderr
    assert re.findall(r"(bprint|bputs): +(.*)", report(tmp_path / "trace.dat")) == 2 * [
        ("bprint", 'init_module: hello "world" -3'), ("bputs", "init_module: bye")]
