"""`tracekern export`: converts a recording for other viewers."""

import os

from .errors import UsageError
from .exporter import run_exporter
from .options import Options
from .output import output_file


def export(options: Options) -> int:
    path, output = options.recording, options.output
    if output is None:
        output = f"{os.path.splitext(os.path.basename(path))[0]}.{options.format}"
    if os.path.exists(output) and os.path.samefile(path, output):
        raise UsageError(f"{output} is the recording itself; name another file with -o")
    with output_file(output) as file:
        run_exporter(options.format, path, file.fileno(), output)
    return 0
