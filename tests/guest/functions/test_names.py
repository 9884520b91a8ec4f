"""The functions and members with Linux's names are as the manual says, and on Linux's paths."""

import re
import subprocess

import pytest

import manual
from tracefs import in_tracefs
from tracekern import build

pytestmark = pytest.mark.layer("posix", "analysis", "block")

FUNCTIONS, MEMBERS = manual.source("docs/linux-names.md").split("\n## ")[1:3]
ROWS = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", FUNCTIONS, re.M)
ARGUMENTS = {name.replace("NAME", "openat"): arguments for name, arguments in ROWS}
RARE = set(re.findall(r"^\| `(\w+)`", FUNCTIONS.split("rarer paths")[1], re.M))

SHOW_ARGUMENTS = """python
for name in {names}:
    block = gdb.block_for_pc(int(gdb.parse_and_eval(f"(unsigned long)&{{name}}")))
    while not block.superblock.is_static:
        block = block.superblock
    print(", ".join(f"{{each.type}} {{each.name}}" for each in block if each.is_argument) or "void")
"""


def trace_workload(guest, functions, settings=":"):
    return in_tracefs(guest, f"""set -e
        echo '{functions}' > set_ftrace_filter; echo 1 > options/function-fork; {settings}
        echo $$ > set_ftrace_pid; echo function > current_tracer
        named-calls; echo 0 > tracing_on; cat trace""")


def test_each_has_the_arguments_of_the_manual():
    shown = subprocess.check_output(
        ["gdb", "-nx", "-batch", "-ex", SHOW_ARGUMENTS.format(names=list(ARGUMENTS)),
         build.product(build.KERNEL)], text=True)
    built = [re.sub(r"\* +", "*", line).replace("_Bool", "bool") for line in shown.splitlines()]
    assert ROWS and dict(zip(ARGUMENTS, built)) == ARGUMENTS


def test_each_member_of_the_manual_exists():
    rows = re.findall(r"^\| `(\w+)` \| (`.*`) \|", MEMBERS, re.M)
    members = [f"((struct {struct} *)0)->{member}" for struct, listed in rows
               for member in re.findall(r"`(.*?)`", listed) if listed.startswith("`")]
    shown = subprocess.run(
        ["gdb", "-nx", "-batch", *(f"-ex=whatis {each}" for each in members),
         build.product(build.KERNEL)], text=True, capture_output=True)
    assert members and (shown.stderr, shown.stdout.count("type = ")) == ("", len(members))


def test_each_is_one_traceable_function_with_no_clone(boot):
    listed = in_tracefs(boot(), "cat available_filter_functions").split()
    assert sorted(name for name in listed if name.split(".")[0] in ARGUMENTS) == sorted(ARGUMENTS)


def test_every_system_call_is_one_traceable_function(boot):
    guest = boot()
    calls = re.findall(r"sys_enter_(\w+)", in_tracefs(guest, "ls events/syscalls"))
    listed = in_tracefs(guest, "grep -E '^(__x64_)?sys_' available_filter_functions").split()
    assert sorted(listed) == sorted([f"__x64_sys_{name}" for name in calls] + ["sys_ni_syscall"])


def test_an_ordinary_workload_calls_each(boot):
    text = in_tracefs(boot(cpus=2), f"""set -e
        echo {" ".join(ARGUMENTS)} > set_ftrace_filter; echo function > current_tracer
        echo 1 > events/task/enable; named-calls; echo 0 > events/task/enable
        echo 'made u8 field' > synthetic_events
        echo 0 > tracing_on; cat trace""")
    assert set(re.findall(r": (\w+) <-", text)) >= set(ARGUMENTS) - RARE


def test_each_system_call_takes_the_path_that_it_takes_on_linux(boot):
    text = trace_workload(boot(), "__x64_sys_* vfs_* do_sys_open* kernel_clone wake_up_new_task")
    names = " ".join(re.findall(r"named-calls-.*: (\w+) <-", text))
    paths = {call: path.split() for call, _, path in
             (each.partition(" ") for each in names.split("__x64_sys_")) if path.strip()}
    assert paths == {
        "openat": ["do_sys_open", "do_sys_openat2", "vfs_open"],
        "open": ["do_sys_open", "do_sys_openat2", "vfs_open"],
        "write": ["vfs_write"], "pwrite64": ["vfs_write"],
        "read": ["vfs_read"], "pread64": ["vfs_read"],
        "fsync": ["vfs_fsync"], "fdatasync": ["vfs_fsync"], "mknod": ["vfs_create"],
        "unlink": ["vfs_unlink"], "unlinkat": ["vfs_unlink"], "symlink": ["vfs_symlink"],
        "mkdir": ["vfs_mkdir"], "rmdir": ["vfs_rmdir"], "rename": ["vfs_rename"],
        "fork": ["kernel_clone", "wake_up_new_task"], "execve": ["vfs_open"],
    }


def test_a_stack_shows_those_that_led_to_a_call(boot):
    text = trace_workload(boot(), "vfs_open schedule ramfs_create ramfs_remove do_exit",
                          "echo 1 > options/func_stack_trace")
    stacks = {" ".join(name for name in re.findall(r"=> (\w+)", stack)
                       if name in ARGUMENTS or name.startswith("__x64_sys_"))
              for stack in text.split("<stack trace>")}
    assert stacks >= {
        "vfs_open do_sys_openat2 do_sys_open __x64_sys_openat",
        "vfs_open do_execve __x64_sys_execve",
        "schedule __x64_sys_nanosleep", "schedule __x64_sys_sched_yield",
        "vfs_create __x64_sys_mknod", "vfs_unlink __x64_sys_unlink",
        "do_exit do_group_exit __x64_sys_exit_group",
    }
