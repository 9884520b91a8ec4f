"""The manual's pages, taken apart into code blocks, headings and links.

Every code block is fenced, and the words after the fence say what test_manual.py does with it:

    sh host              runs it in a folder that has only ./tracekern, build/ and the page's files
    sh guest             types it at the prompt of the page's guest, which has the options of the
                         last `./tracekern run` above it
    text output          compares it with what the block before it printed, spacing apart;
                         [...] stands for any text, or on a line of its own for any lines
    text output varies   the same, but a record's flags, and numbers of several digits, may differ
    c file=NAME          saves it in that folder, for a command further down
    c test=FILE          nothing: that file of tests uses it
    sh not-run           nothing: it installs, takes minutes, needs a display or is a fragment
    text                 nothing: it is syntax or a picture

Each command must succeed, unless its comment has "fails". A guest's command whose comment has
"Ctrl-C" gets that key once it has printed a line. A page whose examples need layers says so:

    <!-- The examples need the layers: analysis net -->
"""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

PROJECT = Path(__file__).parents[2]
PAGES = ["README.md", "CONTRIBUTING.md",
         *sorted(f"docs/{page.name}" for page in PROJECT.glob("docs/*.md"))]

FENCED = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
MARK = re.compile(r"sh (host|guest)|text (output)( varies)?|\w+ (file|test)=\S+|\w+ not-run|text")
GAP = "[...]"
NUMBER = re.compile(r"\b\d+\.\d+|\b(?:0x)?(?=[a-f]*\d)[0-9a-f]{2,}\b")
FLAGS = re.compile(r"[.d][.N][.hzZ][.\d]\.")
CONTINUATION = re.compile(r"\s|(done|fi|esac)\b|[})]")


class Block(NamedTuple):
    place: str  # PAGE:LINE
    mark: str
    text: str

    @property
    def kind(self):
        """host, guest, output, file or test, or None if there is nothing to do."""
        known = MARK.fullmatch(self.mark)
        assert known, f"{self.place}: ```{self.mark} is none of the marks in tests/tools/manual.py"
        return known[1] or known[2] or known[4]

    @property
    def name(self):
        return self.mark.partition("=")[2]

    def commands(self):
        """A command goes on after a backslash, and over indented and closing lines."""
        found = []
        for line in self.text.splitlines():
            if found and (found[-1].endswith("\\") or CONTINUATION.match(line)):
                found[-1] += "\n" + line
            elif line:
                found.append(line)
        return found

    def shows(self, output):
        """Whether this block of output is a true picture of `output`."""
        pattern = "".join(r"(?:.*\n)*" if line == GAP else self._line_pattern(line) + r"\n"
                          for line in _lines(self.text))
        return bool(re.fullmatch(pattern, "".join(line + "\n" for line in _lines(output))))

    def _line_pattern(self, line):
        def word_pattern(word):
            if not self.mark.endswith("varies"):
                return re.escape(word)
            if FLAGS.fullmatch(word):
                return FLAGS.pattern
            return "[0-9a-fx.]+".join(map(re.escape, NUMBER.split(word)))

        return ".*".join(" ?".join(map(word_pattern, piece.split(" ")))
                         for piece in line.split(GAP))


def _lines(text):
    return [" ".join(line.split()) for line in text.splitlines() if line.strip()]


@cache
def source(page):
    return (PROJECT / page).read_text()


def blocks(page):
    text = source(page)
    return [Block(f"{page}:{len(text[:found.start()].splitlines()) + 1}", found[1], found[2])
            for found in FENCED.finditer(text)]


def examples(page, kind):
    return [block.text for block in blocks(page) if block.kind == kind]


def layers(page):
    return " ".join(re.findall(r"<!-- The examples need the layers: (.*) -->", prose(page))).split()


def prose(page):
    return FENCED.sub("", source(page))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def links(page):
    """Each link within the project, as (path, anchor)."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", re.sub("`.*?`", "", prose(page)))
    here = PROJECT / page
    return [((here.parent / path).resolve() if path else here, anchor) for path, anchor in targets]
