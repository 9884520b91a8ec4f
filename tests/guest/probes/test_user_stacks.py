"""options/userstacktrace."""

import re

import pytest
from tracefs import in_tracefs

GUEST_OPTIONS = {"programs": ["trace-cmd"]}

KILL = "events/syscalls/sys_enter_kill"


def stacks(text):
    return [re.findall(r"<(\w{16})>", stack)
            for stack in re.findall(r"<user stack trace>\n((?: =>  <.*\n)*)", text)]


def test_a_stack_follows_each_recorded_event_where_the_option_is_set(guest):
    said, top, inner = in_tracefs(guest, f"""mkdir instances/a; echo >trace
        echo 'p:it __x64_sys_kill' >kprobe_events; echo 1 >{KILL}/enable; cd instances/a
        echo userstacktrace >trace_options; echo 1 >events/kprobes/enable; echo 1 >{KILL}/enable
        nested-kill 20; echo 'sig == 9' >{KILL}/filter; nested-kill 20 >/dev/null
        echo 0 >options/userstacktrace; nested-kill >/dev/null; cd ../..; echo 0 >{KILL}/enable
        echo @; cat trace; echo @; cat instances/a/trace
        rmdir instances/a; echo >kprobe_events""").split("@\n")
    assert "sys_kill(" in top and not stacks(top)
    assert [stack[1:] for stack in stacks(inner)] == [[said.split()[1]] * 7] * 3


def test_any_context_has_one_even_with_a_probe_on_the_walk(guest):
    text = in_tracefs(guest, """mkdir instances/a; echo 'p:it stack_trace_save_user' >kprobe_events
        cd instances/a; echo 1 >options/userstacktrace; echo 1 >events/enable; sleep 0.02
        echo 0 >tracing_on; grep -A 1 -m 2 '<idle>.*user stack' trace
        cd ../..; rmdir instances/a; echo >kprobe_events""")
    # The line after a match can start another stack: an interrupt's, or another CPU's.
    assert len(stacks(text)) >= 2 and not any(stacks(text))


@pytest.mark.layer("posix")
def test_trace_cmd_reads_the_record(guest):
    text = in_tracefs(guest, f"""echo >trace; echo 1 >options/userstacktrace; echo 1 >{KILL}/enable
        nested-kill 20; echo 0 >{KILL}/enable; echo 0 >options/userstacktrace; cd /tmp
        trace-cmd extract >/dev/null 2>&1; trace-cmd report; trace-cmd report -R""")
    pid, address = text.split()[:2]
    assert text.count(f"=> {int(address, 16):#x}\n") == 7
    assert re.search(rf"user_stack: +tgid={pid} ", text)
