"""Address spaces, bad pointers, running out of memory, and the allocators' events."""

import re

import pytest

from c_cases import case_names
from memory import LEAK_TOLERANCE_KIB, meminfo

GUEST_OPTIONS = {"cpus": 4}

TRACING = "/sys/kernel/tracing"
PAGE = 4096
KILLED = 128 + 9

CASES = case_names("memory-cases")


@pytest.mark.layer("posix", only=[
    "shared-anonymous", "demand-paging",
    "remapping", "data-limit", "locked-memory-limit", "failed-replacement-keeps-the-target"])
@pytest.mark.parametrize("case", CASES)
def test_mappings(guest, case):
    assert guest.check(f"memory-cases {case}") == "ok\n"


@pytest.mark.layer("posix")
@pytest.mark.parametrize("case", case_names("memory-races"))
def test_mappings_change_under_threads_on_other_cpus(guest, case):
    assert guest.check(f"memory-races {case}") == "ok\n"


@pytest.mark.layer("posix")
@pytest.mark.parametrize("cpu", ["qemu64", "max"])
def test_bad_pointers_give_efault(boot, cpu):
    assert boot(cpu=cpu).run("bad-pointers") == ("", 0)


@pytest.mark.layer("posix")
def test_free_memory_returns_to_where_it_was(guest):
    everything = f"for case in {' '.join(CASES)}; do memory-cases $case; done; bad-pointers"
    guest.check(everything)
    before = meminfo(guest)
    for _ in range(4):
        guest.check(everything)
    guest.check_busybox("for i in $(seq 200); do /bin/echo; done")
    assert meminfo(guest) > before - LEAK_TOLERANCE_KIB


def test_hogs_are_killed_and_their_memory_comes_back(boot):
    guest = boot(memory=64)
    before = meminfo(guest)
    for case in "private-pages", "shared-pages", "page-tables", "inside-read":
        assert guest.run(f"memory-hog {case}").status == KILLED, case
        assert meminfo(guest) > before - LEAK_TOLERANCE_KIB, case
    kills = re.findall(r"Out of memory: killed process \d+ \((.*)\)", guest.check("dmesg"))
    assert kills == ["memory-hog"] * 4


def test_the_biggest_process_is_killed_not_the_one_that_asks(boot):
    assert boot(memory=64).check("memory-hog biggest-dies") == "ok\n"


def test_init_is_not_killed_for_a_child_that_shares_its_memory(boot):
    init = "#!/bin/sh\nexec /usr/bin/memory-hog vfork-of-init\n"
    guest = boot(memory=64, files={"/init": init}, wait=False)
    assert guest.wait_for_exit(timeout=240) == 0, guest.log


@pytest.mark.parametrize("case", ["regions", "processes"])
def test_exhausting_the_kernels_own_memory_does_no_lasting_harm(boot, case):
    guest = boot(memory=64)
    before = meminfo(guest)
    assert guest.run(f"memory-hog {case}") in [("ok\n", 0), ("Killed\n", KILLED)]
    assert meminfo(guest) > before - 2 * LEAK_TOLERANCE_KIB


def test_a_full_filesystem_leaves_room_to_run_programs_and_to_trace(boot):
    guest = boot(memory=64)
    result = guest.run("cat /dev/zero > /tmp/full")
    assert result.status and "No space left" in result.output
    assert guest.check("memory-cases copy-on-write") == "ok\n"
    guest.check(f"mkdir {TRACING}/instances/new && echo 1 >{TRACING}/snapshot")
    guest.check("rm /tmp/full")
    assert meminfo(guest) > 32 * 1024


def test_trace_buffers_come_and_go_without_a_leak(guest):
    size = f"{TRACING}/buffer_size_kb"
    guest.check(f"echo 64 > {size}")
    before = meminfo(guest)
    for too_much in before // 3, 1 << 30:
        assert guest.run(f"echo {too_much} > {size}").status
    guest.check(f"echo 16384 > {size}")
    assert meminfo(guest) < before - 4 * 16000
    guest.check(f"echo 64 > {size}")
    assert meminfo(guest) > before - LEAK_TOLERANCE_KIB
    guest.check(f"echo 1408 > {size}")


@pytest.mark.layer("posix")
def test_memory_above_4_gib_is_used(boot):
    guest = boot(memory=8192)
    assert meminfo(guest, "MemTotal") > 8000 * 1024
    assert guest.check("memory-cases remapping") == "ok\n"


def test_the_initrd_is_freed_as_it_is_unpacked(boot):
    """It is more than half of RAM, so it and its contents cannot both be there."""
    guest = boot(memory=128, files={"/root/big": b"x" * (70 << 20)})
    assert guest.check("busybox stat -c %s /root/big") == f"{70 << 20}\n"
    assert meminfo(guest, "MemTotal") > 120 * 1024


def test_no_mapping_is_both_writable_and_executable(boot):
    guest = boot(cpus=1)
    entries = re.findall(r"^(ffff\w{12}): \w+ (\S+)", guest.monitor("info tlb"), re.MULTILINE)
    executable = {flags for _, flags in entries if "X" not in flags}  # QEMU's X is no-execute
    assert executable and not any("W" in flags or "U" in flags for flags in executable)


@pytest.fixture
def traced(guest):
    """The address that memory-events used, and its records as (event, {field: text})."""
    guest.check(f"cd {TRACING}; echo 0 > tracing_on; echo > trace")
    guest.check("echo 'kmem:*' 'exceptions:*' > set_event")
    pid, address = guest.check("memory-events").split()
    lines = re.findall(rf"-{pid} +\[.*?: (\w+): (.*)", guest.check("cat trace"))
    guest.check("echo > set_event; cd")
    return int(address, 16), [(event, dict(re.findall(r"(\w+)=(\S+)", text)))
                              for event, text in lines]


def test_page_fault_events_give_address_and_cause(traced):
    address, records = traced
    faults = [(event, int(fields["address"], 16) - address, fields["error_code"], fields["ip"])
              for event, fields in records if event.startswith("page_fault")]
    read, write, copy = [fault for fault in faults if 0 <= fault[1] < 2 * PAGE]
    assert read[:3] == ("page_fault_user", 1, "0x4")
    assert write[:3] == ("page_fault_user", 2, "0x7")
    assert copy == ("page_fault_kernel", PAGE, "0x2", "copy_to_user")


def test_page_events_pair_up(traced):
    _, records = traced
    zeroed = [fields for event, fields in records if event == "mm_page_alloc"
              and fields["gfp_flags"] == "GFP_HIGHUSER|__GFP_ZERO"]
    freed = [(fields["page"], fields["pfn"]) for event, fields in records
             if event == "mm_page_free"]
    assert zeroed and all((fields["page"], fields["pfn"]) in freed for fields in zeroed)


def test_heap_events_name_their_callers(traced):
    _, records = traced

    def only(kind, **wanted):
        [found] = [fields for event, fields in records if event == kind
                   and all(re.match(text, fields[key]) for key, text in wanted.items())]
        return found

    path = next(fields for event, fields in records
                if event == "kmalloc" and fields["call_site"].startswith("getname_flags+"))
    assert (path["bytes_req"], path["bytes_alloc"]) == ("4096", "4096")
    assert (path["gfp_flags"], path["node"], path["accounted"]) == ("GFP_KERNEL", "-1", "false")
    assert any(event == "kfree" and fields["call_site"].startswith("putname+")
               and fields["ptr"] == path["ptr"] for event, fields in records)

    created = only("kmem_cache_alloc", call_site="vm_object_create")
    assert created["gfp_flags"] == "GFP_KERNEL|__GFP_ZERO"
    assert only("kmem_cache_free", name="vm_object$")["ptr"] == created["ptr"]


def test_copies_of_every_length_are_exact_and_stop_at_a_mappings_end(guest):
    assert guest.check("copy-lengths") == "ok\n"


@pytest.mark.layer("probes")
def test_no_stack_shares_a_slot_of_qemus_tlb_with_the_per_cpu_data(boot):
    """The tasks live at once, so their stacks go round the 64 slots more than once."""
    guest = boot(cpus=1)
    per_cpu = int(guest.check("grep -w cpu_locals /proc/kallsyms").split()[0], 16)
    guest.check(f"echo 'p:x do_exit sp=$stack' >{TRACING}/kprobe_events")
    guest.check(f"echo 1 >{TRACING}/events/kprobes/enable")
    guest.check("for i in $(seq 150); do sleep 600 & all=\"$all $!\"; done; kill $all; wait")
    trace = guest.check(f"cat {TRACING}/trace")
    pages = {int(sp, 16) // PAGE for sp in re.findall(r"sp=(\w+)", trace)}
    assert len(pages) >= 150
    assert per_cpu // PAGE % 64 not in {page % 64 for page in pages}
