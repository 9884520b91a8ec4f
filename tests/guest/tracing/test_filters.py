"""Filters on the running kernel's own events."""

import re
import shlex

import pytest
from tracefs import ROOT, in_tracefs, numbers, records

pytestmark = pytest.mark.layer("analysis")

SIGNAL = "signal/signal_generate"
OPENAT = "syscalls/sys_enter_openat"
TWO_SIGNALS = "kill -10 $$; kill -12 $$"


def kept(guest, event, text, work):
    """The records that `work` leaves with a filter, which must be accepted."""
    output = in_tracefs(guest, f"""trap : 10 12; e=events/{event}
        printf %s {shlex.quote(text)} >$e/filter && echo accepted
        echo >trace; echo 1 >$e/enable; {work}; echo 0 >$e/enable
        cat trace; echo 0 >$e/filter""")
    assert output.startswith("accepted\n")
    return records(output)


def signals(found):
    sent = [int(re.search(r"sig=(\d+)", record.text)[1]) for record in found]
    return [number for number in sent if number in (10, 12)]


@pytest.mark.parametrize("text, count", [
    ('filename.ustring == "/tmp/one"', 1),
    ('filename.ustring ~ "/tmp/[ot]??"', 2),
    ('filename.ustring ~ "/tmp/*" && filename.ustring != "/tmp/one"', 2),
    ('filename ~ "*"', 0),
    ('filename != "/tmp/one"', 0),
])
def test_a_path_is_read_from_the_task_only_with_ustring(guest, text, count):
    assert len(kept(guest, OPENAT, text, ": >/tmp/one; : >/tmp/two; : >/tmp/three")) == count


@pytest.mark.parametrize("length", [1023, 1024, 4095])
def test_a_glob_sees_the_whole_of_a_long_path(guest, length):
    work = f": <{'/' * (length - len('proc/version'))}proc/version"
    assert [len(kept(guest, OPENAT, f'filename.ustring ~ "//*{end}"', work))
            for end in ("/version", "/")] == [1, 0]


def test_a_dynamic_string_is_matched(guest):
    record, = kept(guest, "sched/sched_process_exec", 'filename ~ "*/ec?o"',
                   "/bin/echo; /bin/cat /dev/null")
    assert "filename=/bin/echo " in record.text


def test_function_selects_a_caller(guest):
    def callers(text):
        found = kept(guest, "kmem/kmalloc", text, "echo | /bin/cat >/dev/null")
        return {re.search(r"call_site=([^+]+)", record.text)[1] for record in found}

    one, *others = sorted(callers("0"))
    assert callers(f"call_site.function == {one}") == {one}
    rest = callers(f"call_site.function != {one}")
    assert one not in rest and rest & set(others)


@pytest.mark.parametrize("text, cpu", [("CPU == 0", 0), ("cpu > 0", 1), ("CPU & CPUS{1}", 1)])
def test_cpu_is_where_the_event_fired(guest, text, cpu):
    work = "for mask in 1 2; do taskset $mask sh -c 'kill -0 $$'; done"
    assert [record.cpu for record in kept(guest, "syscalls/sys_enter_kill", text, work)] == [cpu]


def test_comm_in_capitals_is_the_sender_and_the_field_is_the_target(guest):
    work = """printf target >/proc/$$/comm; kill -10 $$
        (printf sender >/proc/self/comm; kill -12 $$)"""
    assert signals(kept(guest, SIGNAL, 'COMM == "sender"', work)) == [12]
    assert signals(kept(guest, SIGNAL, 'comm == "target"', work)) == [10, 12]


def test_common_pid_is_the_running_task(guest):
    work = 'echo "common_pid != $$" >$e/filter; kill -10 $$; (kill -12 $$)'
    assert signals(kept(guest, SIGNAL, "0", work)) == [12]


def test_common_flags_tell_an_interrupt_from_a_task(guest):
    work = ("while sleep 0.02; echo | cat >/dev/null; ! grep -q sched_wakeup: trace; "
            "do :; done")
    for text, in_interrupt in ("common_flags & 8", True), ("!(common_flags & 8)", False):
        found = kept(guest, "sched/sched_wakeup", text, work)
        assert {record.flags[2] == "h" for record in found} == {in_interrupt}


def test_a_subsystems_filter_leaves_events_without_the_field_as_they_were(guest):
    found = records(in_tracefs(guest, f"""trap : 10 12; d=events/signal
        echo 'sig == 10' >$d/filter; echo 'sig == 12 && sa_handler != 0' >$d/filter
        echo >trace; echo 1 >$d/enable; {TWO_SIGNALS}; echo 0 >$d/enable
        cat trace; echo 0 >$d/filter"""))
    assert [record.text.split()[:2] for record in found] == [
        ["signal_generate:", "sig=10"], ["signal_deliver:", "sig=12"]]


def test_each_instance_has_its_own_filter(guest):
    top, other = in_tracefs(guest, f"""trap : 10 12; e=events/{SIGNAL}; i=instances/other
        mkdir $i; echo 'sig == 10' >$e/filter; echo 'sig == 12' >$i/$e/filter
        echo >trace; echo 1 >$e/enable; echo 1 >$i/$e/enable; {TWO_SIGNALS}
        cat trace; echo @; cat $i/trace; rmdir $i; echo 0 >$e/filter""").split("@\n")
    assert (signals(records(top)), signals(records(other))) == ([10], [12])


def test_a_rejected_event_takes_no_room_and_is_not_written(guest):
    before, after, trace = in_tracefs(guest, f"""trap : 10 12; e=events/{SIGNAL}
        taskset -p 1 $$ >/dev/null; echo 4 >buffer_size_kb; echo >trace
        echo 'sig == 10' >$e/filter; cat per_cpu/cpu0/totals; echo @
        echo 1 >$e/enable; kill -10 $$; for i in $(seq 500); do kill -12 $$; done
        cat per_cpu/cpu0/totals; echo @; cat trace; echo 0 >$e/filter""").split("@\n")
    grown = {name: count - numbers(before)[name] for name, count in numbers(after).items()}
    assert {name: count for name, count in grown.items() if count} == {"written": 1, "held": 1}
    assert signals(records(trace)) == [10]


@pytest.mark.parametrize("text", [
    "sig==10", "sig == 10\r\n", "\t( sig == 0XA )  \n\n", "sig == 10 &&\r\n  comm != 'x'\r\n",
    "!(sig!=10)&&pid>0", "sig == 10\0", "(" * 64 + "sig == 10" + ")" * 64, "sig == 10".ljust(4095),
], ids=lambda text: ascii(text[:24]))
def test_spacing_and_line_endings_do_not_matter(guest, text):
    guest.write_file("/tmp/filter", text)
    work = f"cat /tmp/filter >$e/filter; {TWO_SIGNALS}"
    assert signals(kept(guest, SIGNAL, "sig == 12", work)) == [10]


@pytest.mark.parametrize("text, cause", [
    ("sig = 10", "Invalid operator"),
    ("sig == SIGUSR1", "Invalid value (did you forget quotes)?"),
    ("sig == 10,12", "Too many terms in predicate expression"),
    ("sig == 10 or sig == 1", "Too many terms in predicate expression"),
    ("0 < sig < 11", "Field not found"),
    ('"sig == 10"', "Expected a field"),
    ("sig == 4294967306", "Integer does not fit the field"),
    ("(" * 65 + "sig == 10" + ")" * 65, "Brackets are nested too deeply"),
    ("sig == 10".ljust(4096), "Filter is too long"),
], ids=lambda text: ascii(text[:24]))
def test_a_mistake_is_explained_and_leaves_the_working_filter(guest, text, cause):
    guest.write_file("/tmp/filter", text.encode())
    work = f"dd if=/tmp/filter of=$e/filter bs=8k 2>/tmp/said; {TWO_SIGNALS}"
    assert signals(kept(guest, SIGNAL, "sig == 12", work)) == [12]
    assert "Invalid argument" in guest.check("cat /tmp/said")
    assert f"error: {cause}\n" in guest.check(f"cat {ROOT}/error_log")
