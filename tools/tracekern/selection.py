"""What `tracekern record` is to trace, as arguments for the guest's recorder and for the kernel."""

import re

from . import catalog
from .errors import UsageError
from .options import Options

BOOT_ARGUMENTS_MAX = 1500  # of the kernel's 2,048 bytes of command line
BOOT_LISTS = {"-l": "ftrace_filter", "-n": "ftrace_notrace", "-g": "ftrace_graph_filter"}
BOOT_PATTERN = re.compile(r"[\w.*?]+", re.ASCII)


def recorder_command(options: Options) -> list[str]:
    _check(options)
    words = ["/bin/recorder", *(["-k"] if options.boot else [])]
    if options.buffer_size:
        words += ["-b", str(options.buffer_size)]
    words += [word for pair in options.selection + options.functions for word in pair]
    if options.tracer:
        words += ["-p", options.tracer]
    if options.max_graph_depth:
        words += ["-d", str(options.max_graph_depth)]
    if options.only_command:
        words += ["-c" if options.children else "-F"]
    for name in ["func_stack_trace"] * options.func_stack + options.trace_options:
        words += ["-O", name]
    script = options.words[0] if len(options.words) == 1 else None
    return [*words, "--", *(options.words if script is None else ["/bin/sh", "-c", script])]


def boot_arguments(options: Options) -> str:
    lists = {name: [pattern for each, pattern in options.functions if each == flag]
             for flag, name in BOOT_LISTS.items()}
    size = options.buffer_size
    values = {"trace_event": options.selection and _boot_events(options),
              "trace_buf_size": size and f"{size}K", "ftrace": options.tracer,
              "ftrace_graph_max_depth": options.max_graph_depth,
              **{name: ",".join(patterns) for name, patterns in lists.items()}}
    arguments = " ".join(f"{name}={value}" for name, value in values.items() if value)
    if len(arguments) > BOOT_ARGUMENTS_MAX:
        raise UsageError("too many single events or functions for --boot: name whole systems, as "
                         "in syscalls:*, or use wildcards")
    return f"hosttrace {arguments}"


def _boot_events(options: Options) -> str:
    """The kernel's command line takes no wildcards but SYSTEM:*, so they are expanded here."""
    events = catalog.available_events(options)
    chosen = {event for _, pattern in options.selection
              for event in catalog.select(pattern, events)}
    partial = {event.partition(":")[0] for event in events if event not in chosen}
    return ",".join(sorted({name if system in partial else f"{system}:*"
                            for system, name in (event.split(":") for event in chosen)}))


def _check(options: Options) -> None:
    """Refuses an option that would do nothing. A misspelt tracer is left to the guest."""
    if not (options.selection or options.tracer or options.functions):
        raise UsageError("nothing to record: give -e PATTERN or -p TRACER")
    if options.selection and options.selection[0][0] != "-e":
        raise UsageError(f"{options.selection[0][0]} applies to the -e before it, and has none")
    if options.children and not options.only_command:
        raise UsageError("-c needs -F")
    # FUNCTION:COMMAND acts with no tracer, and limits none.
    limits = {flag for flag, pattern in options.functions
              if flag != "-l" or ":" not in pattern or ":mod:" in pattern}
    if options.tracer in (None, "nop", "function") and ("-g" in limits or options.max_graph_depth):
        raise UsageError("-g and --max-graph-depth need -p function_graph")
    if options.tracer in (None, "nop") and limits:
        raise UsageError(f"{min(limits)} needs -p function or -p function_graph")
    if options.func_stack and (options.tracer == "function_graph" or "-l" not in limits):
        raise UsageError("--func-stack needs -p function and -l")
    if options.boot:
        _check_boot(options)


def _check_boot(options: Options) -> None:
    if any(flag != "-e" for flag, _ in options.selection):
        raise UsageError("--boot cannot have -f or -R: the kernel starts before they can be set")
    if any(" " in text for _, text in options.selection):
        raise UsageError("--boot cannot define an event: the kernel starts before it can be set")
    if options.trace_options or options.func_stack or options.only_command:
        raise UsageError("--boot cannot have -O, -F or --func-stack: the kernel starts before they "
                         "can be set")
    for _, pattern in options.functions:
        if not BOOT_PATTERN.fullmatch(pattern):
            raise UsageError(f"--boot takes only names of functions, * and ?, not {pattern!r}")
