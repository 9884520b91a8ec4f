"""The function tracers through their files. BusyBox's `kill -0` is the known call."""

import re

import pytest
from tracefs import ROOT, in_tracefs, marks, records

KILL = "__x64_sys_kill"
RESET = """echo nop >current_tracer; echo 0 >function_profile_enabled
for file in set_ftrace_filter set_ftrace_notrace set_ftrace_pid set_ftrace_notrace_pid \\
    set_graph_function set_graph_notrace stack_trace_filter; do : >$file; done
for file in max_graph_depth tracing_thresh; do echo 0 >$file; done
for option in func_stack_trace function-fork funcgraph-retval funcgraph-tail funcgraph-proc \\
    funcgraph-abstime; do echo 0 >options/$option; done
for option in irqs cpu duration; do echo 1 >options/funcgraph-$option; done
taskset -p 1 $$ >/dev/null; echo >trace
"""
STOP = "\necho 0 >tracing_on; cat trace; echo nop >current_tracer"


def run(guest, script):
    return in_tracefs(guest, RESET + script)


def calls(text):
    return [record.text.split()[0] for record in records(text)]


def graph(guest, settings, workload="kill -0 $$"):
    """The right-hand column, with its indentation."""
    text = run(guest, f"""echo 0 >options/funcgraph-irqs; echo $$ >set_ftrace_pid; {settings}
        echo function_graph >current_tracer; {workload}""" + STOP)
    return re.findall(r"(?m)^ +\d\).{15}\|  (.*)", text)


def test_nothing_is_patched_until_a_tracer_runs_and_then_only_what_is_chosen(guest):
    assert run(guest, f"""echo {KILL} vfs_read >set_ftrace_filter; cat enabled_functions; echo @
        echo function >current_tracer; sort enabled_functions; echo @
        echo 1 >function_profile_enabled; echo vfs_read >set_ftrace_notrace; cat enabled_functions
        echo @; echo 0 >function_profile_enabled; echo nop >current_tracer; cat enabled_functions
        """).split("@\n") == ["", f"{KILL} (1)\nvfs_read (1)\n", f"{KILL} (2)\n", ""]


def test_the_scheduler_the_allocator_and_interrupts_are_traceable_but_not_the_ring(guest):
    names = {*guest.check(f"cat {ROOT}/available_filter_functions").split()}
    assert names >= {"schedule", "kmalloc", "handle_interrupt", "handle_nmi", "vfs_read", KILL}
    assert not names & {"ring_reserve_slowly", "text_patch_write", "irq_dispatch", "memcpy"}


@pytest.mark.parametrize("clock", ["local", "global", "counter", "mono", "x86-tsc"])
def test_every_function_can_be_traced_on_every_clock(guest, clock):
    text = run(guest, f"""echo {clock} >trace_clock; echo function >current_tracer
        kill -0 $$; echo 0 >tracing_on; grep {KILL} trace; echo nop >current_tracer""")
    assert f": {KILL} <-syscall_dispatch" in text


@pytest.mark.parametrize("text, cause", [
    ("vfs_raed", "No function matches"), ("vfs_write nothing*", "No function matches"),
    ("999999", "No function matches"), ("*:mod:absent", "No function matches"),
    ("vfs_write:explode", "No such command"), ("vfs_write:traceoff:many", "Expected a count"),
    ("vfs_write:traceoff vfs_write:enable_event:no:such", "No such event")])
def test_a_refused_write_gives_its_reason_and_changes_nothing(guest, text, cause):
    kept, log = run(guest, f"""echo vfs_read >set_ftrace_filter
        echo '{text}' 2>/dev/null >set_ftrace_filter && echo accepted
        cat set_ftrace_filter; echo @; cat error_log""").split("@\n")
    assert kept == "vfs_read\n" and cause in log


@pytest.mark.parametrize("writing", [
    r"printf 'vfs_read\r\nvfs_write\r\n'", "printf 'vfs_read vfs_write'",
    r"printf '# mine\n\n\tvfs_read  \nvfs_write\n'", "{ printf 'vfs_read vfs_wr'; echo ite; }",
    "grep -nx 'vfs_read\\|vfs_write' available_filter_functions | cut -d: -f1"])
def test_a_list_may_be_written_as_people_save_it(guest, writing):
    assert run(guest, f"{writing} >set_ftrace_filter; sort set_ftrace_filter") == (
        "vfs_read\nvfs_write\n")


def test_a_list_of_every_function_can_be_copied_in(guest):
    assert run(guest, """cat available_filter_functions >set_ftrace_notrace
        cmp available_filter_functions set_ftrace_notrace && echo same""") == "same\n"


def test_pid_lists_choose_tasks_and_follow_forks_only_when_asked(guest):
    def count(settings):
        return calls(run(guest, f"""echo {KILL} >set_ftrace_filter; {settings}
            echo function >current_tracer; kill -0 $$; sh -c 'kill -0 1; kill -0 1'""" + STOP)
                     ).count(KILL)

    assert count(":") == 3
    assert count("echo $$ >set_ftrace_pid") == 1
    assert count("echo $$ >set_ftrace_notrace_pid") == 2
    assert count("echo $$ >set_ftrace_pid; echo 1 >options/function-fork") == 3
    assert count("echo $$ >set_ftrace_notrace_pid; echo 1 >options/function-fork") == 0


def test_instances_have_their_own_tracers_and_filters(guest):
    top, other = run(guest, f"""mkdir instances/a; echo {KILL} >instances/a/set_ftrace_filter
        echo function_graph >instances/a/current_tracer
        echo {KILL} __x64_sys_umask >set_ftrace_filter; echo function >current_tracer
        kill -0 $$; umask 22; cat trace; echo @; cat instances/a/trace; rmdir instances/a
        echo nop >current_tracer; cat enabled_functions""").split("@\n")
    assert {*calls(top)} == {KILL, "__x64_sys_umask"} and f"{KILL} <-syscall_dispatch" in top
    assert re.findall(r"\|  (\w.*)", other) == [f"{KILL}();"]


def test_stacks_and_callers_are_real_inside_a_graph(guest):
    text = run(guest, """mkdir instances/a; echo function_graph >instances/a/current_tracer
        echo 1 >events/kmem/kmalloc/enable; echo vfs_open >set_ftrace_filter
        echo 1 >options/func_stack_trace; echo function >current_tracer; : </dev/null
        rmdir instances/a""" + STOP)
    stack = re.search(r"(?m)(^ => .*\n)+", text)[0].replace("=>", "").split()
    assert stack[0] == "vfs_open" and "do_sys_openat2" in stack and stack[-1] == "syscall_entry"
    assert "call_site=" in text and "trampoline" not in text


def test_counted_commands_stop_and_start_tracing(guest):
    commands, trace = run(guest, f"""echo {KILL}:traceoff:1 >set_ftrace_filter
        echo __x64_sys_umask:traceon >>set_ftrace_filter; exec 2>/dev/null
        echo one >trace_marker; kill -0 $$; echo two >trace_marker; umask 22; kill -0 $$
        echo three >trace_marker; cat set_ftrace_filter; echo @; cat trace
        echo '!{KILL}:traceoff !__x64_sys_umask:traceon' >set_ftrace_filter; cat enabled_functions
        """).split("@\n")
    assert commands.splitlines()[1:] == [f"{KILL}:traceoff:count=0",
                                         "__x64_sys_umask:traceon:unlimited"]
    assert marks(trace) == ["one", "three"] and trace.endswith("three\n")


def test_commands_take_a_snapshot_and_a_stack_and_switch_an_event(guest):
    commands = [f"{KILL}:snapshot:1", "__x64_sys_umask:stacktrace:1",
                f"{KILL}:enable_event:syscalls:sys_enter_umask"]
    snapshot, trace = run(guest, f"""echo {' '.join(commands)} >set_ftrace_filter
        echo before >trace_marker; kill -0 $$; umask 22; cat snapshot; echo @; cat trace
        echo {' '.join('!' + each for each in commands)} >set_ftrace_filter; echo 0 >snapshot
        """).split("@\n")
    assert marks(snapshot) == ["before"] and not marks(trace)
    assert trace.count(" => __x64_sys_umask\n") == 1 and "sys_umask(mask: 0x12)" in trace.replace(
        "mask: 12", "mask: 0x12")


def test_a_graph_has_its_root_and_obeys_a_depth_and_exclusions(guest):
    root = "echo do_sys_openat2 >set_graph_function"
    whole, shallow, pruned = (graph(guest, f"{root}; {more}", ": </dev/null") for more in (
        ":", "echo 1 >max_graph_depth", "echo vfs_open >set_graph_notrace"))
    assert whole[0] == "do_sys_openat2() {" and whole[-1] == "}"
    assert sum(line.endswith("{") for line in whole) == sum(line.endswith("}") for line in whole)
    assert {*shallow} == {"do_sys_openat2();"}
    assert "vfs_open" in "".join(whole) and "vfs_open" not in "".join(pruned) and pruned


def test_a_graph_shows_results_and_has_events_and_markers_as_comments(guest):
    lines = graph(guest, f"""echo {KILL} vfs_write >set_ftrace_filter
        echo 1 >options/funcgraph-retval; echo 1 >events/syscalls/sys_exit_kill/enable""",
                  "kill -0 32000 2>&-; echo hello >trace_marker")
    text = "\n".join(line.strip() for line in lines)
    assert f"{KILL}() {{\n/* sys_kill -> 0xfffffffffffffffd */\n}} /* {KILL} = -3 */" in text
    assert "vfs_write() {\n/* hello */\n} /* vfs_write = 0x6 */" in text


def test_a_threshold_leaves_only_the_ends_of_long_calls(guest):
    lines = graph(guest, """echo '__x64_sys_*' >set_ftrace_filter; echo 1 >options/function-fork
        echo 200000 >tracing_thresh""", "kill -0 $$; sleep 0.3")
    assert any(re.fullmatch(r"} /\* __x64_sys_\w*nanosleep \*/", line) for line in lines)
    assert all(line.startswith("} /* ") for line in lines)


def test_options_choose_a_graphs_columns(guest):
    text = run(guest, f"""echo {KILL} >set_ftrace_filter; echo function_graph >current_tracer
        for option in funcgraph-abstime funcgraph-proc nofuncgraph-cpu nofuncgraph-duration; do
            echo $option >trace_options; done; kill -0 $$""" + STOP)
    assert re.fullmatch(rf" *\d+\.\d{{6}} \| +\w+-\d+ +\| {KILL}\(\);", text.splitlines()[-1])


def test_trace_pipe_gives_the_graph_that_trace_shows(guest):
    shown, piped = run(guest, """echo do_sys_openat2 >set_graph_function
        echo function_graph >current_tracer; : </dev/null; echo 0 >tracing_on
        grep -v '^#' trace >/tmp/shown; cat /tmp/shown; echo @
        head -n $(wc -l </tmp/shown) trace_pipe; echo nop >current_tracer""").split("@\n")
    assert shown == piped and "vfs_open" in shown


def test_the_profiler_counts_each_call_and_starts_again(guest):
    text = run(guest, f"""echo {KILL} >set_ftrace_filter
        for count in 7 3; do echo 1 >function_profile_enabled
            for i in $(seq $count); do kill -0 $$; done
            echo 0 >function_profile_enabled; cat trace_stat/function*; done""")
    assert re.findall(rf"{KILL} +(\d+) +[\d.]+ us", text) == ["7", "3"]


def test_the_stack_tracer_keeps_the_deepest_stack(guest):
    size, table = run(guest, """echo vfs_open >stack_trace_filter; echo 0 >stack_max_size
        switch=/proc/sys/kernel/stack_tracer_enabled; echo 1 >$switch; : </dev/null; echo 0 >$switch
        cat stack_max_size stack_trace""").split("\n", 1)
    rows = re.findall(r"\d+\) +(\d+) +(\d+) +(\w+)", table)
    assert (rows[0][0], rows[0][2], rows[-1][2]) == (size, "vfs_open", "syscall_entry")
    assert sum(int(own) for _, own, _ in rows) == int(size)


def test_ftrace_enabled_suspends_every_tracer(guest):
    assert calls(run(guest, f"""echo {KILL} >set_ftrace_filter; echo function >current_tracer
        for on in 0 1; do echo $on >/proc/sys/kernel/ftrace_enabled; kill -0 $$; done""" + STOP)
                 ) == [KILL]


@pytest.mark.parametrize("options, expected", [
    ("ftrace=function ftrace_filter=no_such,kernel_exec*", ": kernel_execve <-"),
    ("ftrace=function_graph ftrace_graph_filter=kernel_execve", "|  kernel_execve() {")])
def test_the_command_line_traces_the_boot(boot, options, expected):
    lines = boot(append=f"quiet {options}").check(f"head -n 20 {ROOT}/trace").splitlines()
    assert expected in next(line for line in lines if not line.startswith("#"))


@pytest.mark.layer("modules")
def test_a_modules_functions_come_and_go_with_it(boot):
    listed, trace, after = run(boot(), """echo function >current_tracer
        /bin/modprobe tracepoint-sample
        echo ':mod:tracepoint_sample' >set_ftrace_filter; cat set_ftrace_filter >/tmp/saved
        cat /tmp/saved >set_ftrace_filter; cat set_ftrace_filter; echo @; echo >trace
        cat /proc/tracepoint-sample 2>&-; cat trace; echo @
        rmmod tracepoint_sample; cat enabled_functions; grep -F '[' available_filter_functions
        """).split("@\n")
    assert "sample_open [tracepoint_sample]" in listed.splitlines()
    assert (calls(trace), after) == (["sample_open"], "")
