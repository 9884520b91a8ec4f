"""Draws the last call of a function, and all inside it. Usage: draw_call.py TRACE.json FUNCTION

The input is `tracekern export`'s, and the output is SVG, with time across and depth down.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

WIDTH, MARGIN, ROW, CHARACTER = 880, 8, 22, 6.7  # pixels
COLOURS = ("#f6c177", "#9ccfd8", "#c4dba0", "#ebbcba", "#d0bfec", "#f3dd8f")


class Call(NamedTuple):
    start: int  # nanoseconds
    end: int
    name: str


def calls_in(path: str, function: str) -> list[Call]:
    """Each caller comes before its callees."""
    with open(path, "rb") as file:
        calls = [(each["tid"], Call(round(each["ts"] * 1000),
                                    round((each["ts"] + each["dur"]) * 1000), each["name"]))
                 for each in json.load(file)["traceEvents"]
                 if each["ph"] == "X" and each["cat"] == "function"]
    if not (named := [(call, track) for track, call in calls if call.name == function]):
        sys.exit(f"{path} has no call of {function}")
    root, thread = max(named)
    return sorted((call for track, call in calls
                   if track == thread and root.start <= call.start and call.end <= root.end),
                  key=lambda call: (call.start, -call.end))


def with_depths(calls: list[Call]) -> Iterator[tuple[int, Call]]:
    ends: list[int] = []
    for call in calls:
        ends = [end for end in ends if end > call.start]
        yield len(ends), call
        ends.append(call.end)


def draw(calls: list[Call]) -> Iterator[str]:
    root, rows = calls[0], list(with_depths(calls))
    scale = (WIDTH - 2 * MARGIN) / max(root.end - root.start, 1)
    leaves = {call for (depth, call), (following, _) in zip(rows, [*rows[1:], (0, root)])
              if following <= depth}
    bottom = MARGIN + max(ROW * (depth + 1) + round(len(call.name) * CHARACTER)
                          for depth, call in rows if call in leaves)
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + ROW}" '
           'font-family="monospace" font-size="11">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    for depth, call in rows:
        start, end, name = call
        x, y = MARGIN + (start - root.start) * scale, MARGIN + depth * ROW
        width = (end - start) * scale
        colour = COLOURS[zlib.crc32(name.encode()) % len(COLOURS)]
        yield (f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{ROW - 2}" fill="{colour}">'
               f'<title>{escape(name)}: {end - start} ns</title></rect>')
        room = int((width - 4) / CHARACTER)
        if call in leaves and room < len(name):
            yield (f'<text transform="translate({x + width / 2 - 3:.1f} {y + ROW}) rotate(90)" '
                   f'fill="#555">{escape(name)}</text>')
        elif room >= 4:
            label = name if len(name) <= room else name[:room - 1] + "\u2026"
            yield f'<text x="{x + 2:.1f}" y="{y + 14}">{escape(label)}</text>'
    yield f'<text x="{MARGIN}" y="{bottom + 14}">0</text>'
    yield (f'<text x="{WIDTH - MARGIN}" y="{bottom + 14}" text-anchor="end">'
           f'{len(calls)} calls in {root.end - root.start:,} ns</text>')
    yield "</svg>"


if __name__ == "__main__":
    print(*draw(calls_in(*sys.argv[1:])), sep="\n")
