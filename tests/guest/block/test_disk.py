"""/dev/vda: its data, its errors, its events and its statistics."""

import re
from itertools import accumulate

from c_cases import program_cases
from harness import blank_disk
from tracefs import ROOT

GUEST_OPTIONS = {"qemu_arguments": blank_disk()}
EVENT = re.compile(r"block_(\w+): 254,0 (.*)")


def test_it_behaves_as_a_file(guest):
    for command in program_cases("disk-cases"):
        assert guest.check(command) == "ok\n"


def test_requests_fire_their_events_and_are_counted(guest):
    before, trace, after = guest.check_busybox(f"""set -e; cd {ROOT}; cat /proc/diskstats; echo @
        echo 'block:* irq:*' >set_event; echo >trace
        dd if=/dev/zero of=/dev/vda bs=4096 seek=10 count=1 oflag=direct conv=fsync 2>/dev/null
        dd if=/dev/vda of=/dev/null bs=100 skip=5 count=1 2>/dev/null
        echo >set_event; cat trace; echo @; cat /proc/diskstats""").split("@\n")
    events = EVENT.findall(trace)
    assert [name for name, _ in events] == [
        "io_start", "rq_insert", "rq_issue", "rq_complete", "io_done"] * 3
    assert [text for name, text in events if name in ("rq_issue", "rq_complete")] == [
        "WS 4096 () 80 + 8 none,0,0 [dd]", "WS () 80 + 8 none,0,0 [0]",
        "FF 0 () 0 + 0 none,0,0 [dd]", "FF () 0 + 0 none,0,0 [0]",
        "RS 1024 () 0 + 2 none,0,0 [dd]", "RS () 0 + 2 none,0,0 [0]"]
    assert re.search(r"name=virtio0\n.*block_rq_complete", trace)
    grown = [int(new) - int(old) for old, new in zip(before.split()[3:], after.split()[3:])]
    assert [grown[at] for at in (0, 2, 4, 6, 8, 15)] == [1, 2, 1, 8, 0, 1]
    assert guest.check("cat /proc/partitions").split()[4:] == ["254", "0", "8192", "vda"]


def test_a_full_device_leaves_requests_queued_and_their_tasks_in_iowait(guest):
    guest.monitor("block_set_io_throttle disk 1 0 0 0 0 0")  # a byte a second, after the first
    guest.check_busybox(f"""dd if=/dev/vda of=/dev/null count=1
        echo 'block_rq_issue block_rq_complete' >{ROOT}/set_event; echo >{ROOT}/trace""")
    guest.start("disk-cases with-crowd & until grep -q 'procs_blocked 40' /proc/stat; do :; done; "
                "cat /proc/diskstats; wait")
    guest.expect(r"vda( \d+){8} 40 ")
    guest.monitor("block_set_io_throttle disk 0 0 0 0 0 0")
    assert "ok" in guest.finish().output
    events = EVENT.findall(guest.check(f"echo >{ROOT}/set_event; cat {ROOT}/trace"))
    depths = list(accumulate(1 if name == "rq_issue" else -1 for name, _ in events))
    assert (len(depths), max(depths), depths[-1]) == (80, 32, 0)
    found = guest.check_busybox("head -c 20480 /dev/vda | od -v -An -tu1 -w512")
    assert [{*line.split()} for line in found.splitlines()] == [{str(at)} for at in range(40)]


def test_the_devices_errors_reach_the_caller_and_the_trace(boot, tmp_path):
    (tmp_path / "disk").write_bytes(bytes(1 << 16))
    rules = ['iotype = "read"\nsector = "8"', 'iotype = "write"\nsector = "8"', 'iotype = "flush"']
    (tmp_path / "rules").write_text("".join(
        f'[inject-error]\nevent = "{event}"\n{rule}\n'
        for event, rule in zip(("read_aio", "write_aio", "flush_to_disk"), rules)))
    drive = f"if=virtio,format=raw,file=blkdebug:{tmp_path}/rules:{tmp_path}/disk"
    guest = boot(qemu_arguments=["-drive", drive], append="quiet trace_event=block_rq_complete")
    guest.check("disk-cases with-errors")
    assert "WS () 8 + 1 none,0,0 [-5]" in guest.check(f"cat {ROOT}/trace")


def test_a_read_only_disk_refuses_writes(boot):
    boot(qemu_arguments=["-drive", "if=virtio,driver=null-co,readonly=on"]).check(
        "disk-cases with-read-only")
