"""Deal a lesson's cells into slides, for `jupyter nbconvert --to slides`.

Each section is a slide, and goes on into subslides when it is full. Heights are estimates in
pixels, at nbconvert's default slide size.
"""

import base64
import io
import math
import re
from collections.abc import Iterator, Sequence

from nbformat import NotebookNode
from PIL import Image

PREDICT = "**Predict.**"
SLIDE_HEIGHT = 700
PICTURE_WIDTH, LETTERS_A_LINE = 820, 70
PROSE_LINE, CODE_LINE, TABLE_ROW, MARGIN = 27, 24, 34, 22
IMPORTS = re.compile(r"(import|from) \w")
LINKS_TO_NEIGHBOURS = re.compile(r"\[(←|.*→\])")


def slide_types(cells: Sequence[NotebookNode]) -> Iterator[str]:
    """Yield each cell's `slide_type`. What follows a Predict waits for a key press."""
    room, asked = 0.0, False
    for cell in cells:
        is_prose = cell.cell_type == "markdown"
        if (LINKS_TO_NEIGHBOURS if is_prose else IMPORTS).match(cell.source) and not cell.get(
            "outputs"
        ):
            yield "skip"
            continue
        needed = height(cell)
        if is_prose and re.match("##? ", cell.source):
            room, slide_type = SLIDE_HEIGHT, "slide"
        elif needed > room or (is_prose and cell.source.startswith("### ")):
            room, slide_type = SLIDE_HEIGHT, "subslide"
        else:
            slide_type = "fragment" if asked else "-"
        room -= needed
        asked = is_prose and PREDICT in cell.source
        yield slide_type


def height(cell: NotebookNode) -> float:
    """A cell's height with its outputs, and with its folds open."""
    if cell.cell_type == "markdown":
        return 2 * MARGIN + sum(map(prose_height, cell.source.splitlines()))
    code = CODE_LINE * len(cell.source.splitlines())
    return 2 * MARGIN + code + sum(map(output_height, cell.outputs))


def prose_height(line: str) -> float:
    if line.startswith(("#", "$$")):
        return 2.5 * PROSE_LINE
    return PROSE_LINE * math.ceil(len(line) / LETTERS_A_LINE) or MARGIN


def output_height(output: NotebookNode) -> float:
    data = output.get("data", {})
    if "image/png" in data:
        width, tall = Image.open(io.BytesIO(base64.b64decode(data["image/png"]))).size
        shown = output.metadata.get("image/png", {}).get("width", width)
        return tall * min(shown, PICTURE_WIDTH) / width
    if rows := data.get("text/html", "").count("<tr"):
        return TABLE_ROW * rows
    text = output.get("text", data.get("text/plain", ""))
    return sum(map(prose_height, text.splitlines()))
