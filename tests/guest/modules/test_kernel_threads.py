"""Kernel threads, through a module that starts one."""

import re

import pytest

from command import tracekern
from harness import PROJECT
from tracefs import ROOT, records

PF_KTHREAD = 0x200000
LEFT = "threads: stopping thread worker/{}, which it left running"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threads")
    (folder / "threads.c").write_text((PROJECT / "tests/guest/modules/threads.c").read_text())
    result = tracekern("module", "threads.c", cwd=folder, input="", text=True)
    assert result.returncode == 0, result.stderr
    return {"/root/threads.ko": (folder / "threads.ko").read_bytes()}


@pytest.fixture
def guest(boot, files):
    return boot(files=files, cpus=2)


def thread_pid(guest):
    return re.search(r"^ *(\d+) .* \[worker/\w+\]$", guest.check("ps"), re.M)[1]


def wait_until_all_is_gone(guest):
    guest.check_busybox("while ps | grep -q '\\[worker/'; do :; done")
    assert guest.check("cat /proc/modules") == ""


@pytest.mark.layer("posix")
def test_a_thread_shows_as_on_linux_and_ignores_signals(guest):
    guest.check_busybox("renice -n 5 -p $$ && taskset 1 insmod /root/threads.ko")
    pid = thread_pid(guest)
    guest.check(f"kill -STOP {pid} && kill -KILL {pid}")
    guest.check_busybox(f"until grep -q 'State:.S' /proc/{pid}/status; do :; done")
    status = guest.check(f"cat /proc/{pid}/status")
    for line in ("Kthread:\t1", "PPid:\t0", f"SigIgn:\t{'f' * 16}", f"ShdPnd:\t{'0' * 16}",
                 f"SigPnd:\t{'0' * 16}", "Cpus_allowed:\t3"):
        assert line in status.splitlines()
    assert "VmSize" not in status
    stat = guest.check(f"cat /proc/{pid}/stat").split()
    assert (int(stat[8]), stat[18]) == (PF_KTHREAD, "0")
    assert guest.check(f"cd /proc/{pid}; cat cmdline environ; ls fd; cd") == ""
    assert "Kthread:\t0" in guest.check("cat /proc/1/status")


@pytest.mark.parametrize("arguments, result", [
    ("kind=polite", 42), ("kind=brief", 42), ("kind=unstarted cpu=0", -4)])
def test_stopping_a_thread_gives_its_result(guest, arguments, result):
    log = guest.check(f"insmod threads.ko {arguments} && rmmod threads && dmesg")
    assert f"threads: result {result}\n" in log and "left running" not in log
    wait_until_all_is_gone(guest)


def test_a_bound_thread_stays_on_its_cpu(guest):
    for cpu in 0, 1:
        assert f"runs on CPU {cpu}" in guest.check(f"dmesg -C; insmod threads.ko cpu={cpu}; dmesg")
        assert "Invalid argument" in guest.run_busybox(f"taskset -p 3 {thread_pid(guest)}").output
        guest.check("rmmod threads")
        wait_until_all_is_gone(guest)
    assert "error -6" in guest.run("insmod threads.ko cpu=2").output
    wait_until_all_is_gone(guest)


def test_a_thread_is_traced_from_its_fork_to_its_end(guest):
    guest.check(f"echo sched >{ROOT}/set_event; insmod threads.ko")
    pid = thread_pid(guest)
    guest.check("rmmod threads")
    guest.check_busybox(f"until grep -q 'process_free: comm=worker' {ROOT}/trace; do :; done")
    trace = guest.check(f"cd {ROOT}; echo 0 >tracing_on; grep worker/polite trace")
    texts = "\n".join(record.text for record in records(trace))
    assert re.search(rf"sched_process_fork: comm=insmod .* child_pid={pid}\n"
                     rf".*sched_wakeup_new: comm=worker/polite pid={pid} .*next_pid={pid} "
                     rf".*sched_process_exit: comm=worker/polite pid={pid} "
                     rf".*prev_pid={pid} prev_prio=120 prev_state=X", texts, re.S)
    assert re.search(rf"worker/polite-{pid} .* sched_process_exit", trace)


@pytest.mark.parametrize("command", ["insmod threads.ko leave && rmmod threads",
                                     "! insmod threads.ko fail"])
def test_a_thread_that_a_module_leaves_is_stopped(guest, command):
    assert LEFT.format("polite") in guest.check(f"{command} && dmesg")
    wait_until_all_is_gone(guest)


@pytest.mark.parametrize("before, command, exits", [
    ("insmod threads.ko kind=deaf leave", "rmmod threads", 1),
    (":", "insmod threads.ko kind=deaf fail", 0)])
def test_a_module_stays_while_its_thread_will_not_stop(guest, before, command, exits):
    guest.check_busybox(f"cd /root; {before}; {command} & "
                        "until dmesg | grep -q 'left running'; do :; done; kill $!; wait")
    assert guest.check("cat /sys/module/threads/initstate") == "going\n"
    assert thread_pid(guest)
    log = guest.check("echo 1 >/sys/module/threads/parameters/finish; rmmod threads && dmesg")
    assert log.count("threads: exit") == exits
    wait_until_all_is_gone(guest)


def test_a_semaphore_admits_readers_or_one_writer(boot, tmp_path):
    (tmp_path / "readers.c").write_text((PROJECT / "tests/guest/modules/readers.c").read_text())
    result = tracekern("module", "readers.c", cwd=tmp_path, input="", text=True)
    assert result.returncode == 0, result.stderr
    guest = boot(files={"/root/readers.ko": (tmp_path / "readers.ko").read_bytes()}, cpus=2)
    assert guest.run("insmod /root/readers.ko") == ("", 0)
