"""`tracekern export`: converts a recording for other viewers."""

import os

from .contained import read_contained
from .errors import UsageError
from .folded import write_folded
from .libtrace import Recording
from .output import output_file
from .timeline import write_timeline

WRITERS = {"json": write_timeline, "folded": write_folded}


def export(path: str, output: str | None, format_name: str) -> int:
    if output is None:
        output = f"{os.path.splitext(os.path.basename(path))[0]}.{format_name}"
    if os.path.exists(output) and os.path.samefile(path, output):
        raise UsageError(f"{output} is the recording itself; name another file with -o")
    with output_file(output) as file:
        def convert(recording: Recording) -> None:
            WRITERS[format_name](recording, lambda text: file.write(text.encode()))
            file.flush()

        read_contained(path, convert)
    return 0
