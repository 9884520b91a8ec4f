"""Whole D scripts in the style of the DTrace toolkit, each run by its #! line."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.layer("bpf", "modules")

SCRIPTS = {path.stem: path for path in (Path(__file__).parent / "scripts").glob("*.d")}
FILES = {f"/root/{name}.d": path.read_text() for name, path in SCRIPTS.items()}
GUEST_OPTIONS = {"files": {**FILES, "/root/a/b/data": "x" * 321, "/root/more": "x" * 1021}}
ECHOES = "sh -c 'exec >/dev/null; echo longest; echo last'"

# The command to trace, the script's arguments, and the output with single spaces between its words.
CASES = {
    "opensnoop": ("cat /dev/null /absent", "",
                  "UID COMM FD ERR PATH 0 cat 3 0 /dev/null 0 cat -1 2 /absent"),
    "errinfo": ("cat /absent /gone /tmp", "", "cat: Is a directory: 1 cat: No such file: 2"),
    "execsnoop": ("sh -c '/bin/sleep 0 0; /root/more; exit'", "",
                  r"20\d\d \w{3} \d+ [\d:]{8} 1 /bin/sleep \[/bin/sleep 0 0\] "
                  r"/root/more failed with \d+"),
    "lifetimes": ("sh -c '/bin/sleep 0; sh -c \"kill -9 \\$\\$\"; exit'", "",
                  "sleep exited sh was killed sh 2"),
    "sigsnoop": ("sh -c 'trap : USR1; kill -USR1 $$'", "", "sh sent 10 to sh sh handles it"),
    "offcpu": ("sleep 0.05", "", r"sleep \d+ \d+"),
    "wakers": ("sleep 0.05", "", "woke sleep switched 1"),
    "procsystime": ("cat /dev/null /dev/null", "cat 1", "openat 2 1 read 2 1"),
    "rwinfo": (ECHOES, "", r"2 8 last\\n"),
    "shellsnoop": (ECHOES, "", "<lon> o <las> a"),
    "sleepers": ("sleep 0.012", "", "0 s 12 ms"),
    "filebytes": ("wc a/b/data /proc/version", "",
                  r"/proc/version version /root /root/a/b/data data /root version \d+ data 321"),
    "family": ("sleep 0", "", r"sleep of \S+: 1 1 1"),
    "sizes": ("wc a/b/data more", "",
              r"200 \| 0 300 \|@{20} 1 >= 400 \|@{20} 1 .* 300 \|@{20} 1 .* 900 \| 0 "
              r"1000 \|@{20} 1 2000 \| 0 350"),
    "topcalls": ("sleep 0", "1", r"\w+ \d+"),
    "callers": ("cat /dev/null", "vfs_read", r"kernel kernel`\w*read\w* kernel`vfs_read\S* 1"),
    "userstacks": (ECHOES, "", r"sh`0x\w+ 2"),
    "hotspots": ("sh -c 'while :; do echo >/dev/null; done'", "", r"kernel \d+ sh \d+"),
    "flow": (ECHOES, "", r"CPU FUNCTION \d -> vfs_write \d <- vfs_write \d <= write"),
    "extensions": ("cat /tmp/a/x.c /tmp/a//y.c /tmp/z /x.c", "", r"plain z /tmp/a \.C 2"),
}


def run(guest, name, command, arguments):
    guest.write_file("/tmp/command", command)
    return guest.check(f'(cd /root; chmod +x {name}.d; ./{name}.d -c "$(cat /tmp/command)" '
                       f"-o /tmp/{name} {arguments} >/tmp/log 2>&1; "
                       f"grep -E 'dtrace|{name}.d' /tmp/log; cat /tmp/{name}; rm /tmp/{name})")


@pytest.mark.parametrize("name", sorted(SCRIPTS))
def test_script_reports_its_workload(guest, name):
    command, arguments, expected = CASES[name]
    output = run(guest, name, command, arguments)
    assert re.search(rf"(^| ){expected}( |$)", " ".join(output.split())), output
    assert "error" not in output and "drop" not in output


def test_printing_and_truncating_at_intervals_loses_nothing(guest):
    loop = "sh -c 'n=0; while [ $n != 1500 ]; do kill -0 $$; n=$((n + 1)); done'"
    counts = re.findall(r"^kill (\d+)$", run(guest, "topcalls", loop, "100"), re.M)
    assert sum(map(int, counts)) == 1500


def test_virtual_time_leaves_out_sleep(guest):
    asleep, running = map(int, run(guest, "offcpu", "sleep 0.05", "").split()[1:])
    assert 0 <= running < asleep


def test_user_stacks_name_the_functions_of_a_process_that_has_gone(guest):
    path = guest.check_busybox("which usdt-ticks").strip()
    assert re.search(r"^ {14}\S+`\w*(write|syscall)\w*\+0x\w+$",
                     run(guest, "userstacks", path, ""), re.M)


def test_providers_load_as_built_in_modules_do(guest):
    assert guest.check("modprobe sdt && modprobe fbt && modprobe systrace && modprobe dtrace") == ""
    assert guest.run("modprobe -r sdt") == ("modprobe: sdt is built in\n", 1)
    assert guest.run("modprobe fasttrap")[1] == 1
