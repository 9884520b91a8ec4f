"""Draws some tracks of a timeline. Usage: draw_timeline.py TRACE.json CATEGORY NAME TRACK...

The input is `tracekern export`'s, and the output is SVG. The picture spans the longest slice of
that category whose name starts with NAME, and a little more. A TRACK is a thread's or a CPU's
name, or the category of slices that belong to none and may overlap.
"""

import json
import sys
import zlib
from collections.abc import Iterator
from html import escape
from typing import NamedTuple

from draw_call import CHARACTER, COLOURS, MARGIN, ROW, WIDTH

LABELS = 80  # pixels


class Slice(NamedTuple):
    start: float  # microseconds
    end: float
    name: str
    category: str
    track: str


def slices_in(path: str) -> list[Slice]:
    with open(path, "rb") as file:
        events = json.load(file)["traceEvents"]
    tracks = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    ends = {str(each["id2"]): each["ts"] for each in events if each["ph"] == "e"}
    found = [Slice(each["ts"], round(each["ts"] + each["dur"], 3), each["name"], each["cat"],
                   tracks.get(each["tid"], "")) for each in events if each["ph"] == "X"]
    found += [Slice(each["ts"], ends[str(each["id2"])], each["name"], each["cat"], each["cat"])
              for each in events if each["ph"] == "b"]
    return sorted(found, key=lambda each: (each.start, -each.end))


def in_rows(slices: list[Slice]) -> list[list[Slice]]:
    rows: list[list[Slice]] = []
    for each in slices:
        row = next((row for row in rows if row[-1].end <= each.start), None)
        if row:
            row.append(each)
        else:
            rows.append([each])
    return rows


def draw(slices: list[Slice], subject: Slice, tracks: list[str]) -> Iterator[str]:
    length = subject.end - subject.start
    start, end = subject.start - length / 20, subject.end + length / 20
    scale = (WIDTH - LABELS - MARGIN) / (end - start)
    rows = [(track if not depth else "", row) for track in tracks for depth, row in enumerate(
        in_rows([each for each in slices
                 if each.track == track and each.end > start and each.start < end]))]
    bottom = MARGIN + ROW * len(rows)
    yield (f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{bottom + ROW}" '
           'font-family="monospace" font-size="11">')
    yield '<rect width="100%" height="100%" fill="white"/>'
    for number, (label, row) in enumerate(rows):
        y = MARGIN + number * ROW
        yield f'<text x="{MARGIN}" y="{y + 14}">{escape(label)}</text>'
        for each in row:
            x = LABELS + (max(each.start, start) - start) * scale
            width = max((min(each.end, end) - max(each.start, start)) * scale, 2)
            colour = COLOURS[zlib.crc32(each.name.encode()) % len(COLOURS)]
            yield (f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{ROW - 2}" '
                   f'fill="{colour}" stroke="#777" stroke-width="0.5">'
                   f'<title>{escape(each.name)}</title></rect>')
            if len(each.name) * CHARACTER < width - 4:
                yield f'<text x="{x + 2:.1f}" y="{y + 14}">{escape(each.name)}</text>'
    yield f'<text x="{LABELS}" y="{bottom + 14}">0</text>'
    yield (f'<text x="{WIDTH - MARGIN}" y="{bottom + 14}" text-anchor="end">'
           f'{(end - start) / 1000:.1f} ms</text>')
    yield "</svg>"


def main(path: str, category: str, name: str, *tracks: str) -> None:
    slices = slices_in(path)
    named = [each for each in slices if each.category == category and each.name.startswith(name)]
    if not named:
        sys.exit(f"{path} has no slice {name} of the category {category}")
    subject = max(named, key=lambda each: each.end - each.start)
    print(*draw(slices, subject, list(tracks)), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
