"""Reads an argparse parser. It has no public way to, so all use of its insides is here."""

import argparse
from argparse import Action, ArgumentParser
from typing import NamedTuple

UNWRAPPED = 10_000


class Subcommand(NamedTuple):
    name: str
    summary: str
    parser: ArgumentParser


def subcommands(parser: ArgumentParser) -> list[Subcommand]:
    group, = (each for each in parser._actions if isinstance(each, argparse._SubParsersAction))
    summaries = {choice.dest: choice.help for choice in group._choices_actions}
    return [Subcommand(name, summaries.get(name) or "", subparser)
            for name, subparser in group.choices.items()]


def arguments(parser: ArgumentParser) -> list[Action]:
    """The options and operands that --help shows."""
    return [each for each in parser._actions if each.help != argparse.SUPPRESS
            and not isinstance(each, argparse._SubParsersAction)]


def _formatter(parser: ArgumentParser) -> argparse.HelpFormatter:
    return argparse.HelpFormatter(parser.prog, width=UNWRAPPED)


def usage(parser: ArgumentParser) -> str:
    """What follows the command's name in its usage line."""
    formatter = _formatter(parser)
    formatter.add_usage(parser.usage, parser._actions, parser._mutually_exclusive_groups, prefix="")
    return " ".join(formatter.format_help().removeprefix(parser.prog).split())


def value_name(parser: ArgumentParser, argument: Action) -> str:
    """Such as "FILE.c [FILE.c ...]"; empty for an option that takes no value."""
    if argument.nargs == 0:
        return ""
    return _formatter(parser)._format_args(argument, argument.dest.upper())


def explanation(parser: ArgumentParser, argument: Action) -> str:
    return _formatter(parser)._expand_help(argument) if argument.help else ""
