"""One prediction, column by column: the base value, and then each column's Shapley value."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.explain.shapley import shapley_values
from gbt_teach.viz.drawing import Picture, Plot, span, style
from gbt_teach.viz.explorers.controls import menu
from gbt_teach.viz.explorers.explorer import Explorer
from gbt_teach.viz.explorers.one_row import Bar, decimals_for, draw_sum, model_and_rows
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
    model, rows, row_slider = model_and_rows(X, y, model, row, MOST_ROWS)
    labels, names = rows.labels.tolist(), list(rows.features.names)
    explained = shapley_values(model, rows.X)
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []

    def draw(row: Any, column: str, label: Any = None) -> Picture:
        table = (explained if label is None else explained[label]).to_numpy()
        place, score = labels.index(row), "score" if label is None else f"score of {label}"
        values, base, total = table[place, :-1], table[place, -1], table[place].sum()
        unit = f"log-odds of {classes[1]}" if len(classes) == 2 else score
        decimals = decimals_for(base, table[:, :-1])
        largest = np.argsort(-np.abs(values), kind="stable")
        steps = [(f"{names[k]}: {rows.text(place, k)}", values[k]) for k in largest[:LISTED]]
        if len(names) > LISTED:
            steps.append((f"the other {len(names) - LISTED:,}", values[largest[LISTED:]].sum()))
        panels = [
            _sum_panel(base, steps, unit, decimals),
            _dependence_panel(rows, names.index(column), table, place),
        ]
        title = f"Row {style.shorten(row, 140)}: the columns take the {unit} from "
        title += f"{style.fixed(base, decimals)} to {style.fixed(total, decimals)}"
        numbers = {"values": pd.Series(values, names), "base": base, "total": total}
        return Picture(panels, title, joined(rows.note, ROUNDED), numbers)

    opening = names[0 if column is None else rows.features.position(column)]
    controls = {"row": row_slider, "column": menu("column", names, opening)}
    if len(classes) > 2:
        controls["label"] = menu("class", {str(label): label for label in classes}, classes[0])
    return Explorer("shapley", draw, controls)


def _sum_panel(base: float, steps: list[tuple[str, float]], unit: str, decimals: int) -> Plot:
    bars = [Bar("base value", "", None, base)]
    for name, value in steps:
        bars.append(Bar(name, "", value, bars[-1].score + value))
    bars.append(Bar("total", "", None, bars[-1].score))
    x, y = span([bar.score for bar in bars]), [""] * len(bars)
    plot = Plot(480, HEIGHT, "The row's Shapley values", x=x, y=y, x_label=unit, left=260)
    draw_sum(plot, bars, decimals)
    return plot


def _dependence_panel(rows: Rows, column: int, table: np.ndarray, place: int) -> Plot:
    name, categories = rows.features.names[column], rows.features.categories[column]
    x, values = rows.numbers[:, column], table[:, column]
    axes: dict[str, Any] = {"x": span(x), "y": span(values), "x_label": name, "y_label": "value"}
    if categories is not None:  # their names have more room down the side
        axes = {"x": span(values), "y": [*map(str, categories)], "x_label": "value"}
        x, values = values, x
    title = f"Each row's Shapley value for {name}"
    plot = Plot(style.WIDTH - 480, HEIGHT, title, **axes)
    plot.dots(x, values, style.PREDICTION, 2.5, 0.5)
    plot.dots(x[place], values[place], style.CHOSEN, 6)
    return plot
