"""Debian's perf, unmodified."""

import re

import pytest

from command import build_module
from harness import PROJECT
from tracefs import ROOT

pytestmark = pytest.mark.layer("net")

GUEST_OPTIONS = {"programs": ["perf"]}

PING = "ping -c 3 -i 0.01 127.0.0.1 >/dev/null"
SIGNALS = "sh -c 'kill -URG $$; kill -WINCH $$; sh -c \"kill -URG \\$\\$; :\"; :'"
# On one CPU, the shell can see that its child is asleep only once that has been switched out.
SLEEPER = ("taskset 1 sh -c 'sleep 1000 & "
           "until grep -q \"(sleep) S\" /proc/$!/stat; do :; done; kill $!'")
NOT_CHLD = "--filter 'sig != 17'"


def perf(guest, script):
    return guest.check_busybox(f"set -e; cd /tmp; export PERF_PAGER=cat; {script}")


def counts(output):
    """What `perf stat -x,` prints, by event."""
    return {name: count for count, name in re.findall(r"^([^,\n]+),\w*,([^,]+),", output, re.M)}


def test_list_names_every_tracepoint(guest):
    listed = re.findall(r"^ +(\w+:\w+) ", perf(guest, "perf list tracepoint"), re.M)
    available = guest.check(f"cat {ROOT}/available_events").split()
    assert {name for name in listed if not name.startswith("ftrace:")} == set(available)


def test_stat_counts_children_too(guest):
    output = perf(guest, f"perf stat -x, -e signal:signal_generate {NOT_CHLD} {SIGNALS}")
    assert counts(output) == {"signal:signal_generate": "3"}


def test_stat_counts_a_group_on_every_cpu(guest):
    output = perf(guest, f"perf stat -a -x, -e '{{net:netif_rx,net:net_dev_xmit}}' {PING}")
    assert counts(output) == {"net:netif_rx": "6", "net:net_dev_xmit": "6"}


def test_stat_by_default_does_without_hardware(guest):
    found = counts(perf(guest, f"perf stat -x, {SLEEPER}"))
    assert float(found["task-clock"]) > 0 and found["cycles"] == "<not supported>"
    assert int(found["page-faults"]) > 0 and int(found["context-switches"]) > 0


def test_record_filters_on_every_cpu(guest):
    output = perf(guest, f"""
        perf record -q -a -e signal:signal_generate --filter 'sig == 23' {SIGNALS}
        perf script -F comm,trace""")
    assert re.findall(r"^ *(\w+) sig=(\d+)", output, re.M) == [("sh", "23")] * 2


def test_call_chains_have_kernel_symbols(guest):
    script, report = perf(guest, f"""
        perf record -q -g -e sched:sched_switch {SLEEPER}
        perf script; echo ====; perf report --stdio""").split("====")
    assert re.search(r" schedule\+0x\w+ \(\[kernel.kallsyms\]\)\n(.+\n)*.*nanosleep", script)
    assert not re.search(r"ffffffff\w{8} \[unknown\]", script)
    assert "nanosleep" in report


def test_a_sleep_has_the_programs_stack_and_switch_records(guest):
    """`perf stat` is the program, since BusyBox has no tables to unwind by."""
    output = perf(guest, f"""
        perf record -q --switch-events --call-graph dwarf -e sched:sched_switch \\
            perf stat -o counted -e task-clock {SLEEPER}
        perf script --show-switch-events --no-inline""")
    assert re.search(r" schedule\+.*\n(.+kallsyms.+\n)*.+libc.+\n(.+/perf\)\n){3}", output)
    assert re.search(r"sleep .* PERF_RECORD_SWITCH OUT *$", output, re.M)


def test_overwriting_keeps_the_newest(guest):
    output = perf(guest, f"""
        perf record -q --overwrite -m 1 -e signal:signal_generate {NOT_CHLD} taskset 1 sh -c \\
            'i=0; while [ $((i += 1)) -le 200 ]; do kill -URG $$; done; kill -WINCH $$'
        perf script -F trace""")
    *older, newest = re.findall(r"sig=(\d+)", output)
    assert newest == "28" and set(older) == {"23"} and len(older) < 100


@pytest.mark.parametrize("event", ["-e cpu-clock", ""])
def test_clock_profiles_the_kernel(guest, event):
    report = perf(guest, f"""
        perf record -q {event} -g dd if=/dev/urandom of=/dev/null bs=64k count=10 2>/dev/null
        perf report --stdio -g none""")
    assert "of event 'cpu-clock" in report
    assert re.search(r"% +dd +\[kernel.kallsyms\] +\[k\] __x64_sys_read\b", report, re.M)


# record_running WORK OPTION...: attaches to a shell, which does the work while perf records.
RECORD_RUNNING = """
    record_running() {
        rm -f started go finished; mkfifo started go finished
        sh -c "echo >started; read x <go; $1; echo >finished; exec sleep 1000" &
        shift; read x <started
        perf record -q "$@" -p $! sh -c 'echo >go; read x <finished'
        kill $!
    }
"""


def test_record_attaches_to_a_running_process(guest):
    output = perf(guest, RECORD_RUNNING + """
        record_running 'kill -URG $$' -e '{signal:signal_generate,syscalls:sys_enter_kill}'
        perf script -F comm,event""")
    assert {("sh", "signal:signal_generate"), ("sh", "syscalls:sys_enter_kill")} <= set(
        re.findall(r"(\w+) +(\w+:\w+):", output))


def test_code_of_a_running_process_is_attributed_to_its_file(guest):
    output = perf(guest, RECORD_RUNNING + """
        record_running 'i=0; while [ $((i += 1)) -lt 5000 ]; do :; done' -e cpu-clock:u
        perf script -F ip,dso""")
    assert set(re.findall(r"\((.*)\)", output)) == {"/usr/bin/busybox"}


# Keeps `perf stat` counting an event from start_perf until end_perf, which prints the count.
BACKGROUND = """
    start_perf() {
        rm -f ready over; mkfifo ready over
        perf stat -a -x, -o counted -e $1 sh -c 'echo >ready; read x <over' &
        read x <ready
    }
    end_perf() { echo >over; wait; grep : counted | grep -v '^#' | cut -d, -f1; }
"""


@pytest.mark.layer("modules")
def test_a_modules_event_stays_while_perf_has_it(guest):
    assert perf(guest, BACKGROUND + f"""
        /bin/modprobe trace-events-sample
        start_perf $(grep sample_message {ROOT}/available_events)
        echo hello >/proc/trace-events-sample
        /bin/rmmod trace-events-sample 2>/dev/null || echo refused
        end_perf; /bin/rmmod trace-events-sample""") == "refused\n1\n"


@pytest.fixture(scope="module")
def listener(tmp_path_factory):
    return build_module(tmp_path_factory.mktemp("listener"),
                        PROJECT / "tests/guest/perf/modules/packet-listener.c").read_bytes()


@pytest.mark.layer("modules")
@pytest.mark.parametrize("order", ["perf tracefs module", "tracefs module perf",
                                   "module perf tracefs"])
def test_ending_one_user_of_a_tracepoint_leaves_the_others(guest, listener, order):
    """A ping, of two packets, comes before each ends."""
    guest.write_file("/tmp/listener.ko", listener)
    output = perf(guest, BACKGROUND + f"""
        end_tracefs() {{ echo >{ROOT}/set_event; }}
        end_module() {{ rmmod packet_listener; }}
        dmesg -c >/dev/null; echo >{ROOT}/trace; echo netif_rx >{ROOT}/set_event
        insmod listener.ko; start_perf net:netif_rx
        for user in {order}; do ping -c 1 127.0.0.1 >/dev/null; end_$user; done
        grep -c netif_rx: {ROOT}/trace; dmesg | grep -c 'heard a packet'""")
    assert output.split() == [
        str(2 * (order.split().index(user) + 1)) for user in ("perf", "tracefs", "module")]


def test_a_run_time_sample_weighs_its_nanoseconds(guest):
    output = perf(guest, """
        perf record -q -e sched:sched_stat_runtime sleep 0.01
        perf script -F period,trace""")
    samples = re.findall(r"^ *(\d+) comm=.* runtime=(\d+) ", output, re.M)
    assert samples and all(period == runtime for period, runtime in samples)
