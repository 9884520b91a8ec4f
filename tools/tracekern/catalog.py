"""`tracekern list`, and the matching of names. The names come from a boot of the kernel."""

import copy
import difflib
from fnmatch import fnmatchcase

from . import execute
from .errors import Failure, UsageError
from .memory_file import memory_file
from .options import Options
from .streams import STDOUT, write_all

SUGGESTIONS = 3
NO_FUNCTIONS = ("this kernel cannot trace functions: it was built without the layer; "
                "add functions to make's LAYERS")


def list_names(options: Options) -> int:
    names, choose = ((_available_functions(options), _select_functions) if options.list_functions
                     else (available_events(options), select))
    chosen = {name for pattern in options.patterns or ["*"] for name in choose(pattern, names)}
    write_all(STDOUT, "".join(f"{name}\n" for name in sorted(chosen)).encode())
    return 0


def available_events(options: Options) -> list[str]:
    """Each as SYSTEM:EVENT."""
    return _ask_guest(options, "cat available_events")


def _available_functions(options: Options) -> list[str]:
    return _ask_guest(options, "file=available_filter_functions; [ ! -e $file ] || cat $file")


def _ask_guest(options: Options, script: str) -> list[str]:
    plain = copy.copy(options)
    plain.cpus, plain.memory, plain.append = 1, None, ""
    plain.accel, plain.cpu = "tcg", None
    plain.iso = plain.gdb = plain.deterministic = False
    plain.disk = plain.disk_iops = None
    plain.copy, plain.programs, plain.fetch = [], [], []
    with open(memory_file("names"), "rb") as listing:
        with execute.prepare(plain, ["sh", "-c", f"cd /sys/kernel/tracing; {script}"]) as qemu:
            if execute.run(qemu, plain, stdout=listing.fileno()):
                raise Failure("the guest could not list what it can trace")
        listing.seek(0)
        return listing.read().decode(errors="replace").split()


def select(pattern: str, events: list[str]) -> list[str]:
    """The events that match, by the rule of user/recorder/setup.c. There must be one."""
    found = [event for event in events
             if any(fnmatchcase(name, pattern) for name in _spellings(event, pattern))]
    if not found:
        raise _unknown_event(pattern, events)
    return found


def _select_functions(pattern: str, functions: list[str]) -> list[str]:
    if not (found := [name for name in functions if fnmatchcase(name, pattern)]):
        raise unknown("function", pattern, functions)
    return found


def unknown(kind: str, pattern: str, names: list[str]) -> UsageError:
    """`kind` is event, function, tracer or option, and `names` are all of that kind."""
    if kind == "event":
        return _unknown_event(pattern, names)
    if (kind == "function" and not names) or (kind == "tracer" and "function" not in names):
        return UsageError(NO_FUNCTIONS)
    advice = "see tracekern list -f" if kind == "function" else f"there are: {', '.join(names)}"
    return _no_match(kind, pattern, {name.split()[0] for name in names}, advice)


def _unknown_event(pattern: str, events: list[str]) -> UsageError:
    names = {name for event in events for name in _spellings(event, pattern)}
    if ":" in pattern:
        names |= {event.partition(":")[0] + ":*" for event in events}
    return _no_match("event", pattern, names, "see tracekern list")


def _no_match(kind: str, pattern: str, names: set[str], otherwise: str) -> UsageError:
    nearest = difflib.get_close_matches(pattern.lower(), sorted(names), SUGGESTIONS)
    advice = f"the nearest: {', '.join(nearest)}" if nearest else otherwise
    return UsageError(f"no {kind} matches {pattern!r}; {advice}")


def _spellings(event: str, pattern: str) -> list[str]:
    return [event] if ":" in pattern else event.split(":")
