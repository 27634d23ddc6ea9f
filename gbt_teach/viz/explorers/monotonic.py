"""Does a prediction ever fall as one column rises? Each row's curve, with its falls marked."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.features import as_table
from gbt_teach.viz.drawing import Picture, Plot, evenly, sample_rows, span, style
from gbt_teach.viz.drawing.style import number
from gbt_teach.viz.explorers.controls import menu, slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.figures.curves import number_list

MOST_ROWS, MOST_VALUES = 30, 50


def monotonic(X: Any, models: Mapping[str, Callable], *, column: Any = None) -> Explorer:
    """Sweep one `column` of numbers in some rows of `X`, and mark where the prediction falls.

    `models` maps each name to a function that predicts from a table like X, such as
    `model.predict`. The first is drawn in grey behind the others, so let it be unconstrained.

    Controls: `model`, `column`, and `row`, a position among at most 30 rows.
    Numbers: up to 50 of the column's `values`, each row's `curves`, and which are `falling`.
    """
    if not (isinstance(models, Mapping) and models and all(map(callable, models.values()))):
        raise TypeError('models must map names to functions, as in {"plain": model.predict}.')
    table = pd.DataFrame(as_table(X))
    sweeps = {
        name: _some_of(values)
        for name, values in table.select_dtypes("number").items()
        if values.nunique() > 1
    }
    if not sweeps:
        raise ValueError("X needs a column of numbers that are not all the same, to sweep.")
    chosen, note = sample_rows(len(table), MOST_ROWS)
    rows, predictors = table.iloc[chosen].copy(), dict(models)
    first = next(iter(models))

    @cached
    def sweep(column: Any) -> dict[str, np.ndarray]:
        changed = rows.iloc[np.arange(len(rows)).repeat(len(sweeps[column]))].copy()
        changed[column] = np.tile(sweeps[column], len(rows))
        return {
            name: number_list(
                predict(changed), f"The prediction of {name!r}", len(changed)
            ).reshape(len(rows), -1)
            for name, predict in predictors.items()
        }

    def draw(model: str, column: Any, row: int) -> Picture:
        values, by_model = sweeps[column], sweep(column)
        curves = by_model[model]
        falling = _falls(curves).any(axis=1)
        one = _panel(f"Row {row}", column, values, [each[row] for each in by_model.values()])
        one.line(values, by_model[first][row], style.TRUTH, 1)
        _draw_curves(one, values, curves[[row]], 2.5, 1)
        every = _panel(f"All {len(rows)} rows", column, values, list(by_model.values()))
        _draw_curves(every, values, curves, 1, 0.5)
        title = f"{model}: as {column} rises, {falling.sum()} of {len(rows)} rows fall somewhere"
        others = ", ".join(
            f"{name} {number(value) if isinstance(value, float) else value}"
            for name, value in list(rows.iloc[row].drop(column).items())[:4]
        )
        numbers = {"values": values, "curves": curves, "falling": falling}
        held = f"Row {row} keeps {others}. " * bool(others)
        grey = f"Grey: {first}. " * (model != first)
        return Picture([one, every], title, held + grey + note, numbers)

    controls = {
        "model": menu("model", list(models), first),
        "column": menu("column", list(sweeps), next(iter(sweeps)) if column is None else column),
    }
    spreads = np.ptp(sweep(controls["column"].value)[first], axis=1)
    controls["row"] = slider("row", range(len(rows)), int(spreads.argmax()))
    return Explorer("monotonic", draw, controls)


def _some_of(column: pd.Series) -> np.ndarray:
    values = np.unique(column.dropna())
    return values[evenly(len(values), MOST_VALUES)]


def _falls(curves: np.ndarray) -> np.ndarray:
    return np.diff(curves) < -1e-9 * np.abs(curves[:, 1:])  # rounding error is not a fall


def _panel(title: str, column: Any, values: np.ndarray, curves: list[np.ndarray]) -> Plot:
    return Plot(
        style.HALF,
        340,
        title,
        x=span(values, margin=0.02),
        y=span(*curves),
        x_label=str(column),
        y_label="prediction",
        legend={"level or rising": style.PREDICTION, "falling": style.RESIDUAL},
    )


def _draw_curves(
    plot: Plot, x: np.ndarray, curves: np.ndarray, width: float, opacity: float
) -> None:
    for curve in curves:
        plot.line(x, curve, style.PREDICTION, width, opacity)
    row, step = np.nonzero(_falls(curves))
    start, end = (x[step], curves[row, step]), (x[step + 1], curves[row, step + 1])
    plot.segments(start, end, style.RESIDUAL, width + 1.5)
