"""The build's proof that what the function tracers run cannot be traced."""

import subprocess
import sys

import pytest

from harness import PROJECT

SOURCE = """#include <kernel/compiler.h>
volatile int sink;
void (*volatile pointer)(void);
%s __noinline void callee(void) { sink = 1; }
__notrace void caller(void) { %s; sink = 2; }
"""


@pytest.mark.parametrize("marks, use, refused", [
    ("", "callee()", True), ("static", "callee()", True), ("static", "pointer = callee", True),
    ("__notrace", "callee()", False)])
def test_a_way_out_of_the_untraceable_section_fails_the_build(tmp_path, marks, use, refused):
    elf = tmp_path / "kernel.elf"
    subprocess.run(["x86_64-linux-gnu-gcc", "-O2", "-Iinclude", "-mcmodel=kernel", "-fno-pie",
                    "-nostdlib", "-static", "-Wl,--emit-relocs,--build-id=none,-e,caller",
                    "-Tlinker.ld", "-x", "c", "-o", elf, "-"],
                   input=SOURCE % (marks, use), text=True, cwd=PROJECT, check=True)
    result = subprocess.run([sys.executable, "tools/check_notrace.py", "x86_64-linux-gnu-nm",
                             "x86_64-linux-gnu-objdump", elf],
                            cwd=PROJECT, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (
        (1, "caller cannot be traced, so callee must be __notrace too\n") if refused else (0, ""))
