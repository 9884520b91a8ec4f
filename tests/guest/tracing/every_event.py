"""Scripts for the tracing directory that give a guest every kind of event, and fire each."""

from command import build_module
from harness import PROJECT
from tracekern import build

DEFINE = """
/bin/modprobe trace-events-sample; insmod /root/numbers.ko
echo 1 >/proc/sys/kernel/sched_schedstats
echo 'sizes u8 a; s8 b; u16 c; s16 d; u32 e; s32 f; u64 g; s64 h' >>synthetic_events
echo 'texts char fixed[16]; char loose[]; long stack[]' >>synthetic_events
echo 'hist:keys=a:onmatch(numbers.every_size).sizes(a,b,c,d,e,f,g,h)' \
    >events/numbers/every_size/trigger
echo 'hist:keys=length:s=common_stacktrace:onmatch(sample.sample_message).texts(writer,text,$s)' \
    >events/sample/sample_message/trigger
echo stacktrace:50 >>events/kmem/mm_page_alloc/trigger
echo stacktrace >>events/numbers/every_size/trigger
"""

FIRE = """
/usr/bin/every-syscall
taskset 1 taskset 2 ping -c 1 127.0.0.1 >/dev/null
insmod /root/sample.ko; rmmod tracepoint_sample
echo route 66 >/proc/trace-events-sample; echo plain >/proc/trace-events-sample
echo four >/proc/numbers
/bin/helper-cases printk-does-not-recurse
[ ! -e /dev/vda ] || dd if=/dev/vda of=/dev/null count=50
echo a marker >trace_marker
"""

# These need a race between CPUs, or belong to calls that do not return.
MAY_STAY_SILENT = {"contention_begin", "contention_end", "sys_exit_exit", "sys_exit_exit_group",
                   "sys_exit_rt_sigreturn"}


def programs():
    return [build.product("tests/guest/bpf/libbpf/helper-cases")]


def files(folder):
    """What else the scripts need in the guest."""
    found = {}
    for name, source in (("numbers", "tests/guest/modules/numbers.c"),
                         ("sample", "samples/modules/tracepoint-sample.c")):
        found[f"/root/{name}.ko"] = build_module(folder, PROJECT / source)
    return found
