"""The boundary between classes in two columns, for boosting alone or beside its relatives."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbt_teach import checks, datasets
from gbt_teach.baselines import AdaBoostClassifier, RandomForestClassifier
from gbt_teach.boosting import GradientBoostingClassifier, probabilities
from gbt_teach.estimator import clone
from gbt_teach.features import Encoded
from gbt_teach.tree_sum import look_up
from gbt_teach.viz.drawing import Picture, Plot, by_round, count_of, span, style
from gbt_teach.viz.explorers.controls import boosting_sliders, limit_of, menu, slider
from gbt_teach.viz.explorers.explorer import Explorer, cached
from gbt_teach.viz.explorers.models import check_booster, first_rounds, unfitted, with_rounds
from gbt_teach.viz.explorers.rows import Rows, joined

MOST_ROWS, MOST_CLASSES, MOST_ROUNDS, GRID = 450, 5, 300, 40
SHAPES, LABEL_NOISES = ("moons", "xor", "spirals", "circles"), (0.0, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
MODEL_COLOURS = {"boosting": style.TREE, "forest": style.HELD_OUT, "AdaBoost": style.TRUTH}


def boundary(
    X: Any = None,
    y: Any = None,
    model: Any = None,
    *,
    columns: Sequence[Any] | None = None,
    compare: bool = False,
) -> Explorer:
    """Watch the boundary form. A dot's size is how much the next tree will care about its row.

    With no `X` and `y` it makes points, and rings those that it mislabels. Otherwise it fits on two
    `columns`, by default the first that hold numbers, and holds out a third of the rows. `model`
    is a classifier, whose parameters open the sliders; it is always a copy that is fitted.
    `compare=True` adds a forest of deep trees, and AdaBoost at the booster's depth and rate 1.

    Controls: `trees`, `rate`, `depth`; with no X and y, also `data` and `label_noise`.
    Numbers, each by the model's name: `error` on the held-out rows, `errors` after 0, 1, 2, ...
    trees, `sizes` of the training rows, and `probabilities` at each of the points in `grid`
    (for AdaBoost, shares of the vote).
    """
    if model is None:
        rounds = 25 if compare else 60
        model = GradientBoostingClassifier(n_estimators=rounds, learning_rate=0.3, max_depth=2)
    check_booster(model, GradientBoostingClassifier)
    most, cut = first_rounds(model.n_estimators, MOST_ROUNDS)
    plan, own = unfitted(model, most), None
    if X is not None or y is not None:
        own = Rows.read(X, y, plan).axes(2, columns).sample(MOST_ROWS).hold_out(1 / 3)

    @cached
    def field(**points: Any) -> Field:
        return Field(*own) if own else _points(**points)

    # A cache each, so that a slider refits only the models that it belongs to.
    @cached
    def booster(on: Field, rate: float, depth: float) -> Fit:
        return Fit(clone(plan, learning_rate=rate, max_depth=limit_of(depth)), on)

    @cached
    def forest(on: Field) -> Fit:
        return Fit(RandomForestClassifier(n_estimators=most), on)

    @cached
    def adaboost(on: Field, depth: float) -> Fit:
        return Fit(AdaBoostClassifier(n_estimators=most, max_depth=limit_of(depth)), on)

    def draw(trees: int, rate: float, depth: float, **points: Any) -> Picture:
        on = field(**points)
        fits = {"boosting": booster(on, rate, depth)}
        if compare:
            fits |= {"forest": forest(on), "AdaBoost": adaboost(on, depth)}
        errors = {name: fit.errors for name, fit in fits.items()}
        error = {name: each[trees] for name, each in errors.items()}
        maps = {name: fit.probabilities(on.grid, trees) for name, fit in fits.items()}
        sizes = {name: fit.sizes(trees) for name, fit in fits.items()}
        if compare:
            meanings = ("size: |gradient|", "deep trees, rows alike", "size: weight")
            panels = [
                on.classes_map(f"{name} ({meaning})", style.THIRD, maps[name], sizes[name])
                for name, meaning in zip(fits, meanings, strict=True)
            ]
        else:
            first = "The model (dot size: |gradient|)"
            panels = [on.classes_map(first, style.HALF, maps["boosting"], sizes["boosting"])]
            panels.append(fits["boosting"].newest_tree(trees))
        scores = ", ".join(f"{name} {share:.1%}" for name, share in error.items())
        stops = [f"{name} {fit.stop_note}" for name, fit in fits.items() if fit.stop_note]
        numbers = {"error": error, "errors": errors, "sizes": sizes, "probabilities": maps}
        return Picture(
            [*panels, _error_panel(errors, trees)],
            f"Held-out error after {count_of(trees, 'tree')}: {scores}",
            joined(on.note, cut, *stops),
            numbers | {"grid": on.grid.numbers},
        )

    controls = boosting_sliders(model, most, min(10, most))
    if own is None:
        controls["data"] = menu("data", SHAPES, "moons", style.HALF)
        controls["label_noise"] = slider("wrong labels", LABEL_NOISES, 0.0, style.HALF)
    return Explorer("boundary", draw, controls, play="trees")


def _points(data: str, label_noise: float) -> "Field":
    X, y = datasets.make_points(data, 150, label_noise=label_noise)
    mislabelled = np.flatnonzero(y != datasets.make_points(data, 150)[1])
    return Field(Rows.read(X, y), _held_out_points(data), mislabelled.tolist())


@cached
def _held_out_points(data: str) -> Rows:
    return Rows.read(*datasets.make_points(data, 400, seed=1))


class Field:
    """The rows, and a grid of points over them at which to ask a model."""

    def __init__(self, training: Rows, held: Rows, mislabelled: Sequence[int] = ()) -> None:
        self.training, self.held, self.mislabelled = training, held, list(mislabelled)
        classes, self.codes = checks.class_target(training.y, len(training.y))
        if len(classes) > MOST_CLASSES:
            raise ValueError(f"y has {len(classes)} classes. A map has room for {MOST_CLASSES}.")
        self.held_codes = checks.known_class_codes(held.y, classes, len(held.y))
        self.legend = dict(zip(map(str, classes), style.SERIES, strict=False))
        self.limits = [span(column) for column in training.numbers.T]
        centres = [np.linspace(*limits, 2 * GRID + 1)[1::2] for limits in self.limits]
        self.grid = Encoded(training.features, np.dstack(np.meshgrid(*centres)).reshape(-1, 2))
        any_wrong = len(mislabelled) > 0
        sizes = f"{len(training.y)} training rows, drawn; {len(held.y)} held out."
        self.note = joined(training.note, sizes, "Ringed dots are mislabelled." * any_wrong)

    def map(
        self, title: str, width: int, tints: np.ndarray, sizes: np.ndarray, legend: dict[str, str]
    ) -> Plot:
        """The grid with a tint from 0 to 1 for each class, under rows of these sizes."""
        x_label, y_label = self.training.features.names
        plot = Plot(
            width,
            86 + 5 * GRID,  # cells of one height draw faster
            title,
            x=self.limits[0],
            y=self.limits[1],
            x_label=x_label,
            y_label=y_label,
            legend=legend,
            left=54,
        )
        for tint, colour in zip(tints.T, self.legend.values(), strict=True):
            plot.cells(np.ceil(6 * tint).reshape(GRID, GRID) / 6, colour, 0.4)
        radii = np.round(2 * (1.5 + 5 * np.sqrt(sizes))) / 2  # the area follows the size
        x, y = self.training.numbers[self.mislabelled].T
        plot.dots(x, y, style.INK, radii[self.mislabelled] + 3)
        plot.dots(x, y, style.PAPER, radii[self.mislabelled] + 1.75)
        for code, colour in enumerate(self.legend.values()):
            rows = self.codes == code
            x, y = self.training.numbers[rows].T
            plot.dots(x, y, colour, radii[rows], 0.85)
        return plot

    def classes_map(self, title: str, width: int, p: np.ndarray, sizes: np.ndarray) -> Plot:
        """Each place takes the colour of its likeliest class, stronger for a wider lead."""
        tints = p - np.sort(p, axis=1)[:, [-2]]
        return self.map(title, width, np.sqrt(tints.clip(0)), sizes, self.legend)


class Fit:
    """One of the three models, fitted, and what it says after any number of trees."""

    def __init__(self, model: Any, on: Field) -> None:
        self.model, self.on = model.fit(on.training.X, on.codes), on
        self.shares = np.bincount(on.codes) / len(on.codes)
        if isinstance(model, GradientBoostingClassifier):
            self.model, _ = with_rounds(model, model.n_estimators, on.training)
            # All rounds in one call, which is quicker than a call for each.
            scores = np.concatenate([*self.model.staged_decision_function(on.held.X)])
            stages = probabilities(scores).reshape(model.n_estimators, len(on.held_codes), -1)
        else:
            stages = model.staged_predict_proba(on.held.X)
        guesses = [np.full(len(on.held_codes), self.shares.argmax())]
        guesses += [p.argmax(axis=1) for p in stages]
        guesses += guesses[-1:] * (model.n_estimators + 1 - len(guesses))
        self.errors = (np.array(guesses) != on.held_codes).mean(axis=1)
        kept = len(model.trees_)
        self.stop_note = f"stopped after {count_of(kept, 'tree')}." * (kept < model.n_estimators)

    def probabilities(self, X: Encoded, trees: int) -> np.ndarray:
        """With no tree, every model can only go by the share of each class."""
        if trees == 0:
            return np.tile(self.shares, (len(X.numbers), 1))
        p = self.model.after_rounds(trees).predict_proba(X)
        if not isinstance(self.model, AdaBoostClassifier):
            return p
        # AdaBoost's probabilities stay timid, so undo their softmax to get shares of the vote.
        n_classes, logs = len(self.shares), np.log(p)
        return ((logs - logs.mean(axis=1, keepdims=True)) * (n_classes - 1) ** 2 + 1) / n_classes

    def sizes(self, trees: int) -> np.ndarray:
        """From 0 to 1: the booster's |gradient|, or AdaBoost's weight as a share of the largest."""
        codes = self.on.codes
        if isinstance(self.model, RandomForestClassifier):
            return np.full(len(codes), 0.05)
        right = self.probabilities(self.on.training.X, trees)[np.arange(len(codes)), codes]
        if isinstance(self.model, GradientBoostingClassifier):
            return 1 - right
        # Each tree that got a row right divided its weight by exp(say).
        return np.exp(self.model.estimator_weights_[:trees].sum() * (right.min() - right))

    def newest_tree(self, trees: int) -> Plot:
        """Which class the last round pushed towards, over the gradients that it was given."""
        on, push = self.on, np.zeros((GRID * GRID, len(self.shares)))
        if trees:
            values = look_up(self.model.trees_[trees - 1], on.grid.numbers)[1]
            push = values if values.ndim == 2 else np.outer(values, (-0.5, 0.5))
            push = push - np.sort(push, axis=1)[:, [-2]]
        title = f"What round {trees} added, and the dots it saw" if trees else "No tree yet"
        legend = {f"towards {name}": colour for name, colour in on.legend.items()}
        tints = np.sqrt(push.clip(0) / (push.max() or 1))
        return on.map(title, style.HALF, tints, self.sizes(max(trees - 1, 0)), legend)


def _error_panel(errors: dict[str, np.ndarray], trees: int) -> Plot:
    # Before any tree the error is so high that it would flatten the rest.
    limits = 0.0, max(115 * max(each[1:].max() for each in errors.values()), 5)
    curves = {MODEL_COLOURS[name]: 100 * each for name, each in errors.items()}
    legend = {name: MODEL_COLOURS[name] for name in errors} if len(errors) > 1 else None
    title = "Held-out rows that are classed wrongly"
    return by_round(style.WIDTH, 160, title, curves, trees, "error (%)", limits, legend)
