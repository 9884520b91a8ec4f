"""Typing at the shell's prompt: keys, history, completion, and what the screen shows."""

import re

import pytest

COLUMNS = 40
GUEST_OPTIONS = {"files": {
    "/etc/tracekern/winsize": f"24 {COLUMNS}\n",
    "/tmp/c/alpha-one": "", "/tmp/c/alpha-two": "", "/tmp/c/folder/inner": "", "/tmp/c/x y": "",
}}

PROMPT = "tracekern:/root# "
UP, DOWN, RIGHT, LEFT, HOME, END, DELETE = (f"\x1b[{key}" for key in (*"ABCDHF", "3~"))
BACKSPACE = "\x7f"


def ctrl(letter):
    return chr(ord(letter) & 0x1f)


def enter(guest, keys):
    """Types a line and returns the command's output, leaving nothing else in the history."""
    guest.send(keys + "\r")
    guest.expect(r"\n")
    return guest.wait_for_prompt()


class Screen:
    """As much of a VT100 as the editor uses."""

    def __init__(self, output):
        self.cells, self.row, self.column = {}, 0, 0
        for count, command, character in re.findall(r"\x1b\[(\d*)([A-Z])|(.)", output, re.S):
            if command:
                self.obey(command, int(count or 1))
            else:
                self.put(character)

    def obey(self, command, count):
        if command == "A":
            self.row -= count
        elif command == "C":
            self.column += count
        else:
            assert command == "J"
            self.cells = {at: c for at, c in self.cells.items() if at < (self.row, self.column)}

    def put(self, character):
        if character == "\r":
            self.column = 0
        elif character == "\n":
            self.row += 1
        elif character == "\b":
            self.column = max(0, min(self.column, COLUMNS - 1) - 1)
        else:
            if self.column == COLUMNS:
                self.row, self.column = self.row + 1, 0
            self.cells[self.row, self.column] = character
            self.column += 1

    def text(self):
        rows = [row for row, _ in self.cells]
        return "".join(self.cells.get((row, column), " ") for row in range(min(rows), max(rows) + 1)
                       for column in range(COLUMNS)).rstrip()


@pytest.mark.parametrize("keys, output", [
    (f"echo abx{BACKSPACE}c", "abc"),
    (f"echo ac{LEFT}b{RIGHT}d", "abcd"),
    (f"cho a{HOME}e{END}b", "ab"),
    (f"cho a{ctrl('A')}e{ctrl('E')}b", "ab"),
    (f"echo axyb{LEFT * 3}{DELETE}{ctrl('D')}", "ab"),
    (f"echo a bcd{LEFT * 2}{ctrl('K')}", "a b"),
    (f"junk echo a{LEFT * 6}{ctrl('U')}", "a"),
    (f"echo a junk  {ctrl('W')}b", "a b"),
    (f"echo a b{ctrl('W')}c {ctrl('Y')}", "a c b"),
    ("echo a c\x1bbb \x1bfd", "a b cd"),
    (f"echo é日本{BACKSPACE}{LEFT}{LEFT}x{RIGHT}ü", "xéü日"),
    ("echo a\x1b[15~\x1b[1;2Pb", "ab"),
    (f"{LEFT}{BACKSPACE}{DOWN}echo a{RIGHT}{DELETE}", "a"),
])
def test_keys(guest, keys, output):
    assert enter(guest, keys) == output + "\n"


def test_history(guest):
    for line in "history -c", "echo a", "echo b", "echo b", "":
        enter(guest, line)
    assert enter(guest, UP * 9 + "x") == "ax\n"
    assert enter(guest, "echo c" + UP + UP + DOWN + DOWN) == "c\n"
    assert enter(guest, "history").splitlines() == [
        "    1  echo a", "    2  echo b", "    3  echo ax", "    4  echo c", "    5  history"]


@pytest.mark.parametrize("keys, output", [
    ("ech\ta", "a"),
    ("true; una\t-m", "x86_64"),
    ("echo /tmp/c/f\t\tend", "/tmp/c/folder/inner end"),
    ("echo /tmp/c/a\tt\t", "/tmp/c/alpha-two"),
    ("printf '[%s]\\n' /tmp/c/x\t", "[/tmp/c/x y]"),
    ("printf '[%s]\\n' '/tmp/c/x\t", "[/tmp/c/x y]"),
    ("(cd /tmp/c/\t; pwd)", "/tmp/c/folder"),
    ("echo $HOM\t", "/root"),
    ("echo /tmp/c/none\t", "/tmp/c/none"),
])
def test_completion(guest, keys, output):
    assert enter(guest, keys) == output + "\n"


def test_an_ambiguous_completion_is_listed(guest):
    guest.send("echo /tmp/c/a\t\t")
    guest.expect("\r\nalpha-one  alpha-two\r\n" + PROMPT + "echo /tmp/c/alpha-")
    assert enter(guest, "o\t") == "/tmp/c/alpha-one\n"


@pytest.mark.parametrize("length", [21, 22, 23, 24, 62, 63, 100])
@pytest.mark.parametrize("edit, result", [
    ("", lambda line: line),
    (BACKSPACE * 3, lambda line: line[:-3]),
    (HOME + RIGHT + "é", lambda line: line[0] + "é" + line[1:]),
    (LEFT * 2 + BACKSPACE + END + "z", lambda line: line[:-3] + line[-2:] + "z"),
    (ctrl("U") + "#", lambda line: "#"),
], ids=["typed", "erased", "inserted", "deleted", "killed"])
def test_the_screen_shows_a_line_that_wraps(guest, length, edit, result):
    line = ("#" + "abcdefg" * 20)[:length]
    start = len(guest.raw_log)
    enter(guest, line + edit)
    shown = guest.raw_log[start:].decode().removesuffix(PROMPT)
    assert Screen(PROMPT + shown).text() == PROMPT + result(line)


def test_ctrl_l_clears_the_screen_and_keeps_the_line(guest):
    guest.send("echo kept" + ctrl("L"))
    guest.expect(r"\x1b\[2J" + PROMPT + "echo kept")
    assert enter(guest, "") == "kept\n"


def test_ctrl_c_drops_an_unfinished_command(guest):
    guest.send("if true\recho dropped")
    guest.expect("> echo dropped")
    guest.send(ctrl("C"))
    assert guest.finish() == ("^C\n", 130)


def test_pasted_lines_run_in_order(guest):
    guest.send("for i in 1 2; do\r\tsum=$sum$i\rdone\rsleep 0.01\rread x\r3\recho =$sum$x\r")
    assert guest.expect(r"=\d+\r\n").endswith("=123\n")
    guest.wait_for_prompt()
