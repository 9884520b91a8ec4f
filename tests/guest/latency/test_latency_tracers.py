"""The latency tracers against planted delays, in a guest whose clock counts instructions."""

import re
import subprocess
from pathlib import Path

import pytest

from command import build_module
from harness import PROJECT, TIMEOUT
from tracefs import in_tracefs

pytestmark = pytest.mark.layer("modules", "posix", "analysis")

GUEST_OPTIONS = {"cpus": 1, "qemu_arguments": ["-icount", "shift=0,sleep=off"]}
RESET = """echo nop >current_tracer; echo 0 >tracing_thresh; echo 1 >options/function-trace
echo 0 >options/latency-format; : >set_ftrace_filter; echo >trace
plant() { /bin/rmmod irqsoff-sample 2>/dev/null; /bin/modprobe irqsoff-sample delay=$1; }
"""
LINE = re.compile(r"(?m)^ *(\S+)-\d+ +\d+(\S{5}) +(\d+)us(.): +(.*)")


def run(guest, script):
    return in_tracefs(guest, RESET + script + "\necho nop >current_tracer")


def latency(text):
    return int(re.search(r"# latency: (\d+) us", text)[1])


def first_words(text):
    return [line[4].split()[0] for line in LINE.findall(text)]


def test_irqsoff_keeps_the_longest_section_with_its_calls_and_stack(guest):
    text = run(guest, """echo irqsoff >current_tracer; plant 2000; plant 5000
        cat tracing_max_latency trace""")
    assert int(text.split()[0]) == latency(text) == pytest.approx(5000, rel=0.01)
    assert first_words(text) == ["hold_interrupts_off", "busy_wait", "hold_interrupts_off",
                                 "<stack"]
    assert "#4/4" in text and "started at: hold_interrupts_off" in text
    assert [line[3] for line in LINE.findall(text)] == [" ", "#", " ", " "]
    assert re.search(r"=> hold_interrupts_off.*\n => sample_init.*\n", text)


def test_the_maximum_and_the_threshold_choose_what_is_kept(guest):
    text = run(guest, """echo irqsoff >current_tracer; echo 4000 >tracing_max_latency; echo >trace
        plant 3000; cat trace; echo 1000 >tracing_thresh; plant 3000; plant 2000; plant 500
        cat trace; echo 0 >tracing_on; plant 6000; cat trace; echo >trace; cat trace""")
    empty, kept, unchanged, cleared = text.split("# tracer: irqsoff\n#\n")[1:]
    assert (empty, cleared.strip()) == ("", "")
    assert latency(kept) == latency(unchanged)
    assert latency(kept) == pytest.approx(2000, rel=0.01)


def test_calls_can_be_left_out_while_it_runs(guest):
    text = run(guest, """echo irqsoff >current_tracer; echo 0 >options/function-trace; plant 2000
        cat enabled_functions trace""")
    assert text.startswith("# tracer") and "busy_wait" not in text and "#3/3" in text


def test_idling_and_user_mode_do_not_count_as_interrupts_off(guest):
    assert 0 < int(run(guest, """echo 0 >options/function-trace; echo irqsoff >current_tracer
        sleep 0.1; seq 5000 | sort -r | md5sum >/dev/null; timeout 0.02 sh -c 'while :; do :; done'
        cat tracing_max_latency""").split()[-1]) < 100


@pytest.mark.layer("probes")
def test_sections_that_probes_start_are_seen(guest):
    text = run(guest, """echo 0 >options/function-trace
        echo 'p:inside do_sys_openat2+5' >kprobe_events
        event=events/syscalls/sys_enter_openat; echo 'filename.ustring == "x"' >$event/filter
        echo irqsoff >current_tracer; echo 1 >events/kprobes/enable; echo 1 >$event/enable
        echo 99999999 >tracing_max_latency; echo >trace; : </proc/version; echo 0 >tracing_on
        timeout 1 cat trace_pipe; echo >set_event; echo 0 >$event/filter; echo >kprobe_events""")
    assert re.search(r"on_breakpoint <-.*\n.* inside: ", text)
    assert re.search(r"_nofault <-", text)


@pytest.mark.layer("probes")
@pytest.mark.parametrize("probed", ["irq_disable", "irq_disable irq_enable"])
def test_a_preempted_program_has_one_irq_disable_for_each_interrupt(guest, probed):
    text = run(guest, f"""spin() {{ while :; do :; done; }}; spin & one=$!; spin & other=$!
        for name in {probed}; do echo "t:irq/$name $name at=ip:symbol" >>dynamic_events; done
        sleep 0.02; echo $one >set_event_pid; echo sched_switch irq: >set_event; sleep 0.2
        echo 0 >tracing_on; kill $one $other; wait; echo >set_event; echo >set_event_pid
        cat trace; echo >dynamic_events""")
    places = re.findall(r"irq_disable: .* at=(\w+)", text)
    assert places.count("serve_interrupt") > 5 and text.count("prev_state=R ==>") > 5
    assert "prepare_user_return" not in places


def test_wakeup_rt_measures_a_planted_wait_and_shows_what_ran(boot, tmp_path):
    module = build_module(tmp_path, Path(__file__).parent / "modules/planted-wait.c")
    guest = boot(**GUEST_OPTIONS, programs=["/usr/bin/chrt"],
                 files={"/root/planted-wait.ko": module.read_bytes()})
    text = run(guest, """/bin/insmod /root/planted-wait.ko delay=20000
        echo 1 >events/irq_vectors/local_timer_entry/enable; echo wakeup_rt >current_tracer
        /usr/bin/chrt -f 80 /bin/sh -c ': </proc/planted-sleep' &
        : </proc/planted-wake; wait; cat trace""")
    assert latency(text) == pytest.approx(20000, rel=0.01)
    assert re.search(r"task: sh-\d+ \(uid:0 nice:0 policy:1 rt_prio:80\)", text)
    assert re.search(r"(?s):120:R   \+ \[000\] +(\d+): 19:R sh\n.* => try_to_wake_up\n"
                     r".*local_timer_entry.*sched_tick <-.*:120:R ==> \[000\] +\1: 19:R sh\n", text)


@pytest.mark.layer("perf")
def test_a_tracer_a_histogram_and_perf_sched_agree_on_a_planted_wait(tmp_path):
    module = build_module(tmp_path, Path(__file__).parent / "modules/planted-wait.c")
    script = """insmod planted-wait.ko delay=20000; T=/sys/kernel/tracing; E=$T/events
        echo 'waited u64 ns' >$T/synthetic_events
        echo 'hist:keys=pid:woken=common_timestamp if prio < 100' >$E/sched/sched_wakeup/trigger
        ACTION='onmatch(sched.sched_wakeup).waited($ns)'
        echo 'hist:keys=next_pid:ns=common_timestamp-$woken:'$ACTION >$E/sched/sched_switch/trigger
        echo hist:keys=ns:sort=ns >$E/synthetic/waited/trigger; echo wakeup_rt >$T/current_tracer
        perf sched record -q sh -c 'chrt -f 80 sh -c ": </proc/planted-sleep" &
            : </proc/planted-wake; wait'
        echo tracer $(cat $T/tracing_max_latency); cat $E/synthetic/waited/hist
        perf sched timehist"""
    output = subprocess.check_output(
        [PROJECT / "tracekern", "exec", "--deterministic", "--timeout", str(TIMEOUT), "--with",
         "chrt,perf", "--copy", module, script], text=True)
    for pattern, microseconds in ((r"tracer (\d+)", 1), (r"\{ ns: +(\d+)", 0.001),
                                  (r"sh\[\d+\] +\S+ +([\d.]+)", 1000)):
        longest = max(map(float, re.findall(pattern, output))) * microseconds
        assert longest == pytest.approx(20000, rel=0.01), output


def test_wakeup_rt_follows_no_ordinary_task(guest):
    assert [text.count("==>") for text in (
        run(guest, f"echo {tracer} >current_tracer; sleep 0.01; cat trace")
        for tracer in ("wakeup", "wakeup_rt"))] == [1, 0]


def test_a_tracer_has_the_snapshot_to_itself_and_gives_the_options_back(guest):
    assert run(guest, """exec 2>/dev/null; trigger=events/sched/sched_switch/trigger
        cat trace_options >/tmp/options; mkdir instances/a
        echo snapshot >$trigger; echo irqsoff >current_tracer || echo held
        echo '!snapshot' >$trigger; echo irqsoff >current_tracer
        echo 1 >snapshot || echo file; echo snapshot >$trigger || echo trigger
        echo irqsoff >instances/a/current_tracer || echo twice
        echo wakeup >instances/a/current_tracer; sleep 0.01; grep -c '==>' instances/a/trace
        echo wakeup_rt >current_tracer; cat options/latency-format; rmdir instances/a
        echo nop >current_tracer; cmp trace_options /tmp/options
        """).split() == ["held", "file", "trigger", "twice", "1", "1"]


def test_any_trace_can_have_the_latency_format(guest):
    text = run(guest, """echo a >trace_marker; sleep 0.02; echo b >trace_marker
        echo 1 >options/latency-format; cat trace""")
    first, second = LINE.findall(text)
    assert "# nop latency trace v1.1.5" in text and "#2/2" in text
    assert first[2:] == ("0", "*", "tracing_mark_write: a") and int(second[2]) > 20000
