"""A target's inputs are kept in source, and become the files that libFuzzer wants for each run."""

from dataclasses import dataclass, field
from pathlib import Path


def as_bytes(text: str | bytes) -> bytes:
    return text.encode("latin-1") if isinstance(text, str) else text


@dataclass
class Inputs:
    words: list[str | bytes]
    seeds: list[str | bytes]  # each is accepted
    regressions: dict[str, str | bytes] = field(default_factory=dict)  # each once found a fault

    def write(self, folder: Path) -> None:
        """Makes the file `dictionary` and the folder `corpus`."""
        (folder / "dictionary").write_text("".join(
            '"' + "".join(f"\\x{byte:02x}" for byte in as_bytes(word)) + '"\n'
            for word in self.words))
        (folder / "corpus").mkdir()
        for name, text in [*enumerate(self.seeds), *self.regressions.items()]:
            (folder / "corpus" / str(name)).write_bytes(as_bytes(text))
