"""Residual shrinkage: each tree is fitted to what is left, and leaves a little less."""

from typing import Any

import numpy as np

from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.replay import Round
from gbt_teach.viz.drawing import Canvas, Limits, Picture, Plot, by_round, count_of, span, style
from gbt_teach.viz.explorers.controls import boosting_sliders, limit_of, rate_text
from gbt_teach.viz.explorers.explorer import Explorer
from gbt_teach.viz.explorers.runs import Run, Runs
from gbt_teach.viz.figures.curves import dot_radius
from gbt_teach.viz.figures.trees import TreePanel, no_tree_panel

MOST_ROUNDS = 300
UPPER_HEIGHT, LOWER_HEIGHT = 260, 214


def shrinkage(X: Any, y: Any, model: Any = None, *, trees: int | None = None) -> Explorer:
    """Watch the fit close in on y, and the residuals shrink, as trees are added.

    `X` is the table and `y` the truth. `model` is a regressor, fitted or not; by default 50 trees
    of depth 2 at rate 0.1. It may be your own, right or wrong: a `scratch.Booster`, or a function
    like `fit_booster`, which is asked for 30 such trees. It opens after `trees` trees, by default
    5. One numeric column gives a curve; any other table, the prediction against the truth.

    Controls: `trees`, `rate`, `depth`.
    Numbers: `trees`, `loss` and `losses`; and a value for each row in `prediction`, and from the
    first tree on in `residuals` (those that the newest tree was fitted to) and `leaf_values`.
    """
    if model is None:
        model = GradientBoostingRegressor(n_estimators=50, max_depth=2)
    runs = Runs(X, y, model, MOST_ROUNDS, n_estimators=30, max_depth=2)
    if isinstance(model := runs.model, GradientBoostingClassifier):
        raise TypeError("shrinkage shows amounts. For classes, use viz.stepper or viz.boundary.")
    opening = runs.run(learning_rate=model.learning_rate, max_depth=model.max_depth).model
    views = Views(runs, opening)

    def draw(trees: int, rate: float, depth: float) -> Picture:
        run = runs.run(learning_rate=rate, max_depth=limit_of(depth))
        step = run.rounds[trees - 1] if trees else None
        prediction = step.after if step else np.full(len(runs.rows.y), run.model.start_)
        numbers = {"trees": trees, "loss": run.losses[trees], "losses": run.losses}
        numbers["prediction"] = prediction
        loss, first = style.number(run.losses[trees]), style.number(run.losses[0])
        title = f"The start, before any tree: the {run.loss_name} is {first}"
        if step:
            numbers |= {"residuals": step.residuals, "leaf_values": step.leaf_values}
            title = f"After {count_of(trees, 'tree')}, the {run.loss_name} is {loss}, from {first}"
        curve, name = {style.PREDICTION: run.losses}, run.loss_name
        losses = by_round(style.HALF, LOWER_HEIGHT, "The loss on these rows", curve, trees, name)
        panels = [views.fit(prediction, trees), views.residuals(run, step), losses, _tree(step)]
        return Picture(panels, run.warning or title, run.note, numbers)

    trees = min(5, runs.n_rounds) if trees is None else trees
    controls = boosting_sliders(model, runs.n_rounds, trees)
    return Explorer("shrinkage", draw, controls, play="trees", pace=0.35)


class Views:
    """The two panels that show the rows, along the one column if there is just one."""

    def __init__(self, runs: Runs, model: Any) -> None:
        rows = runs.rows
        self.y, self.y_name, features = rows.truth(model), rows.y_name, rows.features
        self.x, self.x_name = runs.rows.numbers[:, 0], features.names[0]
        self.is_curve = features.categories == (None,) and not np.isnan(self.x).any()
        self.radius = dot_radius(len(self.y))

    def fit(self, prediction: np.ndarray, trees: int) -> Plot:
        title = f"The start plus {count_of(trees, 'step')}" if trees else "The start"
        limits = _still_limits(self.y, prediction)
        plot = Plot(
            style.HALF,
            UPPER_HEIGHT,
            title,
            x=span(self.x, margin=0.02) if self.is_curve else limits,
            y=limits,
            x_label=self.x_name if self.is_curve else f"true {self.y_name}",
            y_label=self.y_name if self.is_curve else f"predicted {self.y_name}",
            legend={"truth": style.TRUTH, "prediction": style.PREDICTION},
        )
        if self.is_curve:
            plot.dots(self.x, self.y, style.TRUTH, self.radius, 0.7)
            plot.line(*_staircase(self.x, prediction), style.PREDICTION, 2.5)
        else:
            plot.line(limits, limits, style.TRUTH)
            plot.dots(self.y, prediction, style.PREDICTION, self.radius, 0.7)
        return plot

    def residuals(self, run: Run, step: Round | None) -> Plot:
        shown, x, x_label = step or run.rounds[0], self.x, self.x_name
        if not self.is_curve:
            x = np.argsort(np.argsort(shown.leaf_values, kind="stable"))
            x_label = "rows, in order of leaf value" if step else "rows"
        first, now = (np.r_[each.residuals, each.leaf_values] for each in (run.rounds[0], shown))
        legend = {"residual": style.RESIDUAL}
        if step:
            rate = rate_text(run.model.learning_rate_)
            legend[f"leaf value (dashed: the step, {rate} times it)"] = style.TREE
        plot = Plot(
            style.HALF,
            UPPER_HEIGHT,
            f"Tree {step.number}, over the residuals it was given" if step else "What is left",
            x=span(x, margin=0.02),
            y=_still_limits(first, now),
            x_label=x_label,
            y_label="residual",
            legend=legend,
        )
        plot.level(0)
        plot.dots(x, shown.residuals, style.RESIDUAL, self.radius, 0.55)
        if step:
            edges, values = _staircase(x, step.leaf_values)
            plot.line(edges, run.model.learning_rate_ * values, style.TREE, 1.5, kind="dashed")
            plot.line(edges, values, style.TREE, 2.5)
        return plot


def _still_limits(usual: np.ndarray, now: np.ndarray) -> Limits:
    """Limits that hold still, so that shrinking can be seen, until the values outgrow them."""
    low, high = span(usual)
    return (low, high) if low <= now.min() and now.max() <= high else span(usual, now)


def _staircase(x: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The corners of a line that changes level midway between rows, where a tree cuts."""
    order = np.argsort(x)
    x, values = x[order], values[order]
    jumps = np.flatnonzero(np.diff(values))
    edges = np.concatenate([x[:1], (x[jumps] + x[jumps + 1]) / 2, x[-1:]])
    return edges.repeat(2)[1:-1], np.append(values[jumps], values[-1]).repeat(2)


def _tree(step: Round | None) -> Canvas:
    if step is None:
        return no_tree_panel(style.HALF, LOWER_HEIGHT, "No tree yet", "Press Next.")
    return TreePanel(step.tree, style.HALF, LOWER_HEIGHT, f"Tree {step.number}").draw()
