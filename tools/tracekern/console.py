"""What the guest's serial console says."""

import re

from .escape import escape

PANIC_MARK = b"Kernel panic: "
READ_SIZE = 1 << 16

_ESCAPE = rb"\x1b(?:\[[0-9;=?]*)?[A-Za-z]"

# The shell's prompt, as the last thing that the console has printed.
PROMPT = re.compile(rb"tracekern:[^\n]*# (?:%s|\r)*\Z" % _ESCAPE)


def plain_text(output: bytes) -> str:
    """Console output without its carriage returns and escape sequences."""
    return re.sub(rb"%s|\r" % _ESCAPE, b"", output).decode(errors="replace")


class Tail:
    """The end of a console's output, in bounded memory."""

    LIMIT = 1 << 20

    def __init__(self) -> None:
        self.data = bytearray()

    def append(self, output: bytes) -> None:
        self.data += output
        del self.data[:-self.LIMIT]

    def at_prompt(self) -> bool:
        return bool(PROMPT.search(self.data, self.data.rfind(b"\n") + 1))

    def panic_report(self) -> str:
        """All that was printed from the start of the panic, or "" if there was none."""
        start = self.data.find(PANIC_MARK)
        return self.text(start) if start >= 0 else ""

    def text(self, start: int = 0) -> str:
        """Safe for a terminal."""
        return escape(plain_text(bytes(self.data[start:])), keep="\n\t")
