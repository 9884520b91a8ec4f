"""samples/i386: a kernel in C++, built from its own folder and the core's, and booted."""

import re
import shutil

import pytest

from captures import assert_survives_damage
from command import report, tracekern
from core_dist import call_graph, instructions_at_sites, make, make_core_dist
from harness import PROJECT
from recordings import exported, slices
from tracefs import records

ROUNDS = 5
NUMBERED = 3000
REPORT_LINE = re.compile(r"^ *(\S+)-(\d+) +\[000\] +([\d.]+): ", re.MULTILINE)


@pytest.fixture(scope="module")
def boot(tmp_path_factory):
    """Gives the console and the recovered trace. The core is compiled only once."""
    build = tmp_path_factory.mktemp("build")
    sample = shutil.copytree(PROJECT / "samples/i386", build / "sample")
    core = make_core_dist(build)

    def boot(name, flags=""):
        (build / "kernel.elf").unlink(missing_ok=True)
        console = make("-C", sample, f"CORE={core}", f"OUT={build}", f"CFLAGS={flags}", "run")
        result = tracekern("recover", "ram", "-o", name, cwd=build)
        assert result.returncode == 0 and b"missing" not in result.stderr, result.stderr
        return console, build / name
    return boot


@pytest.fixture(scope="module")
def tasks(boot):
    return boot("tasks.dat")


def test_each_record_belongs_to_the_task_that_was_switched_to(tasks):
    running, states = 0, set()
    for record in records(tasks[0]):
        assert (record.task, record.pid) == (["<idle>", "primes", "greeter"][running], running)
        if record.text.startswith("irq_handler"):
            assert record.flags == "d.h.."
        if switch := re.search(r"prev_state=(\w) .* next_pid=(\d)", record.text):
            states.add((record.task, switch[1]))
            running = int(switch[2])
    assert states >= {("primes", "R"), ("primes", "S"), ("primes", "Z"), ("greeter", "Z")}


def test_an_event_takes_its_fields_from_an_object(tasks):
    found = re.findall(r"primes: up_to=(\d+) count=(\d+)", tasks[0])
    is_prime = [False, False, *[True] * int(found[-1][0])]
    for number in range(2, int(len(is_prime) ** 0.5) + 1):
        is_prime[number * number::number] = [False] * len(is_prime[number * number::number])
    assert len(found) == ROUNDS
    assert all(sum(is_prime[:int(last) + 1]) == int(count) for last, count in found)


def test_trace_cmd_reads_from_its_ram_what_it_printed(tasks):
    console, path = tasks
    text = report(path)
    assert [(task, int(pid), float(time)) for task, pid, time in REPORT_LINE.findall(text)] == [
        (record.task, record.pid, record.time) for record in records(console)]
    for each in console, text:
        assert re.findall(r"hello (\d+) from C\+\+", each) == [*map(str, range(2 * ROUNDS))]


def test_export_gives_it_a_timeline(tasks):
    console, path = tasks
    events = exported(path)
    assert sorted(name for name, *_ in slices(events, "syscall")) == (
        ["exit"] * 2 + ["sleep"] * 3 * ROUNDS)
    assert len(slices(events, "interrupt")) == console.count("irq_handler_entry") > 0


def test_numbered_events_are_kept_or_counted(boot):
    text = report(boot("numbered.dat", f"-DNUMBERED={NUMBERED} -DPACE_NS=1000")[1])
    lost = int(re.search(r"\[(\d+) EVENTS DROPPED\]", text)[1])
    assert re.findall(r"number=(\d+)", text) == [*map(str, range(lost, NUMBERED))]
    assert NUMBERED / 2 < lost < NUMBERED


def test_its_serial_capture_is_decoded_through_damage(boot, tmp_path):
    console, _ = boot("sent.dat", f"-DNUMBERED={NUMBERED} -DFRAMES=1")
    assert_survives_damage(tmp_path, console.encode(), NUMBERED)


def test_decode_takes_names_from_its_elf(boot, tmp_path):
    console, path = boot("named.dat", "-DFRAMES=1")
    (tmp_path / "capture").write_text(console)
    tracekern("decode", "capture", "--elf", path.parent / "kernel.elf", cwd=tmp_path)
    assert re.search(r"bprint: +greet: hello 0", report(tmp_path / "trace.dat"))


def test_a_disabled_tracepoint_is_one_nop(tasks):
    assert set(instructions_at_sites(tasks[1].parent / "kernel.elf")) == {(5, "nopl")}


@pytest.mark.torture
def test_its_call_graph_has_cxx_names_and_follows_a_task_through_its_sleep(tasks, tmp_path):
    build = tasks[1].parent
    make("-C", build / "sample", f"CORE={build}/tracekern-core", f"OUT={tmp_path}", "GRAPH=1",
         "run")
    assert tracekern("recover", "ram", "--elf", "kernel.elf", "-o", "trace.dat",
                     cwd=tmp_path).returncode == 0
    own = "".join(line for line in report(tmp_path / "trace.dat").splitlines(keepends=True)
                  if re.search(r"primes-1 .* funcgraph_", line))
    graph = call_graph(own, cpu=0)
    assert re.search(r"(?m)^( +)tasks::sleep\(\) \{\n\1  on_syscall\(\) \{\n\1    schedule\(\)"
                     r"(;| \{\n\1    \})\n\1  \}\n", graph)
