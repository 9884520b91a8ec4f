"""Function tracing beside stack walks, context switches and overflows."""

import re

import pytest

from command import build_module
from tracefs import ROOT

pytestmark = pytest.mark.layer("capture", "functions")

RECURSION = r"""
#include <linux/module.h>

static int levels, bytes;
module_param(levels, int, 0);
module_param(bytes, int, 0);

static __attribute__((noipa)) void descend(int left)
{
    char *room = __builtin_alloca(bytes);

    if (left > 1)
        descend(left - 1);
    __asm__ volatile("" : : "r"(room));
}

static int start(void)
{
    descend(levels);
    return 0;
}

module_init(start);
MODULE_LICENSE("GPL");
"""


@pytest.fixture
def guest(boot):
    guest = boot()
    guest.check(f"cd {ROOT}")
    return guest


def test_a_stack_trace_in_a_graph_has_the_callers_of_a_function_that_aligns_its_stack(guest):
    guest.check("echo kmalloc:stacktrace kzalloc:stacktrace kfree:stacktrace > set_ftrace_filter")
    guest.check("echo 1 > options/function-fork; echo $$ > set_ftrace_pid")
    guest.check("echo function_graph > current_tracer; echo > /tmp/new; echo 0 > tracing_on")
    frames = guest.check("grep '=>' trace")
    assert "__x64_sys_open" in frames
    assert "trampoline" not in frames


def test_without_sleep_time_no_function_is_charged_with_a_sleep(guest):
    guest.check("echo 0 > options/sleep-time; echo 1 > options/funcgraph-tail")
    guest.check("echo '*switch_t*' > set_ftrace_filter; echo function_graph > current_tracer")
    guest.check("sleep 0.1; echo 0 > tracing_on")
    ends = re.findall(r"([\d.]+) us +\|( +)(?:\} /\* )?\w+", guest.check("cat per_cpu/cpu*/trace"))
    assert ends
    # No call can outlast the one around it, which ends next.
    assert [(inner, outer) for inner, outer in zip(ends, ends[1:])
            if len(inner[1]) > len(outer[1]) and float(inner[0]) > float(outer[0])] == []


def test_a_call_that_began_under_an_earlier_tracer_has_no_return_in_the_next(guest):
    text = guest.check_busybox(f"""
        cd {ROOT}; echo '__x64_sys_*nanosleep do_exit' > set_ftrace_filter
        echo 1 > options/funcgraph-tail; echo function_graph > current_tracer
        sleep 1000 &
        until grep -q nanosleep trace; do :; done
        echo nop > current_tracer; echo function_graph > current_tracer
        kill $!; wait; cat trace""")
    assert "do_exit" in text and "nanosleep" not in text


@pytest.fixture
def recursing(boot, tmp_path):
    """A guest that graphs the shell's commands, and has a module to go deep with."""
    (tmp_path / "deep.c").write_text(RECURSION)
    guest = boot(files={"/root/deep.ko": build_module(tmp_path, "deep.c")})
    guest.check(f"cd {ROOT}; echo '*' > set_ftrace_notrace; echo function_graph > current_tracer")
    return guest


@pytest.mark.layer("modules")
def test_each_call_is_either_followed_or_counted_as_too_deep(recursing):
    recursing.check("insmod /root/deep.ko levels=200; echo 1 > options/funcgraph-overrun")
    text = recursing.check("cat trace")
    overruns = max(map(int, re.findall(r"Overruns: (\d+)", text)))
    assert overruns and len(re.findall(r"descend.*\(\)", text)) + overruns == 200


@pytest.mark.layer("modules")
def test_a_stack_overflow_in_a_graph_is_reported_with_real_return_addresses(recursing):
    recursing.send("insmod /root/deep.ko levels=1000 bytes=200\n")
    assert recursing.wait_for_exit() == 3
    assert "Kernel panic: kernel stack overflow" in recursing.log
    backtrace = recursing.log.partition("Backtrace:")[2].partition("Last trace")[0]
    assert backtrace.count(" descend+") > 25 and "return_trampoline" not in backtrace
