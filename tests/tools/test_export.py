"""`tracekern export` and `view`, on a recording by trace-cmd and on files with chosen records."""

import os
import random
import resource
import subprocess
import sys
from functools import partial

import pytest

import command
from recordings import (PAGE, exported, folded, marker, page, slices, stack, switch, tracekern,
                        write_recording)
from tracekern import build
from tracekern.tracedat import Instance

HOSTILE = b'a";\n\xff\\ b'


def refusal(result):
    assert result.returncode in (2, 125)
    assert result.stderr.startswith("tracekern: ") and result.stderr.count("\n") == 1
    return result.stderr


@pytest.fixture
def make(tmp_path):
    return partial(write_recording, tmp_path)


@pytest.mark.layer("analysis", "posix")
def test_a_recording_by_trace_cmd_exports_what_it_reports(tmp_path):
    script = """cd /tmp; trace-cmd record -e sched -e irq_vectors -e syscalls -e raw_syscalls \
        -e sched_process_exec -R stacktrace \
        sh -c 'cat /absent; sleep 0.02; echo hello >/sys/kernel/tracing/trace_marker' >log 2>&1
        cat trace.dat"""
    path = tmp_path / "trace.dat"
    path.write_bytes(subprocess.check_output(
        [*command.COMMAND, "exec", "--timeout", "60", "--with", "trace-cmd", script]))
    report = subprocess.check_output(["trace-cmd", "report", path], text=True)
    events = exported(path)
    opens = [each for each in events if each["name"] == "openat"
             and "start missing" not in each["args"]]
    assert len(opens) == report.count(" sys_enter_openat:") > 0
    assert any(each["args"].get("ret") == -2 for each in opens)
    assert any("sleep" in name and end - start >= 20000
               for name, start, end, *_ in slices(events, "syscall"))
    calls = [name for name, *_ in slices(events, "syscall")]
    assert calls.count("rt_sigreturn") == report.count(" sys_enter_rt_sigreturn:")
    assert not [name for name in calls if name.startswith("syscall ")]
    assert len(slices(events, "interrupt")) >= report.count(" local_timer_entry:") > 0
    assert "sleep" in {name for name, *_ in slices(events, "task")}
    assert ("i", "hello") in {(each["ph"], each["name"]) for each in events}
    assert "/bin/cat" in {each["args"].get("filename") for each in events}

    lines = [line.rsplit(" ", 1) for line in folded(path).splitlines()]
    assert sum(int(count) for _, count in lines) == report.count("<stack trace") > 0
    assert all("exec" in frames for frames, _ in lines)


def test_interrupts_nest_in_the_running_task_of_their_cpu(make):
    events = exported(make(
        [page(switch(1, 0, 7), (2, 7, "irq_handler_entry", 4), (3, 7, "irq_handler_exit", 4, 1),
              (4, 7, "irq_handler_entry", 4), switch(5, 7, 0), (6, 0, "irq_handler_exit", 4, 1))],
        [page(switch(2, 0, 8, b"other"))]))
    assert slices(events, "task") == [("task", 1, 5), ("other", 2, 6, "end")]
    assert slices(events, "interrupt") == [
        ("irq 4", 2, 3), ("irq 4", 4, 4, "end"), ("irq 4", 6, 6, "start")]
    tracks = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    assert {(each["name"], tracks[each["tid"]]) for each in events if each["ph"] == "X"} == {
        ("task", "CPU 0"), ("irq 4", "CPU 0"), ("other", "CPU 1")}


def test_a_call_is_one_slice_across_cpus_and_both_kinds_of_event(make):
    events = exported(make(
        [page((1, 7, "sys_exit", 57, 0), (2, 7, "sys_enter", 0), (3, 7, "sys_enter_read", 0, 5))],
        [page((4, 7, "sys_exit_read", 0, -4), (5, 7, "sys_exit", 0, -4), (6, 7, "sys_enter", 15),
              (7, 7, "sys_exit_read", 15, 0), (7, 7, "sys_exit", -1, 0), (8, 7, "sys_enter", 231),
              marker(9, b"last"))]))
    assert slices(events, "syscall") == [
        ("fork", 1, 1, "start"), ("read", 2, 4), ("rt_sigreturn", 6, 7),
        ("exit_group", 8, 9, "end")]
    read, = (each for each in events if each["name"] == "read")
    assert (read["tid"], read["args"]) == (7, {"fd": 5, "ret": -4})


def test_calls_have_no_length_when_exits_are_not_recorded(make):
    events = exported(make([page((1, 7, "sys_enter_read", 0, 5), marker(8, b"later"))]))
    assert slices(events, "syscall") == [("read", 1, 1, "end")]


def test_a_loss_is_shown_and_no_slice_spans_it(make):
    events = exported(make([page(switch(1, 0, 7), (2, 7, "sys_enter", 0)),
                            page((9, 7, "sys_exit", 0, 1), lost=42)]))
    assert slices(events, "loss") == [("lost 42 events", 2, 9)]
    assert slices(events, "syscall") == [("read", 2, 2, "end"), ("read", 9, 9, "start")]
    assert slices(events, "task")[0] == ("task", 1, 2, "end")


def test_markers_make_spans_and_counters(make):
    texts = [b"E|7", b"B|7|outer", b"B|7|in|ner\n", b"C|7|depth|-3", b"E", b"C|7|depth|x"]
    events = exported(make([page(*(marker(*each) for each in enumerate(texts, 1)))]))
    assert slices(events, "marker") == [
        ("E|7", 1, 1, "start"), ("in|ner", 3, 5), ("outer", 2, 6, "end")]
    assert [(each["ph"], each["name"], each["args"]) for each in events if each["ph"] in "Ci"] == [
        ("C", "depth", {"value": -3}), ("i", "C|7|depth|x", {})]


def test_the_other_forms_of_marker_make_instants_and_spans_that_may_overlap(make):
    texts = [b"S|7|load|1", b"S|7|load|2", b"G|7|disk|se|ek|1", b"F|7|load|1", b"H|7|disk|1",
             b"F|7|late|9", b"I|7|no|w", b"N|7|disk|idle", b"C|7|heat|1.5", b"S|7|no cookie",
             b"C|8388608|not a pid|1", b"G|7|disk|spin|2", b"H|7|disk|spin|2"]
    events = exported(make([page(*(marker(*each) for each in enumerate(texts, 1)))]))
    ends = {each["id2"]["local"]: each["ts"] for each in events if each["ph"] == "e"}
    assert sorted((each["ts"], ends[each["id2"]["local"]], each["name"], each["pid"], each["args"])
                  for each in events if each["ph"] == "b") == [
        (1, 4, "load", 7, {"cookie": 1}), (2, 13, "load", 7, {"cookie": 2, "end missing": True}),
        (3, 5, "se|ek", 7, {"track": "disk", "cookie": 1}),
        (6, 6, "late", 7, {"cookie": 9, "start missing": True}),
        (12, 13, "spin", 7, {"track": "disk", "cookie": 2})]
    assert [(each["name"], each["args"]) for each in events if each["ph"] in "Ci"] == [
        ("no|w", {}), ("idle", {"track": "disk"}), ("heat", {"value": 1.5}), ("S|7|no cookie", {}),
        ("C|8388608|not a pid|1", {})]


def test_text_is_utf_8_with_no_surrogate_and_no_raw_control(make):
    path = make([page(marker(1, "\U0001f600\x1b\x9b\u2028".encode() + b"\xed\xa0\xbd\xf0\x9f"))])
    exported(path)
    assert '"\U0001f600' r'\u001b\u009b\u2028\\xed\\xa0\\xbd\\xf0\\x9f"' in (
        path.with_suffix(".json").read_bytes().decode())


def test_a_name_cannot_become_a_comment_or_a_count_of_folded_stacks(make):
    assert folded(make([page(switch(1, 0, 7, b"# 5"), stack(2))])) == r"\x23 5;[unknown] 1" "\n"


def test_other_events_keep_their_fields_also_in_instances(make):
    knock = page((1, 7, "knock", -2, 0x1000, 5 << 16 | 24, b"wolf"))
    events = exported(make([], instances=[Instance("side", "local", [[knock]])]))
    assert [each["args"] for each in events if each["ph"] == "i"] == [
        {"how": -2, "where": "0x1000", "who": "wolf"}]


def test_names_and_markers_stay_text(make):
    forged = '"},{"ph":"X"}\n sh-1 [000] 1.000000: sched_switch: prev_pid=1 %s'
    path = make([page(switch(1, 0, 7, HOSTILE), marker(2, forged.encode()), marker(3, HOSTILE),
                      stack(4, 0))])
    events = exported(path)
    shown = 'a";\n\\xff\\ b'
    assert [each["name"] for each in events if each.get("cat") == "marker"] == [forged, shown]
    assert slices(events, "task") == [(shown, 1, 4, "end")]
    assert folded(path) == (
        r'a"\x3b\n\xff\ b;f0 1' + "\n")


def test_stacks_are_counted_whole_and_from_the_root(make):
    path = make([page(stack(1, 17, 1), stack(2, 18, 2), stack(3, *range(0, 192, 16)))])
    assert tracekern("export", "--format=folded", cwd=path.parent).returncode == 0
    assert path.with_suffix(".folded").read_text() == (
        "seven;f0;f1 2\nseven;f11;f10;f9;f8;f7;f6;f5;f4;f3;f2;f1;f0 1\n")
    assert "no stacks" in refusal(tracekern(
        "export", make([page(marker(1, b"x"))]), "--format=folded", cwd=path.parent))


def test_a_task_takes_the_name_of_the_program_that_it_executes(make):
    path = make([page(switch(1, 0, 7, b"sh"), stack(2, 0),
                      (3, 7, "sched_process_exec", 7, b"/bin/a-name-that-is-too-long"),
                      stack(4, 0))])
    assert folded(path) == (
        "a-name-that-is-;f0 1\nsh;f0 1\n")


def test_slices_nest_in_any_order_of_events(make):
    choose = random.Random(1).choice

    def record(time):
        pid, number = choose([0, 7, 8]), choose([0, 1])
        return choose([
            switch(time, pid, choose([0, 7, 8])), marker(time, choose([b"B|7|x", b"E"])),
            (time, pid, "sys_enter", number), (time, pid, "sys_exit", number, 0),
            (time, pid, "sys_enter_read", 0, 0), (time, pid, "sys_exit_read", 0, 0),
            (time, pid, "irq_handler_entry", number), (time, pid, "irq_handler_exit", number, 0)])

    cpus = [[page(*map(record, range(start, start + 50)), lost=choose([0, 0, 5]))
             for start in range(0, 2500, 50)] for _ in range(2)]
    assert len(exported(make(*cpus))) > 2500


def test_memory_does_not_grow_with_the_recording(make):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (32 << 20, 32 << 20))

    path = make(page(marker(time, b"x" * 4000)) for time in range(12000))
    assert path.stat().st_size > 40 << 20
    result = tracekern("export", path, "-o", os.devnull, preexec_fn=limit_memory)
    assert (result.returncode, result.stderr) == (0, "")

    # That limit leaves out the mapped file. A small parent, since a child starts with its peak.
    peak = ("import os, sys; child = os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]); "
            "_, status, usage = os.wait4(child, 0); print(status, usage.ru_maxrss)")
    status, kib = map(int, subprocess.check_output(
        [sys.executable, "-c", peak, *command.COMMAND, "export", path, "-o", os.devnull]).split())
    assert status == 0 and kib < 32 << 10


def test_a_compressed_file_gives_the_same_in_bounded_memory(make, tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (48 << 20, 48 << 20))

    def pages(first, step):
        return (page(*((time + at, 7, "knock", time, 0, 0, bytes(1300)) for at in range(3)),
                     lost=time % 7) for time in range(first, 60000, step))

    plain, packed = make(pages(1, 6), pages(4, 12)), tmp_path / "packed.dat"
    subprocess.run(["trace-cmd", "convert", "-i", plain, "-o", packed, "--compression", "zstd"],
                   check=True, capture_output=True)
    assert plain.stat().st_size > 56 << 20 > 8 * packed.stat().st_size
    results = [tracekern("export", each, "-o", "/dev/stdout", preexec_fn=limit_memory)
               for each in (plain, packed)]
    assert [each.returncode for each in results] == [0, 0]
    assert results[0].stdout.splitlines() == results[1].stdout.splitlines()


def patched(offset, data):
    return lambda whole: whole[:offset] + data + whole[offset + len(data):]


@pytest.mark.parametrize("damage", [
    pytest.param(lambda whole: b"", id="empty"),
    pytest.param(lambda whole: b"text\n" * 99, id="foreign"),
    pytest.param(lambda whole: whole[:700], id="cut-in-formats"),
    pytest.param(lambda whole: whole[:-PAGE], id="cut-at-a-page"),
    pytest.param(lambda whole: whole[:-1], id="cut-by-a-byte"),
    pytest.param(patched(14, bytes(4)), id="page-size"),
    pytest.param(patched(-PAGE + 8, b"\xff\xff"), id="page-length"),
    pytest.param(patched(-PAGE + 20, b"\xff\xff\xff\x0f"), id="record-length"),
    pytest.param(patched(-PAGE + 24, b"\x77"), id="event-number"),
    pytest.param(patched(-PAGE + 46, b"\xff"), id="string-length"),
])
def test_a_damaged_file_gets_one_line_and_replaces_nothing(make, tmp_path, damage):
    path = make([page((time, 7, "knock", 0, 0, 2 << 16 | 24, b"x")) for time in (1, 2, 3)])
    path.write_bytes(damage(path.read_bytes()))
    (tmp_path / "trace.json").write_text("old")
    assert "trace.dat: " in refusal(tracekern("export", cwd=tmp_path))
    assert (tmp_path / "trace.json").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["trace.dat", "trace.json"]


@pytest.mark.parametrize("output, reason", [
    ("/dev/full", "No space left"), ("absent/x", "No such file"), ("trace.dat", "itself")])
def test_a_bad_output_gets_one_line(make, tmp_path, output, reason):
    make([page(marker(1, b"x"))])
    assert reason in refusal(tracekern("export", "-o", output, cwd=tmp_path))


def test_a_missing_program_or_library_gets_one_line(make, tmp_path):
    def export():
        return refusal(tracekern("export", cwd=tmp_path,
                                 env={**os.environ, "TRACEKERN_BUILD": str(tmp_path)}))

    make([page(marker(1, b"x"))])
    assert "tracekern-export is missing: run make" in export()
    program = tmp_path / build.EXPORTER
    program.write_bytes(
        build.read_product(build.EXPORTER).replace(b"libtracecmd.so", b"libnotfound.so"))
    program.chmod(0o755)
    assert "install Debian's libtracecmd1" in export()
    program.write_bytes(b"for another machine")
    assert "must be built for this machine" in export()


def test_numbers_in_markers_are_exact_in_json(make):
    texts = [b"C|7|n|-007", b"C|7|n|00.50", b"F|7|n|-0", b"F|7|n|-99999999999999999999"]
    events = exported(make([page(*(marker(*each) for each in enumerate(texts, 1)))]))
    assert [each["args"]["value"] for each in events if each["ph"] == "C"] == [-7, 0.5]
    assert [each["args"]["cookie"] for each in events if each["ph"] == "b"] == [0, hex(1 - 10**20)]


def test_view_runs_kernelshark_or_says_what_is_missing(make, tmp_path):
    def view(name, display=":9"):
        return tracekern("view", name, cwd=tmp_path, env={"PATH": tmp_path, "DISPLAY": display})

    path = make([page(marker(1, b"x"))])
    assert "install" in refusal(view("trace.dat"))
    (tmp_path / "kernelshark").write_text('#!/bin/sh\nprintf "<%s>" "$@"; exit 3\n')
    (tmp_path / "kernelshark").chmod(0o755)
    result = view("trace.dat")
    assert (result.returncode, result.stdout) == (3, f"<-i><{path}>")
    assert "display" in refusal(view("trace.dat", display=""))
    assert "No such file" in refusal(view("absent.dat"))
    assert "not a trace.dat" in refusal(view("kernelshark"))
    path.write_bytes(path.read_bytes()[:700])
    assert "truncated" in refusal(view("trace.dat"))
