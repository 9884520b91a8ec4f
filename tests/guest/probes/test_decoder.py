"""The length decoder, against objdump."""

import re
import subprocess

import pytest

from harness import PROJECT
from tracekern import build

# Each line has an instruction's bytes. It must take just those, and refuse them less the last.
CHECKER = r"""#include "arch/x86_64/probes/decode.c"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    struct instruction found;
    long count = 0;
    for (char line[256], *at; fgets(line, sizeof(line), stdin); count++) {
        uint8_t code[64] = { 0 };
        size_t length = 0;
        for (at = line; *at != '\n';)
            code[length++] = strtoul(at, &at, 16);
        if (!instruction_decode(code, sizeof(code), &found) || found.length != length ||
            instruction_decode(code, length - 1, &found))
            fputs(line, stdout);
    }
    srand(1);
    for (int round = 0; round < 300000; round++) {
        size_t size = 1 + rand() % 16;
        uint8_t *code = malloc(size);
        for (size_t i = 0; i < size; i++)
            code[i] = rand() % 3 ? rand() : "\x0f\x66\x48\xc4\x62\x38"[rand() % 6];
        if (instruction_decode(code, size, &found) && (!found.length || found.length > size))
            puts("too long");
        free(code);
    }
    printf("%ld\n", count);
}
"""


@pytest.fixture(scope="module")
def checker(tmp_path_factory):
    path = tmp_path_factory.mktemp("decoder") / "checker"
    subprocess.run(["gcc", "-O1", "-I.", "-fsanitize=address,undefined", "-fno-sanitize-recover",
                    "-x", "c", "-o", path, "-"], input=CHECKER, text=True, cwd=PROJECT, check=True)
    return path


@pytest.mark.parametrize("program", ["kernel", "/usr/lib/x86_64-linux-gnu/libc.so.6"])
def test_every_instruction_has_objdumps_length(checker, program):
    path = build.product("tracekern.elf") if program == "kernel" else program
    listing = subprocess.check_output(
        ["x86_64-linux-gnu-objdump", "-dj.text", "--insn-width=15", path], text=True)
    # objdump joins FWAIT to the instruction after it.
    distinct = {code.strip().removeprefix("9b ") for code in
                re.findall(r"(?m)^ *[0-9a-f]+:\t([0-9a-f ]+)\t(?!\(bad\))", listing)}
    output = subprocess.check_output([checker], text=True,
                                     input="".join(f"{code}\n" for code in distinct))
    assert len(distinct) > 10_000 and output == f"{len(distinct)}\n"
