"""`tracekern view`: opens a recording in KernelShark."""

import os
import shutil
import signal
from typing import NoReturn

from .errors import Failure
from .exporter import run_exporter
from .options import Options


def view(options: Options) -> NoReturn:
    if not (program := shutil.which("kernelshark")):
        raise Failure("kernelshark is not on PATH; install Debian's kernelshark")
    # Given a file that it cannot open, KernelShark shows an empty window or crashes.
    run_exporter("check", options.recording)
    if not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise Failure("KernelShark needs a display, and DISPLAY is not set; see tracekern export")
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(program, [program, "-i", os.path.abspath(options.recording)])
