"""Writes tracekern(1) from the command's own parser."""

from argparse import ArgumentParser
from collections.abc import Iterator

from tracekern.headers import VERSION

from . import parsers

# These keep their ASCII shapes, so that what is copied from the page can be typed.
ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga",
                         "^": r"\(ha", "~": r"\(ti"})

ENDING = r""".SH ENVIRONMENT
.TP
.B TRACEKERN_BUILD
A folder that make has built in, to use in place of the installed kernel, image and headers.
.TP
.B CROSS_COMPILE
Put before the name of the compiler that builds modules.
.SH FILES
These are relative to the prefix, such as /usr.
.TP
.I lib/tracekern/guest/
The kernel, its initramfs, the ISO, and in sdk/ the headers and flags for modules.
.TP
.I share/doc/tracekern/
The manual, which starts at README.md, and the samples.
.SH SEE ALSO
.BR trace\-cmd (1),
.BR kernelshark (1),
.BR qemu\-system\-x86_64 (1)
"""


def escape(text: str) -> str:
    """One line of roff, which cannot be taken for a request."""
    return r"\&" + " ".join(text.split()).translate(ESCAPES)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def describe_arguments(parser: ArgumentParser) -> Iterator[str]:
    for argument in parsers.arguments(parser):
        names = ", ".join(map(bold, argument.option_strings))
        value = parsers.value_name(parser, argument)
        yield ".TP"
        yield " ".join(filter(None, [names, value and rf"\fI{escape(value)}\fR"]))
        yield escape(parsers.explanation(parser, argument))


def describe_subcommand(command: parsers.Subcommand) -> Iterator[str]:
    parser = command.parser
    yield f".SS {escape(command.name)}"
    yield f"{bold(parser.prog)} {escape(parsers.usage(parser))}"
    yield from (".PP", escape(parser.description or command.summary))
    yield from describe_arguments(parser)
    if parser.epilog:
        yield from (".PP", escape(parser.epilog))


def man_page(parser: ArgumentParser) -> str:
    commands = parsers.subcommands(parser)
    lines = [f'.TH TRACEKERN 1 "" "tracekern {VERSION}" "User Commands"', ".nh", ".ad l",
             ".SH NAME", r"tracekern \- run and trace a small x86_64 kernel",
             ".SH SYNOPSIS", f"{bold(parser.prog)} {escape(parsers.usage(parser))}",
             ".SH DESCRIPTION", escape(parser.description or "")]
    for command in commands:
        lines += [".TP", bold(command.name), escape(command.summary)]
    lines += [".SH OPTIONS", *describe_arguments(parser), ".SH COMMANDS"]
    for command in commands:
        lines += describe_subcommand(command)
    return "\n".join([*lines, ENDING])
