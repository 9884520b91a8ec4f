"""Crashes under ./tracekern, and the traces that it rescues, as trace-cmd reads them."""

import json
import re
import signal
import subprocess

import pytest

from command import build_module, read_until, report, started, tracekern
from harness import TIMEOUT
from tracefs import ROOT, marking, numbered
from tracekern.watchdog import Pulse, Thread

CRASH = "/sys/kernel/debug/crash"
MARKS = 300

HALF_WRITTEN = """#include <kernel/module.h>
#include <trace/tracepoint.h>
#undef TRACE_SYSTEM
#define TRACE_SYSTEM shop
#define CREATE_TRACE_POINTS
TRACE_EVENT(sale, TP_PROTO(int price), TP_ARGS(price), TP_STRUCT__entry(__field(int, price)),
    TP_fast_assign(__entry->price = price; if (price == 3) panic("half-way");),
    TP_printk("sold for %d", __entry->price));
static int shop_open(struct file *file) { for (int i = 1; i < 5; i++) trace_sale(i); return 0; }
static const struct file_ops ops = { .open = shop_open };
static int __init start(void) { return proc_create("shop", 0, &ops); }
module_init(start); MODULE_LICENSE("GPL");
"""

HALT = """#include <kernel/module.h>
static int start(void) { __asm__ volatile("cli; 1: hlt; jmp 1b"); return 0; }
module_init(start); MODULE_LICENSE("GPL");
"""


@pytest.mark.parametrize("crash, cause", [
    ("panic", "the kernel panicked"),
    ("triple-fault", "the machine was reset by a triple fault"),
    ("hang", "CPU 2 hung with interrupts off"),
])
def test_every_marker_survives_a_crash_in_order(tmp_path, crash, cause):
    script = "".join(marking(cpu, MARKS) for cpu in range(4))
    result = tracekern("exec", "--cpus", 4, f"{script}taskset 4 sh -c 'echo {crash} >{CRASH}'",
                       cwd=tmp_path)
    shown = result.stderr.decode().partition("The last events of each CPU:\n")[2]
    assert result.returncode == 123
    assert shown.endswith(f"tracekern: {cause}; saved {4 * MARKS} events in crash.dat\n")
    saved = report(tmp_path / "crash.dat")
    for cpu in range(4):
        assert numbered(saved, cpu) == list(range(1, MARKS + 1))
        assert numbered(shown, cpu) == list(range(MARKS - 9, MARKS + 1))


@pytest.mark.layer("modules")
def test_a_halt_with_interrupts_off_is_a_hang(tmp_path):
    (tmp_path / "halt.c").write_text(HALT)
    result = tracekern("exec", "--copy", build_module(tmp_path, "halt.c"),
                       f"{marking(0, 2)}taskset 1 insmod halt.ko", cwd=tmp_path)
    assert result.returncode == 123 and b"hung with interrupts off; saved 2 " in result.stderr
    assert numbered(report(tmp_path / "crash.dat"), 0) == [1, 2]


@pytest.mark.torture
def test_a_hang_before_the_first_tick_is_noticed(tmp_path):
    """A clock that counts instructions has not reached one when the command starts."""
    result = tracekern("exec", "--deterministic", f"echo hang >{CRASH}", cwd=tmp_path)
    assert result.returncode == 123 and b"CPU 0 hung with interrupts off" in result.stderr


@pytest.mark.parametrize("asleep, silence", [(True, 1), (False, 0)], ids=["halted", "starved"])
def test_a_busy_main_loop_counts_only_against_a_sleeping_cpu(asleep, silence):
    pulse = Pulse(beats=1)
    for sample in range(9):
        pulse.charge(Thread(asleep, seconds=0), main_loop=Thread(False, seconds=sample / 8))
    assert pulse.silence == silence


@pytest.mark.layer("modules", "latency")
def test_a_long_delay_with_interrupts_off_is_no_hang_by_a_clock_of_instructions(tmp_path):
    result = tracekern("exec", "--deterministic", "modprobe irqsoff-sample delay=300000",
                       cwd=tmp_path)
    assert (result.returncode, result.stderr) == (0, b"")


def test_a_wrapped_ring_in_a_guest_of_8_gib_has_its_loss_marked(tmp_path):
    script = f"echo 8 >{ROOT}/buffer_size_kb\n{marking(0, 1000)}echo triple-fault >{CRASH}"
    tracekern("exec", "--memory", "8G", "--crash-file", tmp_path / "saved", script)
    saved = report(tmp_path / "saved")
    lost, = map(int, re.findall(r"\[(\d+) EVENTS DROPPED\]", saved))
    assert numbered(saved, 0) == list(range(lost + 1, 1001))
    exported = json.loads(tracekern("export", tmp_path / "saved", "-o", "/dev/stdout").stdout)
    names = {each["name"] for each in exported["traceEvents"]}
    assert {f"lost {lost} events", "mark 1000"} <= names


@pytest.mark.layer("modules")
def test_a_modules_records_are_kept_but_not_a_half_written_one(tmp_path):
    (tmp_path / "shop.c").write_text(HALF_WRITTEN)
    build_module(tmp_path, "shop.c")
    tracekern("exec", "--copy", "shop.ko",
              f"insmod shop.ko; echo shop:sale >{ROOT}/set_event; cat /proc/shop", cwd=tmp_path)
    assert re.findall(r"sold for (\d+)", report(tmp_path / "crash.dat")) == ["1", "2"]


@pytest.mark.parametrize("name, reason", [
    ("absent/file", "No such file or directory"), (".", "Is a directory")])
def test_an_unwritable_crash_file_is_refused_before_the_boot(tmp_path, name, reason):
    result = tracekern("exec", "--crash-file", name, "echo booted", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (125, b"")
    assert result.stderr.decode() == f"tracekern: cannot write {name}: {reason}\n"


def test_events_are_shown_though_the_crash_file_has_no_room():
    result = tracekern("exec", "--crash-file", "/dev/full",
                       f"{marking(0, 2)}echo triple-fault >{CRASH}")
    assert (result.returncode, numbered(result.stderr.decode(), 0)) == (123, [1, 2])
    assert b"no trace was saved: cannot write " in result.stderr


def test_a_restart_is_no_crash(tmp_path):
    result = tracekern("exec", "--with", "busybox", "busybox reboot -f", cwd=tmp_path)
    assert (result.returncode, list(tmp_path.iterdir())) == (122, [])


def test_a_crash_file_has_the_snapshot_and_instances_of_any_page_size(tmp_path):
    script = f"""cd {ROOT}; mkdir instances/big; echo 64 >instances/big/buffer_subbuf_size_kb
        echo mark 1 >trace_marker; echo 1 >snapshot; echo mark 2 >trace_marker; echo 1 >snapshot
        echo mark 3 >trace_marker; cd instances/big
        echo mark 4 >trace_marker; echo 1 >snapshot; echo mark 5 >trace_marker
        echo panic >{CRASH}"""
    result = tracekern("exec", "--cpus", 1, script, cwd=tmp_path)
    assert result.stderr.endswith(b"; saved 5 events in crash.dat\n")
    assert numbered(report(tmp_path / "crash.dat"), 0) == [1, 2, 3, 4, 5]
    assert numbered(result.stderr.decode().partition("each CPU:")[2], 0) == [1, 2, 3, 4, 5]


def test_only_a_crash_file_that_the_user_named_is_replaced(tmp_path):
    def crash(count, *options):
        return tracekern("exec", *options, f"{marking(0, count)}echo panic >{CRASH}",
                         cwd=tmp_path).stderr.split()[-1]

    assert [crash(1), crash(0), crash(3), crash(4, "--crash-file", "crash.1.dat")] == [
        b"crash.dat", b"crash.1.dat", b"crash.2.dat", b"crash.1.dat"]
    assert {path.name: len(numbered(report(path), 0)) for path in tmp_path.iterdir()} == {
        "crash.dat": 1, "crash.1.dat": 4, "crash.2.dat": 3}


@pytest.mark.parametrize("subcommand", ["exec", "run"])
def test_a_time_out_saves_the_trace(tmp_path, subcommand):
    """The test rings the command's alarm itself, once the guest is stuck."""
    script = f"{marking(0, 3).strip()}; echo stu''ck; sleep 1000"
    arguments = [script] if subcommand == "exec" else []
    with started(subcommand, "--timeout", "1000", *arguments, cwd=tmp_path,
                 stdin=subprocess.PIPE) as process:
        process.stdin.write(f"{script}\n".encode())
        process.stdin.flush()
        read_until(process.stdout, b"stuck")
        process.send_signal(signal.SIGALRM)
        assert process.wait(TIMEOUT) == 124
        assert process.stderr.read().endswith(b"after 1000 s; saved 3 events in crash.dat\n")
    assert numbered(report(tmp_path / "crash.dat"), 0) == [1, 2, 3]


@pytest.mark.parametrize("subcommand", ["exec", "run"])
def test_traced_text_stays_text_in_a_crashs_report(tmp_path, subcommand):
    text = r"a\033]0;x\007\302\233\r\nFORGED"
    script = (f"cd {ROOT}; printf '{text}' >trace_marker; printf '<0>{text}' >/dev/kmsg; "
              r"printf '\033]\nFORGED' >/proc/$$/comm; "
              f"mkdir instances/$(printf '{text}' | grep -v FORGED); "
              f"for each in instances/*; do printf '{text}' >$each/trace_marker; done; "
              f"echo begin''s; echo panic >{CRASH}")
    result = tracekern(subcommand, *[script] * (subcommand == "exec"), cwd=tmp_path,
                       input=f"{script}\n".encode(), stderr=subprocess.STDOUT)
    shown = result.stdout.decode().partition("begins")[2].replace("\r\n", "\n")
    assert shown.count("FORGED") >= 8 and "Kernel panic" in shown and "The last events" in shown
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]|^\s*FORGED", shown, re.M)
