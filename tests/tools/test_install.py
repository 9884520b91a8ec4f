"""make install, dist and deb: what they give works with the checkout gone, for anyone, anywhere.

They run in a copy of the checkout and its build, which is then removed. Under root, the copy
belongs to an unprivileged user, who also runs every command.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import pytest

from harness import TIMEOUT, Guest, built_layers
from package import parsers
from tracefs import ROOT
from tracekern import build
from tracekern.cli import make_parser
from tracekern.headers import VERSION

NOBODY = 65534
USER = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.getuid() == 0 else {}
PATH = "/usr/bin:/bin:" + os.path.dirname(sys.executable) + ":" + os.environ["PATH"]
SUBCOMMANDS = {command.name: command for command in parsers.subcommands(make_parser())}
MARKER = "from an installation"
MARK = f"echo {MARKER} > {ROOT}/trace_marker"


def attempt(folder, *command, input="", umask=-1, **environment):
    return subprocess.run(command, cwd=folder, env={"PATH": PATH, **environment}, input=input,
                          capture_output=True, text=True, timeout=TIMEOUT, umask=umask, **USER)


def check(folder, *command, **options):
    result = attempt(folder, *command, **options)
    assert result.returncode == 0, result.stderr
    return result.stdout


def give_to_user(path):
    if USER:
        subprocess.run(["chown", "-R", f"{NOBODY}:{NOBODY}", path], check=True)
    return path


def new_folder(parent):
    return give_to_user(Path(tempfile.mkdtemp(prefix="a folder ", dir=parent)))


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def copy_checkout(target):
    """Times are kept, so make finds nothing to compile."""
    shutil.copytree(build.CHECKOUT, target, ignore=shutil.ignore_patterns(
        ".git", ".*_cache", "__pycache__", "build", os.path.basename(build.folder())))
    shutil.copytree(build.folder(), target / "build", ignore=shutil.ignore_patterns(
        "lint", "host", "fuzz", "tests", "*.new", "*.deb", "*.tar.gz"))
    return give_to_user(target)


def make(checkout, *arguments, run=check):
    # Skipping package-build keeps the tests away from apt.
    return run(checkout, "make", "-s", "-o", "package-build",
               f"LAYERS={' '.join(built_layers())}", *arguments, umask=0o077)


@pytest.fixture(scope="module")
def top():
    """Pytest's own temporary folders are closed to other users."""
    with tempfile.TemporaryDirectory(prefix="tracekern-test-") as folder:
        yield give_to_user(Path(folder))


@pytest.fixture(scope="module")
def prefixes(top):
    """A read-only prefix of each kind, none of them where it was made."""
    checkout = copy_checkout(top / "the checkout")
    make(checkout, "all", "install", "dist", "deb", f"DESTDIR={top}/the stage", "PREFIX=/it's mine")
    (checkout / f"build/tracekern-{VERSION}.tar.gz").rename(top / "dist.tar.gz")
    architecture = check(top, "dpkg", "--print-architecture").strip()
    (checkout / f"build/tracekern_{VERSION}_{architecture}.deb").rename(top / "the.deb")
    shutil.rmtree(checkout)
    check(top, "tar", "-xf", "dist.tar.gz")
    check(top, "dpkg-deb", "-x", "the.deb", "the deb")
    found = {"install": top / "the stage/it's mine", "dist": top / f"tracekern-{VERSION}",
             "deb": top / "the deb/usr"}
    check(top, "chmod", "-R", "a-w", *found.values())
    return found


@pytest.fixture
def work(top):
    return new_folder(top)


@pytest.fixture(scope="module")
def ram(top):
    guest = Guest(cpus=1, memory=64, tools=False)
    try:
        guest.check(MARK)
        guest.dump_memory(top / "the ram")
    finally:
        guest.close()
    return give_to_user(top / "the ram")


@pytest.fixture(scope="module")
def recording(top):
    script = f"{MARK}; trace-cmd extract >&2 && cat trace.dat"
    (top / "the trace.dat").write_bytes(subprocess.check_output(
        [sys.executable, Path(build.CHECKOUT, "tracekern"), "exec", "--with", "trace-cmd", script],
        timeout=TIMEOUT))
    return give_to_user(top / "the trace.dat")


class User:
    """Has a use_NAME method for each subcommand, and reaches the command through a link."""

    def __init__(self, prefix, top, ram, recording):
        self.prefix, self.ram, self.recording = prefix, ram, recording
        self.folder = new_folder(top)
        self.link = new_folder(top) / "a link"
        self.link.symlink_to(prefix / "bin/tracekern")

    def tracekern(self, *arguments, **options):
        return check(self.folder, self.link, *arguments, **options)

    def report(self, file):
        return check(self.folder, "trace-cmd", "report", "-i", file)

    def use_run(self):
        assert "answer 42" in self.tracekern("run", input="echo answer $((6 * 7))\n")

    def use_exec(self):
        assert self.tracekern("exec", "echo $((6 * 7))") == "42\n"

    def use_module(self):
        sample = self.prefix / "share/doc/tracekern/samples/modules/sched-switch-sample.c"
        self.tracekern("module", sample, "-o", "mine.ko")
        assert "mine" in self.tracekern("exec", "--copy", "mine.ko", "insmod mine.ko && lsmod")

    def use_list(self):
        assert "sched_switch" in self.tracekern("list")

    def use_record(self):
        self.tracekern("record", "-e", "sched:*", "-o", "my trace.dat", "--", "sh", "-c", MARK)
        assert MARKER in self.report("my trace.dat")

    def use_attach(self):
        self.tracekern("attach", self.ram, "--timeout", "0.01", "-o", "my live.dat")
        assert MARKER in self.report("my live.dat")

    def use_export(self):
        self.tracekern("export", self.recording, "-o", "my trace.json")
        assert MARKER in str(json.loads((self.folder / "my trace.json").read_text()))

    def use_view(self):
        """KernelShark is a mock here, which shows what it was given."""
        viewer = self.link.with_name("kernelshark")
        viewer.write_text('#!/bin/sh\nexec trace-cmd report "$@"\n')
        viewer.chmod(0o755)
        assert MARKER in self.tracekern("view", self.recording, DISPLAY="unused",
                                        PATH=f"{viewer.parent}:{PATH}")

    def use_decode(self):
        """On a copy, since the checkout may be closed to other users."""
        capture = Path(shutil.copy(Path(__file__).parent / "data/version1.capture", self.folder))
        self.tracekern("decode", give_to_user(capture), "-o", "my.dat")
        assert "number=0" in self.report("my.dat")

    def use_recover(self):
        self.tracekern("recover", self.ram, "-o", "my crash.dat")
        assert MARKER in self.report("my crash.dat")


@pytest.fixture(scope="module", params=["install", "dist", "deb"])
def user(request, prefixes, top, ram, recording):
    return User(prefixes[request.param], top, ram, recording)


@pytest.mark.layer("modules", only=["module"])
@pytest.mark.parametrize("name", SUBCOMMANDS)
def test_every_subcommand_works(user, name):
    assert hasattr(user, f"use_{name}"), f"User needs a method that exercises {name}"
    getattr(user, f"use_{name}")()


def test_the_command_starts_from_bytecode_and_tells_its_version(user):
    result = attempt(user.folder, user.link, "--version", PYTHONVERBOSE="1")
    assert result.stdout == f"tracekern {VERSION}\n"
    loaded = re.findall(r"^# code object from (.*/tools/tracekern/.*)$", result.stderr, re.M)
    assert loaded and all(str(user.prefix) in path and ".pyc" in path for path in loaded)


def test_the_installed_iso_is_the_builds(user):
    iso = user.prefix / "lib/tracekern/guest" / build.ISO
    assert iso.read_bytes() == build.read_product(build.ISO)


def test_everyone_may_read_an_installation_whatever_the_umask(prefixes):
    assert {path.stat().st_mode & 0o777 for path in prefixes["install"].rglob("*")} == {
        0o444, 0o555}


def test_root_owns_what_is_in_the_archives(prefixes, top):
    data = subprocess.check_output(["dpkg-deb", "--fsys-tarfile", top / "the.deb"])
    for content in data, (top / "dist.tar.gz").read_bytes():
        with tarfile.open(fileobj=io.BytesIO(content)) as archive:
            assert {(each.uid, each.gid, each.mode) for each in archive if not each.issym()} == {
                (0, 0, 0o644), (0, 0, 0o755)}


def test_the_deb_names_its_needs_and_sums_its_files(prefixes, top, work):
    assert check(top, "dpkg-deb", "-f", "the.deb", "Version") == f"{VERSION}\n"
    depends = check(top, "dpkg-deb", "-f", "the.deb", "Depends")
    needs = {"python3", "qemu-system-x86", "gcc-x86-64-linux-gnu", "libtracecmd1", "libglib2.0-0"}
    assert needs <= set(re.split(r"[,\s]", depends))
    check(top, "dpkg-deb", "-e", "the.deb", work / "control")
    summed = check(top / "the deb", "md5sum", "-c", work / "control/md5sums")
    assert set(re.findall("(.*): OK", summed)) == files_in(top / "the deb") - {"usr/bin/tracekern"}


def test_the_man_page_has_every_subcommand_and_option(prefixes):
    result = attempt(prefixes["install"], "groff", "-man", "-ww", "-Tutf8", "-P-cbou",
                     "share/man/man1/tracekern.1")
    assert (result.returncode, result.stderr) == (0, "")
    sections = dict(re.findall(r"^   (\w+)\n((?:(?: {4}.*)?\n)*)", result.stdout, re.M))
    assert sections.keys() == SUBCOMMANDS.keys()
    for name, command in SUBCOMMANDS.items():
        options = set(re.findall(r"--[\w-]+", command.parser.format_usage()))
        assert options <= set(re.findall(r"--[\w-]+", sections[name]))


@pytest.mark.parametrize("line, offered", [
    ("", list(SUBCOMMANDS)),
    ("mo", ["module"]),
    ("--v", ["--version"]),
    ("exec --cpus 2 --me", ["--memory"]),
    ("exec --cpus ", []),
    ("exec --copy ", ["files"]),
    ("exec --copy = a", ["files"]),
    ("exec -- --c", []),
    ("module a", ["files"]),
])
def test_bash_completes(prefixes, line, offered):
    script = """
        . share/bash-completion/completions/tracekern
        compopt() { echo files; }
        COMP_WORDS=(tracekern "$@") COMP_CWORD=$#
        read -r _ _ function _ < <(complete -p tracekern)
        $function tracekern "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}"
    """
    printed = check(prefixes["install"], "bash", "-c", script, "-", *line.split(" "))
    assert printed.split() == offered


@pytest.fixture(scope="module")
def checkout(top):
    return copy_checkout(top / "another checkout")


def test_an_upgrade_and_uninstall_remove_exactly_what_was_installed(checkout, work):
    dropped = checkout / "docs/dropped.md"
    dropped.write_text("only in the older version")
    dropped.chmod(0o644)
    make(checkout, "install", f"PREFIX={work}")
    assert "share/doc/tracekern/docs/dropped.md" in files_in(work)
    own = {"bin/other", "share/doc/tracekern/notes"}
    check(work, "touch", *own)
    dropped.unlink()
    make(checkout, "install", f"PREFIX={work}")
    assert "share/doc/tracekern/docs/dropped.md" not in files_in(work)

    (work / "lib/tracekern/guest" / build.KERNEL).unlink()
    assert attempt(work, "bin/tracekern", "exec", "true").stderr.endswith(
        "is missing: install tracekern again\n")
    make(checkout, "uninstall", f"PREFIX={work}")
    assert files_in(work) == own and not (work / "lib/tracekern").exists()


@pytest.mark.parametrize("goal, preparation, complaint", [
    ("install", "mkdir -m 555 share", "cannot write in .*/share: use sudo"),
    ("install", "mkdir -p lib/tracekern; touch lib/tracekern/mine", "did not put there"),
    ("uninstall", "mkdir bin; touch bin/tracekern", "has put nothing in"),
])
def test_a_refusal_is_one_line_and_changes_nothing(checkout, work, goal, preparation, complaint):
    check(work, "sh", "-c", preparation)
    before = set(work.rglob("*"))
    result = make(checkout, goal, f"PREFIX={work}", run=attempt)
    assert re.fullmatch(f"{goal}: .*{complaint}.*\nmake: .*\n", result.stderr)
    assert result.returncode != 0 and set(work.rglob("*")) == before
