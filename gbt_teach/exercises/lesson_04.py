"""The loop, from scratch: a whole booster on the trees of lesson 03."""

from collections.abc import Callable

import numpy as np

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.exercises.lesson_03 import as_dicts
from gbt_teach.scratch import fit_booster, grow_tree, predict_booster, predict_tree


def _package_booster(
    X: np.ndarray, y: np.ndarray, n_trees: int, learning_rate: float, depth: int
) -> tuple[float, list]:
    model = GradientBoostingRegressor(
        n_estimators=n_trees, learning_rate=learning_rate, max_depth=depth
    ).fit(X, y)
    return float(model.start_), [as_dicts(tree) for (tree,) in model.trees_]


def _start_and_leaf_values(
    fit: Function, X: np.ndarray, y: np.ndarray, n_trees: int, learning_rate: float, depth: int
) -> tuple[float, list]:
    """Two columns often tie by making the same cut, so compare what the trees do to the rows."""
    start, trees = fit(X, y, n_trees, learning_rate, depth)
    return start, [np.asarray(predict_tree(tree, X), dtype=float) for tree in trees]


def _box_office() -> Arguments:
    X, y = datasets.load_box_office()
    return X.to_numpy(), y.to_numpy(), 3, 0.5, 1


def _training_set(rng: np.random.Generator, n: int) -> Arguments:
    n = min(n + 1, 12)
    X = np.column_stack([rng.permutation(n), rng.permutation(n)])
    y = rng.uniform(40, 100, n).round(2)  # uneven, so that two different cuts never tie
    return X, y, 2 + n // 4, float(rng.choice([0.1, 0.3, 0.5])), 1 + n // 8


def _loop(
    start: Callable = np.mean,
    target: Callable = lambda y, prediction: y - prediction,
    update: Callable = lambda prediction, output, rate: prediction + rate * output,
) -> Function:
    """The boosting loop with one part changed."""

    def fit(X: np.ndarray, y: np.ndarray, n_trees: int, rate: float, depth: int) -> tuple:
        prediction, trees = np.full(len(y), start(y)), []
        for _ in range(n_trees):
            trees.append(grow_tree(X, target(y, prediction), depth))
            prediction = update(prediction, predict_tree(trees[-1], X), rate)
        return start(y), trees

    return fit


_RATE_FORGOTTEN = (
    "The learning rate is missing. Each step is `learning_rate` times a tree's output."
)


exercise(
    reference=lambda *arguments: _start_and_leaf_values(_package_booster, *arguments),
    use=_start_and_leaf_values,
    answer_is="the start, then the leaf value that each tree gives each row",
    example=_box_office,
    inputs=_training_set,
    hints=[
        "Keep one array with the current prediction for every row. It begins at the mean of `y`.",
        "Each round has three moves: take the residuals, grow a tree on them, and step the "
        "predictions by what that tree says.",
        "The step is `learning_rate * predict_tree(tree, X)`. Add each tree to a list, and finish "
        "with `return start, trees`.",
    ],
    reasoning="""
        `prediction` is the running total of the start and every step so far, so each tree is
        grown on what the *whole* model still gets wrong. The start and the trees are all that
        needs keeping: the running total can be rebuilt from them for any row.
    """,
    mistakes={
        _RATE_FORGOTTEN: _loop(update=lambda prediction, output, rate: prediction + output),
        "The sign of the residuals is flipped. They are `y - prediction`.": (
            _loop(target=lambda y, prediction: prediction - y)
        ),
        "The trees are grown on `y`. Grow each on the residuals, `y - prediction`.": (
            _loop(target=lambda y, prediction: y)
        ),
        "Every tree is the same, because the residuals never change. Update the predictions, and "
        "take new residuals, inside the loop.": (
            _loop(update=lambda prediction, output, rate: prediction)
        ),
        "The residuals are taken from the last tree alone. Add each step to the running total; do "
        "not replace it.": _loop(update=lambda prediction, output, rate: rate * output),
        "Each step is added to the start, so the earlier steps are lost. Add it to the running "
        "total.": lambda X, y, *settings: _loop(
            update=lambda prediction, output, rate: np.mean(y) + rate * output
        )(X, y, *settings),
        "There is only one tree. Is your `return` inside the loop?": (
            lambda X, y, n_trees, rate, depth: fit_booster(X, y, 1, rate, depth)
        ),
        "The rate shrinks the running total too. It applies only to the new tree's output.": (
            _loop(update=lambda prediction, output, rate: rate * (prediction + output))
        ),
        "The model starts at 0, so its first trees are spent on reaching the mean. Start there.": (
            _loop(start=lambda y: 0.0)
        ),
    },
)(fit_booster)


def _fitted(X: np.ndarray, y: np.ndarray, n_trees: int, rate: float, depth: int) -> Arguments:
    return *_package_booster(X, y, n_trees, rate, depth), X, rate


def _outputs(trees: list, X: np.ndarray) -> np.ndarray:
    return np.array([predict_tree(tree, X) for tree in trees])


exercise(
    example=lambda: _fitted(*_box_office()),
    inputs=lambda rng, n: _fitted(*_training_set(rng, n)),
    hints=[
        "It is the training loop without the learning: no `y`, no residuals, no new trees.",
        "Give every row the start. For each tree, add the rate times `predict_tree(tree, X)`.",
    ],
    reasoning="""
        This repeats the sum that training built up, in the same order and at the same rate. On
        the training rows it therefore gives exactly the loop's last `prediction`.
    """,
    mistakes={
        _RATE_FORGOTTEN: lambda start, trees, X, rate: start + _outputs(trees, X).sum(axis=0),
        "The start is missing. The trees hold only corrections to it.": (
            lambda start, trees, X, rate: predict_booster(0.0, trees, X, rate)
        ),
        "The rate is applied to the start. Only the trees are shrunk; the start counts in full.": (
            lambda start, trees, X, rate: predict_booster(rate * start, trees, X, rate)
        ),
        "Only the last tree is counted. Every tree adds its own step.": (
            lambda start, trees, X, rate: predict_booster(start, trees[-1:], X, rate)
        ),
        "Only the first tree is counted. Is your `return` inside the loop?": (
            lambda start, trees, X, rate: predict_booster(start, trees[:1], X, rate)
        ),
        "You averaged the trees, as a forest does. In boosting, their steps add up.": (
            lambda start, trees, X, rate: start + rate * _outputs(trees, X).mean(axis=0)
        ),
    },
)(predict_booster)
