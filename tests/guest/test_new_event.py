"""Adding an event to a copy of the tree, as the manual says, and building the core in parts."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from tracefs import ROOT, manual_example, records

PROJECT = Path(__file__).parents[2]

CALLER = """
#include <kernel/init.h>
#include <trace/events/door.h>

static inline void knock(unsigned int how)
{
    trace_door_knock("wolf", how);
}

static int knock_often(void)
{
#pragma GCC unroll 3
    for (unsigned int how = 1; how <= 3; how++)
        knock(how);
    knock(8);
    return 0;
}
initcall(knock_often);
"""


def test_one_header_and_one_call_add_an_event_with_many_sites(boot, tmp_path):
    tree = tmp_path / "tree"
    shutil.copytree(PROJECT, tree, ignore=shutil.ignore_patterns("build", ".*"))
    (tree / "include/trace/events/door.h").write_text(manual_example("events.md", "c"))
    (tree / "kernel/door.c").write_text(CALLER)
    subprocess.run(["make", "-s", "-j2", "BUILD=out", "out/tracekern.elf"], cwd=tree, check=True)
    relocations = subprocess.check_output(
        ["objdump", "-r", "-j", "__jump_table", tree / "out/kernel/kernel/door.c.o"], text=True)
    assert relocations.count("__tracepoint_door_knock") == 4

    guest = boot(kernel=tree / "out/tracekern.elf", append="quiet trace_event=door")
    assert [record.text for record in records(guest.check(f"cat {ROOT}/trace"))] == [
        f"door_knock: who=wolf how={how}" for how in ("LOUD", "TWICE", "LOUD|TWICE", "0x8")]


@pytest.mark.parametrize("without, folders", [
    ("FILTERS", []), ("TRIGGERS", ["filter"]), ("HISTOGRAMS", ["filter", "trigger"]),
    ("NOTHING", ["filter", "trigger", "hist", "synth"])])
def test_the_core_needs_only_its_port_whichever_parts_are_left_out(tmp_path, without, folders):
    sources = [source for folder in [".", *folders]
               for source in (PROJECT / "kernel/trace" / folder).glob("*.c")]
    subprocess.run(["gcc", "-std=gnu11", "-ffreestanding", "-nostdlib", "-fno-pie", "-r",
                    "-fno-stack-protector", f"-DTRACE_WITH_{without}=0", "-Iinclude",
                    "-Itests/host/port", *sources, "-o", tmp_path / "core.o"],
                   cwd=PROJECT, check=True)
    needed = re.findall(r"U (\w+)", subprocess.check_output(["nm", tmp_path / "core.o"], text=True))
    hooks = [name for name in needed if name.startswith("trace_port_")]
    assert set(needed) - set(hooks) <= {"memcpy", "memset", "memmove", "memcmp"}
    assert 10 <= len(hooks) <= 20
