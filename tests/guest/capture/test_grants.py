"""Root lets others into tracefs, and no further."""

import pytest
from tracefs import ROOT

USERS = f"""mkdir -p /etc; cd {ROOT}
printf '%s\\n' root:x:0:0::/:/bin/sh member:x:1000:500::/:/bin/sh other:x:1001:501::/:/bin/sh \\
    >/etc/passwd
as() {{ su $1 -c "PATH=$PATH; $2" >/dev/null 2>&1 && echo yes || echo no; }}
"""


def words(guest, script):
    return guest.run_busybox(USERS + script).output.split()


def test_a_remount_lets_a_group_read(boot):
    guest = boot()
    assert words(guest, """as member 'cat trace'; mount -o remount,gid=500,mode=750 .
        as member 'cat trace events/sched/enable'; as member 'echo x >trace_marker'
        as member 'echo 0 >tracing_on'; as member ': >free_buffer'; as other 'cat trace'
        """) == ["no", "yes", "yes", "no", "no", "no"]
    for bad in "gid=7,size=1", "gid=x", "gid=7,mode=8", "mode=10000", "uid=4294967295":
        assert guest.run_busybox(f"mount -o remount,{bad} {ROOT}").status
    assert f"{ROOT} tracefs rw,gid=500,mode=750 0 0" in guest.check("cat /proc/mounts")
    assert words(guest, """exec 3<trace; chgrp 9 trace instances; chmod 604 trace
        mkdir instances/new; chgrp 0 instances
        stat -c %u:%g:%a . /sys/kernel/debug/tracing/trace instances/new/events/sched/enable
        mount -o remount,uid=7,gid=8 .; stat -Lc %u:%g:%a /proc/self/fd/3 instances/new events
        mount -o remount,uid=0,gid=500,mode=700 .; stat -c %a events; as member 'cat tracing_on'
        """) == ["0:500:750", "0:9:604", "0:9:640", "7:8:604", "7:8:750", "7:8:755", "700", "no"]


@pytest.mark.layer("probes")
def test_a_grant_of_everything_opens_neither_probes_nor_debugfs(boot):
    guest = boot()
    assert words(guest, """echo p:mine vfs_read >kprobe_events
        chgrp -R 500 . && chmod -R g+rwX .; echo p:later vfs_write >>kprobe_events
        as member 'echo 1 >events/kprobes/mine/enable; echo 0 >events/enable && cat trace'
        as member 'mkdir instances/own && cat instances/own/trace'
        as member 'echo s:made u64 x >>dynamic_events'; as other 'cat trace'
        as member 'chmod o+r trace'""") == ["yes", "yes", "yes", "no", "no"]
    refused = ["echo p vfs_read >>kprobe_events", "echo p /bin/sh:0x1000 >>uprobe_events",
               "echo f vfs_read >>dynamic_events", "echo -:mine >>dynamic_events",
               "true >kprobe_events", "cat /sys/kernel/debug/patching"]
    assert words(guest, "\n".join(f"as member '{each}'" for each in refused)) == ["no"] * 6
    assert guest.check(f"cat {ROOT}/error_log").count("Only root defines probes") == 4
    assert words(guest, "as member 'true >dynamic_events'; cut -d' ' -f1 dynamic_events") == [
        "yes", "p:kprobes/mine", "p:kprobes/later"]
    assert words(guest, """echo -:mine >>kprobe_events; echo p:mine vfs_read >>kprobe_events
        stat -c %g events/kprobes events/kprobes/mine; chmod 777 trace_marker README
        for command in 'chmod 666 /sys/kernel/debug/crash' 'cat trace_marker' 'tee README'; do
            $command </dev/null 2>/dev/null || echo no; done""") == ["500", "0", "no", "no", "no"]
