"""Events and files written as for Linux. The sample's field layouts are what Linux 6.12 shows."""

import re

import pytest

from command import build_module, report, tracekern
from tracefs import ROOT, in_tracefs, records

FILE = "/proc/portable-sample"


def linux_header(system, body, ending=""):
    return f"""#undef TRACE_SYSTEM
#define TRACE_SYSTEM {system}
#if !defined(_TRACE_{system}_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_{system}_H
#include <linux/tracepoint.h>
{body}
#endif
{ending}
#include <trace/define_trace.h>
"""


# A bare tracepoint that its C file defines, and an event whose header is read before it is made.
SUBSYS_H = linux_header("subsys", """DECLARE_TRACE(subsys_eventname,
    TP_PROTO(int firstarg, struct task_struct *p), TP_ARGS(firstarg, p));""")
LATE_H = linux_header("late", """#include <trace/events/sched.h>
    int refuse(void);
    TRACE_DEFINE_ENUM(N);
    DECLARE_TRACE_CONDITION(late_bare, TP_PROTO(int n), TP_ARGS(n), TP_CONDITION(n > 0));
    DECLARE_EVENT_CLASS(late, TP_PROTO(int n), TP_ARGS(n),
        TP_STRUCT__entry(__field(int, N) __dynamic_array(short, list, 2)),
        TP_fast_assign(__entry->N = n; ((short *)__get_dynamic_array(list))[1] = 9;),
        TP_printk("N \\"N\\" %s %s", __print_flags_u64(__entry->N, "|", { N, "N" }),
                  __print_dynamic_array(list, 2)));
    DEFINE_EVENT(late, late_event, TP_PROTO(int n), TP_ARGS(n));
    DEFINE_EVENT_FN(late, late_refused, TP_PROTO(int n), TP_ARGS(n), refuse, NULL);""",
                      "#define TRACE_INCLUDE_PATH ../../drivers/late")
LATE_C = """enum { N = 1024 };
#include <trace/events/subsys.h>
#include "late.h"
#include <linux/seq_file.h>

#define CREATE_TRACE_POINTS
DEFINE_TRACE(subsys_eventname);
#include <trace/events/signal.h>
#include "late.h"
EXPORT_TRACEPOINT_SYMBOL_GPL(late_bare);

int refuse(void) { return -EXDEV; }
static int sum;
static void add(void *data, int n) { sum += n; }
static int show(struct seq_file *seq, void *unused)
{
    int refused = register_trace_late_refused(add, NULL);

    register_trace_late_bare(add, NULL);
    trace_late_bare(-5);
    trace_late_bare(3);
    unregister_trace_late_bare(add, NULL);
    trace_subsys_eventname(1, current);
    trace_late_event(N + 1);
    seq_printf(seq, "%s %d %d %d %d %ld", (char *)seq->private, sum, refused,
               unregister_trace_late_refused(add, NULL), tracepoint_enabled(late_event),
               schedule_timeout_interruptible(1));
    return 0;
}
static int start(void) { return proc_create_single_data("late", 0, NULL, show, "data") ? 0 : -EIO; }
static void stop(void) { remove_proc_entry("late", NULL); }
module_init(start); module_exit(stop); MODULE_LICENSE("GPL");
"""


def formats(guest, system):
    text = guest.check(f"cat {ROOT}/events/{system}/*/format")
    return [line.strip() for line in text.splitlines()]


def texts(guest):
    return [record.text for record in records(guest.check(f"cat {ROOT}/trace"))]


def test_the_samples_formats_text_and_functions(boot):
    guest = boot(cpus=2)
    guest.check("modprobe portable-sample")
    assert {
        "field:__rel_loc cpumask_t cpus;\toffset:16;\tsize:4;\tsigned:0;",
        "field:__rel_loc char town[];\toffset:24;\tsize:4;\tsigned:0;",
        "field:__data_loc unsigned long[] bits;\toffset:8;\tsize:4;\tsigned:0;",
        "field:__data_loc cpumask_t cpus;\toffset:12;\tsize:4;\tsigned:0;",
        "field:struct parcel_size size;\toffset:20;\tsize:6;\tsigned:0;",
        'print fmt: "#%d %s", REC->number, REC->state == 1 ? "sent" : "waiting"',
        'print fmt: "number=%d state=%s grams=%s", REC->number, __print_symbolic(REC->state, '
        '{ 0, "PARCEL_WAITING" }, { 1, "PARCEL_SENT" }), __print_array(REC->grams, 2, 2)',
    } <= set(formats(guest, "depot"))

    assert guest.check(f"cat {FILE}") == "parcels=0 watched=0\n"
    guest.check(f"echo 'depot:*' >{ROOT}/set_event; echo Newcastle-upon-Tyne >{FILE}; echo >{FILE}")
    assert guest.check(f"cat {FILE}") == "parcels=2 watched=1\n"
    assert texts(guest) == [
        "parcel_odd: number=1 state=PARCEL_WAITING grams={0x10,0x20}",
        "parcel_brief: #1 sent",
        "depot_note: parcel 1 for Newcastle-upon-Tyne "
        "bits=00000000,00000003 cpus=00000000,00000003",
        "depot_label: town=Newcastle-upon-Tyne code=0a ff cpus=00000000,00000001 due=2.000000042",
        r"depot_scan: \n00000000: 654e 6377 7361 6c74 2d65 7075 6e6f 542d  Newcastle-upon-T"
        r"\n00000010: 79 6e 65" + " " * 41 + r"yne\n",
        "parcel_brief: #2 sent",
        "depot_note: parcel 2 for  bits=00000000,00000003 cpus=00000000,00000003",
        "depot_label: town= code=0a ff cpus=00000000,00000001 due=2.000000042"]
    assert guest.check(f"echo >{ROOT}/set_event; cat {FILE}") == "parcels=2 watched=0\n"

    guest.check(f"echo 'depot:*' >{ROOT}/set_event; exec 3<{FILE}")
    assert "in use" in guest.run("rmmod portable-sample").output
    guest.check("exec 3<&-; rmmod portable-sample")
    assert texts(guest)[3].endswith("code={0a ff} town=Newcastle-upon-Tyne")
    assert "left" not in guest.check("dmesg")


@pytest.mark.layer("analysis")
def test_filters_and_histograms_read_the_new_fields(boot):
    guest = boot(cpus=2)
    guest.check("modprobe portable-sample")
    for event, condition, passes in [
            ("label", "cpus & CPUS{0}", 1), ("label", "cpus & CPUS{1}", 0),
            ("note", "cpus == CPUS{0-1}", 1), ("note", "cpus == CPUS{0}", 0),
            ("note", "cpus != CPUS{0}", 1), ("note", 'text ~ "*York"', 1),
            ("label", 'town == "York"', 1), ("label", 'town ~ "L*"', 0)]:
        in_tracefs(guest, f"echo depot_{event} >set_event; echo >trace;"
                   f"echo '{condition}' >events/depot/depot_{event}/filter; echo York >{FILE}")
        assert len(texts(guest)) == passes, condition
    in_tracefs(guest, f"echo hist:keys=town >events/depot/depot_label/trigger; echo York >{FILE}")
    assert re.search(r"{ town: York +} hitcount: +1\n",
                     guest.check(f"cat {ROOT}/events/depot/depot_label/hist"))


def test_headers_in_linuxs_style_are_read_again_for_what_is_left(boot, tmp_path):
    (tmp_path / "trace/events").mkdir(parents=True)
    sources = {"trace/events/subsys.h": SUBSYS_H, "late.h": LATE_H, "late.c": LATE_C}
    for name, text in sources.items():
        (tmp_path / name).write_text(text)
    guest = boot(files={"/root/late.ko": build_module(tmp_path, "late.c").read_bytes()})
    guest.check(f"insmod /root/late.ko; echo late:late_event >{ROOT}/set_event")
    assert guest.run(f"echo 1 >{ROOT}/events/late/late_refused/enable").status
    assert guest.check("cat /proc/late") == "data 3 -18 -2 1 0"
    assert texts(guest) == ['late_event: N "N" N|0x1 {0x0,0x9}']
    assert formats(guest, "late")[-1].startswith(
        r'print fmt: "N \"N\" %s %s", __print_flags(REC->N, "|", { 1024, "N" }), __print_array(')
    guest.check("rmmod late; test ! -e /proc/late")


def test_trace_cmd_and_export_read_the_sample(tmp_path):
    result = tracekern("record", "--cpus", "2", "-e", "module:*", "--", "modprobe portable-sample;"
                       f"echo 'depot:*' >{ROOT}/set_event; echo York >{FILE}", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    text = report(tmp_path / "trace.dat")
    for expected in ("number=1 state=PARCEL_WAITING grams=16 32", "#1 sent",
                     "parcel 1 for York bits=00000000,00000003 cpus=0-1",
                     "town=York code=0a ff cpus=0 due=2.000000042"):
        assert expected in text, text
    assert tracekern("export", "trace.dat", "-o", "trace.json", cwd=tmp_path).returncode == 0
    assert re.search(r'"town": ?"York"', (tmp_path / "trace.json").read_text())
