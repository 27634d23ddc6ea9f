"""Still figures of curves and points, so that a lesson needs no plotting code."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.features import to_floats
from gbt_teach.viz.drawing import (
    Canvas,
    Limits,
    Picture,
    Plot,
    round_ticks,
    sample_rows,
    span,
    style,
)
from gbt_teach.viz.drawing.plot import Ticks

FIGURE_WIDTH, FIGURE_HEIGHT = 680, 310
MOST_DOTS = 3000
COLOURS = (*style.SERIES, "#56b4e9", "#a6761d", "#7b61d1", "#8fae1b")
IDEAS = {
    "train": style.PREDICTION,
    "held-out": style.HELD_OUT,
    "truth": style.TRUTH,
    "prediction": style.PREDICTION,
    "residual": style.RESIDUAL,
}


def lines(
    curves: Any,
    x: Any = None,
    *,
    title: str,
    x_label: str,
    y_label: str,
    mark: tuple[float, float, str] | None = None,
    levels: Mapping[str, float] | None = None,
    log_x: bool = False,
    log_y: bool = False,
    dots: bool = False,
    colours: Mapping[str, str] | None = None,
    width: int = FIGURE_WIDTH,
) -> Picture:
    """Draw one curve, or several from a dictionary or the columns of a DataFrame.

    `x` defaults to each curve's index, or to 0, 1, 2, ... `mark=(x, y, text)` points at one place,
    and `levels` are labelled horizontal lines. Its `numbers` hold each curve's (x, y), by label.
    """
    named, levels = by_label(curves), levels or {}
    drawn = {label: _curve(values, x, label) for label, values in named.items()}
    xs, ys = ([curve[axis] for curve in drawn.values()] for axis in (0, 1))
    if mark:
        xs, ys = [*xs, np.array([mark[0]])], [*ys, np.array([mark[1]])]
    palette = choose_colours(drawn, colours)
    plot = Plot(
        width,
        FIGURE_HEIGHT,
        "",
        x=_limits(xs, log_x, margin=0.03 if dots or mark else 0),
        y=_limits([*ys, list(levels.values())], log_y),
        x_label=x_label,
        y_label=y_label,
        log_x=log_x,
        log_y=log_y,
        legend=palette,
        x_ticks=None if log_x else _whole_ticks(np.concatenate(xs)),
    )
    for label, level in levels.items():
        plot.level(level, kind="dashed")
        plot.label(plot.x_limits[1], level, label, style.MUTED, "right", shift=(-2, -9))
    for label, (across, up) in drawn.items():
        shown = (across > 0 if log_x else True) & (up > 0 if log_y else np.isfinite(up))
        plot.line(across[shown], up[shown], palette[label])
        if dots or len(up) == 1:
            plot.dots(across[shown], up[shown], palette[label], 3.5)
    if mark:
        mark_point(plot, *mark)
    lost = any(log and (np.concatenate(v) <= 0).any() for log, v in ((log_x, xs), (log_y, ys)))
    note = "A log axis cannot show values of 0 or less; they are left out." if lost else ""
    for label, (_, up) in drawn.items():
        first, last, low, high = map(style.number, (up[0], up[-1], *span(up, margin=0)))
        plot.alt += f"{label or 'It'} goes from {first} to {last}"
        plot.alt += ". " if {first, last} == {low, high} else f", between {low} and {high}. "
    plot.alt += f"Marked: {mark[2]}. " if mark else ""
    return titled(plot, title, note, drawn)


def points(
    x: Any,
    y: Any,
    *,
    title: str,
    x_label: str,
    y_label: str,
    groups: Any = None,
    curves: Any = None,
    band: tuple[Any, Any] | None = None,
    at: Any = None,
    colours: Mapping[str, str] | None = None,
    width: int = FIGURE_WIDTH,
) -> Picture:
    """Draw rows as dots, coloured by their label in `groups`, under fitted curves and a band.

    `curves` (as for `lines`) and `band=(low, high)` hold a value for each of `at`, which defaults
    to `x`. Its `numbers` are `dots`, `curves` and `band`.
    """
    x = number_list(x, "x")
    y = number_list(y, "y", len(x))
    at = x if at is None else number_list(at, "at")
    fits = {} if curves is None else by_label(curves)
    fits = {label: _curve(values, at, label) for label, values in fits.items()}
    edges = [_curve(edge, at, "band") for edge in band or ()]
    labels = np.full(len(x), "") if groups is None else np.ravel(groups).astype(str)
    if len(labels) != len(x):
        raise ValueError(f"groups has {len(labels):,} labels for {len(x):,} rows. Give one a row.")
    palette = choose_colours([*fits, *([] if groups is None else np.unique(labels))], colours)
    plot = Plot(
        width,
        FIGURE_HEIGHT,
        "",
        x=span(x, at, margin=0.03),
        y=span(y, *(values for _, values in [*fits.values(), *edges])),
        x_label=x_label,
        y_label=y_label,
        legend=palette,
    )
    if edges:
        (across, low), (_, high) = edges
        outline = np.r_[across, across[::-1]], np.r_[low, high[::-1]]
        plot.line(*outline, style.PREDICTION, 0, 0.2, "filled")
    rows, note = sample_rows(len(x), MOST_DOTS)
    for label in np.unique(labels):
        group = rows[labels[rows] == label]
        colour = style.TRUTH if groups is None else palette[label]
        plot.dots(x[group], y[group], colour, dot_radius(len(rows)), 0.7)
    for label, (across, up) in fits.items():
        plot.line(across, up, palette[label])
    plot.alt += f"It has {style.count_of(len(rows), 'dot')}. "
    return titled(plot, title, note, {"dots": (x[rows], y[rows]), "curves": fits, "band": edges})


def beside(*pictures: Picture, title: str = "") -> Picture:
    """Put still figures side by side. Two fit across the page if each has `width=410`."""
    panels = [panel for picture in pictures for panel in picture.panels]
    note = " ".join(dict.fromkeys(picture.note for picture in pictures if picture.note))
    return Picture(panels, title, note, {"figures": [picture.numbers for picture in pictures]})


def titled(panel: Canvas, title: str, note: str, numbers: Mapping[str, Any]) -> Picture:
    """A figure of one panel, whose heading's place is free, under a title of any length."""
    title_lines = style.wrap(title, (panel.width - 16) / 1.06, 14)
    extra = 18 * max(len(title_lines) - 1, 0)
    page = Canvas(panel.width, panel.height + extra)
    page.inset(0, extra, panel)
    page.alt = f"{title}. "
    for place, line in enumerate(title_lines):
        page.text(8, 13 + 18 * place, line, size=14, bold=True)
    return Picture([page], note=note, numbers=numbers)


def mark_point(plot: Plot, x: float, y: float, text: str) -> None:
    """Point at one place, and name it at the top, on the side that has more room."""
    plot.upright(x)
    plot.dots(x, y, style.CHOSEN, 5)
    if plot.across(x) < plot.inside.width / 2:
        plot.label(x, plot.y_limits[1], text, align="left", shift=(6, 8))
    else:
        plot.label(x, plot.y_limits[1], text, align="right", shift=(-6, 8))


def dot_radius(n_rows: int) -> float:
    """The more dots, the smaller."""
    return float(np.clip(35 / np.sqrt(max(n_rows, 1)), 1.75, 4.5))


def by_label(values: Any) -> dict[str, Any]:
    """A dictionary's entries or a DataFrame's columns; anything else is one unlabelled entry."""
    if not isinstance(values, Mapping | pd.DataFrame):
        return {"": values}
    if len(values) == 0:
        raise ValueError("There is nothing to draw: the dictionary or table is empty.")
    return {str(label): entry for label, entry in values.items()}


def number_list(values: Any, name: str, length: int | None = None) -> np.ndarray:
    """One column of numbers, of the given length if there is one."""
    try:
        array = to_floats(values)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be a list, array or Series of numbers.") from None
    if array.ndim == 0 or array.size == 0 or array.size != len(array):
        raise ValueError(f"{name} must be one column of numbers, but its shape is {array.shape}.")
    if length not in (None, len(array)):
        raise ValueError(f"{name} has {len(array):,} values, but {length:,} are needed.")
    return array.ravel()


def choose_colours(
    labels: Iterable[str], chosen: Mapping[str, str] | None = None
) -> dict[str, str]:
    """A colour for each label: the one chosen, else that of the idea it names, else a free one."""
    labels = list(dict.fromkeys(labels))
    palette = {str(label): colour for label, colour in (chosen or {}).items()}
    for idea, colour in IDEAS.items():
        named = [label for label in labels if label.lower().startswith(idea)]
        if len(named) == 1 and colour not in palette.values():
            palette.setdefault(named[0], colour)
    free = [colour for colour in COLOURS if colour not in palette.values()]
    others = [label for label in labels if label not in palette]
    if len(others) > len(free):
        raise ValueError(
            f"{len(labels)} labels are too many to tell apart by colour. "
            f"Draw at most {len(COLOURS)} in one figure."
        )
    palette.update(zip(others, free, strict=False))
    return {label: palette[label] for label in labels}


def _curve(values: Any, x: Any, label: str) -> tuple[np.ndarray, np.ndarray]:
    """A curve's x and y, from left to right."""
    name = repr(label) if label else "The curve"
    if x is None:
        is_series = isinstance(values, pd.Series)
        x = values.index if is_series else np.arange(len(number_list(values, name)))
    x = number_list(x, "x (by default, the index)")
    order = np.argsort(x, kind="stable")
    return x[order], number_list(values, name, len(x))[order]


def _limits(arrays: list[Any], log: bool, margin: float = 0.06) -> Limits:
    if not log:
        return span(*arrays, margin=margin)
    values = np.concatenate(arrays)
    low, high = np.exp(span(np.log(values[values > 0]), margin=margin))
    return float(low), float(high)


def _whole_ticks(x: np.ndarray) -> Ticks | None:
    """A few rounds or depths get no tick at 2.5."""
    few = np.isfinite(x).all() and not (x % 1).any() and 0 < np.ptp(x) < 15
    return round_ticks((x.min(), x.max()), 8, whole=True) if few else None
