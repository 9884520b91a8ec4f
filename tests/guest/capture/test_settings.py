"""The clocks, options and files that capture tools set up."""

import json
import re

import pytest
from command import report, tracekern
from tracefs import ROOT, marks, records


def parts(guest, script):
    """Runs a script in a new instance, and splits its output at each line that is an @."""
    return guest.run_busybox(f"""mkdir {ROOT}/instances/own; cd {ROOT}/instances/own
        {script}
        cd ..; rmdir own""").output.split("@\n")


@pytest.mark.parametrize("clock, now", [
    *((clock, "cut -d' ' -f1 /proc/uptime") for clock in ("boot", "mono_raw", "perf", "uptime")),
    ("tai", "date +%s")])
def test_a_clock_gives_its_time_across_a_long_gap(guest, clock, now):
    before, trace, after = parts(guest, f"""echo {clock} >trace_clock; {now}; echo @
        taskset 1 sh -c 'echo one; sleep 0.2; echo two' >trace_marker; cat trace; echo @; {now}""")
    first, second = (record.time / (100 if clock == "uptime" else 1) for record in records(trace))
    assert float(before) - 0.01 <= first <= second - 0.19 and second <= float(after) + 1


def test_tai_follows_the_date_across_the_range_of_a_stamp(boot):
    trace, = parts(boot(cpus=1), """echo tai >trace_clock
        for time in 1000000000 1800000000 100000 1800000000; do
            date -s @$time >/dev/null; echo $time >trace_marker; done; cat trace""")
    assert len(marks(trace)) == 4
    assert all(0 <= each.time - int(each.text.split()[1]) < 60 for each in records(trace))


def test_a_recording_keeps_tai_times_and_raw_bytes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracekern("record", "--cpus", "1", "-e", "sys_enter_reboot", "--", f"""cd {ROOT}
        echo tai >trace_clock; echo one >trace_marker; sleep 0.2; echo two >trace_marker
        echo >trace; echo three >trace_marker; echo AAAAbc >trace_marker_raw""")
    times = [float(time) for time in re.findall(r"([\d.]+): (?:print|raw_data):", report())]
    assert len(times) == 4 and times == sorted(times) and 1e9 < times[0] < times[3] < times[0] + 60
    tracekern("export", "-o", "trace.json", "trace.dat")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert [event["args"]["id"] for event in events if event["name"] == "raw_data"] == [0x41414141]


def test_options_choose_the_columns_of_lines_and_header(guest):
    pid, tgid, no_flags, offsets, bare = parts(guest, """echo $$; echo hello >trace_marker
        for option in record-tgid noirq-info sym-offset nocontext-info; do
            echo @; echo $option >trace_options; cat trace; done""")
    task = rf"-{int(pid)} +\( +{int(pid)}\) \[\d+\]"
    assert re.search(rf"{task} \S{{5}} +[\d.]+: tracing_mark_write: hello", tgid)
    assert f"#{' ' * 42}_-----=> irqs-off" in tgid
    assert "#           TASK-PID       TGID    CPU#  |||||  TIMESTAMP  FUNCTION\n" in tgid
    assert re.search(rf"{task} +[\d.]+: tracing_mark_write: hello", no_flags)
    assert "irqs-off" not in no_flags and "TGID    CPU#     TIMESTAMP  FUNCTION\n" in no_flags
    assert re.search(r"tracing_mark_write\+0x0/0x\w+: hello", offsets)
    assert re.fullmatch(r"# tracer: nop\n#\ntracing_mark_write\S+ hello\n", bare)


@pytest.mark.layer("functions")
def test_sym_offset_shows_where_a_function_was_called(guest):
    trace, = parts(guest, """echo vfs_read >set_ftrace_filter; echo function >current_tracer
        echo sym-offset >trace_options; cat tracing_on trace""")
    assert re.search(r"vfs_read\+0x0/0x\w+ <-\w+\+0x\w+/0x\w+", trace)


def test_names_are_saved_only_with_record_cmd_and_processes_always(guest):
    pid, unnamed, named, processes, sizes = parts(guest, f"""echo norecord-cmd >trace_options
        sh -c 'echo $$; echo @; cat ../../saved_cmdlines; echo @
            echo 1 >{ROOT}/options/record-cmd; cat ../../saved_cmdlines; :'
        echo @; cat ../../saved_tgids ../../printk_formats; echo @
        for size in 0 8192 32769; do echo $size 2>/dev/null >../../saved_cmdlines_size; echo $?
        done; cat ../../saved_cmdlines_size""")
    assert f"\n{int(pid)} " not in unnamed and f"\n{int(pid)} sh\n" in named
    assert {"1 1", f"{int(pid)} {int(pid)}"} <= set(processes.splitlines())
    assert sizes.split() == ["1", "0", "1", "32768"]


def test_raw_markers_take_whole_records_and_markers_can_be_turned_off(guest):
    refusals, trace = parts(guest, r"""raw() { dd of=trace_marker_raw bs=9000 2>&1 | grep error; }
        printf '\1\2\0\0a\0\377de' | raw; printf abcd | raw
        printf abc | raw; head -c 5000 /dev/zero >/tmp/long; raw </tmp/long
        echo 0 >options/markers; printf abcd | raw; echo unseen 2>&1 >trace_marker
        echo @; cat trace""")
    assert refusals.count("Invalid argument") == 4
    assert [record.text for record in records(trace)] == [
        "# 201 buf: 61 00 ff 64 65 00 00 00", "# 64636261 buf:"]


def test_closing_free_buffer_shrinks_the_buffers(guest):
    output, = parts(guest, """exec 3>free_buffer; echo x >&3; cat buffer_size_kb; exec 3>&-
        cat buffer_size_kb tracing_on; echo disable_on_free >trace_options
        : >free_buffer; cat tracing_on""")
    held, freed, *recording = map(int, output.split())
    assert held > 1000 and freed <= 8 and recording == [1, 0]
