"""Probes in programs. Most cases are in programs/uprobe-cases.c."""

import re
import subprocess
from pathlib import Path

import pytest
from tracefs import in_tracefs

from c_cases import program_cases
from harness import TORTURE

GUEST_OPTIONS = {"programs": ["/usr/bin/sort"]}
LIBC = "/lib/x86_64-linux-gnu/libc.so.6"
REMOVE = "echo 0 >events/enable; echo >uprobe_events; echo >trace"


@pytest.mark.layer("posix", only=[
    "threads-signals-and-children-are-counted-exactly", "probes-come-and-go-under-running-threads",
    "a-removed-breakpoint-is-not-taken-for-the-programs-own"])
@pytest.mark.parametrize("case", [
    *program_cases("uprobe-cases"),
    pytest.param("uprobe-cases with-bpf-an-event-on-a-task-runs-only-in-its-process",
                 marks=pytest.mark.layer("bpf")),
    pytest.param("uprobe-cases with-bpf-a-program-learns-the-probed-address",
                 marks=pytest.mark.layer("bpf"))])
def test_case(guest, case):
    result = guest.run(case)
    in_tracefs(guest, REMOVE)
    assert result == ("ok\n", 0)


def instructions(path, *options):
    """The file offset of each instruction that may be probed."""
    listing = subprocess.check_output(["objdump", "-dF", "--no-show-raw-insn", *options, path],
                                      text=True)
    address, offset = re.search(r"^(\w+) <.*\(File Offset: (\w+)\):", listing, re.M).groups()
    return [int(at, 16) - int(address, 16) + int(offset, 16)
            for at, name in re.findall(r"^ *(\w+):\t(\S+)", listing, re.M)
            if name not in ("hlt", "ud2", "int3", "xbegin", "xabort", "(bad)")]


def test_a_program_and_its_library_compute_the_same_with_their_instructions_probed(guest):
    """In torture, every instruction of both, in batches."""
    places = [f"{path}:{offset:#x}" for path in ("/usr/bin/sort", LIBC)
              for offset in instructions(Path(path).resolve(), "-j", ".text", *(
                  [] if TORTURE or path != LIBC else ["--disassemble=__strcoll_l"]))]
    batches = [places[at:at + 8000] for at in range(0, len(places), 8000)]
    work = "seq 30 | /usr/bin/sort -rn -k1 | tr '\\n' ' '"
    expected, hit = guest.check_busybox(work), 0
    for batch in batches if TORTURE else [places[::7]]:
        guest.write_file("/tmp/places", "".join(
            f"p:at{number} {place}\n" for number, place in enumerate(batch)))
        text = in_tracefs(guest, f"""set -e
            while read -r line; do echo "$line"; done </tmp/places >uprobe_events
            echo 1 >events/uprobes/enable; {work}; echo @
            awk '$3 {{ hit++ }} {{ missed += $4 }} END {{ print hit + 0, missed }}' uprobe_profile
            {REMOVE}""")
        output, _, counts = text.partition("@\n")
        assert (output, counts.split()[1:]) == (expected, ["0"])
        hit += int(counts.split()[0])
    assert hit > 100


@pytest.mark.parametrize("file, line, cause", [
    ("uprobe_events", "p ^/sys/kernel/tracing/trace:0", "Not a regular file"),
    ("uprobe_events", "p /bin/sh:0 ^$arg1", "Invalid argument number"),
    ("uprobe_events", "^p vfs_read", "PATH:OFFSET"), ("kprobe_events", "^p /bin/sh:0", "uprobe_")])
def test_a_refused_definition_points_at_its_mistake(guest, file, line, cause):
    listed, log = in_tracefs(guest, f"""echo '{line.replace("^", "")}' 2>&- >>{file}
        cat dynamic_events; echo @; cat error_log""").split("@\n")
    assert not listed and cause in log.splitlines()[-3]
    assert log.splitlines()[-1].index("^") == len("  Command: ") + line.index("^")


def test_a_listed_definition_can_be_written_back(guest):
    line = "r:uprobes/p_sh_0x10 /bin/sh:0x0000000000000010(0x20) arg1=%bx\n"
    assert in_tracefs(guest, f"""echo 'p /bin/sh:16%return(32) %bx' >dynamic_events
        cat uprobe_events kprobe_events >/tmp/kept; cat /tmp/kept >uprobe_events
        cat /tmp/kept dynamic_events; {REMOVE}""") == 2 * line
