"""samples/riscv: the core's second port, built from its own folder and the core's, and booted."""

import re
import shutil
import subprocess
from typing import NamedTuple

import pytest

from command import report, tracekern
from core_dist import call_graph, instructions_at_sites, make, make_core_dist
from harness import PROJECT, TORTURE
from tracefs import records

SAMPLE = PROJECT / "samples/riscv"
HARTS = ["first", "second"]
TICKS = 100
RAM_START = 0x80000000
STACK_SIZE = 4096
RAM_LIMIT_KIB = 71
REPORT_LINE = re.compile(r"^ *(\w+)-(\d+) +\[(\d+)\] +([\d.]+): (\w+): +(.*)$", re.MULTILINE)


class Run(NamedTuple):
    console: str
    ram: bytes
    symbols: dict


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """The arguments of `make` for a copy of the sample, and the folder that it builds in."""
    build = tmp_path_factory.mktemp("build")
    return ["-C", shutil.copytree(SAMPLE, build / "sample"), f"CORE={make_core_dist(build)}",
            f"OUT={build}/out"], build / "out"


@pytest.fixture(scope="module", params=range(50 if TORTURE else 1))
def run(sample):
    arguments, out = sample
    console = make(*arguments, "run")
    table = subprocess.check_output(["nm", "-P", out / "kernel.elf"], text=True)
    symbols = {name: int(address, 16)
               for name, _, address, *_ in map(str.split, table.splitlines())}
    return Run(console, (out / "ram").read_bytes(), symbols)


def collatz_steps(number):
    steps = 0
    while number != 1:
        number = 3 * number + 1 if number % 2 else number // 2
        steps += 1
    return steps


def fired(run, hart, event):
    """The flags and the two fields of each record of an event."""
    return [(record.flags, *re.findall(r"=(\w+)", record.text)) for record in records(run.console)
            if record.cpu == hart and record.text.startswith(f"{event}: ")]


def starts(run, hart):
    return [int(start) for _, start, _ in fired(run, hart, "collatz")]


def recovered(folder, image):
    (folder / "ram").write_bytes(image)
    result = tracekern("recover", "ram", "-o", "trace.dat", cwd=folder)
    assert result.returncode == 0 and b"missing" not in result.stderr, result.stderr
    return report(folder / "trace.dat")


def test_the_port_has_at_most_100_lines():
    port = (SAMPLE / "port.c").read_text() + (SAMPLE / "trace_port_inline.h").read_text()
    assert len(port.splitlines()) <= 100


@pytest.mark.parametrize("hart", range(len(HARTS)))
def test_a_harts_newest_work_is_printed_with_no_gap(run, hart):
    found = starts(run, hart)
    assert fired(run, hart, "collatz") == [(".....", str(start), str(collatz_steps(start)))
                                           for start in range(found[0], found[-1] + 1)]


@pytest.mark.parametrize("hart", range(len(HARTS)))
def test_a_harts_timer_interrupt_records_where_it_struck(run, hart):
    ticks = fired(run, hart, "tick")
    assert ticks and [(flags, int(count)) for flags, count, _ in ticks] == [
        ("d.h..", count) for count in range(TICKS - len(ticks) + 1, TICKS + 1)]
    assert all(RAM_START <= int(pc, 16) < run.symbols["text_end"] for _, _, pc in ticks)


def test_the_harts_are_merged_by_time_and_every_record_is_counted(run):
    printed = records(run.console)
    assert {(record.task, record.pid, record.cpu) for record in printed} == {
        (name, hart + 1, hart) for hart, name in enumerate(HARTS)}
    assert [record.time for record in printed] == sorted(record.time for record in printed)
    written = sum(starts(run, hart)[-1] + TICKS for hart in range(len(HARTS)))
    assert f"entries-written: {len(printed)}/{written}   #P:2\n" in run.console


def test_it_touches_no_more_ram_than_the_guide_says(run):
    assert f"runs in {RAM_LIMIT_KIB} KiB" in (PROJECT / "docs/porting-reference.md").read_text()
    # QEMU puts a device tree in the upper half.
    assert len(run.ram[:len(run.ram) // 2].rstrip(b"\0")) <= RAM_LIMIT_KIB * 1024


def test_a_quarter_of_each_stack_is_never_used(run):
    for hart in range(len(HARTS)):
        bottom = run.symbols["stacks"] - RAM_START + hart * STACK_SIZE
        assert 0 < len(run.ram[bottom:bottom + STACK_SIZE].lstrip(b"\0")) <= STACK_SIZE * 3 // 4


@pytest.mark.parametrize("pages_before", [0, 3])
def test_trace_cmd_reads_from_its_ram_what_it_printed(run, tmp_path, pages_before):
    text = recovered(tmp_path, b"\xff" * 4096 * pages_before + run.ram)
    assert sorted((int(cpu), task, int(pid), float(time), f"{event}: {fields}")
                  for task, pid, cpu, time, event, fields in REPORT_LINE.findall(text)) == sorted(
        (record.cpu, record.task, record.pid, record.time, record.text)
        for record in records(run.console))
    held, written = map(int, re.search(r"(\d+)/(\d+)", run.console).groups())
    assert sum(map(int, re.findall(r"\[(\d+) EVENTS DROPPED\]", text))) == written - held


def test_an_image_that_lacks_its_start_is_refused(run, tmp_path):
    (tmp_path / "ram").write_bytes(run.ram[run.symbols["header"] - RAM_START:])
    result = tracekern("recover", "ram", cwd=tmp_path)
    assert (result.returncode, result.stderr.count(b"\n")) == (125, 1)
    assert b"truncated" in result.stderr


def test_a_disabled_tracepoint_is_one_nop(sample, run):
    assert set(instructions_at_sites(sample[1] / "kernel.elf")) == {(4, "nop")}


def test_each_harts_call_graph_has_its_interrupts_and_ends_its_work(sample, tmp_path):
    make(*sample[0], f"OUT={tmp_path}", "GRAPH=1", "run")
    assert tracekern("recover", "ram", "--elf", "kernel.elf", "-o", "trace.dat",
                     cwd=tmp_path).returncode == 0
    for hart in range(len(HARTS)):
        graph = call_graph(report(tmp_path / "trace.dat"), hart)
        assert re.search(rf"(?m)^( +)on_tick\(\) {{\ntick: count={TICKS} pc=\w+\n\1}}$", graph)
        assert "\n}\n" in graph and not re.search(r"ring_|trace_(port_[cdp]|fire|write)", graph)
