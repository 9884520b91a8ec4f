"""The parsed command line, and the limits and defaults of a machine."""

from collections.abc import Callable

CPUS = range(1, 16 + 1)
MEMORY = range(64, 8192 + 1)  # MiB
DISK_IOPS = range(1, 1_000_000 + 1)
DEFAULT_CPUS = 2
DEFAULT_MEMORY = 256
DEFAULT_CRASH_FILE = "crash.dat"


class Options:
    """A subcommand has only the members that its parser sets."""

    action: Callable[["Options"], int]
    accel: str
    cpu: str | None
    cpus: int | None
    memory: int | None
    timeout: float | None
    copy: list[str]
    programs: list[str]
    append: str
    disk: str | None
    disk_iops: int | None
    iso: bool
    gdb: bool
    crash_file: str | None
    image: str
    duration: float | None
    fetch: list[str]
    deterministic: bool
    command: str
    words: list[str]
    selection: list[tuple[str, str]]  # -e, -f and -R, in their order
    tracer: str | None
    functions: list[tuple[str, str]]  # -l, -n and -g
    max_graph_depth: int | None
    func_stack: bool
    trace_options: list[str]
    only_command: bool
    children: bool
    buffer_size: int | None
    boot: bool
    patterns: list[str]
    list_functions: bool
    recording: str
    capture: str
    format: str
    sources: list[str]
    output: str | None
    elf: str | None
