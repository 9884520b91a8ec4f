"""Debian's trace-cmd, unmodified. test_trace_cmd_decoding.py covers what its reports say."""

import re

import pytest

from tracefs import ROOT, numbers

pytestmark = pytest.mark.layer("analysis", "capture")

# `record` does not wait for its recorders to start, and one that is stopped first saves nothing.
# So a short command begins with `. /ready`, which waits for them to sleep, and runs no program.
READY = """for stat in /proc/[0-9]*/stat; do
    while read -r _ name state _ <$stat && [ $name = '(trace-cmd)' -a $state != S ]; do :; done
done 2>/dev/null
"""

GUEST_OPTIONS = {"programs": ["trace-cmd"], "files": {"/ready": READY}}
TRUE = "sh -c '. /ready; exec /bin/true'"

# All that `record` and `extract` say when nothing is wrong.
SUMMARY = re.compile(r"CPU\d+ data recorded at offset=\w+\n +\d+ bytes in size.*\n")


@pytest.fixture
def run(guest):
    """Runs a script that must succeed, and gives its output without trace-cmd's summaries."""
    guest.check_busybox(f"trace-cmd reset; echo 1408 >{ROOT}/buffer_size_kb")
    return lambda script: SUMMARY.sub("", guest.check_busybox(f"set -e; cd /tmp; {script}"))


def signals(count, name="URG"):
    return f"sh -c 'for i in $(seq {count}); do kill -{name} $$; done'"


def executed(report):
    return re.findall(r"sched_process_exec: +filename=\S*/(\w+) ", report)


def test_list_shows_what_the_kernel_has(run):
    assert sorted(run("trace-cmd list -e").split()) == sorted(
        run(f"cat {ROOT}/available_events").split())
    assert "sched" in run("trace-cmd list -s").split()
    assert run("trace-cmd list -t") == run(f"cat {ROOT}/available_tracers")
    assert "noevent-fork\n" in run("trace-cmd list -o")
    assert "[local]" in run("trace-cmd list -C")
    assert "field:pid_t next_pid;" in run("trace-cmd list -e sched_switch -F")


def test_start_stop_show_and_clear(run):
    shown = run("trace-cmd start -e sched_process_exec; /bin/true; trace-cmd stop; /bin/uname -s;"
                "trace-cmd show")
    assert executed(shown) == ["true"]
    assert "entries-written: 0/0" in run("trace-cmd clear; trace-cmd show")


def test_extract_takes_the_records_out(run):
    assert run("trace-cmd start -e sched_process_exec; /bin/true; trace-cmd stop;"
               "trace-cmd extract") == ""
    assert executed(run("trace-cmd report")) == ["true"]
    assert executed(run("trace-cmd show")) == []


def test_stat_shows_settings_and_reset_removes_them(run):
    status = run("trace-cmd start -b 200 -e signal_generate -f 'sig == 23' -R stacktrace -P 1;"
                 "trace-cmd stat")
    for expected in "signal_generate", "sig == 23", "stacktrace:unlimited", "Filtered event PIDs":
        assert expected in status
    # trace-cmd says this on Linux too, whenever the stack tracer is off.
    status = run("trace-cmd reset; trace-cmd stat").replace("Error reading stack tracer status", "")
    assert "All disabled" in status and not re.search("signal|Filter|Trigger|rror", status)


def test_record_keeps_more_than_the_buffer_holds(run):
    """The buffer holds over 1,200. Past 800, more than half, the bursts wait for the splice."""
    burst = (f"taskset 1 {signals(300)}; while [ $(sed -n 's/^entries: //p' "
             f"{ROOT}/per_cpu/cpu0/stats) -gt 800 ]; do sleep 0.01; done")
    run(f"cat >bursts <<'END'\nfor round in $(seq 16); do {burst}; done\nEND")
    assert run("trace-cmd record -b 64 -e signal_generate -f 'sig == 23' sh bursts") == ""
    assert run("trace-cmd report | grep -c 'signal_generate: *sig=23 '") == "4800\n"


def test_record_ends_on_ctrl_c(guest, run):
    guest.start("trace-cmd record -o /tmp/trace.dat -e signal_generate")
    guest.expect(r"Hit Ctrl\^C to stop recording")
    guest.send("\x03")
    assert guest.finish().status == 0
    assert run("trace-cmd report").startswith("cpus=2\n")


def test_filter_selects_records(run):
    assert run("trace-cmd record -e signal_generate -f 'sig == 28' "
               "sh -c '. /ready; kill -URG $$; kill -WINCH $$'") == ""
    assert re.findall(r"sig=(\d+)", run("trace-cmd report")) == ["28"]


def test_trigger_adds_a_stack(run):
    assert run(f"trace-cmd record -e sched_process_exec -R stacktrace {TRUE}") == ""
    assert re.search(r"kernel_stack: .*=> __x64_sys_execve", run("trace-cmd report"), re.DOTALL)


def test_instance_is_recorded_apart_and_removed(run):
    run(f"trace-cmd record -e sched_process_exit -B side -e sched_process_exec {TRUE}")
    report = run("trace-cmd report")
    assert re.findall(r"^side: .* sched_process_(\w+):", report, re.MULTILINE) == ["exec"] * 2
    assert re.search(r"^ +true-.* sched_process_exit:", report, re.MULTILINE)
    assert run(f"ls {ROOT}/instances") == ""


def test_instance_is_started_shown_and_extracted(run):
    run("trace-cmd start -B side -b 64 -e sched_process_exec; /bin/true; trace-cmd stop -B side")
    assert 64 <= int(run("trace-cmd show -B side --buffer_size")) < 72
    assert executed(run("trace-cmd show -B side")) == ["true"]
    assert executed(run("trace-cmd extract -B side; trace-cmd report")) == ["true"]
    assert run(f"trace-cmd reset -B side -d; ls {ROOT}/instances") == ""


@pytest.mark.parametrize("options, expected", [("-F", ["sh"]), ("-F -c", ["sh", "true"])])
def test_followed_task(run, options, expected):
    assert run(f"trace-cmd record -e sched_process_exec {options} "
               "/bin/sh -c '. /ready; /bin/true; :'") == ""
    assert executed(run("trace-cmd report")) == expected


def test_pid_option_records_one_task(run):
    pid = run("trace-cmd start -e sys_enter_kill -P $$; kill -0 $$; sh -c 'kill -0 $$';"
              "trace-cmd stop; trace-cmd extract; echo $$")
    assert re.findall(r"-(\d+) .* sys_enter_kill:", run("trace-cmd report")) == [pid.strip()]


def test_overwritten_events_are_counted_in_the_report(run):
    run(f"trace-cmd start -b 8 -e signal_generate -f 'sig == 23'; taskset 1 {signals(1000)};"
        "trace-cmd stop")
    overrun = numbers(run(f"cat {ROOT}/per_cpu/cpu0/stats"))["overrun"]
    report = run("trace-cmd extract; trace-cmd report")
    assert re.findall(r"CPU:0 \[(\d+) EVENTS DROPPED\]", report) == [str(overrun)]
    assert overrun + report.count("sig=23 ") == 1000


def test_recording_that_falls_behind_accounts_for_every_event(run):
    """The recorders are stopped for the first burst."""
    run(f"""cat >behind <<'END'
. /ready; recorders=$(pidof trace-cmd -o $PPID)
kill -STOP $recorders; taskset 1 {signals(2000)}; kill -CONT $recorders; taskset 1 {signals(2000)}
END
trace-cmd record -b 8 -e signal_generate -f 'sig == 23' sh behind""")
    report = run("trace-cmd report | grep -o -e '[0-9]* EVENTS DROPPED' -e sig=23")
    lost = sum(map(int, re.findall(r"(\d+) EVENTS DROPPED", report)))
    assert lost and lost + report.count("sig=23") == 4000


def test_hidden_addresses_are_shown_for_the_recording_only(run):
    policy = "/proc/sys/kernel/kptr_restrict"
    assert run(f"echo 2 >{policy}; trace-cmd start -e kmalloc; trace-cmd stop; trace-cmd extract;"
               f"head -c 16 /proc/kallsyms; echo 1 >{policy}") == "0" * 16
    assert re.search(r"call_site=[a-z_]+\+0x", run("trace-cmd report"))
