"""The VFS, ramfs and the devices. The cases are in programs/file-cases.c and file-races.c."""

import pytest

from c_cases import case_names
from memory import meminfo

GUEST_OPTIONS = {"cpus": 4}


@pytest.mark.layer("posix", only=["descriptors", "attributes", "permissions"])
@pytest.mark.parametrize("case", case_names("file-cases"))
def test_file_calls(guest, case):
    assert guest.run(f"file-cases {case}") == ("ok\n", 0)


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("file-races"))
def test_races(guest, case):
    assert guest.run(f"file-races {case}") == ("ok\n", 0)


@pytest.mark.layer("posix")
def test_churn_leaks_no_memory(guest):
    churn = "file-cases deep-tree && file-races unmount-against-use && file-races close-against-use"
    guest.check(churn)
    before = meminfo(guest)
    guest.check(f"{churn} && {churn}")
    assert before - meminfo(guest) < 64


def test_full_filesystem_refuses_more_and_recovers(boot):
    guest = boot(memory=64)
    guest.write_file("/tmp/fill", "busybox dd if=/dev/zero of=/tmp/big bs=64k")
    before = meminfo(guest)
    assert "No space left on device" in guest.run("sh /tmp/fill").output
    assert guest.check("echo still alive | cat") == "still alive\n"
    guest.check("rm /tmp/big")
    assert before - meminfo(guest) < 256
    assert guest.check("echo room > /tmp/new; cat /tmp/new") == "room\n"


def test_memory_devices(guest):
    assert guest.check_busybox("""
        echo gone >/dev/null; wc -c </dev/null
        head -c 5000 /dev/zero | tr -d '\\0' | wc -c
        echo x 2>&1 >/dev/full | sed 's/.*: //'
        for i in 1 2; do head -c 1000 /dev/urandom | md5sum; done | uniq | wc -l
        echo piped | cat /dev/stdin >/dev/stdout
    """) == "0\n0\nNo space left on device\n2\npiped\n"


def test_device_nodes_work_anywhere_but_on_a_nodev_mount(guest):
    assert guest.check_busybox("""
        cd /tmp; mknod zero c 1 5; head -c 3 zero | wc -c
        mknod nothing c 99 99; cat nothing 2>&1 | sed 's/.*: //'
        mkdir nodev; mount -t tmpfs -o nodev,noexec none nodev; cd nodev
        mknod zero c 1 5; head -c 3 zero 2>&1 | sed 's/.*: //'
        cp /bin/echo .; ./echo 2>&1 | sed 's/.*: //'
    """) == "3\nNo such device or address\nPermission denied\nPermission denied\n"


@pytest.mark.layer("posix")
def test_kernel_log_can_be_written_and_read(guest):
    guest.check("echo '<5>from a test' > /dev/kmsg")
    record = guest.check_busybox("grep -m 1 'from a test' /dev/kmsg")
    assert record.endswith(";from a test\n") and int(record.split(",")[0]) % 8 == 5
