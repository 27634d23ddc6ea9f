"""One prediction, tree by tree: the start, and then a step for each leaf that the row lands in."""

from operator import add
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.explain import explain_prediction
from gbt_teach.features import Encoded
from gbt_teach.viz.drawing import Picture, Plot, by_round, count_of, span, style
from gbt_teach.viz.drawing.arithmetic import equation
from gbt_teach.viz.drawing.style import number
from gbt_teach.viz.explorers.controls import menu, trees_slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import has_log_scores
from gbt_teach.viz.explorers.one_row import Bar, decimals_for, draw_sum, model_and_rows

MOST_ROWS, LISTED, LINE = 1000, 6, 28
LIKELIEST = "the likeliest"


def waterfall(X: Any, y: Any, model: Any = None, *, row: Any = None) -> Explorer:
    """Add up one row's prediction, with the rule by which each tree chose its step.

    `row` is a label in the index of `X`, or a position if that is not unique, and `y` holds the
    truth. With no fitted `model`, one is fitted to these rows. The six trees up to the slider's
    are listed; the rest are summed.

    Controls: `trees`, `row`; with three classes or more, `label`, whose score is followed.
    Numbers: `bars` (name, rule, step and score of each), `scores` after 0, 1, 2, ... trees,
    `prediction` (the last score; under the Poisson loss, its count); for classes, `probability`.
    """
    model, rows, row_slider = model_and_rows(X, y, model, row, MOST_ROWS)
    labels = rows.labels.tolist()
    classes = model.classes_.tolist() if hasattr(model, "classes_") else []
    last = model.n_estimators_
    listed = min(LISTED, last)

    @cached
    def explain(place: int, label: Any) -> tuple[pd.DataFrame, Any, float | None]:
        one = Encoded(rows.features, rows.numbers[[place]])
        if not classes:
            return explain_prediction(model, one), None, None
        p = model.predict_proba(one)[0]
        if label == LIKELIEST:
            label = classes[1 if len(classes) == 2 else p.argmax()]
        return explain_prediction(model, one, label), label, p[classes.index(label)]

    def draw(trees: int, row: Any, label: Any = LIKELIEST) -> Picture:
        place = labels.index(row)
        table, label, p = explain(place, label)
        scores, truth = table["score"].to_numpy(), rows.y[place]
        bars, prediction = _bars(table, trees), scores[-1]
        total = equation("{} + {}", add, [scores[0], scores[-1] - scores[0]], scores[-1])
        unit, level = f"predicted {rows.y_name}", None
        if classes:
            unit = f"{'log-odds' if len(classes) == 2 else 'score'} of {label}"
            total += f", a probability of {p:.1%} for {label}"
        elif has_log_scores(model.loss_):
            unit, prediction = f"log of the {unit}", np.exp(scores[-1])
            total += f", the log of {number(prediction)}"
        else:
            total, level = f"the start and {count_of(last, 'step')} give {total}", float(truth)
        truth = truth if classes else number(float(truth))
        title = f"Row {style.shorten(row, 140)}: {total}; the truth is {truth}"
        limits = span(scores, scores[0] if level is None else level, margin=0.15)
        curve = {style.PREDICTION: scores}
        path = by_round(style.WIDTH, 130, f"The {unit}, tree by tree", curve, trees, "", limits)
        if level is not None:
            path.level(level, style.TRUTH, "dashed")
            path.label(path.x_limits[1], level, "truth", style.MUTED, "right", shift=(-8, -8))
        slots = listed + 2 + min(last - listed, 2)
        heading = "The row's way through each tree, its step, and the running total"
        axes: dict[str, Any] = {"x": span(scores, margin=0.04), "y": [""] * slots, "left": 602}
        chart = Plot(style.WIDTH, LINE * slots + 68, heading, x_label=unit, **axes)
        draw_sum(chart, bars, decimals_for(scores[0], np.diff(scores)) + 1)  # late steps are small
        numbers = {"bars": bars, "scores": scores, "prediction": prediction, "probability": p}
        return Picture([chart, path], title, rows.note, numbers)

    controls = {"trees": trees_slider(last, listed), "row": row_slider}
    if len(classes) > 2:
        options = {LIKELIEST: LIKELIEST} | {str(label): label for label in classes}
        controls["label"] = menu("class", options, LIKELIEST)
    return Explorer("waterfall", draw, controls, play="trees", pace=0.5)


def _bars(table: pd.DataFrame, trees: int) -> list[Bar]:
    scores, rules, last = table["score"].to_numpy(), table["rule"].to_numpy(), len(table) - 1

    def summed(first: int, final: int) -> list[Bar]:
        if final < first:
            return []
        step = scores[final] - scores[first - 1]
        if final == first:
            return [Bar(f"tree {first}", rules[first], step, scores[final])]
        together = f"{final - first + 1} trees together"
        return [Bar(f"{first}–{final}", together, step, scores[final])]

    first = max(trees - LISTED + 1, 1)
    return [
        Bar("start", "the same for every row", None, scores[0]),
        *summed(1, first - 1),
        *(bar for tree in range(first, trees + 1) for bar in summed(tree, tree)),
        *summed(trees + 1, last),
        Bar("total", "the start plus every step", None, scores[-1]),
    ]
