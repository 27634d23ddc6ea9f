"""One split: drag the threshold, and see the two leaf values and the gain of every cut."""

from collections.abc import Callable
from numbers import Real
from typing import Any, Self

import numpy as np

from gbt_teach import checks
from gbt_teach.viz.drawing import Picture, round_ticks, style
from gbt_teach.viz.explorers.controls import Control, limit_of, menu, slider, slider_with
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import booster_for, check_booster, is_fitted, unfitted
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.explorers.split_panels import Scan, number

MOST_ROWS, MOST_COLUMNS = 10_000, 100
LAMBDAS = (0, 0.5, 1, 2, 5, 10, 20, 50, 100)
BINS = (2, 3, 4, 6, 8, 16, 32, 64, 255, np.inf)


def split(
    X: Any,
    y: Any,
    model: Any = None,
    *,
    column: Any = None,
    threshold: float | None = None,
    reg_lambda: float | None = None,
    gamma: float | None = None,
    max_bins: int | None = None,
) -> Explorer:
    """Cut one column in two, and compare that cut's gain with every other's.

    The residuals of `y` are those of the start, or those that a fitted `model` leaves. It opens on
    `column` of `X`, at the cut nearest `threshold`. Each of `reg_lambda`, `gamma` and `max_bins`
    that is given gets a slider; the first two bring in the hessians, as `method="newton"` does.
    Categories are put in order of G/H, and their threshold is a position in that order.

    Controls: `column`, `threshold`; `gaps` ("left" or "right") if X has any; and those three.
    Numbers: `threshold`, `n_left`, `n_right`, `left_value`, `right_value`, `gain`, `kept`,
    `best_threshold`, `best_gain`, and `cuts`, the table from `split_candidates`.
    """
    asked = {"reg_lambda": reg_lambda, "gamma": gamma, "max_bins": max_bins}
    for name, value in asked.items():
        if value is not None:
            checks.RULES[name].check(name, value)
    model = booster_for(y) if model is None else model
    check_booster(model)
    rows = Rows.read(X, y, unfitted(model, 1)).sample(MOST_ROWS)  # all of X's columns can be cut
    newton = reg_lambda is not None or gamma is not None
    residuals, hessians = _residuals(rows, X, y, model, newton)
    names, column = _columns_to_offer(rows, column)

    @cached
    def scan(column: str, reg_lambda: float, bins: float) -> Scan:
        return Scan(rows, column, residuals, hessians, reg_lambda, limit_of(bins))

    def draw(
        threshold: float,
        column: str = column,
        gaps: str = "right",
        reg_lambda: float = 0.0,
        gamma: float | None = None,
        max_bins: float = np.inf,
    ) -> Picture:
        found = scan(column, reg_lambda, max_bins)
        cut, best = found.nearest(threshold, gaps == "left"), found.best
        kept = bool(cut.gain > 0 and cut.gain >= (gamma or 0))
        verdict = f"the best cut of this column gains {number(best.gain)}"
        if np.isclose(cut.gain, best.gain, rtol=1e-9, atol=0):
            verdict = "no cut of this column gains more"
        if newton and not kept:
            verdict = f"that is {'below γ' if gamma else 'no gain'}, so the split is not kept"
        numbers = cut._asdict() | {"kept": kept, "cuts": found.cuts}
        return Picture(
            [found.rows_panel(cut), found.gain_panel(cut, gamma), found.sums_panel(cut, newton)],
            f"{found.question(cut)} gains {number(cut.gain)}; {verdict}",
            joined(rows.note, found.note),
            numbers | {"best_threshold": best.threshold, "best_gain": best.gain},
        )

    def stops(column: str = column, max_bins: float = np.inf, **_: Any) -> dict[str, float]:
        return scan(column, 0.0, max_bins).stops()

    wish = None if threshold is None else _checked(threshold)
    offered = stops(column, max_bins or np.inf)
    controls = {"column": menu("column", names, column)} if len(names) > 1 else {}
    controls["threshold"] = slider("threshold", offered, _nearest(offered, wish), 2 * style.THIRD)
    if reg_lambda is not None:
        controls["reg_lambda"] = slider_with("λ", LAMBDAS, reg_lambda)
    if gamma is not None:
        highest = max(scan(name, 0.0, np.inf).best.gain for name in names) or 1.0
        controls["gamma"] = slider_with("γ", round_ticks((0.0, 1.3 * highest), 30), gamma)
    if max_bins is not None:
        controls["max_bins"] = slider_with("bins", BINS, max_bins)
    if np.isnan(rows.numbers).any():
        controls["gaps"] = menu("gaps go", ("left", "right"), "right")
    return SplitExplorer(draw, controls, stops, wish)


class SplitExplorer(Explorer):
    """An explorer whose threshold slider stops at the cuts that the column and the bins allow."""

    def __init__(
        self,
        draw: Callable[..., Picture],
        controls: dict[str, Control],
        stops: Callable[..., dict[str, float]],
        wish: float | None,
    ) -> None:
        self._stops, self._wish = stops, wish  # the threshold last asked for, on offer or not
        # These observers come first, so that they run before the picture is redrawn.
        for name in controls.keys() & {"column", "max_bins"}:
            controls[name].observe(self._restock, "value")
        controls["threshold"].observe(self._note_wish, "value")
        super().__init__("split", draw, controls)

    def _note_wish(self, change: Any) -> None:
        self._wish = self._wish if self._setting else change.new

    def _restock(self, change: Any) -> None:
        if change.owner is self.controls.get("column"):
            self._wish = None
        offered, threshold = self._stops(**self.values), self.controls["threshold"]
        with self._without_drawing():
            # A browser that held a stop beyond the new last one would send that last one back.
            threshold.index = 0
            threshold.options = list(offered.items())
            threshold.value = _nearest(offered, self._wish)

    def set(self, **values: Any) -> Self:
        """Move controls to these `values`. The threshold goes to the nearest cut on offer."""
        wish = values.pop("threshold", None)
        if values.get("max_bins", 0) is None:
            values["max_bins"] = np.inf
        super().set(**values)
        if wish is None:
            return self
        self._wish = _checked(wish)
        return super().set(threshold=_nearest(self._stops(**self.values), self._wish))


def _checked(threshold: Any) -> float:
    if not isinstance(threshold, Real) or np.isnan(float(threshold)):
        raise ValueError(
            f"threshold must be a number, but it is {threshold!r}. For a text column, it is a "
            "position among the categories, such as 0.5."
        )
    return float(threshold)


def _nearest(stops: dict[str, float], wish: float | None) -> float:
    """The stop nearest the wish; with no wish, the middle one."""
    places = list(stops.values())
    return places[len(places) // 2] if wish is None else min(places, key=lambda p: abs(p - wish))


def _columns_to_offer(rows: Rows, column: Any) -> tuple[list[str], str]:
    """The columns that can be cut, and the one to open on."""
    names = rows.features.names
    varied = np.fmax.reduce(rows.numbers) > np.fmin.reduce(rows.numbers)
    if len(names) > MOST_COLUMNS:
        raise ValueError(f"X has {len(names):,} columns. Select at most {MOST_COLUMNS} to explore.")
    place = int(varied.argmax()) if column is None else rows.features.position(column)
    if not varied[place]:
        raise ValueError(f"{names[place]!r} has no two different values to cut between.")
    return [name for name, varies in zip(names, varied, strict=True) if varies], names[place]


def _residuals(rows: Rows, X: Any, y: Any, model: Any, newton: bool) -> tuple[Any, Any]:
    """What the next tree would be fitted to, and the hessians that it would use."""
    if is_fitted(model):
        score = model.raw_score(Rows.read(X, y, model).sample(MOST_ROWS).X)
    else:
        model = unfitted(model, 1).fit(rows.X, rows.y)
        score = model.after_rounds(0).raw_score(rows.X)
    if score.ndim > 1:
        raise ValueError(
            f"y has {score.shape[1]} classes, and each has a tree of its own. Choose one, "
            f"as in y == {model.classes_.tolist()[0]!r}."
        )
    truth = rows.truth(model)
    loss = model.loss_.for_round(truth, score, None)
    if not newton:
        return -loss.gradient(truth, score), np.ones(len(score))
    if not hasattr(getattr(loss, "own", loss), "hessian"):
        raise ValueError("reg_lambda and gamma need a loss with a hessian, such as squared error.")
    gradients, hessians = loss.derivatives(truth, score)
    return -gradients, hessians
