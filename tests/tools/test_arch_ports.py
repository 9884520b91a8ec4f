"""The core's arch/: patched sites, waiting for probes and call graphs, in patched_kernel/."""

import re
import subprocess

import pytest

from command import report, tracekern
from core_dist import DIVISION, call_graph, instructions_at_sites, make_core_dist, run
from harness import PROJECT, TIMEOUT, TORTURE

KERNEL = PROJECT / "tests/tools/patched_kernel"
STATUSES = dict(zip(range(3, 13, 2), re.findall(
    r"[A-Z_]{2,}", re.search(r"enum status \{[^}]*", (KERNEL / "kernel.c").read_text())[0])))
X86 = ["-mgeneral-regs-only", "-fpatchable-function-entry=5"]
RISCV = ["-mabi=lp64", "-mcmodel=medany", "-fpatchable-function-entry=4"]
BUILDS = {
    "x86_64": ["gcc", "-O2", "-mno-red-zone", *X86],
    "i386": ["gcc", "-Os", "-m32", "-march=i686", *X86],
    "riscv": ["riscv64-unknown-elf-gcc", "-Os", "-march=rv64imac_zicsr", *RISCV],
    "x86_64-clang": ["clang", "-O2", "-mno-red-zone", *X86],
    "x86_64-cet": ["gcc", "-O2", "-mno-red-zone", "-fcf-protection=branch", *X86],
    "i386-no-inline": ["gcc", "-Os", "-fno-inline", "-m32", "-march=i686", *X86],
    "i386-i586": ["gcc", "-O2", "-m32", "-march=i586", *X86],
    "i386-clang": ["clang", "-O2", "-m32", "-march=i686", *X86],
    "riscv-uncompressed": ["riscv64-unknown-elf-gcc", "-O2", "-march=rv64ima_zicsr", *RISCV],
    "riscv-clang": ["clang", "--target=riscv64", "-fuse-ld=lld", "-mno-relax", "-O2",
                    "-march=rv64imac", *RISCV],
}
QUICK_BUILDS = ["x86_64", "riscv"]  # The i386 sample has the third.
PC = ["qemu-system-x86_64", "-device", "isa-debug-exit,iobase=0xf4,iosize=4", "-machine", "pc"]
VIRT = ["qemu-system-riscv64", "-bios", "none", "-machine", "virt,aclint=on"]


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    return make_core_dist(tmp_path_factory.mktemp("build"))


def build(dist, folder, name, *flags):
    """Compiles every file with the same flags."""
    arch, text = ("riscv", "0x80000000") if "riscv" in name else ("x86", "0x400000")
    (folder / "division.c").write_text(DIVISION)
    sources = [KERNEL / f"start_{arch}.S", KERNEL / "kernel.c", "division.c",
               PROJECT / "samples/riscv/string.c", *dist.glob("src/*.c"),
               *dist.glob("function/*.c"),
               dist / "src/filter/glob.c", dist / "src/trigger/snapshot_hold.c",
               dist / "ready/defaults.c", dist / f"arch/{arch}.c"]
    for source in sources:  # one at a time, which a compiler cache can serve
        run(folder, *(flag for flag in BUILDS[name] if "fuse-ld" not in flag), "-Wall", "-Wextra",
            "-Werror", "-Wno-unused-parameter", "-ffreestanding", "-fno-pie",
            "-DTRACE_WITH_FUNCTIONS=1", f"-I{KERNEL}", f"-I{dist}/include", f"-I{dist}/arch",
            *flags, "-c", source)
    run(folder, *BUILDS[name], "-w", "-nostdlib", "-static", "-Wl,--build-id=none",
        f"-Wl,--defsym=TEXT={text}", "-T",
        KERNEL / "link.ld", *folder.glob("*.o"), "-o", "kernel.elf")


def boot(folder, name):
    image = "kernel.elf"
    if "x86_64" in name:  # QEMU's multiboot loader takes only 32-bit files.
        run(folder, "objcopy", "-O", "elf32-i386", "kernel.elf", image := "kernel32.elf")
    *qemu, machine = VIRT if "riscv" in name else PC
    status = subprocess.run([
        *qemu, f"{machine},memory-backend=ram", "-smp", "3", "-m", "16M", "-object",
        "memory-backend-file,id=ram,size=16M,share=on,mem-path=ram", "-nic", "none", "-nodefaults",
        "-display", "none", "-no-reboot", "-kernel", image], cwd=folder, timeout=TIMEOUT).returncode
    return STATUSES.get(status, status)


@pytest.fixture(scope="module", params=BUILDS if TORTURE else QUICK_BUILDS)
def kernel(request, dist, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    build(dist, folder, request.param)
    return folder, boot(folder, request.param)


@pytest.fixture(scope="module")
def recording(kernel):
    result = tracekern("recover", "ram", "--elf", "kernel.elf", "-o", "trace.dat", cwd=kernel[0])
    assert result.returncode == 0, result.stderr
    return kernel[0] / "trace.dat"


def test_cpus_run_through_patching_and_no_probe_outlives_its_wait(kernel):
    assert kernel[1] == "PASSED"


def test_a_disabled_tracepoint_is_one_nop(kernel):
    found = instructions_at_sites(kernel[0] / "kernel.elf")
    assert len(found) >= 2 and set(found) in (
        {(5, "nopl")}, {(4, "nop")}, {(5, "data16 data16 data16 xchg")})


def test_the_graph_follows_tasks_and_tail_calls_and_has_none_of_the_tracer(recording):
    """A string field may call memset and memcpy, which are the kernel's own."""
    assert re.sub(r" *mem(set|cpy)\(\);\n", "", call_graph(report(recording), cpu=0)) == """\
first_task() {
  yield() {
second_task() {
  wide();
  yield() {
  }
  work() {
    weigh();
    large();
    tail() {
      wide();
    }
    fire() {
step: cpu=0
    }
  }
}
"""


def test_a_second_tracer_sees_real_callers_and_the_functions_own_flags(recording):
    calls = re.findall(r"(?m)^calls:.* 0(\S{4,5}) .* function: +(\w+) <-- (\w+)",
                       run(recording.parent, "trace-cmd", "report", "-l", "-O", "parent",
                           "-O", "ftrace:indent=0", recording))
    assert {("weigh", "work"), ("large", "work"), ("wide", "second_task")} <= {
        (function, caller) for _, function, caller in calls}
    assert not any("trampoline" in caller for _, _, caller in calls)  # as after a tail call
    assert {flags.strip(".") for flags, _, _ in calls} == {""}


def test_attach_names_the_same_graph(recording, tmp_path):
    result = tracekern("attach", "ram", "--elf", "kernel.elf", "--timeout", "0.1", "-o",
                       tmp_path / "live.dat", cwd=recording.parent)
    assert result.returncode == 0, result.stderr
    assert call_graph(report(tmp_path / "live.dat"), cpu=0) == call_graph(report(recording), cpu=0)


def test_a_file_that_gives_no_names_is_refused_in_one_line(kernel, tmp_path):
    whole = (kernel[0] / "kernel.elf").read_bytes()
    for contents, reason in [(b"", b"not a little-endian ELF"), (whole[:-200], b"damaged"),
                             ((kernel[0] / "kernel.o").read_bytes(), b"linked, unstripped")]:
        (tmp_path / "bad").write_bytes(contents)
        result = tracekern("recover", kernel[0] / "ram", "--elf", "bad", cwd=tmp_path)
        assert (result.returncode, result.stderr.count(b"\n")) == (125, 1)
        assert reason in result.stderr and [path.name for path in tmp_path.iterdir()] == ["bad"]


def test_the_pages_examples_compile(dist, tmp_path):
    blocks = re.findall(r"(?ms)^```c .*?\n(.*?)^```",
                        (PROJECT / "docs/porting-fast.md").read_text())
    (tmp_path / "examples.c").write_text("".join(blocks))
    run(tmp_path, *BUILDS["x86_64"], "-Wall", "-Werror", "-DTRACE_WITH_FUNCTIONS=1", f"-I{KERNEL}",
        f"-I{dist}/include", f"-I{dist}/arch", "-c", "examples.c")
    assert {"graph_start", "trace_port_current_returns"} <= {
        *run(tmp_path, "nm", "examples.o").split()}


if TORTURE:
    @pytest.mark.parametrize("name", QUICK_BUILDS)
    def test_entries_that_are_too_short_are_refused(dist, tmp_path, name):
        build(dist, tmp_path, name, "-fpatchable-function-entry=3")
        assert boot(tmp_path, name) == "REFUSED"
