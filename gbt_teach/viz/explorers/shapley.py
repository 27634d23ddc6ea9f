"""One prediction, column by column: the base value, and then each column's Shapley value."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.explain.shapley import shapley_values
from gbt_teach.viz.drawing import Picture, Plot, span, style
from gbt_teach.viz.explorers.controls import menu, slider
from gbt_teach.viz.explorers.explorer import Explorer
from gbt_teach.viz.explorers.models import booster_for, check_booster, fitted
from gbt_teach.viz.explorers.rows import Rows, joined

MOST_ROWS, LISTED, HEIGHT = 600, 12, 400
ROUNDED = "≈ marks a total that the rounded values just miss."


def shapley(X: Any, y: Any, model: Any = None, *, row: Any = None, column: Any = None) -> Explorer:
    """Add up the Shapley values of one `row`, beside every row's value for one `column`.

    `row` is a label in X's index, or a position if X has no unique index. With no fitted `model`,
    one is fitted to `X` and `y`. The twelve largest values are listed; the rest are summed.

    Controls: `row`, `column`; with three classes or more, `label`, whose score is shared out.
    Numbers: the row's `values`, the `base` value and their `total`.
    """
    model = booster_for(y) if model is None else model
    check_booster(model)
    every = Rows.read(X, y, model)
    opening = every.find(row)
    model, fit_note = fitted(model, every)
    rows = every.sample(MOST_ROWS, keep=opening)
    labels, names = rows.labels.tolist(), list(rows.features.names)
    explained = shapley_values(model, rows.X)
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []

    def draw(row: Any, column: str, label: Any = None) -> Picture:
        table = (explained if label is None else explained[label]).to_numpy()
        place, score = labels.index(row), "score" if label is None else f"score of {label}"
        values, base, total = table[place, :-1], table[place, -1], table[place].sum()
        unit = f"log-odds of {classes[1]}" if len(classes) == 2 else score
        # Every number gets the same decimals, as in a sum on paper.
        decimals = max(3 - int(np.floor(np.log10(np.abs(table).max() or 1))), 0)
        largest = np.argsort(-np.abs(values), kind="stable")
        steps = [(_entry(rows, place, each), values[each]) for each in largest[:LISTED]]
        if len(names) > LISTED:
            steps.append((f"the other {len(names) - LISTED:,}", values[largest[LISTED:]].sum()))
        panels = [
            _sum_panel(base, steps, unit, decimals),
            _dependence_panel(rows, names.index(column), table, place),
        ]
        title = f"Row {style.shorten(row, 140)}: the columns take the {unit} from "
        title += f"{_fixed(base, decimals)} to {_fixed(total, decimals)}"
        numbers = {"values": pd.Series(values, names), "base": base, "total": total}
        return Picture(panels, title, joined(fit_note, rows.note, ROUNDED), numbers)

    controls = {
        "row": slider("row", labels, every.label(opening), 2 * style.THIRD),
        "column": menu("column", names, names[0 if column is None else rows.position(column)]),
    }
    if len(classes) > 2:
        controls["label"] = menu("class", {str(label): label for label in classes}, classes[0])
    return Explorer("shapley", draw, controls)


def _fixed(value: float, decimals: int, sign: str = "") -> str:
    return f"{round(value, decimals) + 0.0:{sign},.{decimals}f}".replace("-", "−")


def _entry(rows: Rows, place: int, column: int) -> str:
    name, value = rows.features.names[column], rows.numbers[place, column]
    if np.isnan(value):
        return f"{name} is missing"
    categories = rows.features.categories[column]
    return f"{name}: {style.number(value) if categories is None else categories[int(value)]}"


def _sum_panel(base: float, steps: list[tuple[str, float]], unit: str, decimals: int) -> Plot:
    names, values = zip(*steps, strict=True)
    running, last = np.cumsum([base, *values]), len(steps) + 1
    rounded = sum(round(value, decimals) for value in (base, *values))
    holds = _fixed(rounded, decimals) == _fixed(running[-1], decimals)
    amounts = [_fixed(base, decimals), *(_fixed(value, decimals, "+") for value in values)]
    amounts.append(f"{'=' if holds else '≈'} {_fixed(running[-1], decimals)}")
    axes: dict[str, Any] = {"x": span(running), "y": (last + 0.5, -0.5), "y_ticks": {}}
    plot = Plot(480, HEIGHT, "The row's Shapley values", x_label=unit, left=260, **axes)
    for line, (name, amount) in enumerate(
        zip(["base value", *names, "total"], amounts, strict=True)
    ):
        down, is_end = plot.top + float(plot.down(line)), line in (0, last)
        plot.text(8, down, name, size=12, bold=is_end, fit=190)
        plot.text(254, down, amount, size=12, align="right", bold=is_end)
    lines = np.arange(last)
    plot.segments((running, lines), (running, lines + 1), style.MUTED)
    for line, value in enumerate(values, 1):
        colour = style.TREE if value >= 0 else style.RESIDUAL
        plot.segments((running[line - 1], line), (running[line], line), colour, 16, 1, "block")
    plot.dots(running[[0, -1]], [0, last], style.PREDICTION, 6)
    return plot


def _dependence_panel(rows: Rows, column: int, table: np.ndarray, place: int) -> Plot:
    name, categories = rows.features.names[column], rows.features.categories[column]
    x, values = rows.numbers[:, column], table[:, column]
    axes: dict[str, Any] = {"x": span(x), "y": span(values), "x_label": name, "y_label": "value"}
    if categories is not None:  # their names have more room down the side
        axes = {"x": span(values), "y": (len(categories) - 0.5, -0.5), "x_label": "value"}
        every = -(-len(categories) // 20) or 1
        ticks = {code: str(each) for code, each in enumerate(categories) if code % every == 0}
        axes |= {"y_ticks": ticks, "left": 110}
        x, values = values, x
    title = f"Each row's Shapley value for {name}"
    plot = Plot(style.WIDTH - 480, HEIGHT, title, **axes)
    plot.dots(x, values, style.PREDICTION, 2.5, 0.5)
    plot.dots(x[place], values[place], style.CHOSEN, 6)
    return plot
