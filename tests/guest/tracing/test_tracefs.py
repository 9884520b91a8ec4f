"""The tracing files, beyond what the comparisons with Linux in cases/ cover."""

import base64
import re
import struct

import pytest
from tracefs import ROOT, in_tracefs, marks, numbers, records
from tracekern.pages import Span


def test_first_trace_at_our_own_prompt(boot):
    guest = boot(tools=False)
    guest.check("cd /sys/kernel/debug/tracing")
    assert {"enable", "sched", "syscalls"} <= set(guest.check("ls events").split())
    assert "field:pid_t next_pid;" in guest.check("cat events/sched/sched_switch/format")
    guest.check("echo 1 > events/syscalls/sys_enter_openat/enable")
    first = records(guest.check("cat trace"))
    assert first[-1].task == "cat" and first[-1].text.startswith("sys_openat(dfd: ")
    assert records(guest.check("cat trace"))[:len(first)] == first

    guest.start("cat trace_pipe")
    guest.expect(r"(?s)(cat-\d+ .*?sys_openat.*?){3}\n")
    guest.send("\x03")
    assert guest.finish().status == 130
    assert [record.task for record in records(guest.check("cat trace"))] == ["cat"]
    guest.check("echo 0 > events/enable; echo > trace")
    assert records(guest.check("cat trace")) == []


def test_both_paths_are_a_tracefs(guest):
    assert guest.check_busybox(f"stat -f -c %t {ROOT} /sys/kernel/debug/tracing").split() == [
        "74726163"] * 2


def test_our_shell_prints_the_cause_of_a_refusal(guest):
    output, status = guest.run(f"echo sched_switch sched_swich > {ROOT}/set_event")
    assert status == 1
    assert "No such event" in output
    command, caret = output.splitlines()[-2:]
    assert caret.index("^") == command.index("sched_swich")


@pytest.mark.parametrize("file, text", [
    ("tracing_on", "on"), ("current_tracer", "fuction"), ("trace_clock", "sundial"),
    ("trace_options", "nonsense"), ("options/overwrite", "2"), ("tracing_cpumask", "0x1"),
    ("tracing_cpumask", "1,00000000"), ("buffer_size_kb", "0"), ("buffer_size_kb", "4000000"),
    ("per_cpu/cpu1/buffer_size_kb", "-4"), ("set_event", "task_rename nothing"),
    ("set_event_pid", "1 32768"), ("set_event_notrace_pid", "1 x"), ("events/enable", "X"),
    ("events/sched/enable", "yes"), ("events/task/task_rename/enable", "1 1"),
])
def test_a_bad_write_is_explained_and_changes_nothing(guest, file, text):
    before, status, after, log, trace = in_tracefs(guest, f"""echo kept >trace_marker
        cat {file}; echo @; echo '{text}' 2>/dev/null >>{file}; echo $?; echo @
        cat {file}; echo @; cat error_log; echo @; cat trace""").split("@\n")
    assert (status, after, marks(trace)) == ("1\n", before, ["kept"])
    assert re.fullmatch(rf"\[ *\d+\.\d{{6}}\] \w+: error: .{{10,}}\n  Command: {text}\n +\^\n", log)


@pytest.mark.parametrize("file", [
    "trace", "per_cpu/cpu1/trace", "README", "available_events", "events/kmem/kmalloc/format"])
def test_reads_of_any_size_give_the_same_text(guest, file):
    sums = in_tracefs(guest, f"""
        taskset 2 sh -c 'for i in $(seq 200); do echo $i; done >trace_marker'
        for size in 1 7 4096 1000000; do dd if={file} bs=$size 2>/dev/null | md5sum; done
        (head -c 100 {file}; dd if={file} bs=100 skip=1 2>/dev/null) | md5sum""").splitlines()
    assert len(sums) == 5 and len(set(sums)) == 1


def test_trace_pipe_gives_the_text_of_trace_at_any_read_size(guest):
    for size in 1, 33, 100000:
        trace, pipe = in_tracefs(guest, f"""for i in $(seq 150); do echo $i; done >trace_marker
            echo 0 >tracing_on; grep -v '^#' trace; echo @
            dd if=trace_pipe bs={size} 2>/dev/null""").split("@\n")
        assert pipe == trace and len(marks(pipe)) == 150


@pytest.mark.layer("capture")
@pytest.mark.parametrize("size", [4096, 512])
def test_raw_pages_carry_the_records_and_the_count_of_those_lost(guest, size):
    data = base64.b64decode(in_tracefs(guest, f"""echo 8 >buffer_size_kb
        taskset 1 sh -c 'for i in $(seq 1000); do echo $i; done >trace_marker'
        dd if=per_cpu/cpu0/trace_pipe_raw bs={size} count={8192 // size} 2>/dev/null | base64"""))
    assert len(data) == 8192
    expected = 1
    for page in data[:4096], data[4096:]:
        commit, = struct.unpack_from("<Q", page, 8)
        length = commit & 0xfffff
        if commit >> 30 == 3:
            expected += struct.unpack_from("<Q", page, 16 + length)[0]
        for record in Span(0, page[16:16 + length]).records():
            assert record.data[16:].startswith(b"%d\n\0" % expected)
            expected += 1
    assert expected > 800


def test_lifetime_totals_survive_clears_and_shrinks(guest):
    before, after, stats = map(numbers, in_tracefs(guest, """cat per_cpu/cpu0/totals; echo @
        flood() { taskset 1 sh -c "for i in \\$(seq $1); do echo x; done >trace_marker"; }
        flood 10; echo >trace; flood 2000; echo 8 >buffer_size_kb; flood 1000
        dd if=trace_pipe of=/dev/null bs=1 count=1 2>/dev/null
        echo 0 >options/overwrite; flood 500 2>/dev/null
        cat per_cpu/cpu0/totals; echo @; cat per_cpu/cpu0/stats; echo entries: $(grep -c x$ trace)
        """).split("@\n"))
    change = {name: after[name] - before[name] for name in after}
    assert change.pop("written") == 3510 == sum(change.values())
    assert all(change.values())
    assert (stats["entries"], stats["overrun"], stats["dropped events"], stats["read events"]) == (
        change["held"], change["overwritten"], change["dropped"], 1)


def test_cpumask_and_per_cpu_sizes(guest):
    output = in_tracefs(guest, """echo 2 >tracing_cpumask; echo 100 >per_cpu/cpu1/buffer_size_kb
        for mask in 1 2; do taskset $mask sh -c "echo from $mask >trace_marker" 2>/dev/null; done
        cat tracing_cpumask buffer_size_kb buffer_total_size_kb trace""")
    assert output.split()[:3] == ["2", "X", "1508"]
    assert marks(output) == ["from 2"]


def test_a_pid_list_sees_switches_to_its_task_and_notrace_wins(guest):
    listed, shunned = in_tracefs(guest, """echo $$; echo $$ >set_event_pid
        taskset -p 1 $$ >/dev/null  # so that it must give way to its child
        echo sched_switch >set_event; /bin/true; echo >set_event; cat trace; echo @; echo >trace
        echo $$ >set_event_notrace_pid; echo sys_enter_write >set_event; cat trace""").split("@\n")
    pid = listed.split()[0]
    switches = [record.text for record in records(listed)]
    assert all(f"_pid={pid} " in text for text in switches)
    assert any(f"next_pid={pid} " in text for text in switches)
    assert records(shunned) == []


@pytest.mark.layer("posix")
def test_a_followed_child_is_traced_to_its_last_switch(guest):
    output = in_tracefs(guest, """echo $$ >set_event_pid; echo event-fork >trace_options
        echo sched_switch >set_event; taskset 1 thread-cases threads-take-turns
        echo >set_event; cat trace""")
    assert len({record.pid for record in records(output) if "prev_state=X" in record.text}) > 1


def test_tasks_keep_their_names_with_control_characters_escaped(guest):
    output = in_tracefs(guest, r"""(printf 'a\tb\033' >/proc/self/comm; echo hello >trace_marker)
        cat trace saved_cmdlines""")
    record, = records(output)
    assert record.task == r"a\tb\x1b"
    assert f"\n{record.pid} {record.task}\n" in output


def test_system_call_events_show_arguments_and_results(guest):
    texts = [record.text for record in records(in_tracefs(guest, """
        echo sys_enter_kill sys_exit_kill sys_exit_clone >set_event
        kill -0 30000 2>/dev/null; (:); echo >set_event; cat trace"""))]
    assert texts[:2] == ["sys_kill(pid: 7530, sig: 0)", "sys_kill -> 0xfffffffffffffffd"]
    assert len(texts) == 4 and "sys_clone -> 0x0" in texts


@pytest.mark.layer("posix")
def test_bad_pointers_lose_nothing_and_users_are_kept_out(guest):
    assert in_tracefs(guest, "tracefs-misuse").splitlines() == [
        "bad marker: Bad address", "bad command: Bad address", "bad setting: Bad address",
        "bad trace: Bad address", "empty pipe: Resource temporarily unavailable",
        "empty pages: Resource temporarily unavailable", "empty poll: 0", "marker: 3", "poll: 1",
        "bad pages: Bad address", "pages: 4096", "marker: 3", "bad pipe: Bad address",
        "pipe keeps it: 1", "one command in pieces: 11", "removed while listed: 4",
        "user, from inside: Permission denied", "user: Permission denied",
        "user, debugfs: Permission denied", "user, crash: Permission denied"]


def test_all_events_at_once_print_in_order(guest):
    output = in_tracefs(guest, """echo 64 >buffer_size_kb; echo 1 >events/enable
        ls -R /proc/self/ | wc -l >/dev/null; sleep 0.1; echo 0 >events/enable; cat trace""")
    lines = [line for line in output.splitlines() if not line.startswith("#")]
    times = [record.time for record in records(output)]
    assert len(times) == len(lines) > 500
    assert times == sorted(times)


def test_the_command_line_traces_the_boot(boot):
    guest = boot(append="quiet trace_event=sched:sched_process_exec,nothing,task trace_buf_size=2M")
    assert guest.check(f"cat {ROOT}/buffer_size_kb") == "2048\n"
    texts = [record.text for record in records(guest.check(f"cat {ROOT}/trace"))]
    assert any(text.startswith("task_newtask: pid=1 ") for text in texts)
    assert "sched_process_exec: filename=/init pid=1 old_pid=1" in texts
    assert "trace_event=nothing: No such event" in guest.check("dmesg")


def test_rings_start_within_an_eighth_of_ram(boot):
    guest = boot(cpus=8, memory=64, tools=False)
    assert 6144 < int(guest.check(f"cat {ROOT}/buffer_total_size_kb")) <= 8192
