"""Losses side by side: how hard one outlier pulls on the fit depends on the gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbt_teach import checks, datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.features import Encoded
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Canvas
from gbt_teach.viz.drawing.picture import Picture
from gbt_teach.viz.drawing.plot import Limits, Plot, round_ticks, span
from gbt_teach.viz.explorers.controls import slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.rows import Rows, joined
from gbt_teach.viz.figures.curves import dot_radius

MOST_ROWS, MOST_LOSSES, ROUNDS = 200, 4, 15
FIT_HEIGHT, CURVE_HEIGHT = 260, 136
ALPHAS = (0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95)
SETTINGS = {"learning_rate": 0.5, "max_depth": 2, "min_samples_leaf": 5}


def loss(
    X: Any = None,
    y: Any = None,
    *,
    losses: Sequence[Any] = ("squared_error", "absolute_error", "huber"),
    column: Any = None,
) -> Explorer:
    """Lift one row away from the rest, and see each loss's fit, its curve and its gradient.

    With no X and y it makes a noisy curve. Otherwise it fits on `column`, by default the first
    that holds numbers. `losses` are up to four names, or objects of your own. The row in the
    middle is the one that moves. Each fit has 15 trees of depth 2, rate 0.5 and 5 rows a leaf.

    Controls: `outlier` (how much is added to that row's y), `trees`; `alpha` for "quantile".
    Numbers: `row` and `y`; and by the name of the loss, `prediction` and `pseudo_residuals` for
    each row, and `pull`: how far the outlier has moved the prediction for its own row.
    """
    if X is None and y is None:
        X, y = datasets.make_curve(60, noise=0.2)
    rows = Rows.read(X, y).axes(1, None if column is None else [column]).sample(MOST_ROWS)
    truth, x = checks.numeric_target(rows.y, len(rows.y)), rows.numbers[:, 0]
    named = _name(losses)
    row = int(np.argsort(x, kind="stable")[len(x) // 2])
    checks.check_size(truth, "y", checks.LARGEST_TARGET)
    spread = float(truth.std()) if np.ptp(truth) else 1.0  # a constant's std can round to 1e-17
    lifts = list(round_ticks((0.0, 8 * spread), 30))
    lifts = [float(f"{lift:.6g}") for lift in lifts]
    heights, reach = span(truth, truth[row] + lifts[-1]), float(np.ptp(truth)) / 2 + lifts[-1]
    grid = np.linspace(*span(x, margin=0.02), 200)
    # The fit is worked out for the rows and the grid in one go.
    places = Encoded(rows.features, np.r_[x, grid][:, np.newaxis])

    def lifted(outlier: float) -> np.ndarray:
        return truth + outlier * (np.arange(len(truth)) == row)

    def fit(name: str, outlier: float, alpha: float) -> Any:
        model = GradientBoostingRegressor(loss=named[name], n_estimators=ROUNDS)
        return model.set_params(alpha=alpha, **SETTINGS).fit(rows.X, lifted(outlier))

    # Two caches, so that a long drag cannot push out the fits that have no outlier.
    fit_with, fit_without = cached(fit), cached(fit)

    def draw(outlier: float, trees: int, alpha: float = 0.9) -> Picture:
        target, panels = lifted(outlier), []
        numbers: dict[str, Any] = {"prediction": {}, "pseudo_residuals": {}, "pull": {}}
        for name in named:
            level = alpha if name == "quantile" else GradientBoostingRegressor.alpha
            model = fit_with(name, outlier, level)
            score, curve = np.split(model.after_rounds(trees).raw_score(places), [len(x)])
            calm, calm_curve = np.split(
                fit_without(name, 0.0, level).after_rounds(trees).raw_score(places), [len(x)]
            )
            panel = Canvas(style.WIDTH // max(len(named), 2), FIT_HEIGHT + 2 * CURVE_HEIGHT)
            plot = Plot(
                panel.width,
                FIT_HEIGHT,
                name,
                x=(grid[0], grid[-1]),
                y=heights,
                x_label=rows.features.names[0],
                y_label=rows.y_name,
                legend={"fit": style.PREDICTION, "fit with no outlier": style.TREE},
                left=58,
            )
            plot.dots(x, target, style.TRUTH, 0.6 * dot_radius(len(x)), 0.6)
            plot.line(grid, calm_curve, style.TREE, 1.25)
            plot.line(grid, curve, style.PREDICTION)
            plot.line(x[row], [score[row], target[row]], style.RESIDUAL, 1, kind="dashed")
            plot.dots(x[row], target[row], style.CHOSEN, 5)
            panel.inset(0, 0, plot)
            round_loss = model.loss_.for_round(target, score, None)
            _draw_curves(panel, round_loss, target, score, row, (-reach / 2, reach * 1.1))
            panels.append(panel)
            numbers["prediction"][name], numbers["pull"][name] = score, score[row] - calm[row]
            numbers["pseudo_residuals"][name] = -round_loss.gradient(target, score)
        pulls = (f"{style.number(pull, 3)} ({name})" for name, pull in numbers["pull"].items())
        how = "The large dot is the outlier. Mind the scales: each curve has its own."
        title = f"The fit moves by {', '.join(pulls)}"
        return Picture(panels, title, joined(rows.note, how), numbers | {"row": row, "y": target})

    labelled = {style.number(lift, 6): lift for lift in lifts}
    width = style.THIRD if "quantile" in named else style.HALF
    controls = {
        "outlier": slider("outlier", labelled, lifts[len(lifts) * 3 // 4], width),
        "trees": slider("trees", range(ROUNDS + 1), ROUNDS, width),
    }
    if "quantile" in named:
        controls["alpha"] = slider("quantile α", ALPHAS, 0.9)
    return Explorer("loss", draw, controls)


def _name(losses: Any) -> dict[str, Any]:
    losses = list(losses) if isinstance(losses, list | tuple) else [losses]
    if not 1 <= len(losses) <= MOST_LOSSES:
        raise ValueError(f"There is room for 1 to {MOST_LOSSES} losses, not {len(losses)}.")
    named: dict[str, Any] = {}
    for place, each in enumerate(losses, start=1):
        name = each if isinstance(each, str) else type(each).__name__
        named[f"{name} {place}" if name in named else name] = each
    return named


def _draw_curves(
    panel: Canvas, loss: Any, y: np.ndarray, score: np.ndarray, row: int, limits: Limits
) -> None:
    """The outlier's loss and pseudo-residual at each score that it could have, and at its own."""
    misses = np.linspace(*limits, 121)
    misses = np.sort(np.r_[misses, 0, -1e-9 * limits[1]])  # so that a jump at 0 is drawn upright
    truth = np.full(len(misses), y[row])
    curves = {
        "loss": (loss.loss, style.INK),
        "−gradient": (lambda y, score: -loss.gradient(y, score), style.RESIDUAL),
    }
    for place, (label, (function, colour)) in enumerate(curves.items()):
        curve, now = function(truth, truth - misses), function(y, score)[row]
        plot = Plot(
            panel.width,
            CURVE_HEIGHT,
            f"Its {'pseudo-residual' if place else 'loss'}: {style.number(now, 3)}",
            x=limits,
            y=span(0, curve, margin=0.12),
            x_label="y − F",
            y_label=label,
            left=58,
        )
        plot.level(0)
        plot.line(misses, curve, colour)
        plot.dots(y[row] - score[row], now, style.CHOSEN, 5)
        panel.inset(0, FIT_HEIGHT + place * CURVE_HEIGHT, plot)
