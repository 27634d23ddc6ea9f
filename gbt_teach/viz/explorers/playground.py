"""The playground: training loss always falls, and held-out loss shows when to stop."""

from typing import Any

import numpy as np

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.estimator import clone
from gbt_teach.features import Encoded
from gbt_teach.viz.drawing import Picture, Plot, by_round, count_of, span, style
from gbt_teach.viz.explorers.controls import boosting_sliders, limit_of, menu, slider, slider_with
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import (
    booster_for,
    check_booster,
    familiar_losses,
    first_rounds,
    unfitted,
    with_rounds,
)
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.figures.curves import dot_radius, mark_point

MOST_ROWS, MOST_CELLS, MOST_COLUMNS, MOST_ROUNDS, HEIGHT = 600, 2400, 50, 1000, 320
SHAPES, NOISES = ("sine", "steps", "bump", "line"), (0.0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8, 1.0)
SUBSAMPLES = (0.2, 0.3, 0.5, 0.7, 0.9, 1.0)
LEGEND = {"training": style.PREDICTION, "held-out": style.HELD_OUT}


def playground(
    X: Any = None, y: Any = None, model: Any = None, *, held_out: tuple[Any, Any] | None = None
) -> Explorer:
    """Follow the training and held-out loss as trees are added, with the best round marked.

    With no `X` and `y` it makes noisy curves. Otherwise a third of the rows are held out, unless
    `held_out` gives a pair (X, y). `model` is a booster, whose parameters open the sliders and
    whose `n_estimators` is the most trees; it is always a copy that is fitted.

    Controls: `trees`, `rate`, `depth`, `subsample`; with no X and y, also `data` and `noise`.
    Numbers: `trees`, `best_round`; `training_loss` and `held_out_loss` after 0, 1, 2, ... rounds;
    `prediction` for each held-out row (for classes, the probability of its true class).
    """
    is_own = not (X is None and y is None and held_out is None)
    given = model is not None
    if not given:
        model = booster_for(y) if is_own else GradientBoostingRegressor()
    check_booster(model)
    most, cut = first_rounds(model.n_estimators, MOST_ROUNDS)
    plan = unfitted(model, most)
    own = _own_rows(X, y, plan, held_out) if is_own else None
    if not given and own and len(own[0].features.names) > 1:
        most = plan.n_estimators = 50  # more columns make each refit slower

    @cached
    def fit(rate: float, depth: float, subsample: float, **curve: Any) -> Fit:
        fresh = clone(plan, learning_rate=rate, max_depth=limit_of(depth), subsample=subsample)
        return Fit(fresh, *(own or _noisy_curve(**curve)))

    def draw(trees: int, **settings: Any) -> Picture:
        run = fit(**settings)
        best = int(run.held_out_loss.argmin())
        now, lowest = (style.number(run.held_out_loss[at], 5) for at in (trees, best))
        verdict = f"it is lowest, {lowest}, after {best}"
        if best == trees:
            verdict = "it is still falling" if best == most else "this is the best round"
        rows, prediction = run.rows_panel(trees)
        curves = {style.PREDICTION: run.training_loss, style.HELD_OUT: run.held_out_loss}
        title = "The loss, round by round"
        losses = by_round(style.HALF, HEIGHT, title, curves, trees, run.loss_name, legend=LEGEND)
        mark_point(losses, best, run.held_out_loss[best], f"best round: {best}")
        numbers = {"trees": trees, "best_round": best, "prediction": prediction}
        return Picture(
            [rows, losses],
            f"After {count_of(trees, 'tree')} the held-out loss is {now}; {verdict}",
            joined(run.note, cut),
            numbers | {"training_loss": run.training_loss, "held_out_loss": run.held_out_loss},
        )

    controls = boosting_sliders(model, most, most)
    controls["subsample"] = slider_with("subsample", SUBSAMPLES, model.subsample)
    if own is None:
        controls |= {"data": menu("data", SHAPES, "sine"), "noise": slider("noise", NOISES, 0.4)}
    return Explorer("playground", draw, controls, play="trees", pace=0.1)


@cached
def _noisy_curve(data: str, noise: float) -> tuple[Rows, Rows]:
    training = Rows.read(*datasets.make_curve(100, noise, seed=0, shape=data))
    return training, Rows.read(*datasets.make_curve(200, noise, seed=1, shape=data))


def _own_rows(X: Any, y: Any, model: Any, held_out: Any) -> tuple[Rows, Rows]:
    rows = Rows.read(X, y, model)
    if (n_columns := len(rows.features.names)) > MOST_COLUMNS:
        raise ValueError(
            f"The playground refits at every move, so it takes at most {MOST_COLUMNS} columns, "
            f"but X has {n_columns:,}. Select fewer."
        )
    limit = int(np.clip(MOST_CELLS // n_columns, 200, MOST_ROWS))
    if held_out is None:
        return rows.sample(limit * 3 // 2).hold_out(1 / 3)
    if not isinstance(held_out, tuple | list) or len(held_out) != 2:
        raise TypeError("held_out must be one pair: held_out=(X_held_out, y_held_out).")
    held = Rows.read(held_out[0], held_out[1], features=rows.features)
    return rows.sample(limit), held.sample(1000)


class Fit:
    """One fitted model, its losses, and its rows after any number of trees."""

    def __init__(self, model: Any, training: Rows, held: Rows) -> None:
        model.fit(training.X, training.y)
        self.model, stop_note = with_rounds(model, model.n_estimators, training)
        self.training, self.held = training, held
        self.loss_name, self.training_loss = familiar_losses(self.model, training)
        _, self.held_out_loss = familiar_losses(self.model, held)
        sizes = f"{len(training.y):,} training rows, {len(held.y):,} held out."
        self.note = joined(*dict.fromkeys([training.note, held.note]), sizes, stop_note)

    def rows_panel(self, trees: int) -> tuple[Plot, np.ndarray]:
        """The fit, and the prediction for each held-out row."""
        both, y_name = (self.training, self.held), self.training.y_name
        truths = [rows.y for rows in both]
        classifies = hasattr(self.model, "classes_")
        is_curve = self.training.features.categories == (None,) and not classifies
        predicted = [self.held] if is_curve else both
        model = self.model.after_rounds(trees)
        predictions = [_predict(model, rows) for rows in predicted]
        if classifies:
            xs = [np.linspace(0, 100, len(p)) for p in predictions]
            ys = [np.sort(p) for p in predictions]
            labels = "rows, from the worst (%)", "probability of the true class"
        elif is_curve:
            xs, ys = [rows.numbers[:, 0] for rows in both], truths
            labels = self.training.features.names[0], y_name
        else:
            xs, ys, labels = truths, predictions, (f"true {y_name}", f"predicted {y_name}")
        plot = Plot(
            style.HALF,
            HEIGHT,
            f"The fit after {count_of(trees, 'tree')}",
            x=span(*xs, margin=0.02),
            y=span([0, 1]) if classifies else span(*truths),
            x_label=labels[0],
            y_label=labels[1],
            legend=LEGEND | ({"fit": style.INK} if is_curve else {}),
        )
        radius = dot_radius(sum(map(len, xs)))
        plot.dots(xs[1], ys[1], style.HELD_OUT, radius + 0.25, 0.6)
        plot.dots(xs[0], ys[0], style.PREDICTION, radius + 0.5, 0.8)
        if is_curve:
            grid = np.linspace(*plot.x_limits, 400)
            fit = model.predict(Encoded(self.training.features, grid[:, np.newaxis]))
            plot.line(grid, fit, style.INK, 1.5)
        elif not classifies:
            plot.line(plot.x_limits, plot.x_limits, style.TRUTH, 1)
        return plot, predictions[-1]


def _predict(model: Any, rows: Rows) -> np.ndarray:
    """Each row's prediction; for classes, the probability of its true class."""
    if not hasattr(model, "classes_"):
        return model.predict(rows.X)
    return model.predict_proba(rows.X)[np.arange(len(rows.y)), rows.truth(model)]
