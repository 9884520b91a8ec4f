"""The manual: its examples work, its links lead somewhere, and its tables are the code's."""

import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import manual
from harness import ALL_LAYERS, TIMEOUT
from manual import PAGES, PROJECT, Block
from package.parsers import arguments, subcommands
from tracekern import build, cli, disk

CONTINUATION_PROMPT = r"\n[^\n]*> "
# The porting guide ships with the core, whose own tests follow it.
MARKED = [page for page in PAGES if not page.startswith("docs/porting")]
RUNNABLE = [pytest.param(page, marks=pytest.mark.layer(*manual.layers(page))) for page in PAGES
            if any(block.mark in ("sh host", "sh guest") for block in manual.blocks(page))]


class Reader:
    """Follows one page from the top, with one folder on the host and one guest at a time."""

    def __init__(self, boot, folder):
        self._boot = boot
        self._folder = folder
        self._guest = None
        self._machine = {}
        self._output = ""
        (folder / "tracekern").symlink_to(PROJECT / "tracekern")
        (folder / "build").symlink_to(Path(build.product(build.INITRAMFS)).parent)

    def follow(self, block):
        if block.kind == "file":
            (self._folder / block.name).write_text(block.text)
        elif block.kind == "output":
            assert block.shows(self._output), f"{block.place}: the output was\n{self._output}"
        else:
            self._output = ""
            if run := {"host": self._on_host, "guest": self._in_guest}.get(block.kind):
                for command in block.commands():
                    comment = command.partition(" # ")[2]
                    output, status = run(command, comment)
                    assert bool(status) == ("fails" in comment), (
                        f"{block.place}: status {status} from {command}\n{output}")
                    self._output += output

    def _on_host(self, command, _comment):
        if command.startswith("./tracekern run"):
            self._choose_machine(shlex.split(command, comments=True)[1:])
        result = subprocess.run(["sh", "-c", command], cwd=self._folder, timeout=TIMEOUT,
                                stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.STDOUT, text=True, errors="replace")
        return result.stdout, result.returncode

    def _choose_machine(self, arguments):
        options = cli.make_parser().parse_args(arguments)
        self._machine = {
            "cpus": options.cpus or 2, "memory": options.memory, "programs": options.programs,
            "append": f"quiet {options.append}",
            "files": {f"/root/{Path(path).name}": self._folder / path for path in options.copy}}
        if options.disk:
            self._machine["qemu_arguments"] = disk.qemu_arguments(str(self._folder / options.disk),
                                                                  options.disk_iops)
        if self._guest:
            self._guest.close()
            self._guest = None

    def _in_guest(self, command, comment):
        guest = self._guest = self._guest or self._boot(tools=False, **self._machine)
        *first, last = command.splitlines()
        for line in first:
            guest.send(line + "\n")
            guest.expect(CONTINUATION_PROMPT)
        guest.start(last)
        if "Ctrl-C" not in comment:
            return guest.finish()
        start = guest.expect(r"\n")
        guest.send("\x03")
        rest, status = guest.finish()
        return start + rest, 0 if status == 128 + signal.SIGINT else status


@pytest.mark.parametrize("page", RUNNABLE)
def test_the_examples_do_what_the_page_says(page, boot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    reader = Reader(boot, tmp_path)
    for block in manual.blocks(page):
        reader.follow(block)


@pytest.mark.parametrize("page", MARKED)
def test_every_code_block_is_run_or_marked(page):
    assert not re.findall(r"^ *(?:```|~~~).*|(?<=\n\n)(?: {4}|\t).*", manual.prose(page), re.M)
    blocks = manual.blocks(page)
    for index, block in enumerate(blocks):
        if block.kind == "output":
            assert index and blocks[index - 1].kind in ("host", "guest"), block.place
        elif block.kind == "file":
            assert any(later.kind == "host" and block.name in later.text
                       for later in blocks[index:]), block.place
        elif block.kind == "test":
            assert page in next(PROJECT.glob(f"tests/**/{block.name}")).read_text(), block.place


def test_few_examples_are_not_run():
    marks = [block.mark for page in MARKED for block in manual.blocks(page)]
    run = marks.count("sh host") + marks.count("sh guest")
    assert sum(mark.endswith("not-run") for mark in marks) <= run / 4


@pytest.mark.parametrize("page", PAGES)
def test_links_and_anchors_lead_somewhere(page):
    for path, anchor in manual.links(page):
        assert path.exists()
        assert not anchor or anchor in manual.anchors(path), f"{path.name}#{anchor}"


@pytest.mark.parametrize("page", PAGES)
def test_the_sources_that_a_page_names_exist(page):
    named = re.findall(r"`((?:arch|fs|include|iso|kernel|samples|tests|tools|user)/[\w./*-]*)`",
                       manual.prose(page))
    roots = [PROJECT] if page in MARKED else [PROJECT, PROJECT / "ports"]
    missing = [path for path in named
               if not any(any(root.glob(path.rstrip("/"))) for root in roots)]
    assert [path for path in missing if "NAME" not in path] == []


def words_in_code(*pages):
    """The file names and options that some pages have between backquotes or in a code block."""
    code = [each for page in pages for each in (*re.findall("`(.*?)`", manual.prose(page)),
                                                *(block.text for block in manual.blocks(page)))]
    return set(re.findall(r"[\w-]+", " ".join(code)))


def test_every_tracing_file_and_utility_is_described(guest):
    files = guest.check("cd /sys/kernel/debug; ls -1d * tracing/* tracing/options/* "
                        "tracing/per_cpu/cpu0/* tracing/events/sched/sched_switch/*").split()
    assert {Path(path).name for path in files} <= words_in_code(
        "docs/tracing.md", "docs/filters.md", "docs/histograms.md", "docs/functions.md",
        "docs/probes.md", "docs/latency-tracers.md")
    assert set(guest.check("ls -1 /bin").split()) <= words_in_code("docs/shell.md")


def test_every_subcommand_and_option_is_described():
    described = words_in_code("docs/host-command.md", "docs/recording.md", "docs/viewing.md",
                              "docs/recovery.md") | {"--help"}
    for name, _, parser in subcommands(cli.make_parser()):
        assert name in described
        for spellings in filter(None, (each.option_strings for each in arguments(parser))):
            assert described.intersection(spellings), f"{name} {spellings}"


def test_the_functions_that_the_architecture_names_exist():
    symbols = subprocess.check_output(["readelf", "--string-dump=.debug_str", "--syms", "--wide",
                                       build.product(build.KERNEL)], text=True)
    named = re.findall(r"`([a-z_]\w*)\(", manual.prose("docs/architecture.md"))
    # The linker keeps a string that ends another only as that one's tail.
    assert named and [name for name in named if f"{name}\n" not in symbols] == []


def test_the_readme_lists_every_page():
    assert {PROJECT / page for page in PAGES[1:]} <= {path for path, _ in manual.links("README.md")}


def test_the_readmes_count_is_the_one_that_is_measured():
    count, = re.findall(r"takes (\d+) instructions", manual.source("README.md"))
    assert re.search(rf"^\| `event` \|[^|]*\|[^|]*\| {count} \|",
                     manual.source("docs/performance.md"), re.M)


@pytest.mark.layer(*ALL_LAYERS)
def test_the_tables_of_events_and_system_calls_are_up_to_date(tmp_path):
    subprocess.run([sys.executable, PROJECT / "tools/gen_tables.py", tmp_path], check=True)
    made = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert made and made == {name: manual.source(f"docs/{name}") for name in made}, "make tables"


@pytest.mark.parametrize("mark, shown, output, true", [
    ("text output", "a  b\n", " a b\n\n", True),
    ("text output", "a\n", "a\nb\n", False),
    ("text output", "pid=1\n", "pid=2\n", False),
    ("text output", "[...]\nb [...] d\n", "a\na\nb c d\n", True),
    ("text output", "a [...] d\n", "a b\nc d\n", False),
    ("text output varies", "pid=10 at 0x1f, 1.5\n", "pid=2 at 0xff, 12.25\n", True),
    ("text output varies", "pid=10\n", "tid=10\n", False),
    ("text output varies", "..... a\n", "dN.1. a\n", True),
    ("text output varies", "Hits: 3\n", "Hits: 0\n", False),
])
def test_shown_output_may_differ_only_as_it_is_marked(mark, shown, output, true):
    assert Block("here", mark, shown).shows(output) == true
