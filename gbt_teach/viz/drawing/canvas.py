"""A panel of lines, dots, boxes and text, placed in pixels from its top left corner.

Each mark can write itself as SVG, for a live explorer, and as a matplotlib artist, for a PNG.
SVG takes about a millisecond, and the browser sets its text sharp on any screen.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from html import escape
from typing import Any, Literal

import matplotlib.text
import numpy as np
from matplotlib.artist import Artist
from matplotlib.collections import LineCollection
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Affine2D, Bbox, Transform, TransformedBbox
from numpy.typing import ArrayLike

from gbt_teach.viz.drawing import style

Align = Literal["left", "center", "right"]
# A block has square, crisp ends: a bar or a cell. A filled line of no width is an area.
Line = Literal["solid", "dashed", "block", "filled"]

SVG_ANCHOR = {"left": "start", "center": "middle", "right": "end"}
SVG_LINE = {
    "solid": "",
    "dashed": ' stroke-dasharray="5 4" stroke-linecap="butt"',
    "block": ' shape-rendering="crispEdges" stroke-linecap="butt"',
    "filled": ' fill="{colour}" fill-opacity="{opacity:.2g}"',
}
BASELINE = 0.35  # how far a baseline lies below the middle of its text, in font sizes
FARTHEST = 1e6  # pixels; a mark that is farther off is brought in to here
DEJAVU_SCALE = 0.89  # matplotlib's own font is wider than a browser's
# It has no Chinese, Japanese or Korean letters. These have, where they are installed.
SPARE_FONTS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


@lru_cache(maxsize=64)
def _css(colour: str | None) -> str:
    return "none" if colour is None else escape(style.THEMED.get(colour, colour))


@lru_cache(maxsize=1)
def _fonts() -> list[str]:
    return ["DejaVu Sans", *(name for name in SPARE_FONTS if name in get_font_names())]


def _path(template: str, points: np.ndarray) -> str:
    """Fill in the template once for each item. One long path is far quicker than many elements."""
    return ((template * len(points)) % tuple(points.ravel().tolist())).replace(".0 ", " ")


def _stroke(colour: str, width: float, opacity: float) -> str:
    faint = f' stroke-opacity="{opacity:.2g}"' if opacity < 1 else ""
    return f'style="stroke:{_css(colour)}" stroke-width="{width:.3g}"{faint}'


def _points(*coordinates: ArrayLike) -> np.ndarray:
    """Put coordinates side by side, leaving out the rows that cannot be drawn."""
    points = np.empty((np.broadcast(*coordinates).size, len(coordinates)))
    for place, values in enumerate(coordinates):
        points[:, place] = values
    if np.abs(points).max(initial=0) <= FARTHEST:  # a NaN fails this too
        return points
    return points[np.isfinite(points).all(axis=1)].clip(-FARTHEST, FARTHEST)


@dataclass
class Lines:
    points: np.ndarray  # (lines, points on each, 2)
    colour: str
    width: float
    opacity: float
    kind: Line

    def svg(self) -> str:
        stroke = _stroke(self.colour, self.width, self.opacity)
        kind = SVG_LINE[self.kind].format(colour=_css(self.colour), opacity=self.opacity)
        return f'<path d="{self._outline()}" {stroke}{kind}/>'

    def _outline(self) -> str:
        points, heights = self.points, self.points[..., 1]
        if points.shape[1] == 2 and (heights[:, 0] == heights[:, 1]).all():
            return _path("M%.1f %.1f H%.1f ", points.reshape(-1, 4)[:, :3])
        if len(points) == 1 and points.shape[1] > 2:
            # A tree's curve is mostly flat, and a flat stretch needs only its two ends.
            across, down = (points[0, 1:] - points[0, :-1]).T
            flat = (down == 0) & (across > 0)
            points = points[:, np.concatenate([[True], ~(flat[:-1] & flat[1:]), [True]])]
        return _path("M" + "%.1f %.1f " * points.shape[1], points)

    def artist(self) -> Artist:
        return LineCollection(
            list(self.points),
            colors=self.colour,
            facecolors=self.colour if self.kind == "filled" else "none",
            linewidths=self.width,
            alpha=self.opacity,
            linestyles=[(0, (5 / self.width, 4 / self.width))] if self.kind == "dashed" else "-",
            capstyle="round" if self.kind == "solid" else "butt",
            joinstyle="round",
            snap=False,
        )


@dataclass
class Dots:
    points: np.ndarray
    colour: str
    radius: float
    opacity: float

    def svg(self) -> str:
        # A line of no length with round ends is a dot.
        stroke = _stroke(self.colour, 2 * self.radius, self.opacity)
        return f'<path d="{_path("M%.1f %.1fh0", self.points)}" {stroke}/>'

    def artist(self) -> Artist:
        x, y = self.points.T
        dots = Line2D(x, y, linestyle="", marker="o", alpha=self.opacity, snap=False)
        dots.set(markersize=2 * self.radius, markerfacecolor=self.colour, markeredgewidth=0)
        return dots


@dataclass
class Box:
    x: float
    y: float
    width: float
    height: float
    fill: str | None
    opacity: float
    edge: str | None
    edge_width: float
    corner: float

    def svg(self) -> str:
        return (
            f'<rect x="{self.x:.1f}" y="{self.y:.1f}" width="{self.width:.1f}"'
            f' height="{self.height:.1f}" rx="{self.corner}" fill-opacity="{self.opacity:.2g}"'
            f' style="fill:{_css(self.fill)};stroke:{_css(self.edge)}"'
            f' stroke-width="{self.edge_width}"/>'
        )

    def artist(self) -> Artist:
        return FancyBboxPatch(
            (self.x, self.y),
            self.width,
            self.height,
            boxstyle=f"round,pad=0,rounding_size={self.corner}",
            facecolor=(self.fill, self.opacity) if self.fill else "none",
            edgecolor=self.edge or "none",
            linewidth=self.edge_width,
        )


@dataclass
class Text:
    x: float
    y: float
    text: str
    colour: str
    size: float
    align: Align
    bold: bool
    upwards: bool
    whole: str  # what the mouse reveals, if the text was cut short

    def svg(self) -> str:
        weight = ' font-weight="bold"' if self.bold else ""
        turn = f' transform="rotate(-90 {self.x:.1f} {self.y:.1f})"' if self.upwards else ""
        tip = f"<title>{escape(self.whole)}</title>" if self.whole else ""
        return (
            f'<text x="{self.x:.1f}" y="{self.y + BASELINE * self.size:.1f}"'
            f' font-size="{self.size:.3g}" text-anchor="{SVG_ANCHOR[self.align]}"'
            f' style="fill:{_css(self.colour)}"{weight}{turn}>{escape(self.text)}{tip}</text>'
        )

    def artist(self) -> Artist:
        drop = BASELINE * self.size
        return matplotlib.text.Text(
            self.x + drop * self.upwards,
            self.y + drop * (not self.upwards),
            self.text,
            color=self.colour,
            fontfamily=_fonts(),
            fontsize=self.size * DEJAVU_SCALE * (0.95 if self.bold else 1),
            fontweight="bold" if self.bold else "normal",
            horizontalalignment=self.align,
            verticalalignment="baseline",
            rotation=90 * self.upwards,
            rotation_mode="anchor",
            parse_math=False,  # a "$" in a column's name is a dollar sign
            usetex=False,
        )


class Canvas:
    """A panel to draw on. Later marks cover earlier ones, and the panel's edges cut them off."""

    def __init__(self, width: float, height: float) -> None:
        self.width, self.height = width, height
        self.marks: list[Lines | Dots | Box | Text] = []
        self.insets: list[tuple[float, float, Canvas]] = []
        self.alt = ""

    def inset(self, x: float, y: float, canvas: "Canvas") -> None:
        """Put another canvas under this one's marks, with its top left corner at (x, y)."""
        self.insets.append((x, y, canvas))

    @property
    def _layer(self) -> "Canvas":
        """The canvas that takes the lines and dots."""
        return self

    def _pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
        return x, y

    def line(
        self,
        x: ArrayLike,
        y: ArrayLike,
        colour: str,
        width: float = 2,
        opacity: float = 1,
        kind: Line = "solid",
    ) -> None:
        """Draw one line through the points."""
        if len(points := _points(*self._pixels(x, y))):
            self._layer.marks.append(Lines(points[np.newaxis], colour, width, opacity, kind))

    def segments(
        self,
        start: tuple[ArrayLike, ArrayLike],
        end: tuple[ArrayLike, ArrayLike],
        colour: str,
        width: float = 1,
        opacity: float = 1,
        kind: Line = "solid",
    ) -> None:
        """Draw straight lines from each (x, y) of `start` to one of `end`. Wide blocks are bars."""
        ends = _points(*self._pixels(*start), *self._pixels(*end)).reshape(-1, 2, 2)
        self._layer.marks.append(Lines(ends, colour, width, opacity, kind))

    def dots(
        self, x: ArrayLike, y: ArrayLike, colour: str, radius: ArrayLike = 3, opacity: float = 1
    ) -> None:
        """Draw dots, with one radius for all or one for each."""
        dots = _points(*self._pixels(x, y), np.rint(np.multiply(radius, 4)) / 4)
        for size in sorted(set(dots[:, 2].tolist())):
            self._layer.marks.append(Dots(dots[dots[:, 2] == size, :2], colour, size, opacity))

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str | None = None,
        opacity: float = 1,
        edge: str | None = None,
        edge_width: float = 1,
        corner: float = 0,
    ) -> None:
        """Draw a rectangle whose top left corner is (x, y). The opacity is that of the fill."""
        self.marks.append(Box(x, y, width, height, fill, opacity, edge, edge_width, corner))

    def text(
        self,
        x: float,
        y: float,
        text: object,
        colour: str = style.INK,
        size: float = style.TEXT_SIZE,
        align: Align = "left",
        bold: bool = False,
        upwards: bool = False,
        fit: float | None = None,
    ) -> None:
        """Write one line, as typed, with its middle at height y; shortened to `fit` pixels."""
        line = str(text) if fit is None else style.shorten(text, fit, size * (1.06 if bold else 1))
        whole = str(text) if line != str(text) else ""
        self.marks.append(Text(x, y, line, colour, size, align, bold, upwards, whole))

    def heading(self, text: str) -> None:
        """Write the panel's title, which takes the top 26 pixels."""
        self.alt += f"{text}. " if text else ""
        size = style.size_to_fit(text, (self.width - 12) / 1.06)
        self.text(8, 13, text, size=size, bold=True, fit=self.width - 10)

    def describe(self) -> str:
        """What the panel shows, for a reader who cannot see it."""
        return self.alt + "".join(inset.describe() for _, _, inset in self.insets)

    def svg(self, attributes: str = "") -> str:
        insets = [
            inset.svg(f'x="{x:g}" y="{y:g}" width="{inset.width:g}" height="{inset.height:g}"')
            for x, y, inset in self.insets
        ]
        marks = [mark.svg() for mark in self.marks]
        opening = f'<svg viewBox="0 0 {self.width:g} {self.height:g}" {attributes}>'
        return "\n".join([opening, *insets, *marks, "</svg>"])

    def artists(self, transform: Transform, colours: Mapping[str, str]) -> list[Artist]:
        """The marks for matplotlib, given the transform to its pixels, and colours to swap."""
        artists = []
        for x, y, inset in self.insets:
            artists += inset.artists(Affine2D().translate(x, y) + transform, colours)
        edges = TransformedBbox(Bbox.from_bounds(0, 0, self.width, self.height), transform)
        for mark in self.marks:
            used = {key: getattr(mark, key, "") for key in ("colour", "fill", "edge")}
            swaps: Any = {key: colours[old] for key, old in used.items() if old in colours}
            artists.append(replace(mark, **swaps).artist())
            artists[-1].set(transform=transform, clip_box=edges, zorder=1)
        return artists
