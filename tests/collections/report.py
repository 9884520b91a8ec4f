"""Runs Debian's collections of tracing tools, here and on Linux, for the table of docs/tools.md.

Usage: report.py [PATTERN]

With a pattern, runs only the tools whose names match, only here, and shows what they print.
Linux's output is kept in the build's folder, and used again for each tool whose line is unchanged.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
PROJECT = HERE.parents[1]
BUILD = Path(os.environ.get("TRACEKERN_BUILD", PROJECT / "build"))
PAGE = PROJECT / "docs/tools.md"
TABLE_MARK = "<!-- make tools-report writes the rest. -->\n"
HISTOGRAM = r"(: |\) +|\] +)[1-9]\d* +\|"
LIBRARIES = "/lib/x86_64-linux-gnu"
PERL_LIBRARY = "/usr/lib/x86_64-linux-gnu/perl-base"

# What the scripts call, beside BusyBox.
PROGRAMS = ["bash", "cat", "gawk", "perf", "bpftrace", "file", "objdump", "ldconfig", "perl"]
FILES = ["/etc/ld.so.cache", "/usr/lib/file/magic.mgc", f"{LIBRARIES}/libssl.so.3",
         f"{LIBRARIES}/libcrypto.so.3", f"{LIBRARIES}/libpthread.so.0"]
LINKS = {"bin/bash": "/usr/bin/bash", "usr/bin/env": "/bin/busybox",
         "usr/bin/which": "/bin/busybox", "usr/share/misc/magic.mgc": "/usr/lib/file/magic.mgc"}


class Tool(NamedTuple):
    package: str
    name: str
    command: str
    workload: str
    sign: str
    needs: str

    @property
    def script(self) -> str:
        return f"watch-tool {shlex.quote(self.command)} {shlex.quote(self.workload)}"

    def reported(self, output: str) -> bool:
        return bool(re.search(self.sign.replace("HISTOGRAM", HISTOGRAM), output, re.MULTILINE))


def files_of(*packages: str) -> list[str]:
    return subprocess.check_output(["dpkg", "--listfiles", *packages], text=True).split("\n")


def shipped(package: str) -> dict[str, str]:
    return {Path(path).name: path for path in files_of(package) if path.startswith("/usr/sbin/")}


def headers() -> list[str]:
    """Those that Debian's bpftrace depends on."""
    return [path for path in files_of("libc6-dev", "linux-libc-dev") if path.endswith(".h")]


def read_tools() -> list[Tool]:
    """Fails unless the list has exactly the tools that the packages have."""
    tools = []
    for package, lines in re.findall(r"^\[(.*)\]\n((?:.+\n)+)", (HERE / "tools.txt").read_text(),
                                     re.MULTILINE):
        names = set(shipped(package))
        for line in lines.splitlines():
            command, workload, sign, needs = (line.split(" ; ") + [""])[:4]
            name = next((word for word in command.split() if word in names), None)
            if not name:
                sys.exit(f"{package} has no tool for: {command}")
            names.remove(name)
            tools.append(Tool(package, name, command, workload, sign, needs))
        if names:
            sys.exit(f"tools.txt lacks these of {package}: {' '.join(sorted(names))}")
    return tools


def make_root(root: Path, tools: list[Tool]) -> list[str]:
    """Lays out the files that are not programs, and gives boot's options for all."""
    for name in FILES + headers():
        (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, root / name[1:])
    for name, target in LINKS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).symlink_to(target)
    shutil.copytree(PERL_LIBRARY, root / PERL_LIBRARY[1:])
    (root / "var/tmp").mkdir(parents=True)
    paths = {package: shipped(package) for package in {tool.package for tool in tools}}
    programs = [*PROGRAMS, *(paths[tool.package][tool.name] for tool in tools),
                *(str(BUILD / "collections" / name) for name in ("work", "watch-tool"))]
    return ["-r", str(root), *(word for program in programs for word in ("-p", program))]


def run(kernel: str, tools: list[Tool]) -> dict[str, str]:
    """What each tool's script printed. The guest starts again after one that stops it."""
    outputs: dict[str, str] = {}
    while left := [tool for tool in tools if tool.script not in outputs]:
        script = "export PATH=/usr/bin:/bin; cd /tmp\n" + "".join(
            f"echo @@tool; {tool.script}; rm -f /var/tmp/.ftrace-lock\n" for tool in left)
        with tempfile.TemporaryDirectory() as root:
            done = subprocess.run(
                [str(PROJECT / "tests/bench/boot"), *make_root(Path(root), left), "-m", "1024",
                 "-d", "16", "-t", str(60 + 60 * len(left)), kernel, "-"],
                input=script, stdout=subprocess.PIPE, text=True, errors="replace")
        parts = done.stdout.split("@@tool\n")[1:]
        if not parts:
            sys.exit(f"{kernel} ran no tool:\n{done.stdout}")
        outputs.update(zip((tool.script for tool in left), parts))
    return outputs


def run_on_linux(tools: list[Tool]) -> dict[str, str]:
    kept = BUILD / "collections/linux.json"
    outputs: dict[str, str] = json.loads(kept.read_text()) if kept.exists() else {}
    outputs.update(run("linux", [tool for tool in tools if tool.script not in outputs]))
    kept.write_text(json.dumps(outputs, indent=1))
    return outputs


def tables(tools: list[Tool], here: set[Tool], linux: set[Tool]) -> str:
    packages = {tool.package: [each for each in tools if each.package == tool.package]
                for tool in tools}
    lines = ["", "| package | tools | work here | work on Linux |", "| --- | --- | --- | --- |"]
    lines += [f"| `{name}` | {len(own)} | {len(here & set(own))} | {len(linux & set(own))} |"
              for name, own in packages.items()]
    for name, own in packages.items():
        lines += ["", f"## {name}", "", "| tool | here | on Linux |", "| --- | --- | --- |"]
        lines += [f"| `{tool.name}` | {'works' if tool in here else f'needs {tool.needs}'} "
                  f"| {'works' if tool in linux else 'no'} |" for tool in own]
    return "\n".join(lines) + "\n"


def main(pattern: str = "") -> int:
    tools = [tool for tool in read_tools() if re.search(pattern, tool.name)]
    outputs = run(str(BUILD / "tracekern.elf"), tools)
    here = {tool for tool in tools if tool.reported(outputs[tool.script])}
    broken = [tool for tool in tools if tool not in here and not tool.needs]
    for tool in tools if pattern else broken:
        print(f"== {tool.name}: {'works' if tool in here else 'did not report its workload'}")
        print("\n".join(outputs[tool.script].splitlines()[-25:]))
    if not pattern and not broken:
        on_linux = run_on_linux(tools)
        linux = {tool for tool in tools if tool.reported(on_linux[tool.script])}
        introduction = PAGE.read_text().partition(TABLE_MARK)[0]
        PAGE.write_text(introduction + TABLE_MARK + tables(tools, here, linux))
    print(f"{len(here)} of {len(tools)} tools work; {len(broken)} more should")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
