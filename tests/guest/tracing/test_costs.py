"""The hot paths' instruction counts, which repeat, stay within their limits."""

import pytest

from tracekern import build

# A tenth above what `make bench` measured. Raise one only on purpose.
LIMITS = {
    "event": 112, "syscall_event": 86, "sched_switch": 114, "marker_write": 409, "read_text": 1121,
    "read_raw": 14.4, "toggle": 25400, "filter_miss": 116, "filter_hit": 206, "histogram": 138,
    "bpf_tracepoint": 122, "bpf_raw_tracepoint": 73, "function": 92, "function_graph": 226,
    "function_toggle": 911000, "kprobe": 166, "kretprobe": 264, "fprobe": 166, "bpf_kprobe": 141,
    "uprobe": 292, "uprobe_stepped": 292, "uretprobe": 618,
}


@pytest.mark.layer("analysis", "bpf", "capture", "probes")
def test_no_hot_path_has_grown_by_a_tenth(boot):
    guest = boot(cpus=1, qemu_arguments=["-icount", "shift=0,sleep=off"],
                 files={"/root/tracebench": build.read_product("bench/tracebench")})
    lines = guest.check("chmod +x tracebench; ./tracebench", timeout=300).splitlines()
    measured = {name: float(count) for name, count in map(str.split, lines)}

    assert list(measured) == list(LIMITS)
    assert {name: count for name, count in measured.items() if count > LIMITS[name]} == {}
