"""./tracekern module: compiles C files into a loadable module, from the build's sdk/ alone."""

import os
import re
import subprocess
import tempfile
from pathlib import Path

from . import build
from .errors import Failure, UsageError
from .options import Options


def check_sources(sources: list[Path]) -> None:
    for source in sources:
        if source.suffix != ".c":
            raise UsageError(f"{source}: expected a C file, whose name ends in .c")
        with source.open():
            pass  # One line about a missing file is clearer than the compiler's three.


def check_output(output: Path) -> None:
    """The output is about to be removed, so it must not be a source or a device."""
    if output.suffix != ".ko":
        raise UsageError(f"{output}: a module's file name must end in .ko")
    if not output.parent.is_dir():
        raise Failure(f"{output.parent}: no such folder")
    if not os.access(output.parent, os.W_OK):
        raise Failure(f"{output}: cannot write in its folder")


def module_name(output: Path) -> str:
    return re.sub(r"\W", "_", output.stem, flags=re.ASCII)


def as_operand(path: Path) -> str:
    """The compiler takes a leading - for an option, and a leading @ for a file of options."""
    return os.path.join(os.curdir, path) if str(path).startswith(("-", "@")) else str(path)


def compiler_command(sources: list[Path], name: str) -> list[str]:
    flags = build.read_product(build.SDK_FLAGS).decode().splitlines()
    folders = [build.product(build.SDK_HEADERS), *(source.parent.absolute() for source in sources)]
    usual_prefix = "" if os.uname().machine == "x86_64" else "x86_64-linux-gnu-"  # as in Makefile
    compiler = os.environ.get("CROSS_COMPILE", usual_prefix) + "gcc"
    return [compiler, *flags, f'-DKBUILD_MODNAME="{name}"',
            *(f"-I{folder}" for folder in folders), "-r", "-nostdlib", *map(as_operand, sources)]


def build_module(options: Options) -> int:
    sources = [Path(source) for source in options.sources]
    output = Path(options.output or sources[0].stem + ".ko")
    check_sources(sources)
    check_output(output)
    command = compiler_command(sources, module_name(output))

    # After a failure there is no module, so that an older one cannot be loaded by mistake.
    output.unlink(missing_ok=True)
    with tempfile.TemporaryDirectory(prefix=".tracekern-", dir=output.parent.absolute()) as scratch:
        partial = Path(scratch, output.name)
        try:
            status = subprocess.call([*command, "-o", partial], stdin=subprocess.DEVNULL)
        except FileNotFoundError:
            raise Failure(f"{command[0]} is missing: install it, or set CROSS_COMPILE to the "
                          "prefix of a GCC for x86_64") from None
        if status != 0:
            raise Failure(f"{output} was not built: {command[0]} failed")
        partial.replace(output)
    return 0
