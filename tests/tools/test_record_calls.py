"""./tracekern record with the function tracers, and the calls in a crash's report."""

import os
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import manual
from command import assert_one_line, build_module, environment, record, report, tracekern
from harness import PROJECT, TIMEOUT
from recordings import exported, folded, slices
from tracefs import ROOT

pytestmark = [pytest.mark.layer("functions"), pytest.mark.usefixtures("folder")]

CAT = ("--", "cat", "/proc/version")
CRASH = "/sys/kernel/debug/crash"

FAULTY = """#include <kernel/module.h>
static __attribute__((noipa)) int shop_sell(int *price) { return *price; }
static int shop_open(struct file *file) { return shop_sell(NULL) + 1; }
static const struct file_ops ops = { .open = shop_open };
static int __init start(void) { return proc_create("shop", 0, &ops); }
module_init(start); MODULE_LICENSE("GPL");
"""


def called():
    """Each call's task and function."""
    return re.findall(r"(\S+)-\d+ +\[\d+\].*: function: +(\w+)", report())


def stacks(folder):
    return [line.split()[0].split(";")[1:] for line in folded(folder / "trace.dat").splitlines()]


def test_a_graph_reads_as_one_in_trace_cmd_and_when_exported(folder):
    kept, lost = record("--deterministic", "-p", "function_graph", "-g", "vfs_read", "-g",
                        "vfs_write", "--max-graph-depth", 2, *CAT)
    text = report()
    assert set(re.findall(r"\|  (\w+)\(\) {", text)) == {"vfs_read", "vfs_write"}
    assert "pipe_read" not in text  # the recorder's own
    assert re.search(r"cat-\d+ .*funcgraph_exit: .*\d us +\|  }", text)
    calls = slices(exported(folder / "trace.dat"), "function")
    assert (2 * len(calls), 0) == (kept, lost) and not any(each[3:] for each in calls)
    assert {len(each) for each in stacks(folder)} == {1, 2}


@pytest.mark.parametrize("choice", [
    ["-l", "vfs_read", "-l", "vfs_wr?te"],
    ["-l", r"VFS_\(read\|write\|open\)", "-n", "*open"],
], ids=["globs", "regular-expression"])
def test_only_the_chosen_functions_are_recorded(choice):
    record("-p", "function", *choice, *CAT)
    assert {function for _, function in called()} == {"vfs_read", "vfs_write"}


@pytest.mark.parametrize("flags, tasks", [(["-F"], {"sh"}), (["-F", "-c"], {"sh", "cat"})])
def test_the_command_can_be_traced_alone_or_with_its_children(flags, tasks):
    record("-p", "function", "-e", "sys_enter_write", *flags, "--", "cat /proc/version; echo")
    assert {task for task, _ in called()} == tasks
    assert set(re.findall(r"(\S+)-\d+ .*sys_enter_write:", report())) == tasks


def test_following_forks_does_not_leave_the_command_out_with_the_recorder():
    record("-p", "function", "-l", "vfs_write", "-O", "function-fork", *CAT)
    assert called() == [("cat", "vfs_write")]


def test_each_call_can_have_its_stack(folder):
    record("-p", "function", "-l", "vfs_write", "--func-stack", *CAT)
    stack, = stacks(folder)
    assert "__x64_sys_write" in stack


@pytest.mark.parametrize("tracer", ["function", "function_graph"])
def test_all_functions_can_be_recorded_with_no_loss_and_no_feedback(tracer):
    _, lost = record("--deterministic", "-p", tracer, "--", "seq 3000 | sort > /dev/null")
    text = report()
    assert lost == 0 and "do_exit" in text and "hosttrace_ioctl" not in text


@pytest.mark.parametrize("cpus", [1, 4])
def test_a_busy_guests_whole_graph_is_kept(cpus):
    work = "head -c 2000000 /dev/zero > $n; cp $n $n.copy; while read x; do :; done < lines"
    kept, lost = record("-p", "function_graph", "--cpus", cpus, "--",
                        f"seq 500 > lines; for n in 1 2 3 4; do ({work}) & done; wait")
    assert lost == 0 and kept > 200_000  # A ring holds under 40,000.


def test_the_smallest_ring_keeps_every_call():
    assert record("--deterministic", "-b", 8, "-p", "function_graph", "-F", "-O",
                  "nofuncgraph-irqs", "-l", "vfs_write", "--",
                  "for i in $(seq 2000); do echo; done > /dev/null") == (4000, 0)


def test_the_readmes_picture_is_drawn_as_the_manual_says(folder):
    def names(picture):
        return [each.text.partition(":")[0]
                for each in ElementTree.fromstring(picture).findall(".//{*}title")]

    (folder / "docs").mkdir()
    for name in ("tracekern", "tools"):
        (folder / name).symlink_to(PROJECT / name)
    commands, = manual.examples("docs/viewing.md", "test")
    subprocess.run(["sh", "-ec", commands], check=True, timeout=TIMEOUT)
    for place in (folder, PROJECT):
        drawn = names((place / "docs/openat.svg").read_text())
        assert drawn[:3] == ["__x64_sys_openat", "do_sys_open", "do_sys_openat2"]
        assert "vfs_open" in drawn


def test_a_graph_can_start_at_boot():
    record("--boot", "-p", "function_graph", "-g", "vfs_write", "-g", "kernel_clone", *CAT)
    assert re.search(r"-1 +\[.*\|  kernel_clone\(\) {", report())


def test_the_graph_of_a_long_boot_is_kept(folder):
    (folder / "large").write_bytes(bytes(20 << 20))
    kept, lost = record("--boot", "-p", "function_graph", "--copy", "large", "--", "true")
    assert lost == 0 and kept > 100_000


@pytest.mark.parametrize("arguments, message", [
    ("-p function_graph -g vfs_raed", "no function matches 'vfs_raed'; the nearest: vfs_read"),
    ("-p function -l vfs_raed:traceoff", "no function matches 'vfs_raed'; the nearest: vfs_read"),
    ("-p function -n ^zzzzzzzz", "no function matches '^zzzzzzzz'; see tracekern list -f"),
    ("-p function -l vfs_[", "'vfs_[' is not a regular expression"),
    ("-p function-graph -g vfs_read", "no tracer matches 'function-graph'; the nearest: function_"),
    ("-p function -O nosleeptime", "no option matches 'nosleeptime'; the nearest: nosleep-time"),
    ("-p function -g vfs_read", "need -p function_graph"),
    ("-e sched -l vfs_read", "-l needs -p"),
    ("-p function --func-stack", "--func-stack needs -p function and -l"),
    ("-p function -c", "-c needs -F"),
    ("-p function -F --boot", "--boot cannot have"),
    ("-F", "nothing to record"),
])
def test_a_mistake_is_refused_with_its_cause(arguments, message):
    assert_one_line(tracekern("record", *arguments.split(), *CAT), 2, message)
    assert os.listdir() == []


def test_functions_can_be_listed():
    assert tracekern("list", "-f", "vfs_rea?").stdout == b"vfs_read\n"


@pytest.mark.parametrize("with_trace_cmd", [True, False])
def test_after_a_panic_each_cpus_last_calls_stand_together(folder, with_trace_cmd):
    result = tracekern("exec", f"echo function_graph > {ROOT}/current_tracer; taskset 1 sleep 0.01;"
                       f"taskset 2 sh -c 'echo panic > {CRASH}'",
                       env=environment(folder, with_trace_cmd))
    paragraphs = result.stderr.decode().partition("each CPU:\n")[2].split("\n\n")
    assert [set(re.findall(r"\[(\d+)\]", each)) for each in paragraphs] == [{"000"}, {"001"}]
    assert re.search(r"} /\* \w+ \*/", paragraphs[1])


def test_the_last_calls_are_those_before_the_panic_and_not_those_of_its_report():
    result = tracekern("exec", "--deterministic",
                       f"echo function_graph > {ROOT}/current_tracer; echo panic > {CRASH}")
    assert re.search(rb" crash_by_panic\(\) {\n(.*\n){,2}tracekern: ", result.stderr)


@pytest.mark.layer("modules")
def test_an_unloaded_modules_functions_keep_their_names():
    record("-p", "function", "-F", "-c", "--",
           "modprobe tracepoint-sample; cat /proc/tracepoint-sample; rmmod tracepoint-sample")
    assert ("cat", "sample_open") in called()


@pytest.mark.layer("modules")
def test_after_a_fault_the_last_calls_name_a_modules_functions(folder):
    Path("shop.c").write_text(FAULTY)
    result = tracekern("record", "--deterministic", "-p", "function", "--copy",
                       build_module(folder, "shop.c"), "--", "insmod shop.ko; cat /proc/shop")
    assert result.returncode == 123
    assert re.search(r"shop_open.*\n.*shop_sell", result.stderr.decode().partition("each CPU:")[2])
    assert ("cat", "shop_sell") in called()
