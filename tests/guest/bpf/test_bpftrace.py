"""Debian's bpftrace, unmodified. It starts slowly, so each run shows several features."""

import re

import pytest

pytestmark = pytest.mark.layer("net")

GUEST_OPTIONS = {"programs": ["bpftrace"]}

EVERYDAY = r"""
BEGIN { printf("began\n"); }
tracepoint:syscalls:sys_enter_openat /comm == "busybox"/ {
    printf("%s opened %s\n", comm, str(args->filename));
}
tracepoint:net:netif_receive_skb {
    @packets = count(); @bytes = sum(args->len); @sizes = hist(args->len);
    @stacks[kstack] = count();
}
END { printf("ended\n"); }
"""
WORKLOAD = "/usr/bin/busybox ping -c 2 -i 0.01 127.0.0.1; /usr/bin/busybox free"
TIMERS = """
profile:hz:99 { @samples[cpu] = count(); @places[kstack(1)] = count(); }
interval:ms:50 { @ticks++; if (@ticks == 4) { exit(); } }
"""


@pytest.fixture(scope="module")
def everyday(shared_guest):
    guest = shared_guest.get()
    guest.write_file("/tmp/everyday.bt", EVERYDAY)
    guest.write_file("/tmp/workload", WORKLOAD)
    return guest.check("bpftrace /tmp/everyday.bt -c '/bin/sh /tmp/workload'")


def test_begin_and_end_enclose_the_rest(everyday):
    assert re.findall(r"^(began|ended)$", everyday, re.M) == ["began", "ended"]


def test_str_reads_a_string_literal(everyday):
    assert "busybox opened /proc/meminfo\n" in everyday


def test_predicate_leaves_out_other_tasks(everyday):
    assert set(re.findall(r"^(\S+) opened ", everyday, re.M)) == {"busybox"}


def test_count_sum_and_hist(everyday):
    assert "@packets: 4\n" in everyday and "@bytes: 336\n" in everyday
    assert re.search(r"^\[64, 128\) +4 \|@+\|$", everyday, re.M)


def test_kstack_has_names(everyday):
    stacks = re.findall(r"^@stacks\[\n((?: +[\w.]+\+\d+\n)+)\]: (\d+)$", everyday, re.M)
    assert sum(int(count) for _, count in stacks) == 4
    assert all("sendto" in frames for frames, _ in stacks)


def test_interval_and_profile(guest):
    guest.write_file("/tmp/timers.bt", TIMERS)
    output = guest.check("bpftrace /tmp/timers.bt")
    assert int(re.search(r"^@ticks: (\d+)$", output, re.M)[1]) >= 4
    assert set(re.findall(r"^@samples\[(\d)\]", output, re.M)) == {"0", "1"}
    assert re.search(r"^@places\[\n +[\w.]+\+\d+\n\]", output, re.M)


def test_btf_names_every_type_in_a_format(guest):
    fields = guest.check_busybox("grep -h field: /sys/kernel/tracing/events/*/*/format | sort -u")
    types = " ".join(re.findall(r"field:(.*) \S+;\s+offset", fields))
    words = set(re.findall(r"\w+", re.sub(r"(struct|union) \w+", "", types)))
    known = guest.check_busybox("strings -n 2 /sys/kernel/btf/vmlinux").split()
    assert words - set(known) == {"__data_loc", "const", "enum", "void"}


def test_list(guest):
    assert sorted(guest.check("bpftrace -l 'tracepoint:signal:*'").split()) == [
        "tracepoint:signal:signal_deliver", "tracepoint:signal:signal_generate"]
