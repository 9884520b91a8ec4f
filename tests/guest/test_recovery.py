"""What is left of a trace when the kernel cannot be asked: in its RAM, and in a panic's report."""

import struct

from ram_image import RamImage
from tracefs import ROOT, marks


def test_markers_are_read_from_a_dump_of_ram(boot, tmp_path):
    guest = boot(memory=64)
    guest.check_busybox(f"""cd {ROOT}
        taskset 2 sh -c 'echo -n scribe >/proc/self/comm
            for i in $(seq 500); do echo mark $i; done >trace_marker'
        dd if=trace_pipe of=/dev/null bs=1 count=1""")
    guest.dump_memory(tmp_path / "ram")

    image = RamImage((tmp_path / "ram").read_bytes())
    assert (image.version, image.header["cpus"]) == (1, 2)
    assert list(image.records(0)) == []
    records = list(image.records(1))
    assert [record[16:].split(b"\0")[0] for record in records] == [
        b"mark %d\n" % number for number in range(2, 501)]
    event_id, pid, ip = struct.unpack_from("<HxxiQ", records[0])
    assert image.event_format(event_id).startswith(f"name: print\nID: {event_id}\n")
    assert image.task_name(pid) == "scribe"
    assert image.symbol(ip) == "tracing_mark_write"


def test_a_panic_prints_the_last_records(boot):
    guest = boot()
    guest.check_busybox(f"for i in $(seq 900); do echo mark $i; done >{ROOT}/trace_marker")
    guest.start("echo panic > /sys/kernel/debug/crash")
    assert guest.wait_for_exit() == 3
    assert "crash_store+0x" in guest.log
    assert marks(guest.log) == [f"mark {number}" for number in range(881, 901)]
