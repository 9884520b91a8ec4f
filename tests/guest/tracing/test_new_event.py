"""Adding an event to a copy of the tree, as the manual says."""

import shutil
import subprocess

import manual
from harness import PROJECT, built_layers
from tracefs import ROOT, records
from tracekern import build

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
    # Times are kept, so only what is new is compiled.
    shutil.copytree(build.product("kernel"), tree / "build/kernel",
                    ignore=shutil.ignore_patterns("*.new"))
    shutil.copy2(build.product("layers"), tree / "build")
    header, = manual.examples("docs/events.md", "test")
    (tree / "include/trace/events/door.h").write_text(header)
    (tree / "kernel/door.c").write_text(CALLER)
    subprocess.run(["make", "-s", "-j2", "BUILD=build", f"LAYERS={' '.join(built_layers())}",
                    "build/tracekern.elf"], cwd=tree, check=True)
    relocations = subprocess.check_output(
        ["objdump", "-r", "-j", "__jump_table", tree / "build/kernel/kernel/door.c.o"],
        text=True)
    assert relocations.count("__tracepoint_door_knock") == 4

    guest = boot(kernel=tree / "build/tracekern.elf", append="quiet trace_event=door")
    assert [record.text for record in records(guest.check(f"cat {ROOT}/trace"))] == [
        f"door_knock: who=wolf how={how}" for how in ("LOUD", "TWICE", "LOUD|TWICE", "0x8")]
