"""Probes on everything at once, on 4 busy CPUs."""

import os
import random
import re
import subprocess

import pytest

from harness import TORTURE
from tracefs import ROOT
from tracekern import build

KILLS = 200 if TORTURE else 20
BATCH = 1500
WORK = "seq 300 | sort -rn | md5sum"
KNOWN = f"taskset 1 sh -c 'for i in $(seq {KILLS}); do kill -0 1; done'"
BUSY = f"""cd {ROOT}; echo 64 >buffer_size_kb; : >/tmp/run
for mask in 1 2 4 8; do taskset $mask sh -c '
    while [ -e /tmp/run ]; do {WORK} >>/tmp/sums; sleep 0.01; done' & done
"""
END = f"\nrm /tmp/run; wait; echo >kprobe_events; {WORK} >>/tmp/sums; sort -u /tmp/sums"
SUM = subprocess.check_output(WORK, shell=True, text=True)


@pytest.mark.torture
def test_an_entry_and_a_return_probe_on_every_function_count_exactly(boot):
    output = boot(cpus=4).check_busybox(f"""cd {ROOT}; while read address name; do
            echo "p:p_${{name%%.*}}_$address 0x$address who=\\$comm"
            echo "r:r_${{name%%.*}}_$address 0x$address first=\\$arg1 +0(%ax)"
        done <available_filter_functions_addrs >>kprobe_events
        wc -l <available_filter_functions; {BUSY}
        echo 1 >events/kprobes/enable; {KNOWN}; echo 0 >events/kprobes/enable
        cat kprobe_profile""" + END, timeout=600)
    rows = re.findall(r"(?m)^  (\w+)_\w{16} +(\d+) +(\d+)$", output)
    assert len(rows) == 2 * int(output.split()[0])
    assert [row for row in rows if row[0].endswith("__x64_sys_kill")] == [
        (f"{kind}___x64_sys_kill", str(KILLS), "0") for kind in "pr"]
    assert any(int(missed) for name, _, missed in rows if "nofault" in name)
    assert output.endswith(SUM) and output.count("  -\n") == 1


def test_every_permitted_instruction_can_be_probed_under_load(boot):
    """In batches. `make test` takes one, chosen by the seed."""
    guest = boot(cpus=4)
    traceable = {line.split()[0] for line in guest.check(
        f"cat {ROOT}/available_filter_functions_addrs").splitlines()}
    listing = subprocess.check_output(["x86_64-linux-gnu-objdump", "-dj.text", "--no-show-raw-insn",
                                       build.product("tracekern.elf")], text=True)
    addresses = [address for function in listing.split("\n\n") if function[:16] in traceable
                 for address in re.findall(r"(?m)^(\w{16}):", function)]
    random.Random(os.environ.get("TRACEKERN_SEED") or 1).shuffle(addresses)
    batches = [addresses[at:at + BATCH] for at in range(0, len(addresses), BATCH)]
    accepted = hit = 0
    for batch in batches if TORTURE else batches[:1]:
        guest.write_file("/tmp/batch", "".join(f"{address}\n" for address in batch))
        output = guest.check_busybox(f"""cd {ROOT}; echo >trace; while read address; do
                echo "p 0x$address %ax +0(%sp)" >>kprobe_events
            done </tmp/batch 2>/dev/null; cat error_log; {BUSY}
            echo 1 >events/kprobes/enable; {KNOWN}; {WORK} >/dev/null; echo 0 >events/kprobes/enable
            awk '$2 {{ hit++ }} END {{ print NR, hit }}' kprobe_profile""" + END, timeout=600)
        *_, counts, checksum = output.splitlines(keepends=True)
        assert checksum == SUM and "boundary" not in output
        defined, fired = map(int, counts.split())
        assert defined > 0.95 * len(batch) and fired
        accepted, hit = accepted + defined, hit + fired
    print(f"{len(addresses)} instructions; probed {accepted}, of which {hit} ran")
