"""The subcommands and their options. The man page and the completion are made from these.

A subcommand imports its code only when it runs, because every import slows every start.
"""

import argparse
import importlib
import signal
from collections.abc import Callable
from typing import NoReturn

from .headers import VERSION
from .errors import Crashed, Failure, Stopped, TimedOut, UsageError
from .options import CPUS, DEFAULT_CPUS, DEFAULT_CRASH_FILE, DEFAULT_MEMORY, MEMORY, Options
from .values import (boot_options, cpu_count, depth, kibibytes, mebibytes, one_line, program_names,
                     request_rate, seconds, tagged)

STATUSES = f"""\
exit status: the command's own, or {UsageError.status} for bad arguments, {Stopped.status} if the \
guest stopped first, {Crashed.status} on a kernel crash, {TimedOut.status} on a time-out and \
{Failure.status} for any other failure."""


class Parser(argparse.ArgumentParser):
    def exit(self, status: int = 0, message: str | None = None) -> NoReturn:
        """After --help or --version. Python would report a closed pipe, on its way out."""
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        super().exit(status, message)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see {self.prog} --help)")


def lazily(module: str, function: str) -> Callable[[Options], int]:
    def action(options: Options) -> int:
        return int(getattr(importlib.import_module(f".{module}", __package__), function)(options))
    return action


def add_output_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE",
                        help="default: trace.dat, and an earlier one is moved aside")


def add_machine_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cpus", type=cpu_count, metavar="N",
                        help=f"{CPUS[0]} to {CPUS[-1]} (default: {DEFAULT_CPUS})")
    parser.add_argument("--accel", choices=("tcg", "kvm"), default="tcg",
                        help="emulate the CPUs, or run them on the host's (default: tcg)")
    parser.add_argument("--cpu", type=one_line, metavar="MODEL",
                        help="a CPU model of QEMU's, such as max (default: qemu64 with "
                        "x86-64-v3, or host under KVM)")
    parser.add_argument("--memory", type=mebibytes, metavar="MIB",
                        help=f"{MEMORY[0]} to {MEMORY[-1]}, or with M or G "
                        f"(default: {DEFAULT_MEMORY}, and more to fit --with)")
    parser.add_argument("--timeout", type=seconds, metavar="SECONDS",
                        help="end the guest after this long (default: no limit)")
    parser.add_argument("--copy", action="append", default=[], metavar="PATH",
                        help="copy a file or folder into /root, where the guest starts; repeatable")
    parser.add_argument("--fetch", action="append", default=[], metavar="PATH",
                        help="at the end, bring a file or folder of the guest into the current "
                        "directory; repeatable")
    parser.add_argument("--with", type=program_names, action="extend", default=[], dest="programs",
                        metavar="PROGRAM,...",
                        help="add programs of this machine, such as perf,trace-cmd, with their "
                        "libraries; repeatable")
    parser.add_argument("--append", type=boot_options, default="", metavar="TEXT",
                        help="add to the kernel's command line, such as 'trace_event=sched:*'")
    parser.add_argument("--disk", metavar="FILE",
                        help="attach a file of whole 512-byte sectors as /dev/vda")
    parser.add_argument("--disk-iops", type=request_rate, metavar="N",
                        help="slow that disk down to so many reads and writes a second")
    parser.add_argument("--iso", action="store_true", help="boot the ISO, through GRUB")
    parser.add_argument("--gdb", action="store_true",
                        help="wait for GDB on a loopback port before booting")
    parser.add_argument("--crash-file", metavar="FILE",
                        help="where to save the trace if the kernel crashes or time runs out "
                        f"(default: {DEFAULT_CRASH_FILE}, or the next free name)")


def add_deterministic_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--deterministic", action="store_true",
                        help="repeat exactly: one CPU, whose clock counts instructions")


def add_tracer_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-p", type=one_line, dest="tracer", metavar="TRACER",
                        help="record every call with function, or their graph with function_graph")
    for flag, effect in (("-l", "trace only these functions"),
                         ("-n", "never trace these functions"),
                         ("-g", "graph only these functions and all that they call")):
        parser.add_argument(flag, type=tagged(flag), action="append", default=[], dest="functions",
                            metavar="FUNCTION", help=f"{effect}, with wildcards; repeatable")
    parser.add_argument("--max-graph-depth", type=depth, metavar="N",
                        help="graph only so many levels")
    parser.add_argument("--func-stack", action="store_true",
                        help="record the stack at each call of -l's functions")
    parser.add_argument("-O", type=one_line, action="append", default=[], dest="trace_options",
                        metavar="OPTION", help="set a trace option, such as nosleep-time; "
                        "repeatable")
    parser.add_argument("-F", action="store_true", dest="only_command",
                        help="trace only the command's own task")
    parser.add_argument("-c", action="store_true", dest="children",
                        help="with -F, trace its children too")


def add_recording_commands(subcommands: "argparse._SubParsersAction[Parser]") -> None:
    recorder = subcommands.add_parser(
        "record", help="trace a command into a trace.dat", epilog=STATUSES,
        description="Boots, runs a command and streams the chosen events and calls to a "
        "trace.dat. Ctrl-C ends the recording and keeps it.")
    recorder.add_argument("-e", type=tagged("-e"), action="append", dest="selection", default=[],
                          metavar="PATTERN", help="record an event, a system or SYSTEM:EVENT, "
                          "with wildcards, or a probe that this defines, as in 'p:NAME FUNCTION'; "
                          "repeatable")
    recorder.add_argument("-f", type=tagged("-f"), action="append", dest="selection",
                          metavar="FILTER", help="filter the events of the last -e")
    recorder.add_argument("-R", type=tagged("-R"), action="append", dest="selection",
                          metavar="TRIGGER",
                          help="give the events of the last -e a trigger, such as stacktrace")
    add_tracer_options(recorder)
    recorder.add_argument("-b", type=kibibytes, dest="buffer_size", metavar="KIB",
                          help="the size of each CPU's buffer")
    add_output_option(recorder)
    recorder.add_argument("--boot", action="store_true",
                          help="record from the kernel's first moments")
    add_deterministic_option(recorder)
    add_machine_options(recorder)
    recorder.add_argument("words", nargs="+", metavar="COMMAND",
                          help="after --: a program and its arguments, or one script for the shell")
    recorder.set_defaults(action=lazily("record", "record"))

    lister = subcommands.add_parser(
        "list", help="show the events or functions that can be recorded",
        description="Prints the kernel's events as SYSTEM:EVENT, one to a line.")
    lister.add_argument("-f", action="store_true", dest="list_functions",
                        help="print its functions instead")
    lister.add_argument("patterns", type=one_line, nargs="*", metavar="PATTERN",
                        help="only those that match")
    lister.set_defaults(action=lazily("catalog", "list_names"), timeout=None, crash_file=None)


def add_decode_command(subcommands: "argparse._SubParsersAction[Parser]") -> None:
    decoder = subcommands.add_parser(
        "decode", help="turn a capture of a serial line into a trace.dat",
        description="Finds the frames that a kernel with the tracing core sent, among any other "
        "text, and counts the events that are missing. Ctrl-C ends the input and keeps the trace.")
    decoder.add_argument("capture", metavar="FILE", help="the capture, or - for standard input")
    add_output_option(decoder)
    add_elf_option(decoder)
    decoder.set_defaults(action=lazily("decode", "decode"), timeout=None)


def add_viewing_commands(subcommands: "argparse._SubParsersAction[Parser]") -> None:
    viewer = subcommands.add_parser(
        "view", help="open a recording in KernelShark",
        description="Checks that the file is a recording, then runs kernelshark on it.")
    viewer.set_defaults(action=lazily("view", "view"), timeout=None)
    exporter = subcommands.add_parser(
        "export", help="convert a recording for Perfetto or a flame graph",
        description="Writes a recording as Trace Event JSON, or its stacks in folded form.")
    exporter.add_argument("-o", "--output", metavar="FILE",
                          help="default: the recording's name with .json or .folded, in the "
                          "current directory")
    exporter.add_argument("--format", choices=("json", "folded"), default="json",
                          help="a timeline, or weighted stacks (default: %(default)s)")
    exporter.set_defaults(action=lazily("export", "export"), timeout=None)
    for parser in (viewer, exporter):
        parser.add_argument("recording", nargs="?", default="trace.dat", metavar="FILE.dat",
                            help="the recording (default: %(default)s)")


def add_elf_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--elf", metavar="FILE",
                        help="name functions from the kernel's ELF file, not from its own table")


def add_attach_command(subcommands: "argparse._SubParsersAction[Parser]") -> None:
    parser = subcommands.add_parser(
        "attach", help="record a running guest through the file behind its RAM",
        description="Follows any QEMU guest that has the tracing core, by reading the file of its "
        "memory-backend-file,share=on. Ctrl-C ends the recording and keeps it.")
    parser.add_argument("image", metavar="RAMFILE")
    add_output_option(parser)
    parser.add_argument("--timeout", type=seconds, dest="duration", metavar="SECONDS",
                        help="end the recording after this long (default: no limit)")
    add_elf_option(parser)
    parser.set_defaults(action=lazily("attach", "attach"), timeout=None)


def make_parser() -> argparse.ArgumentParser:
    parser = Parser(prog="tracekern",
                    description="Boots tracekern in QEMU, and builds modules for it.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {VERSION}",
                        help="show the version and exit")
    subcommands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    run = subcommands.add_parser(
        "run", help="use the guest's shell in this terminal",
        description="Gives the guest's shell. Leave it with exit, poweroff or Ctrl-].")
    add_machine_options(run)
    run.set_defaults(action=lazily("interact", "interact"), deterministic=False)

    exec_ = subcommands.add_parser(
        "exec", help="run one command in the guest", epilog=STATUSES,
        description="Boots, runs a command, prints its output and exits with its status.")
    add_machine_options(exec_)
    add_deterministic_option(exec_)
    exec_.add_argument("command", metavar="'COMMAND'", help="a script for the guest's shell")
    exec_.set_defaults(action=lazily("execute", "execute"))
    add_recording_commands(subcommands)
    add_attach_command(subcommands)

    recover = subcommands.add_parser(
        "recover", help="take the trace out of an image of RAM",
        description="Prints the last events of each CPU in a raw image of the guest's RAM, and "
        "saves all of them as a trace.dat.")
    recover.add_argument("image", metavar="IMAGE")
    recover.add_argument("-o", "--output", metavar="FILE",
                         help=f"default: {DEFAULT_CRASH_FILE}, or the next free name")
    add_elf_option(recover)
    recover.set_defaults(action=lazily("recover", "recover"), timeout=None)

    module = subcommands.add_parser(
        "module", help="build a loadable module",
        description="Compiles C files into one module, which takes its name from the output file. "
        "$CROSS_COMPILE is put before the compiler's name.")
    module.add_argument("sources", nargs="+", metavar="FILE.c")
    module.add_argument("-o", "--output", metavar="OUT.ko",
                        help="default: the first FILE.ko, in the current directory")
    module.set_defaults(action=lazily("module", "build_module"), timeout=None)
    add_viewing_commands(subcommands)
    add_decode_command(subcommands)
    return parser
