"""The programs in /bin."""

import re

import pytest

from tracefs import ROOT as TRACING

GUEST_OPTIONS = {"files": {
    "/tmp/data/fruit": "apple 3\nBanana 12\ncherry pie 1\napple 3\n",
    "/tmp/data/more/.hidden": "",
    "/tmp/data/more/partial": "a.c\nabc",
}}

# (command, its output). Each runs in a copy of /tmp/data.
COMMANDS = [
    ("echo x | cat more/partial - more/partial", "a.c\nabcx\na.c\nabc"),
    ("/bin/echo -ne 'a\\tb' c", "a\tb c"),
    ("ls -1", "fruit\nmore\n"),
    ("ls", "fruit  more\n"),
    ("ls -a more | cat", ".\n..\n.hidden\npartial\n"),
    ("ls -dF more fruit", "fruit*  more/\n"),
    ("ls -R", ".:\nfruit  more\n\n./more:\npartial\n"),
    ("ln -s fruit l; ls -l l | grep -c '^lrwxrwxrwx .* l -> fruit$'", "1\n"),
    ("n=$(printf 'a\\033b'); mkdir -p d/$n; ln -s $n d/l; ls -ClR d | grep -o 'a.b:*$'",
     "a?b\na?b\na?b:\n"),
    ("grep -n apple fruit", "1:apple 3\n4:apple 3\n"),
    ("grep -vc apple fruit; grep -i '^b' fruit", "2\nBanana 12\n"),
    ("grep -oE '[0-9]+|an' fruit", "3\nan\nan\n12\n1\n3\n"),
    ("grep -c a.c more/partial; grep -iF A.C more/partial", "2\na.c\n"),
    ("grep -w 1 fruit; grep -x -e apple -e 'Banana 12' fruit", "cherry pie 1\nBanana 12\n"),
    ("grep -r abc; grep -rl a .; grep -rh abc more",
     "more/partial:abc\n./fruit\n./more/partial\nabc\n"),
    ("seq 9 | grep -n -A1 -B1 -e 2 -e 7", "1-1\n2:2\n3-3\n--\n6-6\n7:7\n8-8\n"),
    ("grep -m1 apple fruit; grep -q pie fruit; echo $?; grep z fruit; echo $?", "apple 3\n0\n1\n"),
    ("seq 20 | head | wc -l; head -1 fruit; head -c 3 fruit", "10\napple 3\napp"),
    ("{ head -n 3 >/dev/null; cat; } <fruit", "apple 3\n"),
    ("head -n1 fruit more/partial", "==> fruit <==\napple 3\n\n==> more/partial <==\na.c\n"),
    ("seq 20000 | tail -n 2; tail -1 more/partial; tail -c 2 fruit", "19999\n20000\nabc3\n"),
    ("tail -n +4 fruit; tail -n 0 fruit", "apple 3\n"),
    ("wc fruit; echo é | wc -m", "      4       9      39 fruit\n2\n"),
    ("sort -u fruit; seq 9 10 | sort -rn", "Banana 12\napple 3\ncherry pie 1\n10\n9\n"),
    ("sort -k2n fruit | uniq -c", "      1 cherry pie 1\n      2 apple 3\n      1 Banana 12\n"),
    ("echo a:b:c:d | cut -d: -f1,3-; cut -c-2 more/partial", "a:c:d\na.\nab\n"),
    ("seq 5 -2 1", "5\n3\n1\n"),
    ("mkdir -p a/b/c a; rmdir a/b/c; ls a; rm -r a more; rm -f nothing; ls", "b\nfruit\n"),
    ("cp -r more m; cp fruit m; mv m/fruit m/f; ln m/f m/g; touch m/h; ls m; wc -l <m/g",
     "f  g  h  partial\n4\n"),
    ("chmod 640 fruit; chmod u+x,g=w,o+r fruit; ls -l fruit | cut -c-10", "-rwx-w-r--\n"),
    ("echo a | tee x y; echo b | tee -a x; cat x y", "a\nb\na\nb\na\n"),
    ("timeout 0.01 sleep 99; echo $?; timeout 99 sh -c 'exit 3'; echo $?", "124\n3\n"),
    ("sleep 99 & /bin/kill -s KILL $!; wait $!; /bin/kill -l $?", "KILL\n"),
    ("taskset 2 taskset -p 0; taskset -c 0-1 taskset -cp 0",
     "pid 0's current affinity mask: 2\npid 0's current affinity list: 0-1\n"),
    ("sleep 99 & taskset -cp 1 $! >/dev/null; taskset -p $! | cut -d: -f2; kill $!", " 2\n"),
    ("mount | grep -c 'on /sys/kernel/tracing type tracefs'; uname -m", "1\nx86_64\n"),
]

# (command, status, its output)
FAILURES = [
    ("cat nothing more/partial", 1, "cat: nothing: No such file or directory\na.c\nabc"),
    ("cat more", 1, "cat: more: Is a directory\n"),
    ("ls nothing", 1, "ls: nothing: No such file or directory\n"),
    ("grep x nothing", 2, "grep: nothing: No such file or directory\n"),
    ("grep '[' fruit", 2, "grep: [: Missing ']'\n"),
    ("head -n x", 2, "head: x: not a count\n"),
    ("wc fruit >&-", 1, "wc: write error: Bad file descriptor\n"),
    ("sleep 1x", 1, "sleep: 1x: not a duration\n"),
    ("mkdir more", 1, "mkdir: more: File exists\n"),
    ("rmdir more", 1, "rmdir: more: Directory not empty\n"),
    ("rm more", 1, "rm: more: Is a directory\n"),
    ("rm -r more/..", 1, "rm: more/..: will not remove /, . or ..\n"),
    ("cp fruit ./fruit", 1, "cp: fruit and ./fruit are the same file\n"),
    ("cp -r more more", 1, "cp: more: cannot be copied into itself\n"),
    ("taskset -c 63 true", 1, "taskset: cannot set the affinity to 63: Invalid argument\n"),
    ("taskset 1 nothing", 127, "taskset: nothing: No such file or directory\n"),
]


def run_on_data(guest, command):
    return guest.run(f"(rm -rf /tmp/copy; cp -r /tmp/data /tmp/copy; cd /tmp/copy; {command})")


@pytest.mark.parametrize("command, output", COMMANDS, ids=[case[0] for case in COMMANDS])
def test_command(guest, command, output):
    assert run_on_data(guest, command) == (output, 0)


@pytest.mark.parametrize("command, status, output", FAILURES, ids=[case[0] for case in FAILURES])
def test_failure_names_its_cause(guest, command, status, output):
    assert run_on_data(guest, command) == (output, status)


def test_an_unknown_option_gets_a_usage_line(guest):
    for name in set(guest.check("ls /bin").split()) - {"echo", "true", "false"}:
        result = guest.run(f"/bin/{name} -Z")
        assert f"usage: {name}" in result.output
        assert result.status == 2


def test_ps_lists_processes_with_their_parents(guest):
    shell, listing = guest.check("echo $$; ps").split("\n", 1)
    assert re.search(r"^ +1 +0 .* /init\b", listing, re.M)
    assert re.search(rf"^ *\d+ +{shell} +\d+ R .* ps$", listing, re.M)


def test_dmesg_prints_and_clears_the_log(guest):
    first = guest.check("dmesg | head -n 1")
    assert re.match(r"\[ *\d+\.\d+\] ", first)
    assert guest.check("dmesg -c").startswith(first)
    assert first not in guest.check("dmesg")


def test_filters_pass_on_each_line_as_it_arrives(guest):
    guest.start("cat | grep -n x | cut -c1- | head -n 3")
    for number in 1, 2:
        guest.send("x\n")
        guest.expect(f"{number}:x\r\n")
    guest.send("\x04")
    assert guest.finish().status == 0


def test_head_and_grep_stop_reading_trace_pipe(guest):
    for reader in "head -n 1", "grep -m 1 hello":
        guest.check(f"echo > {TRACING}/trace; echo hello > {TRACING}/trace_marker")
        assert guest.check(f"{reader} {TRACING}/trace_pipe").endswith(": hello\n")


@pytest.mark.layer("net", only=["ping"])
@pytest.mark.parametrize("command", ["cat /dev/null", "ls /tmp/data", ": </dev/null", ": /tmp/*",
                                     "ping -c 1 localhost"])
def test_files_are_opened_with_openat(guest, command):
    enable = f"{TRACING}/events/syscalls/sys_enter_openat/enable"
    guest.check(f"(exec 3>{enable}; echo >{TRACING}/trace; echo 1 >&3; {command}; echo 0 >&3)")
    assert guest.check(f"grep -c sys_openat {TRACING}/trace") == "1\n"


def test_poweroff_ends_the_machine(boot):
    guest = boot(tools=False)
    guest.start("poweroff")
    assert guest.wait_for_exit() == 0
