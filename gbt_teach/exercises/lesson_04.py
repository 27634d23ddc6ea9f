"""The loop, from scratch: a whole booster on the trees of lesson 03."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbt_teach.exercises.answers import Parts
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.scratch import fit_booster, grow_tree, predict_booster, predict_tree

ROUNDS_ARE = "the start, then the leaf value that each round's tree gives each row"


def rounds(fit: Function, X: np.ndarray, *rest: Any) -> Parts:
    """Two columns often tie by making the same cut, so compare what the trees do to the rows."""
    start, trees = fit(X, *rest)
    outputs = {f"round {n}": predict_tree(tree, X).astype(float) for n, tree in enumerate(trees, 1)}
    return Parts({"the start": start} | outputs)


def _training_set(rng: np.random.Generator, n: int) -> Arguments:
    n = min(n + 1, 12)
    X = np.column_stack([rng.permutation(n), rng.permutation(n)])
    y = rng.uniform(40, 100, n).round(2)  # uneven, so that two different cuts never tie
    return X, y, 2 + n // 4, float(rng.choice([0.1, 0.3, 0.5])), 1 + n // 8


def _loop(target: Callable) -> Function:
    """The boosting loop, with each tree grown on `target(y, the last step)`."""

    def fit(X: np.ndarray, y: np.ndarray, n_trees: int, rate: float, depth: int) -> tuple:
        step, trees = np.zeros(len(y)), []
        for _ in range(n_trees):
            trees.append(grow_tree(X, target(y, step), depth))
            step = rate * predict_tree(trees[-1], X)
        return y.mean(), trees

    return fit


exercise(
    use=rounds,
    answer_is=ROUNDS_ARE,
    example=lambda: (np.array([[1], [2]]), np.array([10, 30]), 2, 0.5, 1),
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
        "The trees are grown on `y`. Grow each on the residuals, `y - prediction`.": (
            _loop(lambda y, step: y)
        ),
        "Every tree is the same, because the residuals never change. Update the predictions, and "
        "take new residuals, inside the loop.": _loop(lambda y, step: y - y.mean()),
        "Each step is added to the start, so the earlier steps are lost. Add it to the running "
        "total.": _loop(lambda y, step: y - y.mean() - step),
    },
)(fit_booster)


def _fitted(X: np.ndarray, y: np.ndarray, n_trees: int, rate: float, depth: int) -> Arguments:
    return *fit_booster(X, y, n_trees, rate, depth), X, rate


def _model_and_rows(rng: np.random.Generator, n: int) -> Arguments:
    X, y, n_trees, rate, depth = _training_set(rng, n)
    return _fitted(X, y, 0 if n == 5 else n_trees, rate, depth)


def _predicted(predict: Function, start: float, trees: list, X: Any, learning_rate: float) -> Any:
    """With no trees, the start alone will do for all the rows."""
    answer = predict(start, trees, X, learning_rate)
    return answer if trees else np.broadcast_to(answer, len(X))


exercise(
    use=_predicted,
    example=lambda: _fitted(np.array([[1], [2]]), np.array([10, 30]), 2, 0.5, 1),
    inputs=_model_and_rows,
    hints=[
        "It is the training loop without the learning: no `y`, no residuals, no new trees.",
        "Give every row the start. For each tree, add the rate times `predict_tree(tree, X)`.",
    ],
    reasoning="""
        This repeats the sum that training built up, in the same order and at the same rate. On
        the training rows it therefore gives exactly the loop's last `prediction`.
    """,
    mistakes={
        "You averaged the trees, as a forest does. In boosting, their steps add up.": (
            lambda start, trees, X, rate: predict_booster(start, trees, X, rate / len(trees))
        ),
    },
)(predict_booster)
