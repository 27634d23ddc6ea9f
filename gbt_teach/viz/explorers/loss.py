"""Losses side by side: how hard one outlier pulls on the fit depends on the gradient."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbt_teach import checks, datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.features import Encoded
from gbt_teach.viz.drawing import Canvas, Limits, Picture, Plot, round_ticks, span, style
from gbt_teach.viz.explorers.controls import slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import refuse_counts
from gbt_teach.viz.explorers.rows import Rows
from gbt_teach.viz.figures.curves import dot_radius

MOST_ROWS, MOST_LOSSES, ROUNDS = 200, 4, 15
FIT_WIDTH, FIT_HEIGHT, CURVE_HEIGHT = 520, 270, 230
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

    With no `X` and `y` it makes a noisy curve. Otherwise it fits on `column`, by default the first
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
        target = lifted(outlier)
        plot = Plot(
            FIT_WIDTH,
            FIT_HEIGHT,
            "The fit under each loss. The large dot is the outlier",
            x=(grid[0], grid[-1]),
            y=heights,
            x_label=rows.features.names[0],
            y_label=rows.y_name,
        )
        plot.dots(x, target, style.TRUTH, 0.6 * dot_radius(len(x)), 0.6)
        plot.dots(x[row], target[row], style.CHOSEN, 6)
        scores, pulls, residuals, round_losses = {}, {}, {}, {}
        for name, colour in zip(named, style.SERIES, strict=False):
            level = alpha if name == "quantile" else GradientBoostingRegressor.alpha
            model = fit_with(name, outlier, level)
            scores[name], curve = np.split(model.after_rounds(trees).predict(places), [len(x)])
            calm = fit_without(name, 0.0, level).after_rounds(trees).predict(rows.X)
            plot.line(grid, curve, colour, 2, 0.9)
            round_losses[name] = model.loss_.for_round(target, scores[name], None)
            residuals[name] = -round_losses[name].gradient(target, scores[name])
            pulls[name] = scores[name][row] - calm[row]
        misses = [target[row] - score[row] for score in scores.values()]
        limits = (-reach / 2, reach * 1.1)
        panels = [plot, _table(pulls, [each[row] for each in residuals.values()])]
        panels += _curve_panels([*round_losses.values()], target[row], misses, limits)
        most = max(pulls, key=lambda name: abs(pulls[name]))
        title = f"The outlier drags the fit furthest under {_in_words(most)}"
        title = title if pulls[most] else "No fit has moved"
        numbers = {"prediction": scores, "pseudo_residuals": residuals, "pull": pulls}
        return Picture(panels, title, rows.note, numbers | {"row": row, "y": target})

    width = style.THIRD if "quantile" in named else style.HALF
    controls = {
        "outlier": slider("outlier", style.labelled(lifts, 6), lifts[len(lifts) * 3 // 4], width),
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
        refuse_counts(each)
        name = each if isinstance(each, str) else type(each).__name__
        named[f"{name} {place}" if name in named else name] = each
    return named


def _in_words(name: str) -> str:
    return "Huber" if name == "huber" else name.replace("_", " ")


def _table(pulls: dict[str, float], residuals: list[float]) -> Canvas:
    """The legend, with how far each fit has followed the outlier, and how hard that still pulls."""
    panel = Canvas(style.WIDTH - FIT_WIDTH, FIT_HEIGHT)
    panel.heading("At the outlier")
    lines = [("", "the fit has", "pseudo-"), ("", "moved by", "residual")]
    for (name, pull), residual in zip(pulls.items(), residuals, strict=True):
        lines.append((_in_words(name), style.number(pull, 3), style.number(residual, 3)))
        panel.box(8, 24 * len(lines) + 3, 10, 10, style.SERIES[len(lines) - 3], corner=2)
    for place, (name, pull_text, residual_text) in enumerate(lines):
        y, colour = (32 + 24 * place, style.INK) if name else (40 + 15 * place, style.MUTED)
        panel.text(24, y, name, fit=116)
        panel.text(206, y, pull_text, colour, align="right")
        panel.text(286, y, residual_text, colour, align="right")
    return panel


def _curve_panels(losses: list[Any], y: float, now: list[float], limits: Limits) -> list[Plot]:
    """The outlier's loss and pseudo-residual at each miss that it could have, and at its own."""
    misses = np.linspace(*limits, 121)
    misses = np.sort(np.r_[misses, 0, -1e-9 * limits[1]])  # so that a jump at 0 is drawn upright
    views = {
        ("What a miss costs", "loss"): lambda loss, *row: loss.loss(*row),
        ("How hard it pulls", "pseudo-residual"): lambda loss, *row: -loss.gradient(*row),
    }
    plots = []
    for (title, y_label), measure in views.items():
        curves = [
            measure(loss, np.full(len(misses) + 1, y), y - np.r_[misses, miss])
            for loss, miss in zip(losses, now, strict=True)
        ]
        x_label, heights = "the miss: truth − prediction", span(0, *curves)
        plot = Plot(
            style.HALF, CURVE_HEIGHT, title, x=limits, y=heights, x_label=x_label, y_label=y_label
        )
        plot.level(0)
        for curve, miss, colour in zip(curves, now, style.SERIES, strict=False):
            plot.line(misses, curve[:-1], colour)
            plot.dots(miss, curve[-1], colour, 5)
        plots.append(plot)
    return plots
