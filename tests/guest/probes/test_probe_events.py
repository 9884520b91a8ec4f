"""Probe events through their files. BusyBox's `kill` is the known call."""

import re

import pytest
from tracefs import ROOT, in_tracefs, records

KILL = "__x64_sys_kill"
SIGNAL = "+104($arg1):s32"  # in the saved registers


def run(guest, script):
    return in_tracefs(guest, "trap : 10 12; echo >dynamic_events; echo >trace\n" + script)


def fired(guest, definitions, workload):
    """Each record, less the offsets of its symbols."""
    text = run(guest, f"""cat >dynamic_events <<'END'\n{definitions}\nEND
        echo $$ >set_event_pid; echo 1 >events/it/enable; {workload}
        echo 0 >events/it/enable; cat trace""")
    return [re.sub(r"\+0x\w+/0x\w+", "", record.text) for record in records(text)]


@pytest.mark.parametrize("argument, shown", [
    ("+0($arg2):ustring", '"/dev/null"'), ("+5(%si):string", '"null"'), ("$arg1:s32", "-100"),
    ("$arg1:u8", "156"), ("$arg1:x16", "0xff9c"), ("$arg1:b4@4/32", "9"), ("$comm", '"sh"'),
    ("+u1($arg2):char[3]", "{'d','e','v'}"), ("+0($arg2):x8[2]", "{0x2f,0x64}"),
    ("\\-2:s64", "-2"), ('\\"a:b=c"', '"a:b=c"'), ("+0(\\8):string", "(fault)"),
    ("+0(+0(\\8)):u64", "0"), ("+0($stack):ustring", "(fault)"), ("@cpu_count:u32", "2"),
    ("$stack0:symbol", "do_sys_open"), ("$stack0:symstr", '"do_sys_open"'),
    ("@linux_proc_banner+3:char[3]", "{'v','e','r'}"),
    ("%ip:symbol", "do_sys_openat2")])
def test_an_argument_is_fetched_as_its_type_says(guest, argument, shown):
    assert fired(guest, f"p:it/open do_sys_openat2 it={argument}", ": </dev/null")[0] == (
        f"open: (do_sys_openat2) it={shown}")


def test_an_array_of_strings_follows_each_pointer(guest):
    assert fired(guest, "p:it/run __x64_sys_execve argv=+0(+104($arg1)):string[4]",
                 "echo 1 >options/event-fork; /bin/true a 'b c'; echo 0 >options/event-fork") == [
        'run: (__x64_sys_execve) argv={"/bin/true","a","b c",(fault)}']


def test_a_file_and_a_directory_entry_give_their_names(guest):
    assert fired(guest, "p:it/drop vfs_unlink name=$arg3:%pd\np:it/put vfs_write to=$arg1:%pD",
                 "echo >/tmp/named; : >set_event_pid; rm /tmp/named")[:2] == [
        'put: (vfs_write) to="named"', 'drop: (vfs_unlink) name="named"']


def test_each_kind_of_probe_sees_one_call(guest):
    definitions = f"""p:it/p {KILL} sig={SIGNAL}
        r:it/r {KILL} sig={SIGNAL} result=$retval:s64
        f:it/f {KILL}%return result=$retval:s64
        t:it/t signal_generate sig=$arg1:s32
        e:it/e syscalls.sys_enter_kill sig=$sig:u8 if sig == 10"""
    assert sorted(fired(guest, definitions, "kill -10 $$; kill -0 32000 2>&-")) == sorted([
        f"p: ({KILL}) sig=10", "e: (syscalls.sys_enter_kill) sig=10",
        "t: (__tracepoint_signal_generate) sig=10",
        f"f: (syscall_dispatch <- {KILL}) result=0",
        f"r: (syscall_dispatch <- {KILL}) sig=10 result=0", f"p: ({KILL}) sig=0",
        f"f: (syscall_dispatch <- {KILL}) result=-3",
        f"r: (syscall_dispatch <- {KILL}) sig=0 result=-3"])


def test_a_return_probe_alone_keeps_the_arguments(guest):
    assert fired(guest, "r:it/r do_sys_openat2 at=$arg1:s32 path=+0($arg2):ustring",
                 ": </dev/null")[0] == (
        'r: (do_sys_open <- do_sys_openat2) at=-100 path="/dev/null"')


@pytest.mark.parametrize("tracer", ["nop", "function_graph"])
def test_probes_that_fetch_nothing_record_their_places(guest, tracer):
    text = run(guest, f"""mkdir instances/a; echo {tracer} >instances/a/current_tracer
        printf 'p:it/p {KILL}\\nr:it/r {KILL}\\n' >kprobe_events; echo 1 >events/it/enable
        kill -0 $$; kill -0 $$; echo 0 >events/it/enable; rmdir instances/a; cat trace""")
    assert [re.sub(r"\+0x\w+/0x\w+", "", record.text) for record in records(text)] == 2 * [
        f"p: ({KILL})", f"r: (syscall_dispatch <- {KILL})"]


def test_an_event_probe_reads_a_field_that_is_a_string(guest):
    assert fired(guest, "e:it/name signal/signal_generate to=$comm:string", "kill -10 $$") == [
        'name: (signal.signal_generate) to="sh"']


@pytest.mark.parametrize("place", [KILL, f"{KILL}+6"])
def test_a_stack_starts_at_the_place_even_inside_a_graph(guest, place):
    text = run(guest, f"""echo 'p:it {place} from=$stack0:symbol' >kprobe_events
        mkdir instances/a; echo function_graph >instances/a/current_tracer
        echo stacktrace:1 >events/kprobes/it/trigger; echo 1 >events/kprobes/it/enable; kill -0 $$
        echo '!stacktrace' >events/kprobes/it/trigger; rmdir instances/a; cat trace""")
    stack = re.findall(r" => (\S+)", text)
    assert (stack[0], stack[-1]) == (KILL, "syscall_entry") and "trampoline" not in text


def test_filters_histograms_instances_and_perf_need_nothing_more(boot):
    text = run(boot(programs=["perf"]), f"""echo 'p:it {KILL} sig={SIGNAL}' >kprobe_events
        mkdir instances/a; it=instances/a/events/kprobes/it
        echo 'sig == 12' >$it/filter; echo 1 >$it/enable; echo hist:keys=sig >$it/trigger
        kill -10 $$; kill -12 $$; kill -10 $$; cat instances/a/trace $it/hist; rmdir instances/a
        perf stat -x, -e kprobes:it sh -c 'kill -0 1; kill -0 1' 2>&1""")
    assert re.findall(r"sig=(\d+)", text) == ["12"] and "\n2,,kprobes:it," in text
    assert re.findall(r"sig: +(\d+) } hitcount: +(\d+)", text) == [("12", "1"), ("10", "2")]


@pytest.mark.layer("bpf")
def test_arguments_have_their_names_members_and_types(guest):
    sent, returned = fired(guest, f"""r:it/r {KILL} $retval sig=regs->si
        t:it/t signal_generate $arg1 to=task->comm:string up=task->real_parent->pid""",
                           "kill -10 $$")
    assert re.fullmatch(r't: \(\w+\) sig=10 to="sh" up=\d+', sent)
    assert returned.endswith(f"<- {KILL}) arg1=0 sig=10")
    opened = fired(guest, "f:it/f do_sys_openat2%return $retval dfd filename:string",
                   "{ true </absent; } 2>&-")
    assert opened[0].endswith('arg1=-2 dfd=-100 filename="/absent"')
    assert run(guest, "echo 'f:a vfs_read $arg*' >dynamic_events; cat dynamic_events").startswith(
        "f:fprobes/a vfs_read file=file buf=buf count=count")


def test_a_long_string_is_cut_to_fit_and_stays_on_its_line(guest):
    line, = fired(guest, "p:it/open do_sys_openat2 a=+0($arg2):ustring b=+0($arg2):ustring",
                  "path=$(printf '\\n%03000d' 0); { true <\"$path\"; } 2>&-")[-2:-1]
    assert re.fullmatch(r'open: \(\w+\) a="\\n0{3000}" b="\\n0{1000,1100}"', line)


@pytest.mark.parametrize("line, cause", [
    ("p:it ^ring_reserve_slowly", "Invalid probed address"), ("p:it ^0x1000", "Invalid probed"),
    ("p:it ^vfs_read+2", "not an instruction boundary"), ("p:it ^_sdata", "Invalid probed"),
    ("p:it vfs_read+5 ^$arg1", "Invalid argument number"), ("r:it vfs_read ^%bx", "A return probe"),
    ("t:it kfree n=^$arg3", "Invalid argument number"), ("p:it kfree %di:^x8[2]", "array"),
    ("e:it ^eprobes.kept", "cannot attach to another"), ("p:it vfs_read+5 ^count", "BTF is not"),
    ("p:it vfs_read+2 ^$arg*", "BTF is not"),
    *(pytest.param(*case, marks=pytest.mark.layer("bpf")) for case in [
        ("f:it vfs_read ^absent", "not found at"), ("t:it kfree ^$arg3", "not found at"),
        ("f:it vfs_read $arg* ^$arg*", "already used"), ("r:it kfree ^$retval", "'void'"),
        ("f:it vfs_read file->^absent", "field is not found"), ("p:it kfree $arg1:^int", "Unknown"),
        ("f:it vfs_read count->^x", "not a pointer"), ("f:it vfs_read ^file:string", "not fit"),
        ("t:it sched_switch next.^pid", "takes a dot")])])
def test_a_refused_write_points_at_its_mistake_and_none_of_its_lines_counts(guest, line, cause):
    before, after, log = run(guest, f"""echo 'e:kept sched.sched_switch
        p:two vfs_read
        p:two vfs_write' >dynamic_events; cat dynamic_events; echo @
        echo 'p:new kfree
        p:two kfree
        -:two vfs_read
        {line.replace("^", "")}' 2>&- >>dynamic_events; cat dynamic_events; echo @; cat error_log
        """).split("@\n")
    assert before == after and before.count("\n") == 3 and cause in log
    assert log.splitlines()[-1].index("^") == len("  Command: ") + line.index("^")


def test_the_lists_show_where_probes_are_and_cannot_be(guest):
    listed = run(guest, f"""echo 'p:a {KILL}+6
        r:b kfree' >kprobe_events; echo 1 >events/kprobes/a/enable; cd /sys/kernel/debug/kprobes
        cut -c17- list; cut -f2 blacklist | grep -x 'kfree\\|ring_reserve_slowly'""")
    assert listed.split() == ["k", f"{KILL}+0x6", "r", "kfree+0x0", "[DISABLED][FTRACE]",
                              "ring_reserve_slowly"]


@pytest.mark.layer("posix")
def test_a_task_may_sleep_in_a_call_while_its_return_probe_goes(guest):
    assert run(guest, """echo 'r:it schedule' >kprobe_events; echo 1 >events/kprobes/it/enable
        mkfifo /tmp/fifo; cat /tmp/fifo & until grep -q 'State:.S' /proc/$!/status; do :; done
        echo 0 >events/kprobes/it/enable; echo >kprobe_events; echo awake >/tmp/fifo; wait
        rm /tmp/fifo; cat enabled_functions""") == "awake\n"


def test_an_enabled_event_gains_a_place_unless_the_write_is_refused(guest):
    text = run(guest, f"""echo 'p:it/e {KILL}' >kprobe_events; echo 1 >events/it/e/enable
        echo 'p:it/e __x64_sys_umask' >>kprobe_events
        printf 'p:it/e __x64_sys_chdir\\np:it/e absent\\n' >/tmp/two
        cat /tmp/two 2>&- >>kprobe_events
        echo '-:it/e {KILL}' 2>&- >>kprobe_events
        kill -0 $$; umask 22; cd .; echo 0 >events/it/e/enable; cat trace""")
    assert {re.search(r"\((\w+)", record.text)[1] for record in records(text)} == {
        KILL, "__x64_sys_umask"}


def test_the_command_line_defines_and_enables_probes(boot):
    guest = boot(append="quiet kprobe_event=p:run,kernel_execve,path=+0($arg1):string;p,absent")
    assert 'path="/init"' in guest.check(f"cat {ROOT}/trace")
    assert "kprobe_event=p absent: Invalid probed address" in guest.check("dmesg")


def test_a_string_that_faults_halfway_leaves_the_next_its_room(guest):
    assert 'open: (do_sys_openat2) path=(fault) who="open-endless"' in fired(
        guest, "p:it/open do_sys_openat2 path=+0($arg2):ustring who=$comm",
        "echo >set_event_pid; open-endless")


@pytest.mark.parametrize("line", [
    "p:enable kfree", "p:it/filter kfree", "p:enable/it kfree", "p:header_page/it kfree",
    "s:enable u8 field"])
def test_a_name_that_a_file_would_hide_is_refused(guest, line):
    assert "A file under events/ has this name" in run(
        guest, f"echo '{line}' >dynamic_events; cat error_log")
