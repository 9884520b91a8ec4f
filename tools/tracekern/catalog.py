"""`tracekern list`, and the matching of event names. The names come from a boot of the kernel."""

import copy
import difflib
from fnmatch import fnmatchcase

from . import execute
from .errors import Failure, UsageError
from .memory_file import memory_file
from .options import Options
from .streams import STDOUT, write_all

SUGGESTIONS = 3


def list_events(options: Options) -> int:
    events = available_events(options)
    chosen = {event for pattern in options.patterns or ["*"] for event in select(pattern, events)}
    write_all(STDOUT, "".join(f"{event}\n" for event in sorted(chosen)).encode())
    return 0


def available_events(options: Options) -> list[str]:
    """Each as SYSTEM:EVENT."""
    plain = copy.copy(options)
    plain.cpus, plain.memory, plain.append = 1, None, ""
    plain.iso = plain.gdb = plain.deterministic = False
    plain.copy, plain.programs, plain.fetch = [], [], []
    with open(memory_file("events"), "rb") as listing:
        with execute.prepare(plain, ["cat", "/sys/kernel/tracing/available_events"]) as qemu:
            if execute.run(qemu, plain, stdout=listing.fileno()):
                raise Failure("the guest could not list its events")
        listing.seek(0)
        return listing.read().decode(errors="replace").split()


def select(pattern: str, events: list[str]) -> list[str]:
    """The events that match, by the rule of user/recorder/setup.c. There must be one."""
    found = [event for event in events
             if any(fnmatchcase(name, pattern) for name in _spellings(event, pattern))]
    if not found:
        raise unknown_event(pattern, events)
    return found


def unknown_event(pattern: str, events: list[str]) -> UsageError:
    names = {name for event in events for name in _spellings(event, pattern)}
    if ":" in pattern:
        names |= {event.partition(":")[0] + ":*" for event in events}
    nearest = difflib.get_close_matches(pattern.lower(), sorted(names), SUGGESTIONS)
    advice = f"the nearest: {', '.join(nearest)}" if nearest else "see tracekern list"
    return UsageError(f"no event matches {pattern!r}; {advice}")


def _spellings(event: str, pattern: str) -> list[str]:
    return [event] if ":" in pattern else event.split(":")
