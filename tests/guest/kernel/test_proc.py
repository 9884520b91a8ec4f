"""proc and sysfs. The cases about tasks are in programs/proc-cases.c."""

import re

import pytest

from c_cases import case_names

GUEST_OPTIONS = {"cpus": 3, "append": "quiet unknown.option=1"}


@pytest.mark.layer("posix", only=["threads", "life-and-death", "maps", "privacy", "sizes"])
@pytest.mark.parametrize("case", case_names("proc-cases"))
def test_tasks(guest, case):
    assert guest.run(f"proc-cases {case}") == ("ok\n", 0)


@pytest.mark.layer("perf", only=[
    "/proc/sys/kernel/perf_event_max_stack", "/sys/bus/event_source/devices/tracepoint/type"])
@pytest.mark.layer("modules", only=["/proc/modules"])
@pytest.mark.layer("posix", only=[
    "/proc/cpuinfo", "/proc/loadavg", "/proc/self/status", "/proc/stat", "/proc/uptime",
    "/sys/devices/system/cpu/online"])
@pytest.mark.parametrize("path, pattern", [
    ("/proc/cmdline", r"quiet unknown\.option=1$"),
    ("/proc/cpuinfo", r"^processor\t: 2$"),
    ("/proc/filesystems", r"^nodev\ttracefs$"),
    ("/proc/loadavg", r"^(\d+\.\d\d ){3}[1-9]/\d+ \d+$"),
    ("/proc/meminfo", r"^MemTotal: +2\d{5} kB$"),
    ("/proc/modules", r"\A\Z"),
    ("/proc/mounts", r"^\w+ /sys/kernel/tracing tracefs rw\S* 0 0$"),
    ("/proc/self/cmdline", r"\Acat\0/proc/self/cmdline\0\Z"),
    ("/proc/self/stat", r"^\d+ \(cat\) R( -?\d+){49}$"),
    ("/proc/self/status", r"^Cpus_allowed_list:\t0-2$"),
    ("/proc/stat", r"^cpu2( \d+){10}$"),
    ("/proc/sys/kernel/pid_max", r"^32768$"),
    ("/proc/uptime", r"^\d+\.\d\d \d+\.\d\d$"),
    ("/proc/version", r"^Linux version 6\.12\."),
    ("/proc/sys/kernel/perf_event_max_stack", r"^127$"),
    ("/sys/bus/event_source/devices/tracepoint/type", r"^2$"),
    ("/sys/devices/system/cpu/online", r"^0-2$"),
])
def test_text(guest, path, pattern):
    assert re.search(pattern, guest.check(f"cat {path}"), re.MULTILINE)


@pytest.mark.layer("posix")
def test_topology_is_the_machines(boot):
    guest = boot(cpus=8, qemu_arguments=["-smp", "8,sockets=2,cores=2,threads=2"])
    assert guest.check("cd /sys/devices/system/cpu/cpu5/topology; cat physical_package_id core_id "
                       "package_cpus_list core_cpus_list").split() == ["1", "0", "4-7", "4-5"]


def test_symbols_bound_the_kernels_text(guest):
    lines = guest.check_busybox("grep -w -e _stext -e schedule -e _etext /proc/kallsyms")
    assert [line.split()[2] for line in sorted(lines.splitlines())] == [
        "_stext", "schedule", "_etext"]


def test_reads_of_any_size_give_the_same_text(guest):
    sums = guest.check_busybox("""
        for size in 61 4096 1000000; do dd if=/proc/kallsyms bs=$size 2>/dev/null | md5sum; done
    """).splitlines()
    assert len(sums) == 3 and len(set(sums)) == 1


@pytest.mark.layer("posix")
def test_hostname_is_the_one_that_uname_gives(guest):
    assert guest.check_busybox("""
        cd /proc/sys/kernel; echo first >hostname; uname -n; hostname second; cat hostname
    """) == "first\nsecond\n"


def test_files_refuse_changes(guest):
    assert guest.check_busybox("""
        for command in 'tee /proc/version' 'tee /proc/new' 'rm /proc/version' 'mkdir /sys/new'; do
            $command 2>&1 | sed 's/.*: //'
        done
    """) == "Permission denied\n" * 2 + "Operation not permitted\n" * 2


def test_writing_comm_fires_task_rename(guest):
    assert "oldcomm=sh newcomm=renamed " in guest.check_busybox("""
        cd /sys/kernel/tracing
        echo task_rename >set_event; echo renamed >/proc/self/comm; echo >set_event
        cat trace
    """)


def test_busybox_reads_the_process_list(guest):
    assert re.search(r"^ +1 +0 init$", guest.check_busybox("ps -o pid,ppid,comm"), re.MULTILINE)
