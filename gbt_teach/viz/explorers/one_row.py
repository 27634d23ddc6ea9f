"""What the explorers of one prediction share: the choice of a row, and its sum as a chart."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.viz.drawing import Plot, style
from gbt_teach.viz.explorers.controls import Control, slider
from gbt_teach.viz.explorers.models import booster_for, check_booster, fitted
from gbt_teach.viz.explorers.rows import Rows, joined


class Bar(NamedTuple):
    name: str
    rule: str
    step: float | None  # None for the start and the total, which are places and not moves
    score: float


def model_and_rows(X: Any, y: Any, model: Any, row: Any, limit: int) -> tuple[Any, Rows, Control]:
    """A fitted model, a sample that has `row`, and a slider over that sample, which opens there."""
    model = booster_for(y) if model is None else model
    check_booster(model)
    every = Rows.read(X, y, model)
    opening = every.find(row)
    model, note = fitted(model, every)
    rows = every.sample(limit, keep=opening)
    control = slider("row", rows.labels.tolist(), every.label(opening), 2 * style.THIRD)
    return model, replace(rows, note=joined(note, rows.note)), control


def decimals_for(start: Any, steps: Any) -> int:
    """Enough for four digits of the largest step. A sum on paper gives every term the same."""
    largest = max(np.abs(steps).max(initial=0), 1e-6 * np.abs(start).max())
    return max(3 - int(np.floor(np.log10(largest or 1))), 0)


def draw_sum(plot: Plot, bars: list[Bar], decimals: int) -> None:
    """Give each bar a line of the plot, with its words and its amount in the left margin."""
    terms = [bars[0].score, *(bar.step or 0 for bar in bars[1:-1])]
    total = style.fixed(bars[-1].score, decimals)
    holds = style.fixed(sum(round(term, decimals) for term in terms), decimals) == total
    amounts = [style.fixed(term, decimals, "+" * bool(place)) for place, term in enumerate(terms)]
    amounts.append(f"{'=' if holds else '≈'} {total}")
    height, room = float(plot.down(1) - plot.down(0)), plot.left - 138
    for place, (bar, amount) in enumerate(zip(bars, amounts, strict=True)):
        y, is_end = plot.top + float(plot.down(place)), bar.step is None
        if place % 2 == 0:
            plot.box(4, y - height / 2, plot.left - 6, height, style.TRUTH, 0.1)
        plot.text(8, y, bar.name, size=12, bold=is_end or bool(bar.rule), fit=plot.left - 70)
        lines, size = style.paragraph(bar.rule, room, height + 2)
        for count, line in enumerate(lines):
            down = (size + 1) * (count - (len(lines) - 1) / 2)
            plot.text(72, y + down, line, size=size, fit=room)
        plot.text(plot.left - 6, y, amount, size=12, align="right", bold=is_end)
        plot.line(bar.score, [place, min(place + 1, len(bars) - 1)], style.MUTED, 1)
        if bar.step is None:
            plot.dots(bar.score, place, style.PREDICTION, 6)
        else:
            colour = style.TREE if bar.step >= 0 else style.RESIDUAL
            plot.line([bar.score - bar.step, bar.score], place, colour, 16, 1, "block")
