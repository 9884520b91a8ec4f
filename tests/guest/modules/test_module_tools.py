"""./tracekern module, the guest's module utilities, the samples, and the manual's page on them."""

import os
import re
import shutil
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import pytest

from harness import TIMEOUT, Guest
from tracefs import ROOT, records
from tracekern import build

PROJECT = Path(build.CHECKOUT)
INSTALLED = "/lib/modules/$(uname -r)"
PAIR = "tracepoint-sample", "tracepoint-probe-sample"

MODULE = """
#include <kernel/module.h>
{declarations}
static int start(void) {{ {body}; return 0; }}
static void stop(void) {{ }}
module_init(start);
module_exit(stop);
MODULE_LICENSE("GPL");
"""

# The declarations and the init of each module that the tests install beside the samples.
FAMILY = {
    "base": ("int base = 40; EXPORT_SYMBOL(base);", ""),
    "mid-dle": ("extern int base; int middle(void) { return base + 2; } "
                "EXPORT_SYMBOL_GPL(middle);", ""),
    "top": ('int middle(void); static int err; module_param(err, int, 0); '
            'static char *who = "nobody"; module_param(who, charp, 0);',
            'pr_info("top: %d for %s", middle(), who); if (err) return -err'),
    "orphan": ("void nowhere(void);", "nowhere()"),
    "hen": ("extern int egg; int hen; EXPORT_SYMBOL(hen);", "hen = egg"),
    "egg": ("extern int hen; int egg; EXPORT_SYMBOL(egg);", "egg = hen"),
}


def source(declarations="", body=""):
    return MODULE.format(declarations=declarations, body=body)


def tracekern(folder, *arguments, checkout=PROJECT, **environment):
    return subprocess.run([sys.executable, checkout / "tracekern", *arguments], cwd=folder,
                          env={**os.environ, "TRACEKERN_BUILD": build.folder(), **environment},
                          capture_output=True, text=True, timeout=TIMEOUT)


def compile_module(folder, *arguments, **options):
    result = tracekern(folder, "module", *arguments, **options)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def loaded(guest):
    return guest.check("cut -d ' ' -f 1 /proc/modules").split()


@pytest.fixture(scope="module")
def family(tmp_path_factory):
    folder = tmp_path_factory.mktemp("family")
    for name, parts in FAMILY.items():
        (folder / f"{name}.c").write_text(source(*parts))
        compile_module(folder, f"{name}.c")
    (folder / "cut.ko").write_bytes((folder / "base.ko").read_bytes()[:-100])
    (folder / "empty.ko").touch()
    return {f"/root/{module.name}": module for module in folder.glob("*.ko")}


@pytest.fixture(scope="module")
def machine(family):
    booted = Guest(files=family)
    booted.check(f"cp *.ko {INSTALLED}")
    yield booted
    booted.close()


@pytest.fixture
def guest(machine):
    """Has FAMILY installed, no module loaded and an empty log."""
    machine.check("for name in $(cut -d ' ' -f 1 /proc/modules); do rmmod $name; done; dmesg -C")
    return machine


# The host command.

def test_several_files_with_awkward_paths_make_one_module_from_the_sdk_alone(tmp_path):
    checkout, sources, work = (tmp_path / name for name in ("the tool", "the sources", "the work"))
    shutil.copytree(PROJECT / "tools/tracekern", checkout / "tools/tracekern")
    shutil.copytree(PROJECT / "include", checkout / "include")
    shutil.copy(PROJECT / "tracekern", checkout)
    shutil.copytree(build.product("sdk"), tmp_path / "the build/sdk")
    sources.mkdir()
    work.mkdir()
    (sources / "answer.h").write_text("int answer(void);\n")
    (sources / "my first-one.c").write_text(
        source("#include <answer.h>", 'pr_info("%s says %d", KBUILD_MODNAME, answer())'))
    (work / "-more.c").write_text("#include <kernel/module.h>\nint answer(void) { return 42; }\n")
    compile_module(work, sources / "my first-one.c", "./-more.c", checkout=checkout,
                   TRACEKERN_BUILD=str(tmp_path / "the build"))
    assert sorted(os.listdir(work)) == ["-more.c", "my first-one.ko"]
    result = tracekern(work, "exec", "--copy", "my first-one.ko", "insmod my*.ko && dmesg")
    assert "my_first_one says 42" in result.stdout


@pytest.mark.parametrize("declarations, body, complaint", [
    ("#include <trace/events/sched.h>\nstatic void probe(void *data, int wrong) { }",
     "register_trace_sched_switch(probe, NULL)", "incompatible-pointer-types"),
    ("", "undeclared()", "implicit-function-declaration"),
    ("#include <stdio.h>", "", "stdio.h"),
], ids=["wrong prototype", "undeclared function", "host header"])
def test_a_failed_build_leaves_no_module(tmp_path, declarations, body, complaint):
    (tmp_path / "bad.c").write_text(source(declarations, body))
    (tmp_path / "bad.ko").write_text("from an earlier build")
    result = tracekern(tmp_path, "module", "bad.c")
    assert result.returncode == 125 and complaint in result.stderr
    assert re.search(r"\ntracekern: bad.ko was not built: \S*gcc failed\n$", result.stderr)
    assert os.listdir(tmp_path) == ["bad.c"]


def test_a_warning_does_not_stop_the_build_and_the_output_names_the_module(tmp_path):
    (tmp_path / "sloppy.c").write_text(source(body="int unused"))
    result = tracekern(tmp_path, "module", "sloppy.c", "-o", "other-name.ko")
    assert result.returncode == 0 and "unused-variable" in result.stderr
    assert b"name=other_name\0" in (tmp_path / "other-name.ko").read_bytes()


@pytest.mark.parametrize("arguments, environment, status, complaint", [
    ([], {}, 2, "FILE.c"),
    (["absent.c"], {}, 125, "absent.c: No such file"),
    (["good.ko"], {}, 2, "expected a C file"),
    (["good.c", "-o", "good.c"], {}, 2, "must end in .ko"),
    (["good.c", "-o", "absent/good.ko"], {}, 125, "absent: no such folder"),
    (["good.c"], {"CROSS_COMPILE": "absent-"}, 125, "absent-gcc is missing"),
    (["good.c"], {"TRACEKERN_BUILD": "absent"}, 125, "run make"),
])
def test_a_mistake_gets_one_line(tmp_path, arguments, environment, status, complaint):
    (tmp_path / "good.c").write_text(source())
    result = tracekern(tmp_path, "module", *arguments, **environment)
    assert result.returncode == status
    assert re.fullmatch(f"tracekern: .*{complaint}.*\n", result.stderr)
    assert os.listdir(tmp_path) == ["good.c"]


def test_the_version_magic_follows_the_headers_and_not_their_place(tmp_path):
    def magic(folder, text):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "one.h").write_text(text)
        subprocess.run([sys.executable, PROJECT / "tools/make_sdk.py", "sdk", "magic.c", "1.0",
                        f"-I{folder}"], cwd=tmp_path, check=True)
        found = re.search(r'"1\.0 \w+"', (tmp_path / "magic.c").read_text())[0]
        assert (tmp_path / "sdk/cflags").read_text() == f"-DMODULE_VERMAGIC={found}\n"
        return found

    assert magic("here", "int a;") == magic("there", "int a;") != magic("changed", "long a;")


def test_the_manual_lists_exactly_the_public_exports():
    exports = (PROJECT / "kernel/module/exports.c").read_text()
    manual = (PROJECT / "docs/modules.md").read_text()
    rows = re.findall(r"^\|.*\|(.*)\|$", manual.split("## What is exported")[1], re.MULTILINE)
    public = exports.split("exports[] =")[1].split("/* Internal:")[0]
    exported = re.findall(r"\bEXPORT(?:_AS)?\((\w+)", public)
    assert exported and sorted(re.findall(r"`(\w+)`", " ".join(rows))) == sorted(exported)


# The utilities.

def test_modprobe_loads_and_removes_what_a_module_needs(guest):
    assert guest.check("modprobe top who='you and me'") == ""
    assert "top: 42 for you and me" in guest.check("dmesg")
    assert re.fullmatch(r"Module +Size +Used by\ntop +\d+  0\nmid_dle +\d+  1 top\n"
                        r"base +\d+  1 mid_dle\n", guest.check("lsmod"))
    assert guest.check("modprobe top && modprobe mid-dle") == ""
    assert guest.check("modprobe -r top && modprobe -r top") == ""
    assert loaded(guest) == []


def test_a_module_in_use_stays_and_its_user_is_named(guest):
    guest.check("modprobe top")
    assert guest.run("modprobe -r base") == ("modprobe: base is in use by mid_dle\n", 1)
    assert loaded(guest) == ["top", "mid_dle", "base"]


def test_a_failed_modprobe_takes_out_only_what_it_loaded(guest):
    output, status = guest.run("modprobe base; modprobe top err=19")
    assert status == 1 and "top.ko: No such device" in output
    assert loaded(guest) == ["base"]


@pytest.mark.parametrize("command, complaint", [
    ("modprobe absent", r"modprobe: absent is not in /lib/modules/\S+\n"),
    ("modprobe -r absent", r"modprobe: absent is not in /lib/modules/\S+\n"),
    ("modprobe ./base.ko", r"modprobe: ./base.ko: .*insmod.*\n"),
    ("modprobe hen", r"modprobe: hen depends on itself.*\n"),
    ("modprobe orphan", r"modprobe: \S+/orphan.ko: Unknown symbol.*\n.*nowhere.*\n"),
    ("modprobe cut", r"modprobe: \S+/cut.ko: .*\n.+\n"),
    ("modprobe top err=many", r"modprobe: \S+/top.ko: Invalid argument\n.*many.*\n"),
    ("insmod top.ko", r"insmod: top.ko: Unknown symbol.*\n.*middle.*\n"),
    ("insmod absent.ko", r"insmod: absent.ko: No such file or directory\n"),
    ("rmmod base", r"rmmod: base is not loaded\n"),
])
def test_a_refusal_says_why(guest, command, complaint):
    guest.run("insmod empty.ko")  # Its cause is in the log, and must not be shown again.
    output, status = guest.run(command)
    assert status == 1 and re.fullmatch(complaint, output)
    assert loaded(guest) == []


def test_insmod_takes_parameters_and_rmmod_takes_any_spelling(guest):
    guest.check("insmod base.ko && insmod mid-dle.ko && insmod top.ko err=0 who=me")
    assert "top: 42 for me" in guest.check("dmesg")
    assert guest.run("insmod base.ko").status == 1
    assert guest.run("rmmod /root/top.ko absent mid-dle base") == (
        "rmmod: absent is not loaded\n", 1)
    assert loaded(guest) == []


def test_busybox_loads_lists_and_removes(guest):
    output = guest.check_busybox(
        "set -e; insmod base.ko; insmod mid-dle.ko; insmod top.ko who=busybox; lsmod; dmesg\n"
        "rmmod top mid-dle base")
    assert re.search(r"^base +\d+ +1 mid_dle$", output, re.MULTILINE)
    assert "top: 42 for busybox" in output
    assert loaded(guest) == []


# The samples.

@pytest.mark.parametrize("loading", permutations(PAIR))
@pytest.mark.parametrize("removal", permutations(PAIR))
def test_the_probe_sample_sees_the_tracepoint_sample_in_any_order(guest, loading, removal):
    for name in loading:
        guest.check(f"modprobe {name}")
    assert guest.run("cat /proc/tracepoint-sample") == (
        "cat: /proc/tracepoint-sample: Operation not permitted\n", 1)
    assert guest.check(f"rmmod {' '.join(removal)}") == ""
    assert re.fullmatch(r"\[.*\] tracepoint-probe-sample: cat \(pid \d+\) opened "
                        r"/proc/tracepoint-sample, count=1\n", guest.check("dmesg"))
    assert loaded(guest) == []
    assert "No such file" in guest.run("cat /proc/tracepoint-sample").output


def test_the_event_sample_prints_every_field(guest):
    guest.check(f"modprobe trace-events-sample && echo sample_message > {ROOT}/set_event")
    guest.check("echo route 66 > /proc/trace-events-sample")
    assert [record.text for record in records(guest.check(f"cat {ROOT}/trace"))] == [
        "sample_message: writer=sh text=route 66 word=route length=8 (even) flags=SPACE|DIGIT "
        "bytes=9 first=0x72 sender=sample_write [trace_events_sample]"]
    assert guest.run("seq 100 > /proc/trace-events-sample").status == 1


@pytest.mark.parametrize("parameter, counted", [("", True), ("pid=$$", True), ("pid=99999", False)])
def test_the_scheduler_sample_counts_switches(guest, parameter, counted):
    # On one CPU, a shell must give way to its child.
    output = guest.check(f"taskset 1 sh -c 'modprobe sched-switch-sample {parameter}; /bin/true; "
                         "cat /proc/sched-switch-sample'")
    counts = re.fullmatch(r"cpu0 (\d+)\ncpu1 (\d+)\n", output).groups()
    assert any(map(int, counts)) == counted
