"""Writes the completion for bash from the command's own parser."""

import re
import shlex
from argparse import Action, ArgumentParser
from collections.abc import Iterable, Iterator

from . import parsers

# What marks a value as a path, in the name that --help gives it.
PATH_NAME = re.compile(r"FILE|PATH|DIR|IMAGE|TRACE|\w\.\w")

# Paths are left to Readline, which knows how to quote them.
SCRIPT = """\
# Completion of tracekern for bash, generated from the command's parser.

_tracekern() {
    local current=$2 previous=$3 command='' words='' word
    COMPREPLY=()

    # Bash splits --option=value into three words.
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    for word in "${COMP_WORDS[@]:1:COMP_CWORD - 1}"; do
        [[ $word == -- ]] && return
        [[ $command || $word == -* ]] || command=$word
    done

    case $command:$previous:$current in
%s
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -F _tracekern tracekern
"""


def offer(words: Iterable[object]) -> str:
    return f"words={shlex.quote(' '.join(map(str, words)))}"


def offer_values(parser: ArgumentParser, arguments: list[Action]) -> str:
    if any(PATH_NAME.search(parsers.value_name(parser, each)) for each in arguments):
        return "compopt -o default"
    return offer(choice for each in arguments for choice in each.choices or [])


def offer_options(parser: ArgumentParser) -> str:
    return offer(name for each in parsers.arguments(parser) for name in each.option_strings)


def cases(parser: ArgumentParser) -> Iterator[tuple[str, str]]:
    """Patterns of "subcommand:previous word:current word", and what to offer. The first wins."""
    commands = parsers.subcommands(parser)
    yield ":*:-*", offer_options(parser)
    yield ":*", offer(command.name for command in commands)
    for name, _, subparser in commands:
        arguments = parsers.arguments(subparser)
        for each in arguments:
            if each.option_strings and each.nargs != 0:
                yield (" | ".join(f"{name}:{option}:*" for option in each.option_strings),
                       offer_values(subparser, [each]))
        yield f"{name}:*:-*", offer_options(subparser)
        operands = [each for each in arguments if not each.option_strings]
        yield (f"{name}:*",
               offer_values(subparser, operands) if operands else offer_options(subparser))


def completion_script(parser: ArgumentParser) -> str:
    return SCRIPT % "\n".join(f"    {pattern}) {action} ;;" for pattern, action in cases(parser))
