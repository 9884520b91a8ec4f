"""The hot paths' instruction counts, which repeat, stay within their limits."""

import pytest

from tracekern import build

# A tenth above what `make bench` measured. Raise one only on purpose.
LIMITS = {
    "event": 139, "syscall_event": 116, "sched_switch": 151, "marker_write": 429, "read_text": 1683,
    "read_raw": 18.4, "toggle": 31244, "filter_miss": 134, "filter_hit": 257, "histogram": 187,
    "bpf_tracepoint": 136, "bpf_raw_tracepoint": 70, "function": 91, "function_graph": 231,
    "function_toggle": 840000,
}


@pytest.mark.layer("analysis", "bpf", "functions")
def test_no_hot_path_has_grown_by_a_tenth(boot):
    guest = boot(cpus=1, qemu_arguments=["-icount", "shift=0,sleep=off"],
                 files={"/root/tracebench": build.read_product("bench/tracebench")})
    lines = guest.check("chmod +x tracebench; ./tracebench", timeout=300).splitlines()
    measured = {name: float(count) for name, count in map(str.split, lines)}

    assert list(measured) == list(LIMITS)
    assert {name: count for name, count in measured.items() if count > LIMITS[name]} == {}
