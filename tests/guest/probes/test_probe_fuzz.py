"""Mutated definitions, and definitions that feed themselves."""

import os
import random
import re

import pytest
from harness import TORTURE
from tracefs import ROOT

BATCHES, BATCH = 200 if TORTURE else 4, 300
NEWLINE = "~"
SEEDS = [
    r"p:it/a do_sys_openat2 path=+0($arg2):ustring flags=%dx:b4@4/32 who=$comm",
    r"p:it/b vfs_read+5 +8(+0(%di)):x16[4] @cpu_count+0:u32 \-2:s8",
    r"r8:it/c vfs_write $retval:symbol +u0($arg2):char[3]",
    r"p:it/d vfs_read at=$stack3:symstr", r"p:it/d vfs_write at=$stack:symstr",
    r'f:it/e vfs_open%return \"text" -8($stack):u64[64]',
    r"t:it/f sys_enter +0($arg1):string @0x8000000000000000",
    r"e:it/g sched.sched_switch to=$next_comm:string +0($prev_pid) if prev_pid > 1",
    r"e:it/h it.a $path:string", r"p vfs_read", r"-:it/d vfs_read", r"-:it/a", r"-:it/g",
]
PIECES = [*sorted({piece for seed in SEEDS for piece in re.findall(r"\w+|.", seed)}),
          "0", "65", "2048", "0xffffffffffffffff", "9" * 30, "x" * 64, "+0(" * 14, "#", ";"]


def mutated(rng):
    pieces = re.findall(r"\w+|.", rng.choice(SEEDS).replace("it/", rng.choice(["it/", "it/n"])))
    for _ in range(rng.choice([0, 1, 1, 1, 2, 4])):
        at = rng.randrange(len(pieces) + 1)
        pieces[at:at + rng.randrange(3)] = rng.choices(PIECES, k=rng.randrange(2))
    return "".join(pieces)


def test_accepted_definitions_run_and_refused_ones_change_nothing(guest):
    """The accepted writes alone must give the same list as they did among the refused."""
    rng = random.Random(os.environ.get("TRACEKERN_SEED") or 1)
    for _ in range(BATCHES):
        guest.write_file("/tmp/all", "".join(
            NEWLINE.join(mutated(rng) for _ in range(rng.choice([1, 1, 2, 3]))) + "\n"
            for _ in range(BATCH)))
        output = guest.check_busybox(f"""cd {ROOT}; newline=$'\\n'
            define() {{
                while read -r line; do
                    echo "${{line//[{NEWLINE}]/$newline}}" >>dynamic_events && echo "$line"
                done 2>/dev/null
            }}
            remove() {{
                for name in $(sed -n 's/^e:\\([^ ]*\\).*/\\1/p' dynamic_events); do
                    echo "-:$name" >>dynamic_events
                done; echo >dynamic_events
            }}
            define </tmp/all >/tmp/accepted; cat dynamic_events >/tmp/list
            sed 's/^[^:]*://; s/[ \\t].*//; s,/,:,' /tmp/list >set_event
            cat /etc/hosts >/dev/null; echo >set_event; head -n 200 trace | grep -c ': ('
            echo >trace; remove; define </tmp/accepted | cmp - /tmp/accepted &&
                cmp dynamic_events /tmp/list && remove && wc -l </tmp/accepted""")
        fired, accepted = map(int, output.split())
        assert fired and 0 < accepted < BATCH / 2


@pytest.mark.parametrize("setup", [
    r"echo 't:it/loop page_fault_kernel +0(\8)' >dynamic_events",
    r"echo 'e:it/loop exceptions.page_fault_kernel +0(\8)' >dynamic_events",
    """echo 's:made u64 n' >dynamic_events; echo 'e:it/loop synthetic.made n=$n' >>dynamic_events
    echo 'hist:keys=n:onmatch(it.loop).trace(made,n)' >events/it/loop/trigger
    echo 'hist:keys=flags:onmatch(syscalls.sys_enter_openat).trace(made,flags)' \
        >events/syscalls/sys_enter_openat/trigger""",
], ids=["tracepoint", "event", "synthetic"])
def test_a_probe_that_causes_its_own_event_does_not_recurse_for_ever(boot, setup):
    assert boot().check_busybox(f"""cd {ROOT}; {setup}
        echo 'p:it/fault do_sys_openat2 +0(\\8)' >>dynamic_events; echo 1 >events/it/enable
        cat /etc/hosts >/dev/null; echo 0 >events/it/enable; grep -c ' fault: ' trace""") != "0\n"
