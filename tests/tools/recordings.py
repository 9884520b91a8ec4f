"""Writes trace.dat files with chosen records, and exports them."""

import json
import struct
from collections import defaultdict
from decimal import Decimal
from functools import partial

import command
from tracekern.tracedat import Description, Symbol, write_trace

tracekern = partial(command.tracekern, text=True, input="")

PAGE = 4096
TEXT = 0xffffffff80100000

# Each event's fields: a declaration, and how struct packs it.
EVENTS = {
    "ftrace:print": {"unsigned long ip": "Q", "char buf[]": "0s"},
    "ftrace:kernel_stack": {"int size": "i", "int pad": "i", "unsigned long caller[8]": "0s"},
    "sched:sched_switch": {"char prev_comm[16]": "16s", "pid_t prev_pid": "i",
                           "char next_comm[16]": "16s", "pid_t next_pid": "i"},
    "sched:sched_process_exec": {"pid_t pid": "i", "char filename[]": "0s"},
    "raw_syscalls:sys_enter": {"long id": "q"},
    "raw_syscalls:sys_exit": {"long id": "q", "long ret": "q"},
    "syscalls:sys_enter_read": {"int __syscall_nr": "i", "int fd": "i"},
    "syscalls:sys_exit_read": {"int __syscall_nr": "i", "long ret": "q"},
    "irq:irq_handler_entry": {"int irq": "i"},
    "irq:irq_handler_exit": {"int irq": "i", "int ret": "i"},
    "task:task_newtask": {"pid_t pid": "i", "unsigned long clone_flags": "Q"},
    "door:knock": {"int how": "i", "void * where": "Q", "__data_loc char[] who": "I"},
    "ftrace:function": {"unsigned long ip": "Q", "unsigned long parent_ip": "Q"},
    "ftrace:funcgraph_entry": {"unsigned long func": "Q", "int depth": "i"},
    "ftrace:funcgraph_exit": {"unsigned long func": "Q", "int depth": "i",
                              "unsigned long long calltime": "Q",
                              "unsigned long long rettime": "Q"},
    **{f"block:block_rq_{step}": {"dev_t dev": "I", "unsigned int nr_sector": "I",
                                  "sector_t sector": "Q", "char rwbs[8]": "8s", "int error": "i"}
       for step in ("insert", "issue", "requeue", "complete")},
}
IDS = {event.partition(":")[2]: (number, "".join(fields.values()))
       for number, (event, fields) in enumerate(EVENTS.items(), 1)}


def formats(events):
    def declare(fields, offset):
        for declaration, code in fields.items():
            size = struct.calcsize("<" + code)
            yield (f"\tfield:{declaration};\toffset:{offset};\tsize:{size};"
                   f"\tsigned:{int(code in 'iq')};\n")
            offset += size

    common = {"unsigned short common_type": "H", "unsigned char common_flags": "B",
              "unsigned char common_preempt_count": "B", "int common_pid": "i"}
    systems = defaultdict(list)
    for event, fields in events.items():
        system, name = event.split(":")
        systems[system].append("".join([
            f"name: {name}\nID: {IDS[name][0]}\nformat:\n", *declare(common, 0), "\n",
            *declare(fields, 8), '\nprint fmt: "x"\n']).encode())
    return systems


def page(*records, lost=0):
    """A record is its time in microseconds, pid, event, values, and any bytes that follow."""
    body, last = b"", records[0][0]
    for time, pid, name, *values in records:
        number, codes = IDS[name]
        codes = codes.removesuffix("0s")
        tail = values.pop() if isinstance(values[-1], bytes) else b""
        data = struct.pack("<HHi" + codes, number, 0, pid, *values) + tail
        data += bytes(4 - len(data) % 4)
        body += struct.pack("<II", (time - last) * 1000 << 5, len(data) + 4) + data
        last = time
    header = struct.pack("<QQ", records[0][0] * 1000, len(body) | (3 << 30 if lost else 0))
    return (header + body + struct.pack("<Q", lost)).ljust(PAGE, b"\0")


def switch(time, previous, following, name=b"task"):
    return time, previous, "sched_switch", name, previous, name, following


def marker(time, text):
    return time, 7, "print", 0, text


def stack(time, *offsets):
    callers = struct.pack(f"<{len(offsets)}Q", *(TEXT + each for each in offsets))
    return time, 7, "kernel_stack", len(offsets), 0, callers


def write_recording(folder, *cpus, instances=(), clock="local", events=EVENTS, **more):
    more = {"uname": "Linux host 6.12.0-tracekern x86_64",
            "symbols": [Symbol(TEXT + 16 * at, "T", f"f{at}") for at in range(20)], **more}
    with open(folder / "trace.dat", "wb") as file:
        write_trace(file, Description(PAGE, clock, formats(events), {7: b"seven"}, **more), cpus,
                    instances)
    return folder / "trace.dat"


def folded(path):
    return tracekern("export", path, "--format=folded", "-o", "/dev/stdout").stdout


def exported(path):
    """The events, once their slices are seen to nest."""
    result = tracekern("export", path, cwd=path.parent)
    assert (result.returncode, result.stderr) == (0, "")
    events = json.loads(path.with_suffix(".json").read_bytes(), parse_float=Decimal)["traceEvents"]
    ends = defaultdict(list)
    for each in sorted((each for each in events if each["ph"] == "X"),
                       key=lambda each: (each["ts"], -each["dur"])):
        around = ends[each["pid"], each["tid"]]
        while around and around[-1] <= each["ts"]:
            around.pop()
        assert each["dur"] >= 0 and all(each["ts"] + each["dur"] <= end for end in around), each
        around.append(each["ts"] + each["dur"])
    return events


def slices(events, category):
    """Each one's name, start and end, and which of those is missing."""
    return [(each["name"], each["ts"], each["ts"] + each["dur"],
             *(side for side in ("start", "end") if f"{side} missing" in each["args"]))
            for each in events if each["ph"] == "X" and each["cat"] == category]
