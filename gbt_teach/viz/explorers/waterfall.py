"""One prediction, tree by tree: the start, and then a step for each leaf that the row lands in."""

from operator import add
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbt_teach.explain import explain_prediction
from gbt_teach.features import Encoded
from gbt_teach.viz.drawing import (
    Canvas,
    Limits,
    Picture,
    Plot,
    by_round,
    count_of,
    sample_rows,
    span,
    style,
)
from gbt_teach.viz.drawing.arithmetic import equation
from gbt_teach.viz.drawing.style import number
from gbt_teach.viz.explorers.controls import menu, slider, trees_slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import booster_for, check_booster, fitted, has_log_scores
from gbt_teach.viz.explorers.rows import Rows, joined

MOST_ROWS, LISTED, LINE, BARS_WIDTH = 1000, 6, 28, 230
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
    model = booster_for(y) if model is None else model
    check_booster(model)
    every = Rows.read(X, y, model)
    opening = every.find(row)
    model, fit_note = fitted(model, every)
    rows = every.take(np.union1d(sample_rows(len(every.y), MOST_ROWS)[0], [opening]))
    labels = rows.labels.tolist()
    offer = f"The slider offers {len(labels):,} of {len(every.y):,} rows." * (
        len(labels) < len(every.y)
    )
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
        panels = [
            _rule_panel(bars, slots),
            _bar_panel(bars, slots, span(scores, margin=0.04), unit),
            path,
        ]
        numbers = {"bars": bars, "scores": scores, "prediction": prediction, "probability": p}
        return Picture(panels, title, joined(fit_note, offer), numbers)

    controls = {
        "trees": trees_slider(last, listed),
        "row": slider("row", labels, every.label(opening), 2 * style.THIRD),
    }
    if len(classes) > 2:
        options = {LIKELIEST: LIKELIEST} | {str(label): label for label in classes}
        controls["label"] = menu("class", options, LIKELIEST)
    return Explorer("waterfall", draw, controls, play="trees", pace=0.5)


class Bar(NamedTuple):
    name: str
    rule: str
    step: float | None  # None for the start and the total, which are places and not moves
    score: float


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


def _rule_panel(bars: list[Bar], slots: int) -> Canvas:
    panel = Canvas(style.WIDTH - BARS_WIDTH, LINE * slots + 68)
    panel.heading("The row's way through each tree")
    panel.text(panel.width - 6, 13, "step", align="right", bold=True)
    room = panel.width - 126
    for place, bar in enumerate(bars):
        y = 28 + LINE * (place + 0.5)
        if place % 2 == 0:
            panel.box(4, y - LINE / 2, panel.width - 4, LINE, style.TRUTH, 0.1)
        panel.text(8, y, bar.name, size=12, bold=True)
        lines, size = style.paragraph(bar.rule, room, LINE + 2)
        for count, line in enumerate(lines):
            down = (size + 1) * (count - (len(lines) - 1) / 2)
            panel.text(72, y + down, line, size=size, fit=room)
        amount = number(bar.score) if bar.step is None else f"+{number(bar.step)}"
        amount = amount.replace("+−", "−")
        panel.text(panel.width - 6, y, amount, size=12, align="right", bold=bar.step is None)
    return panel


def _bar_panel(bars: list[Bar], slots: int, limits: Limits, unit: str) -> Plot:
    plot = Plot(
        BARS_WIDTH,
        LINE * slots + 68,
        "The running total",
        x=limits,
        y=(slots - 0.5, -0.5),
        x_label=unit,
        y_ticks={},
        left=12,
    )
    for place, bar in enumerate(bars):
        if place + 1 < len(bars):
            plot.line(bar.score, [place, place + 1], style.MUTED, 1)
        if bar.step is None:
            plot.dots(bar.score, place, style.PREDICTION, 6)
        else:
            colour = style.TREE if bar.step >= 0 else style.RESIDUAL
            plot.segments((bar.score - bar.step, place), (bar.score, place), colour, 18, 1, "block")
    return plot
