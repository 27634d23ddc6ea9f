"""A panel with axes, drawn on in the units of the data."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import product

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Align, Canvas, Line, Lines

Limits = tuple[float, float]
Ticks = Mapping[float, str]
SHADES = 12  # steps of opacity in Plot.cells


def span(*arrays: ArrayLike, margin: float = 0.06) -> Limits:
    """Limits that hold every finite value, with a margin."""
    values = np.concatenate([np.ravel(array) for array in arrays]).astype(float)
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    room = margin * (high - low) if high > low else max(abs(low) / 10, 1.0)
    return low - room, high + room


def sample_rows(n_rows: int, limit: int) -> tuple[np.ndarray, str]:
    """The positions of at most `limit` rows, the same each time, and a note if some were left."""
    if n_rows <= limit:
        return np.arange(n_rows), ""
    rows = np.sort(np.random.default_rng(0).choice(n_rows, limit, replace=False))
    return rows, f"Sampled {limit:,} of {n_rows:,} rows."


def evenly(count: int, most: int) -> np.ndarray:
    """At most so many of the positions 0 to count - 1, evenly spread, with the first and last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


@lru_cache(maxsize=64)
def round_ticks(limits: Limits, most: int, log: bool = False, whole: bool = False) -> Ticks:
    """Round numbers between the limits, with enough digits to tell them apart."""
    low, high = sorted(limits)
    if log and high > 30 * low:
        values = np.power(10.0, MaxNLocator(most, integer=True).tick_values(*np.log10([low, high])))
    else:
        values = np.array(MaxNLocator(most, steps=[1, 2, 5], integer=whole).tick_values(low, high))
    # Without the rounding, 3 × 0.1 would not be 0.3.
    inside = [float(f"{value:.15g}") for value in values.tolist() if low <= value <= high]
    return {value: label for label, value in style.labelled(inside, 7).items()}


def named_ticks(names: list[str], most: int) -> Ticks:
    """A tick for each name, or for every second or third if there are too many."""
    return dict(list(enumerate(names))[:: -(-len(names) // most) or 1])


class Plot(Canvas):
    """Axes from `x[0]` at the left to `x[1]`, and from `y[0]` at the bottom to `y[1]`.

    Lines and dots take the data's units, and are cut off at the axes. The inherited `text`
    and `box` still take pixels. `x_ticks` and `y_ticks` map positions to labels, and `{}` hides
    them. Whole-number limits, such as `x=(0, n_rounds)`, get whole-number ticks. `legend` maps
    labels to colours and takes a line under the title. `left` is the least margin for the y labels.
    A list of names in place of limits puts them at 0, 1, 2, ..., from the left or from the top.
    """

    def __init__(
        self,
        width: float,
        height: float,
        title: str,
        *,
        x: Limits | list[str],
        y: Limits | list[str],
        x_label: str = "",
        y_label: str = "",
        x_ticks: Ticks | None = None,
        y_ticks: Ticks | None = None,
        log_x: bool = False,
        log_y: bool = False,
        legend: Mapping[str, str] | None = None,
        left: float = 62,
    ) -> None:
        super().__init__(width, height)
        legend = {label: colour for label, colour in (legend or {}).items() if label}
        self.top, has_grid = 46 if legend else 28, not isinstance(y, list)
        inner_height = height - self.top - 6 - 16 * (x_ticks != {}) - 18 * bool(x_label)
        if isinstance(x, list):
            x_ticks = named_ticks(x, 12)
            x = (-0.5, len(x) - 0.5)
        if isinstance(y, list):
            y_ticks = named_ticks(y, int(inner_height // 15))
            y = (len(y) - 0.5, -0.5)
        self.x_limits, self.y_limits, self.log_x, self.log_y = x, y, log_x, log_y
        if y_ticks is None:
            y_ticks = round_ticks(y, max(int(inner_height // 26), 2), log_y, _is_whole(y))
        self._label_room = 22 if y_label else 0
        if y_ticks:
            longest = max(style.text_width(tick, style.SMALL_SIZE) for tick in y_ticks.values())
            left = max(left, round(min(longest + self._label_room + 7, 0.45 * width)))
        self.left, self.inside = left, Canvas(width - left - 16, inner_height)
        self.over = Canvas(width, height)  # for marks that the axes must not cut off
        self.insets += [(left, self.top, self.inside), (0, 0, self.over)]
        if x_ticks is None:
            x_ticks = round_ticks(x, max(int(self.inside.width // 50), 2), log_x, _is_whole(x))
        self.heading(title)
        axes = " against ".join(filter(None, [y_label, x_label]))
        self.alt += f"A plot of {axes}{', showing ' * bool(legend)}{', '.join(legend)}. "
        self._draw_legend(legend)
        self._draw_x_axis(x_ticks, x_label)
        self._draw_y_axis(y_ticks, y_label, has_grid)

    def across(self, x: ArrayLike) -> np.ndarray:
        """Pixels from the left edge of `inside`, the canvas between the axes."""
        return self.inside.width * _share(x, self.x_limits, self.log_x)

    def down(self, y: ArrayLike) -> np.ndarray:
        """Pixels from the top edge of `inside`."""
        return self.inside.height * (1 - _share(y, self.y_limits, self.log_y))

    @property
    def _layer(self) -> Canvas:
        return self.inside

    def _pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[ArrayLike, ArrayLike]:
        return self.across(x), self.down(y)

    def level(self, y: float, colour: str = style.MUTED, kind: Line = "solid") -> None:
        """Draw a horizontal line right across."""
        self.line(self.x_limits, y, colour, width=1, kind=kind)

    def upright(self, x: float, colour: str = style.CHOSEN, kind: Line = "dashed") -> None:
        """Draw a vertical line from bottom to top."""
        self.line(x, self.y_limits, colour, width=1.5, kind=kind)

    def label(
        self,
        x: float,
        y: float,
        text: object,
        colour: str = style.INK,
        align: Align = "center",
        shift: tuple[float, float] = (0, 0),
        bold: bool = False,
        size: float = style.SMALL_SIZE,
    ) -> None:
        """Write at a point of the data, shifted right and down by so many pixels."""
        across = self.left + float(self.across(x)) + shift[0]
        down = self.top + float(self.down(y)) + shift[1]
        self.text(across, down, text, colour, size, align, bold)

    def frame(self, column: int, row: int) -> None:
        """Pick out one cell of a table."""
        across = self.left + self.across(column + np.array([-0.5, 0.5]))
        down = self.top + self.down(row + np.array([-0.5, 0.5]))
        self.box(across[0], down[0], np.ptp(across), np.ptp(down), None, 1, style.CHOSEN, 3)

    def cells(self, strength: ArrayLike, colour: str, opacity: float = 1) -> None:
        """Cover the axes with a grid, each cell tinted by its strength from 0 to 1.

        Row 0 lies at `y[0]`, so give `y=(n_rows, 0)`, or names, for an image or a table.
        For two colours, call it twice. Flat patches cost little; noise is slow past 100 × 100.
        """
        shades = np.rint(np.nan_to_num(np.asarray(strength, dtype=float)).clip(0, 1) * SHADES)
        if self.y_limits[0] < self.y_limits[1]:
            shades = shades[::-1]
        n_rows, n_columns = shades.shape
        # Edges on whole pixels leave no seams.
        x = np.linspace(0, self.inside.width, n_columns + 1).round()
        y = np.linspace(0, self.inside.height, n_rows + 1).round()
        # Equal neighbours in a row are drawn as one thick line.
        starts = np.flatnonzero(np.diff(shades, axis=1, prepend=-1))
        rows, columns = np.divmod(starts, n_columns)
        left, right = x[columns], x[columns + np.diff(starts, append=shades.size)]
        run_shades, heights = shades[rows, columns], np.diff(y)[rows]
        middle = y[rows] + heights / 2
        ends = np.column_stack([left, middle, right, middle]).reshape(-1, 2, 2)
        for shade, height in product(np.unique(run_shades[run_shades > 0]), np.unique(heights)):
            if len(runs := ends[(run_shades == shade) & (heights == height)]):
                tint = opacity * shade / SHADES
                self.inside.marks.append(Lines(runs, colour, height, tint, "block"))

    def _draw_legend(self, legend: Mapping[str, str]) -> None:
        x = 8.0
        for label, colour in legend.items():
            label = style.shorten(label, 2 * self.width / (len(legend) + 1), style.SMALL_SIZE)
            self.box(x, 28, 10, 10, colour, corner=2)
            self.text(x + 14, 33, label, style.MUTED, style.SMALL_SIZE)
            x += 24 + style.text_width(label, style.SMALL_SIZE)

    def _draw_x_axis(self, ticks: Ticks, label: str) -> None:
        width, floor = self.inside.width, self.top + self.inside.height
        positions = self.left + self.across(list(ticks))
        self.over.line([self.left, self.left + width], floor, style.MUTED, 1, 0.6)
        self.over.segments((positions, floor), (positions, floor + 3), style.MUTED, 1, 0.6)
        for x, tick in zip(positions.tolist(), ticks.values(), strict=True):
            room = width / len(ticks)
            size = style.size_to_fit(tick, room, style.SMALL_SIZE)
            self.text(x, floor + 12, tick, style.MUTED, size, "center", fit=1.15 * room)
        if label:
            middle = self.left + width / 2
            self.text(middle, floor + 29, label, style.INK, style.SMALL_SIZE, "center", fit=width)

    def _draw_y_axis(self, ticks: Ticks, label: str, grid: bool) -> None:
        positions, height = self.down(list(ticks)), self.inside.height
        if grid:
            self.inside.segments((0, positions), (self.inside.width, positions), style.INK, 1, 0.1)
        x, room = self.left - 6, self.left - 6 - self._label_room
        for y, tick in zip((self.top + positions).tolist(), ticks.values(), strict=True):
            self.text(x, y, tick, style.MUTED, style.SMALL_SIZE, "right", fit=room)
        if label:
            middle, size = self.top + height / 2, style.SMALL_SIZE
            self.text(10, middle, label, size=size, align="center", upwards=True, fit=height + 30)


def by_round(
    width: float,
    height: float,
    title: str,
    curves: Mapping[str, np.ndarray],
    now: int,
    y_label: str,
    y: Limits | None = None,
    legend: Mapping[str, str] | None = None,
    x_label: str = "trees",
) -> Plot:
    """Curves over the rounds, by colour: strong up to a dot at round `now`, and faint beyond."""
    if y is None:  # from 0, unless a value lies below it, as a learner's own loss may
        low, high = span(0, *curves.values(), margin=0.1)
        y = low if any((values < 0).any() for values in curves.values()) else 0.0, high
    x = (0, max(*map(len, curves.values()), 2) - 1)
    plot = Plot(width, height, title, x=x, y=y, x_label=x_label, y_label=y_label, legend=legend)
    for colour, values in curves.items():
        plot.line(np.arange(len(values)), values, colour, 1.5, 0.4)
        plot.line(np.arange(now + 1), values[: now + 1], colour, 2.5)
        if y[0] <= values[now] <= y[1]:
            across, down = plot.left + plot.across(now), plot.top + plot.down(values[now])
            plot.over.dots(across, down, colour, 4.5)
    return plot


def _is_whole(limits: Limits) -> bool:
    return all(isinstance(limit, int) for limit in limits) and abs(limits[1] - limits[0]) > 1


def _share(values: ArrayLike, limits: Limits, log: bool) -> np.ndarray:
    """How far each value lies from the first limit to the second: 0 to 1."""
    values = np.asarray(values, dtype=float)
    low, high = limits
    if log:
        values, (low, high) = np.log(np.maximum(values, np.finfo(float).tiny)), np.log(limits)
    return (values - low) / ((high - low) or 1)
