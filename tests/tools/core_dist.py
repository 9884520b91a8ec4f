"""What the tests of the core's other ports share."""

import os
import re
import shutil
import subprocess

from harness import PROJECT

BUILD_TIMEOUT = 900
EM_RISCV = 243

# The guide's reader: a kernel that is really a Linux process, with no C library.
PROCESS = r"""
#include "events.h"

int tracing_start(void), analysis_start(void), analysis_show(struct trace_text *text);
void tracing_print(void);

static void call_linux(long number, long a, const void *b, long c)
{
#ifdef __i386__
    __asm__ volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory");
#else
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c) : "rcx", "r11", "memory");
#endif
}

uint64_t clock_ns(void)
{
    static uint64_t now;

    return now += 1000;
}

void console_write(const char *bytes, size_t length)
{
    call_linux(sizeof(long) == 4 ? 4 : 1, 1, bytes, length);
}

static int run(void);

__attribute__((force_align_arg_pointer)) void _start(void)
{
    call_linux(sizeof(long) == 4 ? 1 : 60, run(), NULL, 0);
}
"""
DIVISION = """
#include <stdint.h>

uint64_t __udivmoddi4(uint64_t number, uint64_t divisor, uint64_t *remainder)
{
    uint64_t quotient = 0, rest = 0;

    for (int bit = 63; bit >= 0; bit--) {
        rest = rest << 1 | (number >> bit & 1);
        quotient = quotient << 1 | (rest >= divisor);
        rest -= rest >= divisor ? divisor : 0;
    }
    *remainder = rest;
    return quotient;
}

uint64_t __udivdi3(uint64_t a, uint64_t b) { return __udivmoddi4(a, b, &a); }
uint64_t __umoddi3(uint64_t a, uint64_t b) { __udivmoddi4(a, b, &a); return a; }
"""


def make(*arguments):
    environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    return subprocess.check_output(["make", "-s", *arguments], cwd=PROJECT, env=environment,
                                   text=True, timeout=BUILD_TIMEOUT)


def make_core_dist(build):
    make(f"BUILD={build}", "core-dist")
    return build / "tracekern-core"


def blocks(text, language):
    return re.findall(rf"^```{language}\b.*\n((?:.*\n)*?)```", text, re.MULTILINE)


def guide_blocks(dist, language):
    """Those of the whole port: porting.md has another."""
    return blocks((dist / "porting-reference.md").read_text(), language)


def run(folder, *command, timeout=BUILD_TIMEOUT):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=timeout)
    assert (result.returncode, result.stderr) == (0, ""), result.stderr
    return result.stdout


def follow_guide(dist, tmp_path, kernel):
    """A copy of the folder, with the guide's files and its reader's kernel beside the core's."""
    folder = shutil.copytree(dist, tmp_path / "core")
    for block in guide_blocks(dist, "c"):
        (folder / re.match(r"/\* (\S+) \*/", block)[1]).write_text(block)
    (folder / "kernel.c").write_text(kernel)
    shutil.copy(PROJECT / "samples/riscv/string.c", folder)
    return folder


def instructions_at_sites(elf):
    """The size and the mnemonic of what objdump finds at each site of __jump_table."""
    header = elf.read_bytes()[:20]
    word, tools = 4 * header[4], "riscv64-unknown-elf-" if header[18] == EM_RISCV else ""
    run(elf.parent, f"{tools}objcopy", "-Obinary", "-j__jump_table", elf, "sites")
    table = (elf.parent / "sites").read_bytes()
    code = {int(address, 16): (len(data.replace(" ", "")) // 2, mnemonic.strip())
            for address, data, mnemonic in re.findall(
                r"(?m)^ *(\w+):\t([\w ]+)\t((?:[a-z]\w*\b ?)+)",
                run(elf.parent, f"{tools}objdump", "-d", elf))}
    return [code[int.from_bytes(table[at:at + word], "little")]
            for at in range(0, len(table), 3 * word)]


def call_graph(report, cpu):
    """One CPU's graph in trace-cmd's report of the first instance, with the events inside it."""
    lines = re.findall(rf"(?m)^ +\S+-\d+ +\[{cpu:03}\] +[\d.]+: (\w+): +(.*)", report)
    return "".join((text.partition("|  ")[2] if event.startswith("funcgraph_")
                    else f"{event}: {text}") + "\n" for event, text in lines)
