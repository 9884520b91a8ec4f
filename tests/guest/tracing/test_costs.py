"""The hot paths' instruction counts, which repeat, stay within their limits."""

import pytest

from tracekern import build

# A tenth above what `make bench` measured. Raise one only on purpose.
LIMITS = {
    "event": 101, "syscall_event": 83, "sched_switch": 104, "marker_write": 409, "read_text": 1121,
    "read_raw": 14.4, "toggle": 25400, "filter_miss": 85, "filter_hit": 184, "histogram": 120,
    "bpf_tracepoint": 97, "bpf_raw_tracepoint": 52, "function": 92, "function_graph": 233,
    "function_toggle": 610000, "kprobe": 162, "kretprobe": 259, "fprobe": 162, "bpf_kprobe": 133,
    "uprobe": 291, "uprobe_stepped": 291, "uretprobe": 617,
}


@pytest.mark.layer("analysis", "bpf", "capture", "probes")
def test_no_hot_path_has_grown_by_a_tenth(boot):
    guest = boot(cpus=1, qemu_arguments=["-icount", "shift=0,sleep=off"],
                 files={"/root/tracebench": build.read_product("bench/tracebench")})
    lines = guest.check("chmod +x tracebench; ./tracebench", timeout=300).splitlines()
    measured = {name: float(count) for name, count in map(str.split, lines)}

    assert list(measured) == list(LIMITS)
    assert {name: count for name, count in measured.items() if count > LIMITS[name]} == {}
