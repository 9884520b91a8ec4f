"""Probes and modules, as their writers see them."""

import re
import subprocess

import pytest

from command import tracekern
from harness import PROJECT, TORTURE
from memory import memory_returns
from tracefs import ROOT, records

CHURN_ROUNDS = 1000 if TORTURE else 10
PAGE_KIB = 4

HEAD = """#include <kernel/module.h>
#include <trace/tracepoint.h>
#include <trace/events/raw_syscalls.h>
#include <trace/events/signal.h>
#undef TRACE_SYSTEM
#define TRACE_SYSTEM shop
"""
BELL = "DECLARE_TRACE(bell, TP_PROTO(int times), TP_ARGS(times));"
SALE = """TRACE_EVENT(sale, TP_PROTO(int price, const char *item), TP_ARGS(price, item),
    TP_STRUCT__entry(__field(int, price) __string(item, item)),
    TP_fast_assign(__entry->price = price; __assign_str(item);),
    TP_printk("%s for %d", __get_str(item), __entry->price));"""


def module(top="", start="", stop="", licence="GPL"):
    return f"""{HEAD}{top}
        static int __init start(void) {{ {start}; return 0; }}
        static void __exit stop(void) {{ {stop}; }}
        module_init(start); module_exit(stop); MODULE_LICENSE("{licence}");\n"""


SOURCES = {
    "shop": module(f"""#define CREATE_TRACE_POINTS
        {BELL} DEFINE_TRACE(bell); EXPORT_TRACEPOINT_SYMBOL_GPL(bell); {SALE}
        static int shop_open(struct file *file) {{
            pr_info("enabled: %d", trace_bell_enabled());
            trace_bell(2);
            trace_sale(7, "tea");
            return 0;
        }}
        static const struct file_ops ops = {{ .open = shop_open }};""",
                   'return proc_create("shop", 0, &ops)', 'proc_remove("shop")'),
    "listener": module(f"""{BELL}
        static void hear(void *data, int n) {{
            pr_info("%s heard %d in %s, preemptible: %d", (char *)data, n, current->comm,
                    preemptible());
        }}
        static char names[][7] = {{ "first", "second", "third" }};""",
                       "for (int i = 0; i < 3; i++) register_trace_bell(hear, names[i])",
                       "for (int i = 0; i < 3; i++) unregister_trace_bell(hear, names[i])"),
    "deaf": module("""DECLARE_TRACE(bell, TP_PROTO(const char *times), TP_ARGS(times));
        static void hear(void *data, const char *n) { panic("called"); }""",
                   "return register_trace_bell(hear, NULL)", "unregister_trace_bell(hear, NULL)"),
    "ringer": module(BELL, "trace_bell(5)"),
    "closed": module(BELL, "trace_bell(5)", licence="Proprietary"),
    "twin": module(f"{BELL} DEFINE_TRACE(bell);"),
    "usurper": module("""DECLARE_TRACE(sched_switch, TP_PROTO(int x), TP_ARGS(x));
        DEFINE_TRACE(sched_switch);"""),
    "caller": module(start="trace_sys_exit(&(struct pt_regs){ .orig_ax = 4321 }, 99)"),
    "stranger": module("void no_such_function(void);", "no_such_function()"),
    "failing": module(f"""#define CREATE_TRACE_POINTS
        {SALE}
        static void probe(void *data, struct pt_regs *regs, long result) {{
            trace_sale(1, ""); }}""",
                      "register_trace_sys_exit(probe, NULL); return -EIO"),
    "endless": module("""static void again(void *data, struct pt_regs *regs, long result) {
            if (result == 4321)
                trace_sys_exit(regs, result);
        }""", "register_trace_sys_exit(again, NULL); trace_sys_exit(NULL, 4321)"),
    "restarter": module("""static struct timer timer;
        static atomic_t calls, cancelling;
        static void expire(struct timer *self) {
            if (atomic_inc_return(&calls) == 1) {
                while (!atomic_read(&cancelling))
                    cpu_relax();
                mdelay(50);
            }
            timer_start(self, clock_ns() + NSEC_PER_SEC);
        }
        static void arm(void *unused) { timer_start(&timer, 0); }""", """
        timer_init(&timer, expire);
        preempt_disable();
        smp_call_others(BIT(!cpu_id()), arm, NULL);
        while (!atomic_read(&calls))
            cpu_relax();
        atomic_set(&cancelling, 1);
        timer_cancel(&timer);
        preempt_enable();
        pr_info("pending: %d", !list_empty(&timer.link))"""),
    "nmi": module("""#include <arch/traps.h>
        static atomic_t entered, leaving, left;
        static void handle(struct pt_regs *regs) {
            atomic_inc(&entered);
            while (!atomic_read(&leaving))
                cpu_relax();
            mdelay(50);
            atomic_inc(&left);
        }
        static struct nmi_handler handler = { .handle = handle };""", """
        nmi_register(&handler);
        preempt_disable();
        nmi_send(!cpu_id());
        while (!atomic_read(&entered))
            cpu_relax();
        atomic_set(&leaving, 1);
        preempt_enable();
        nmi_unregister(&handler);
        pr_info("left: %d", atomic_read(&left));
        nmi_send(0)"""),
    "sloppy": module("""#include <arch/traps.h>
        static int fail;
        module_param(fail, int, 0);
        static struct timer_list periodic, *kept, *small, *large;
        static atomic_t calls;
        static void again(struct timer_list *timer) {
            atomic_inc(&calls);
            mdelay(2);
            mod_timer(timer, jiffies);
        }
        static void never(struct timer_list *timer) { panic("called"); }
        static struct timer_list *arm(struct timer_list *timer) {
            timer_setup(timer, never, 0);
            mod_timer(timer, jiffies + 1000 * HZ);
            return timer;
        }
        static void begin(void *unused) { mod_timer(&periodic, jiffies); }
        static void handle(struct pt_regs *regs) { panic("called"); }
        static struct nmi_handler handler = { .handle = handle };""", """
        kept = arm(kmalloc(sizeof(*kept), GFP_KERNEL));
        small = arm(kmalloc(sizeof(*small), GFP_KERNEL));
        large = arm((struct timer_list *)vmalloc(1 << 16) + 100) - 100;
        nmi_register(&handler);
        timer_setup(&periodic, again, 0);
        smp_call_others(~0UL, begin, NULL);
        while (!atomic_read(&calls))
            cpu_relax();
        if (fail) { kfree(small); vfree(large); return -EIO; }""", "kfree(small); vfree(large)"),
    "typical": (PROJECT / "tests/guest/modules/typical.c").read_text(),
    "churn": (PROJECT / "tests/guest/modules/churn.c").read_text(),
}


def compile_module(folder, name, source):
    (folder / f"{name}.c").write_text(source)
    return tracekern("module", f"{name}.c", cwd=folder, input="", text=True)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("modules")
    for name, source in SOURCES.items():
        result = compile_module(folder, name, source)
        assert result.returncode == 0, result.stderr
    found = {f"/root/{path.name}": path.read_bytes() for path in folder.glob("*.ko")}
    shop = found["/root/shop.ko"]
    relocations = re.search(r"'\.rela\.text' at offset (\w+)", subprocess.check_output(
        ["readelf", "-r", folder / "shop.ko"], text=True))
    kind = int(relocations[1], 16) + 8
    return found | {
        "/root/truncated.ko": shop[:len(shop) // 2],
        "/root/text.ko": b"#!/bin/sh\n" * 20,
        "/root/arm.ko": shop[:18] + b"\xb7" + shop[19:],
        "/root/old.ko": re.sub(rb"vermagic=.", b"vermagic=5", shop),
        "/root/relocation.ko": shop[:kind] + b"\x17" + shop[kind + 1:],
    }


@pytest.fixture
def guest(boot, files):
    return boot(files=files)


def logged(guest, command):
    """What a command, which must succeed, adds to the kernel's log."""
    return re.findall(r"^\[.*?\] (.*)$", guest.check(f"dmesg -C; {command} && dmesg"), re.M)


def heard(times, task):
    return [f"{name} heard {times} in {task}, preemptible: 0"
            for name in ("first", "second", "third")]


def test_probes_run_in_order_whichever_module_comes_or_goes_first(guest):
    assert logged(guest, "insmod shop.ko; : </proc/shop") == ["enabled: 0"]
    for _ in range(2):
        assert logged(guest, "insmod listener.ko; : </proc/shop") == ["enabled: 1", *heard(2, "sh")]
        assert logged(guest, "rmmod listener; : </proc/shop") == ["enabled: 0"]
    guest.check("insmod listener.ko && rmmod shop")
    assert guest.check("cat /sys/kernel/debug/probes") == (
        "bell waiting skipped=0 hear [listener]\n" * 3)
    assert logged(guest, "insmod shop.ko; : </proc/shop") == ["enabled: 1", *heard(2, "sh")]


def test_a_probe_of_another_prototype_waits_or_is_refused(guest):
    assert "prototype" in logged(guest, "insmod deaf.ko; insmod shop.ko")[0]
    assert logged(guest, ": </proc/shop") == ["enabled: 0"]
    assert "bell mismatched" in guest.check("cat /sys/kernel/debug/probes")
    assert "Invalid argument" in guest.run("rmmod deaf; insmod deaf.ko").output


@pytest.mark.parametrize("header", sorted(path.name for path in PROJECT.glob("include/linux/*.h")))
def test_each_of_linuxs_headers_can_come_first(tmp_path, header):
    result = compile_module(tmp_path, "first", f"#include <linux/{header}>\n{module()}")
    assert (result.returncode, result.stderr) == (0, "")


def test_a_probe_of_the_wrong_type_does_not_compile(tmp_path):
    result = compile_module(tmp_path, "wrong", module(
        "static void probe(void *data, int number) {}", "register_trace_sys_exit(probe, NULL)"))
    assert result.returncode and "incompatible pointer type" in result.stderr
    assert not (tmp_path / "wrong.ko").exists()


def test_an_exported_tracepoint_is_fired_by_a_module_that_then_holds_its_owner(guest):
    guest.check("insmod shop.ko && insmod listener.ko")
    assert logged(guest, "insmod ringer.ko") == heard(5, "insmod")
    assert re.search(r"^shop \d+ 1 ringer, Live 0xffffffffa",
                     guest.check("cat /proc/modules"), re.M)
    assert guest.run("rmmod shop").status
    assert "GPL" in guest.run("insmod closed.ko").output
    guest.check("rmmod ringer shop")


@pytest.mark.layer("analysis")
def test_a_modules_sites_of_an_enabled_tracepoint_are_patched_as_it_loads(guest):
    trace = guest.check(f"cd {ROOT}; echo 'id == 4321' >events/raw_syscalls/sys_exit/filter;"
                        "echo sys_exit >set_event; insmod /root/caller.ko; cat trace")
    assert [record.text for record in records(trace)] == ["sys_exit: NR 4321 = 99"]


def test_records_and_ids_outlast_their_module(guest):
    def texts():
        return [record.text for record in records(guest.check("cat trace"))]

    first_id = guest.check(f"cd {ROOT}; echo module >set_event; insmod /root/shop.ko;"
                           "echo shop >>set_event; : </proc/shop; cat events/shop/sale/id")
    assert texts() == ["module_load: shop ", "sale: tea for 7"]
    guest.check("exec 3<events/shop/sale/format 4>events/shop/sale/enable; rmmod shop")
    assert texts()[1:] == ["sale: price=7 item=tea", "module_free: shop"]
    assert "shop" not in guest.check("ls events; cat available_events")
    assert guest.check("insmod /root/shop.ko; cat events/shop/sale/id") == first_id
    assert texts()[1] == "sale: tea for 7"
    for stale in "cat <&3", "echo 1 >&4":
        assert "No such device" in guest.run(stale).output


def test_a_module_in_linuxs_spellings_works_and_its_old_pointers_are_not_followed(guest):
    def texts():
        return [record.text for record in records(guest.check("cat trace"))]

    guest.check(f"cd {ROOT}; busybox insmod /root/typical.ko; echo typical >set_event;"
                ": </proc/typical")
    assert re.search(r"^typical +\d+ +0", guest.check("busybox lsmod"), re.M)
    rest = "bits=9 hex=0a ff str=0aff array={0x1,0x200} from="
    assert texts() == [f"typical_tick: {'long ' * 20}label {rest}tick [typical]"] * 2 + [
        f"typical_done: short {rest}tick [typical]"]
    assert '__print_hex(REC->bytes, 2), ' in guest.check("cat events/typical/typical_tick/format")
    guest.check("busybox rmmod typical && insmod /root/typical.ko")
    address = "0xffffffff[0-9a-f]{8}"
    assert re.fullmatch(rf"typical_done: \({address}\) {re.escape(rest)}{address}", texts()[2])


def test_a_cancelled_timer_stays_so_though_its_function_was_restarting_it(boot, files):
    assert logged(boot(files=files, cpus=2), "insmod restarter.ko") == ["pending: 0"]


def test_an_unregistered_nmi_handler_has_finished_and_is_not_called_again(boot, files):
    guest = boot(files=files, cpus=2)
    assert logged(guest, "insmod nmi.ko")[0] == "left: 1"
    guest.check_busybox("until dmesg | grep -q 'NMI on CPU 0'; do :; done")


@pytest.mark.parametrize("command", ["insmod sloppy.ko && rmmod sloppy",
                                     "! insmod sloppy.ko fail=1"])
def test_timers_and_nmi_handlers_that_a_module_leaves_are_removed(boot, files, command):
    guest = boot(files=files, cpus=2)
    log = "\n".join(logged(guest, command))
    assert log.count("cancelled the pending timers in memory that it freed (1)") == 2
    assert "sloppy: cancelled the timers that it left pending (2)" in log
    assert "sloppy: unregistering handle" in log
    guest.check("insmod nmi.ko")
    guest.check_busybox("until dmesg | grep -q 'NMI on CPU 0'; do :; done")


@pytest.mark.layer("analysis")
def test_filters_histograms_and_instances_let_go_of_a_module(guest):
    guest.check(f"cd {ROOT}; mkdir instances/other; insmod /root/shop.ko;"
                "echo 'sold int price' >synthetic_events")
    for top in ".", "instances/other":
        guest.check(f"""sale={top}/events/shop/sale; echo 'item == "tea"' >$sale/filter &&
            echo 'hist:name=till:keys=item:vals=price' >$sale/trigger &&
            echo 'hist:keys=item:p=price:onmax($p).trace(sold,$p)' >>$sale/trigger &&
            echo 'enable_event:signal:signal_generate' >>$sale/trigger && echo 1 >$sale/enable
            """.replace("\n", " ").replace("name=till", f"name=till{len(top)}"))
    guest.check(": </proc/shop; echo nonsense >events/shop/filter; exec 3<events/shop/sale/hist;"
                "rmmod shop")
    assert "No such device" in guest.run("cat <&3").output
    assert "nonsense" in guest.check("exec 3<&-; cat error_log")
    assert "sale: price=7 item=tea" in guest.check("cat instances/other/trace")
    assert guest.check("cat events/signal/signal_generate/enable") == "1\n"
    guest.check("rmdir instances/other && echo '!sold' >>synthetic_events")


@pytest.mark.layer("analysis")
def test_stacks_and_kallsyms_name_a_modules_functions(guest):
    guest.check(f"insmod shop.ko; cd {ROOT}; echo stacktrace >events/shop/sale/trigger")
    assert "<stack trace>\n => shop_open [shop]\n" in guest.check(": </proc/shop; cat trace")
    assert re.fullmatch(r"ffffffffa\w{7} t shop_open\s+\[shop\]\n",
                        guest.check("grep shop_open /proc/kallsyms"))
    assert guest.check("rmmod shop && ! grep shop_open /proc/kallsyms") == ""


@pytest.mark.layer("analysis")
def test_a_module_stays_while_its_file_is_open_or_a_trigger_names_its_event(guest):
    trigger = f"{ROOT}/events/ftrace/print/trigger"
    guest.check("insmod shop.ko; exec 3</proc/shop")
    assert guest.run("rmmod shop").status
    guest.check(f"exec 3<&-; echo enable_event:shop:sale >{trigger}")
    assert "sale" in guest.run("rmmod shop").output
    guest.check(f"echo '!enable_event:shop:sale' >{trigger}; rmmod shop")


def test_no_page_of_a_module_is_both_writable_and_executable(guest):
    guest.check("insmod shop.ko")
    pages = re.findall(r"^ffffffffa\w+: \w+ (\S)\S{7}(\S)", guest.monitor("info tlb"), re.M)
    assert set(pages) == {("-", "-"), ("X", "-"), ("X", "W")}  # X stands for "no execution"


def test_a_probe_that_recurses_is_cut_off_and_a_forgotten_one_is_detached(guest):
    guest.check("insmod endless.ko")
    assert guest.check("cat /sys/kernel/debug/probes") == (
        "sys_exit attached skipped=1 again [endless]\n")
    assert "sys_exit" in logged(guest, "rmmod endless")[0]
    assert guest.check("cat /sys/kernel/debug/probes") == ""


def test_bad_modules_are_refused_with_their_cause_and_leave_nothing(boot, files):
    # A dead task's stack is freed at its last switch. Only on one CPU must its parent run later.
    guest = boot(files=files, cpus=1)

    def traces_left():
        return guest.check("cat /proc/modules /sys/kernel/debug/probes; grep Vmalloc /proc/meminfo;"
                           f"wc -l /proc/kallsyms {ROOT}/available_events")

    guest.check("insmod shop.ko")
    before = traces_left()
    for name, errno, cause in [
            ("truncated", "Exec format error", "end of the file"),
            ("text", "Exec format error", "ELF"),
            ("arm", "Exec format error", "x86_64"),
            ("old", "Exec format error", "kernel"),
            ("stranger", "Unknown symbol or", "no_such_function"),
            ("shop", "exists", "loaded"),
            ("twin", "exists", "bell"),
            ("usurper", "exists", "sched_switch")]:
        result = guest.run(f"dmesg -C; insmod {name}.ko")
        assert result.status and errno in result.output
        assert cause in guest.check("dmesg")
        assert traces_left() == before
    guest.check("rmmod shop")
    before = traces_left()
    for name, errno, cause in [("relocation", "Exec format error", "relocation"),
                               ("failing", "I/O error", "init")]:
        assert errno in guest.run(f"dmesg -C; insmod {name}.ko").output
        assert cause in guest.check("dmesg")
        assert traces_left() == before


@pytest.mark.layer("posix")
def test_only_root_loads_and_unloads(guest):
    guest.check("insmod shop.ko; echo nobody:x:99:99::/:/bin/sh >/etc/passwd")
    for command in "insmod /root/caller.ko", "rmmod shop":
        result = guest.run(f"chmod 755 /root; busybox su nobody -c '/bin/{command}'")
        assert result.status and "not permitted" in result.output


@pytest.mark.layer("posix")
def test_loading_and_unloading_under_fire_calls_no_removed_probe_and_leaks_nothing(boot, files):
    def held():
        """An unload first, since that also frees the page tables of dead tasks' stacks.

        All on one CPU, so that rmmod's own stack has gone by the time that cat runs.
        A cache keeps an empty slab from its first use on, so the slabs are taken out of Slab.
        What is left is kmalloc()'s whole blocks, which memory_returns() does not count.
        """
        text = guest.check("taskset 1 sh -c 'insmod caller.ko && rmmod caller &&"
                           "cat /proc/meminfo /proc/slabinfo'")
        kib = {name: int(size) for name, size
               in re.findall(r"^(Slab|Vmalloc\w+|PageTables): +(\d+) kB", text, re.MULTILINE)}
        for pages, slabs in re.findall(r"(\d+) : tunables .* slabdata +\d+ +(\d+)", text):
            kib["Slab"] -= PAGE_KIB * int(pages) * int(slabs)
        return kib

    guest = boot(files=files, cpus=4)
    guest.check("module-churn churn.ko 8")
    before = held()
    with memory_returns(guest):
        assert guest.check(f"module-churn churn.ko {CHURN_ROUNDS}", timeout=1200) == (
            f"{CHURN_ROUNDS} rounds on 4 CPUs\n")
        after = held()
    # A slab can come or go between the two files. A leak would cost a page in each round.
    assert after.pop("Slab") - before.pop("Slab") < 4 * PAGE_KIB
    assert after == before
