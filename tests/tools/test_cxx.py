"""The core from C++: its headers as they are shipped, and events defined and fired there."""

import itertools
import re
import shutil

import pytest

from core_dist import make_core_dist, run
from harness import PROJECT, TIMEOUT, TORTURE
from tracefs import records

KERNEL = PROJECT / "tests/tools/cxx"
STRICT = ["-Wall", "-Wextra", "-Werror", "-ffreestanding", "-fno-pie"]
CXX = [*STRICT, "-fno-exceptions", "-fno-rtti"]
TARGETS = {"gcc": ["g++"], "clang": ["clang++"],
           "gcc-i386": ["g++", "-m32", "-march=i686", "-mgeneral-regs-only"],
           "clang-i386": ["clang++", "-m32", "-march=i686", "-mgeneral-regs-only"],
           "gcc-riscv": ["riscv64-unknown-elf-g++"],
           "clang-arm64": ["clang++", "--target=aarch64-none-elf"]}
STANDARDS = ["c++17", "gnu++17", "c++20"]
KERNELS = list(itertools.product(["g++", "clang++"], ["-O0", "-O2"]))
CREATING = "#define CREATE_TRACE_POINTS\n#define TRACE_CREATE_TIMELINE\n"
USES = """
template <typename Word> void use(Word &word, const char *format)
{
    Word old = trace_acquire(word);

    trace_publish(word, old);
    trace_printk("%d", trace_swap(word, old, old));
    trace_printk(format, 1);
}

void use_all(uint64_t &wide, unsigned &narrow, const char *&pointer)
{
    use(wide, pointer), use(narrow, pointer), use(pointer, pointer);
    trace_add(wide, trace_add(narrow, 1));
}
"""


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    dist = make_core_dist(tmp_path_factory.mktemp("build"))
    (dist / "trace_port_functions.h").touch()
    return dist


def includes(dist):
    """A line for each header but the one that is a part of another."""
    return [f"#include <trace/{header.relative_to(dist / 'include/trace')}>\n"
            for header in sorted((dist / "include/trace").rglob("*.h"))
            if header.name != "atomic_fallback.h" and header.parent.name != "arch"]


@pytest.mark.parametrize("target, standard", itertools.product(TARGETS, STANDARDS) if TORTURE
                         else zip(TARGETS, ["c++17", "c++17", *["gnu++17"] * 4]))
def test_every_header_compiles_and_its_events_need_no_constructor(dist, tmp_path, target, standard):
    (tmp_path / "all.cpp").write_text("".join([CREATING, *includes(dist), USES]))
    run(tmp_path, *TARGETS[target], f"-std={standard}", *CXX, f"-I{dist}/include", f"-I{dist}",
        "-c", "all.cpp")
    assert not re.search("_GLOBAL__sub_I|__cxa_", run(tmp_path, "nm", "--quiet", "all.o"))


def test_each_header_stands_alone(dist, tmp_path):
    for number, line in enumerate(includes(dist)):
        (tmp_path / f"{number}.cpp").write_text(line)
    run(tmp_path, "g++", "-std=c++17", *CXX, f"-I{dist}/include", f"-I{dist}", "-fsyntax-only",
        *tmp_path.glob("*.cpp"))


def test_every_function_has_c_linkage(dist, tmp_path):
    flags = [*STRICT, f"-I{dist}/include", f"-I{dist}"]
    (tmp_path / "all.c").write_text("".join(includes(dist)))
    run(tmp_path, "gcc", *flags, "-fsyntax-only", "-aux-info", "declared", "all.c")
    names = set(re.findall(r"\*/ extern .*?(\w+) \(", (tmp_path / "declared").read_text()))
    (tmp_path / "all.cpp").write_text("".join(
        [*includes(dist), "void *all[] = {", *(f"(void *){name}," for name in names), "};"]))
    run(tmp_path, "g++", *flags, "-c", "all.cpp")
    assert set(run(tmp_path, "nm", "-uj", "all.o").split()) >= names > {"trace_init"}


def test_the_headers_may_be_wrapped_in_extern_c(dist, tmp_path):
    (tmp_path / "all.cpp").write_text("".join(['extern "C" {\n', *includes(dist), "}"]))
    run(tmp_path, "g++", *CXX, f"-I{dist}/include", f"-I{dist}", "-fsyntax-only", "all.cpp")


@pytest.fixture(scope="module")
def core(dist, tmp_path_factory):
    """A folder with the core as one object, and the shared events' definitions as C and as C++."""
    folder = tmp_path_factory.mktemp("core")
    (folder / "events.c").write_text('#define CREATE_TRACE_POINTS\n#include "shared.h"\n')
    shutil.copy(folder / "events.c", folder / "events.cpp")
    flags = [*STRICT, f"-I{dist}/include", f"-I{KERNEL}"]
    run(folder, "gcc", *flags, "-r", "-o", "core.o", *dist.glob("src/*.c"))
    run(folder, "gcc", *flags, "-c", "-o", "in_c.o", "events.c")
    return folder


@pytest.mark.parametrize("compiler, level", KERNELS if TORTURE else KERNELS[1:3])
def test_events_fire_from_merged_functions_and_match_those_made_in_c(dist, core, compiler, level):
    run(core, compiler, "-std=c++17", level, *CXX, f"-I{dist}/include", f"-I{KERNEL}", "-c",
        "events.cpp", *KERNEL.glob("*.cpp"))
    outputs = []
    for events in "events.o", "in_c.o":
        objects = ["kernel.o", "elsewhere.o", events]
        assert not re.search("_GLOBAL__sub_I|__cxa_", run(core, "nm", *objects))
        run(core, "gcc", "-no-pie", *objects, "core.o")
        outputs.append(re.sub(r"ID: \d+", "", run(core, "./a.out", timeout=TIMEOUT)))
    assert outputs[0] == outputs[1]
    assert "field:Kind kind;\toffset:8;\tsize:1;\tsigned:1;" in outputs[0]
    assert [record.text for record in records(outputs[0])] == [
        "submit: kind=read sector=0x7", "word: hello he 68 65", "reprinted: one {0x61}",
        "extras: 3 <42> 00000000,00000005 <%d> 00000000,00000005",
        "submit: kind=0x0 sector=urgent|0x1", "empty: nothing",
        *["plain: 1 minus one A {0x0,0x7}"] * 2]
