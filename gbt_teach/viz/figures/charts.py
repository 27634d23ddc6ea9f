"""Still figures that compare named things: bars, strips of scores, a heat map, and images."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.features import as_table, to_floats
from gbt_teach.viz.drawing import Canvas, Limits, Picture, Plot, span, style
from gbt_teach.viz.drawing.plot import SHADES
from gbt_teach.viz.figures.curves import (
    FIGURE_WIDTH,
    by_label,
    choose_colours,
    number_list,
    titled,
)

MOST_NAMES, MOST_CELLS_ACROSS, MOST_IMAGES, LONGEST_SIDE = 30, 20, 40, 64
LOWEST = 120  # pixels between the axes, so that the y label has room
CELL = "#cfd4db"  # a heat map's worst value


def bars(
    values: Any,
    errors: Any = None,
    *,
    title: str,
    x_label: str,
    y_label: str,
    width: int = FIGURE_WIDTH,
) -> Picture:
    """Draw a horizontal bar for each entry of a dictionary or Series, in order from the top.

    A DataFrame gives each row a bar for each column. `errors`, of the same shape, are drawn as
    value ± error. Its `numbers` are `values` and `errors`, as DataFrames.
    """
    table = _number_table(values, "values")
    spread = 0 * table if errors is None else _number_table(errors, "errors")
    if spread.shape != table.shape:
        raise ValueError("errors must hold one number for each of the values.")
    if hasattr(errors, "keys") and table.index.is_unique and set(spread.index) == set(table.index):
        spread = spread.loc[table.index]  # the values may have been sorted, and the errors not
    note = f"The first {MOST_NAMES} of {len(table):,}." * (len(table) > MOST_NAMES)
    table, spread = table.head(MOST_NAMES), spread.head(MOST_NAMES)
    lengths, reach = table.to_numpy(), np.nan_to_num(spread.to_numpy())
    palette = choose_colours(map(str, table.columns))
    n_bars, write = table.shape[1], _writer(lengths)
    thickness = 18 if n_bars == 1 else 13
    row_height = max(n_bars * thickness + 10, LOWEST // len(table))
    low, high = span(0, lengths - reach, lengths + reach, margin=0)
    room = (high - low) * 110 / width  # for the number at the end of a bar
    limits = (low - 0.03 * (high - low) if low < 0 else 0.0, high + room)
    labels = {"x_label": x_label, "y_label": y_label, "legend": palette if n_bars > 1 else {}}
    plot = _named_rows(table.index, row_height, width, limits, **labels)
    for bar, colour in enumerate(palette.values()):
        y = np.arange(len(table)) + (bar - (n_bars - 1) / 2) * thickness / row_height
        length, error = lengths[:, bar], reach[:, bar]
        plot.segments((0, y), (length, y), colour, thickness - 1, 0.85, "block")
        if errors is not None:
            plot.segments((length - error, y), (length + error, y), style.INK, 1.5)
        for place in np.flatnonzero(np.isfinite(length)):
            end, text = max(length[place] + error[place], 0), write(length[place])
            plot.label(end, y[place], text, style.MUTED, "left", shift=(5, 0))
    plot.upright(0, style.MUTED, "solid")
    plot.alt += f"Bars: {_in_words(table)}. "
    return titled(plot, title, note, {"values": table, "errors": spread})


def strips(
    scores: Any, *, title: str, x_label: str, y_label: str, width: int = FIGURE_WIDTH
) -> Picture:
    """Draw a strip of dots for each entry of a dictionary, or column of a DataFrame, and its mean.

    The scores run along x. Its `numbers` are `scores` and `means`, by name.
    """
    named = {name: number_list(each, repr(name)) for name, each in by_label(scores).items()}
    if len(named) > MOST_NAMES:
        raise ValueError(f"strips draws at most {MOST_NAMES} sets of scores, not {len(named):,}.")
    means = {name: float(pd.Series(each).mean()) for name, each in named.items()}
    legend = {"one score": style.PREDICTION, "mean": style.CHOSEN}
    labels = {"x_label": x_label, "y_label": y_label, "legend": legend}
    plot = _named_rows(named, max(48, LOWEST // len(named)), width, span(*named.values()), **labels)
    for place, (name, each) in enumerate(named.items()):
        # Equal scores would hide one another on one line.
        plot.dots(each, place + np.linspace(-0.06, 0.3, len(each)), style.PREDICTION, 4, 0.6)
        plot.line(means[name], [place - 0.14, place + 0.38], style.CHOSEN, 3)
        plot.label(means[name], place - 0.32, style.number(means[name]))
    plot.alt += f"Means: {_in_words(pd.Series(means).to_frame())}. "
    return titled(plot, title, "", {"scores": named, "means": means})


def heat_map(
    table: Any,
    *,
    title: str,
    x_label: str,
    y_label: str,
    best: str | None = "max",
    width: int = style.WIDTH,
) -> Picture:
    """Draw a DataFrame's values in cells, stronger where better. The best is framed.

    `best` is "max", "min" or None. Rows and columns may have several levels, as from
    `pivot_table`. Its `numbers` are `values`, and `best`: the framed cell's row and column labels.
    """
    if best not in ("max", "min", None):
        raise ValueError(f"best must be 'max', 'min' or None, but it is {best!r}.")
    frame = _number_table(pd.DataFrame(table), "table")
    (n_rows, n_columns), values = frame.shape, frame.to_numpy()
    if n_rows > MOST_NAMES or n_columns > MOST_CELLS_ACROSS:
        raise ValueError(
            f"A heat map has room for {MOST_NAMES} rows and {MOST_CELLS_ACROSS} columns, but this "
            f"table has {n_rows:,} and {n_columns:,}. Select fewer."
        )
    merit = -values if best == "min" else values
    low, high = span(merit, margin=0)
    levels = frame.columns.nlevels
    below = 18 * levels + 22
    page = Canvas(min(width, max(80 * n_columns + 160, 360)), 34 + 30 * n_rows + below)
    axes: dict[str, Any] = {"x": (-0.5, n_columns - 0.5), "y": _labels(frame.index), "x_ticks": {}}
    plot = Plot(page.width, page.height - below, "", y_label=y_label, left=40, **axes)
    page.inset(0, 0, plot)
    # Grey on a tint is hard to read. Black on solid cells is not, whatever the theme.
    plot.cells(np.isfinite(merit), CELL)
    plot.cells((merit - low) / (high - low), style.PREDICTION, 0.7)
    left, cell, write = plot.left, plot.inside.width / n_columns, _writer(values)
    for (row, column), value in np.ndenumerate(values):
        text = write(value) if np.isfinite(value) else ""
        plot.label(column, row, text, "#000000", size=style.size_to_fit(text, cell - 4, 12))
    for level in range(levels):  # neighbouring columns share an outer label
        keys = pd.Series([key[: level + 1] if levels > 1 else (key,) for key in frame.columns])
        down = plot.height + 6 + 18 * (levels - 1 - level)
        for _, run in keys.groupby((keys != keys.shift()).cumsum()):
            start, room = left + run.index[0] * cell, len(run) * cell
            text = _labels([run.iloc[0][-1]])[0]
            page.text(start + room / 2, down, text, style.MUTED, 12, "center", fit=room)
            if level < levels - 1:
                page.line([start + 4, start + room - 4], down - 9, style.MUTED, 1)
    page.text(left + plot.inside.width / 2, page.height - 12, x_label, size=12, align="center")
    winner = None
    if best and np.isfinite(merit).any():
        row, column = divmod(int(np.nanargmax(merit)), n_columns)
        winner = frame.index[row], frame.columns[column]
        plot.frame(column, row)
    plot.alt = f"A table of {y_label} by {x_label}: {_in_words(frame)}. "
    return titled(page, title, "", {"values": frame, "best": winner})


def images(X: Any, labels: Any = None, *, title: str) -> Picture:
    """Draw each row of X as a square image, ten to a line, over its label.

    Ink is the highest value and paper is 0. Its `numbers` are `images` and `labels`.
    """
    table = as_table([X] if np.ndim(X) == 1 else X)
    side = image_side(table.shape[1])
    names = [""] * len(table) if labels is None else _labels(np.ravel(labels))
    if len(names) != len(table):
        raise ValueError(f"There are {len(table):,} images but {len(names):,} labels.")
    note = f"The first {MOST_IMAGES} of {len(table):,} images." * (len(table) > MOST_IMAGES)
    shown = to_floats(table[:MOST_IMAGES]).reshape(-1, side, side)
    page = Canvas(min(max(81 * len(shown) + 10, 410), style.WIDTH), 28 + 102 * -(-len(shown) // 10))
    for place, pixels in enumerate(shown):
        x, y = 8 + 81 * (place % 10), 28 + 102 * (place // 10)
        page.inset(x, y, image_tile(pixels, 76, style.INK))
        size = style.size_to_fit(names[place], 78, style.SMALL_SIZE)
        page.text(x + 38, y + 88, names[place], size=size, align="center", fit=79)
    page.alt = f"{style.count_of(len(shown), 'image')}: {', '.join(names[:MOST_IMAGES])}. "
    return titled(page, title, note, {"images": shown, "labels": names[:MOST_IMAGES]})


def image_side(n_columns: int) -> int:
    """The side of the square image that has this many pixels."""
    side = math.isqrt(n_columns)
    if side * side != n_columns or side > LONGEST_SIDE:
        raise ValueError(
            f"Each row of X must be a square image of at most {LONGEST_SIDE} × {LONGEST_SIDE} "
            f"pixels, as 784 = 28 × 28, but X has {n_columns:,} columns."
        )
    return side


def image_tile(pixels: np.ndarray, size: int, colour: str) -> Canvas:
    """A framed image, in which any value above 0 leaves a trace."""
    # Axes with no ticks take 16 pixels of the width and 34 of the height.
    plot = Plot(size + 16, size + 34, "", x=(0, 1), y=(1, 0), x_ticks={}, y_ticks={}, left=0)
    pixels = np.nan_to_num(pixels)
    strength = pixels / (pixels.max() or 1)
    plot.cells(np.where(strength > 0, np.maximum(strength, 1 / SHADES), 0), colour)
    plot.inside.box(0.5, 0.5, size - 1, size - 1, edge=style.TRUTH)
    return plot.inside


def _number_table(values: Any, name: str) -> pd.DataFrame:
    frame = values if isinstance(values, pd.DataFrame) else pd.Series(values).to_frame("")
    if frame.empty:
        raise ValueError(f"There is nothing to draw: {name} is empty.")
    try:
        return pd.DataFrame(to_floats(frame), frame.index, frame.columns)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must hold only numbers, with the names as its index.") from None


def _writer(values: np.ndarray) -> Callable[[float], str]:
    """Scores between −1 and 1 all get three decimals, so that close ones can be told apart."""
    largest = span(np.abs(values), margin=0)[1]
    if 0.1 <= largest <= 1 and (values % 1).any():
        return lambda value: style.fixed(value, 3)
    return style.number


def _labels(keys: Any) -> list[str]:
    def text(part: Any) -> str:
        return style.number(part) if isinstance(part, float) else str(part)

    return [", ".join(map(text, key if isinstance(key, tuple) else (key,))) for key in keys]


def _in_words(table: pd.DataFrame) -> str:
    rows = zip(_labels(table.index), table.to_numpy(), strict=True)
    return "; ".join(f"{name}: {', '.join(map(style.number, row))}" for name, row in rows)


def _named_rows(keys: Any, row_height: int, width: int, x: Limits, **labels: Any) -> Plot:
    """Axes with a line for each name, from the top down."""
    height = row_height * len(keys) + (86 if labels["legend"] else 68)
    return Plot(width, height, "", x=x, y=_labels(keys), **labels)
