"""One colour for each idea, and one way to write numbers and names, in every picture.

The colours are mid-tones after Okabe and Ito's colour-blind-safe set, so they stand out on white
and on black. For a pale tint, lower the opacity: a pale colour would glare on a dark theme.
"""

import math
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

TRUTH = "#7d838c"
PREDICTION = "#2a7fd4"  # also the score, and the training loss
RESIDUAL = "#d55e00"  # also the gradient
TREE = "#00966d"  # the newest tree, its leaf values and its step
HELD_OUT = "#bb5fa3"
CHOSEN = "#e69f00"  # the chosen row, cut or round
SERIES = (PREDICTION, RESIDUAL, TREE, HELD_OUT, CHOSEN, TRUTH)  # for classes, or rival models

INK = "#212121"
MUTED = "#666666"
PAPER = "#ffffff"
# In a browser these three follow JupyterLab's theme. A notebook's PNG cannot, so it has no paper,
# and greys that stand out about equally on white and on black.
ON_ANY_THEME = {INK: "#767676", MUTED: "#7c7c7c"}
THEMED = {
    INK: f"var(--jp-content-font-color1,{INK})",
    MUTED: f"var(--jp-content-font-color2,{MUTED})",
    PAPER: f"var(--jp-layout-color0,{PAPER})",
}

WIDTH = 820  # pixels: an output in a 1280-pixel JupyterLab window with the file browser open
HALF = WIDTH // 2
THIRD = WIDTH // 3
TEXT_SIZE = 13
SMALL_SIZE = 12
FONT = "Helvetica,Arial,sans-serif"


def number(value: float, digits: int = 4) -> str:
    """Write a number as on a whiteboard: 70, 69.33, −0.667, 12,346."""
    size = abs(value)
    if size == 0:
        return "0"
    if 1e-3 <= size < 1e7:
        # Below 1, the zero before the point counts as one of the digits.
        decimals = max(digits - 1 - math.floor(math.log10(size)) - (size < 1), 0)
        text = f"{value:,.{decimals}f}"
        text = text.rstrip("0").rstrip(".") if "." in text else text
    else:
        text = f"{value:.{max(digits - 1, 3)}g}"
    return text.replace("-", "−")


def fixed(value: float, decimals: int, sign: str = "") -> str:
    """Write a number with so many decimals; with `sign="+"`, with its sign too."""
    return f"{round(value, decimals) + 0.0:{sign},.{decimals}f}".replace("-", "−")


def labelled(values: Sequence[float], digits: int = 4) -> dict[str, float]:
    """Each value under a label, with more than these digits if it takes that to tell them apart."""
    labels = {number(value, digits): value for value in values}
    return labels if len(labels) == len(values) or digits > 17 else labelled(values, digits + 2)


def count_of(count: int, noun: str) -> str:
    """Write "1 tree" or "2 trees"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def text_width(text: str, size: float = TEXT_SIZE) -> float:
    """Estimate a text's width in pixels. The reader's fonts are unknown, so it errs wide."""
    return size * sum(map(_letter_width, text))


@lru_cache(maxsize=512)
def _letter_width(letter: str) -> float:
    if letter in " .,:;'|!()[]fijlrtI":
        return 0.34
    if letter in "mwMW@%" or unicodedata.east_asian_width(letter) in "WF":
        return 0.95
    return 0.72 if letter.isupper() else 0.58


def size_to_fit(text: str, width: float, size: float = TEXT_SIZE) -> float:
    """A font size, from `size` down to 10, at which the text fits in `width` pixels."""
    return max(min(size, width / (text_width(text, 1) or 1)), 10)


def shorten(text: object, width: float, size: float = TEXT_SIZE) -> str:
    """Fit a name on one line of `width` pixels, ending it with "…" if it is too long."""
    line = " ".join(str(text).splitlines())
    if size * len(line) <= width:  # no letter is as wide as it is high
        return line
    used = 0.0
    for length, letter in enumerate(line):
        used += size * _letter_width(letter)
        if used > width:
            return line[: max(length - 2, 1)] + "…"
    return line


def wrap(text: str, width: float, size: float = TEXT_SIZE) -> list[str]:
    """Break a text into lines of at most `width` pixels."""
    lines: list[str] = []
    room = 0.0
    for word in text.split():
        needed = text_width(f" {word}", size)
        if needed <= room:
            lines[-1] += f" {word}"
        else:
            lines.append(shorten(word, width, size))
            room = width
        room -= needed
    return lines


def paragraph(text: str, width: float, height: float) -> tuple[list[str], int]:
    """A text's lines, and the largest font size at which they fit a box, each a size + 1 high."""
    for size in range(SMALL_SIZE, 8, -1):
        lines, most = wrap(text, width, size), int(height // (size + 1))
        if len(lines) <= most:
            return lines, size
    return [*lines[: most - 1], " ".join(lines[most - 1 :])], size  # the last is too long
