"""Boosting by hand: the start, the residuals, and adding a tree."""

from collections.abc import Callable

import numpy as np

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.losses import SquaredError
from gbt_teach.replay import Round


def _takings() -> np.ndarray:
    return datasets.load_box_office()[1].to_numpy()


def _box_office_rounds() -> list[Round]:
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(
        n_estimators=2, learning_rate=1, max_leaf_nodes=3, max_depth=None
    )
    return list(model.fit(X, y).trace(X, y))


@exercise(
    reference=lambda y: SquaredError().start(y),
    example=lambda: (_takings(),),
    inputs=lambda rng, n: (rng.integers(40, 100, n),),
    hints=[
        "With no tree yet, every row gets the same guess. Which number sits in the middle of all?",
        "It is the average of `y`, which NumPy calls `mean`.",
    ],
    reasoning="""
        The mean balances the misses: those above it add up to those below it. No other single
        number has a smaller squared error, so it is the best that a model with no trees can do.
    """,
    mistakes={
        "That is the median. It suits another loss; for squared error, start at the mean.": (
            lambda y: np.median(y)
        ),
        "That is the mean squared error, which measures a guess. The guess itself is the mean.": (
            lambda y: np.var(y)
        ),
        "The fraction is lost. Divide with `/`, not `//`, and do not round.": (
            lambda y: np.sum(y) // len(y)
        ),
    },
)
def starting_guess(y: np.ndarray) -> float:
    """Return the start: one number to predict for every row, before any tree."""
    return np.mean(y)


_SIGN_FLIPPED = (
    "The sign is flipped. A residual is truth minus prediction, so that it is positive when the "
    "prediction has to go up."
)


@exercise(
    reference=lambda y, prediction: -SquaredError().gradient(y, prediction),
    example=lambda: (_takings(), _box_office_rounds()[0].before),
    inputs=lambda rng, n: (rng.integers(40, 100, n), rng.integers(80, 200, n) / 2),
    hints=[
        "Film A took 95 and we predicted 70. What must be added to make that right?",
        "Truth minus prediction. NumPy subtracts two arrays row by row.",
    ],
    reasoning="""
        A residual is what must be added to a prediction to make it right: 70 + 25 = 95. It keeps
        its sign, because the next tree has to know which way to move each row.
    """,
    mistakes={
        _SIGN_FLIPPED: lambda y, prediction: prediction - y,
        "The signs are gone. The next tree needs them, to know whether to move a row up or down.": (
            lambda y, prediction: np.abs(y - prediction)
        ),
        "Those are squared errors. A residual is the plain difference, with its sign.": (
            lambda y, prediction: (y - prediction) ** 2
        ),
        "You subtracted the mean of `y`, which is the prediction only at the start. Use "
        "`prediction`.": lambda y, prediction: y - np.mean(y),
    },
)
def residuals(y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """Return each row's residual: the move from its prediction to the truth."""
    return y - prediction


def _by_leaf(summary: Callable, values: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    return np.array([summary(values[leaves == leaf]) for leaf in leaves])


def _leaf_value(residuals: np.ndarray) -> float:
    return SquaredError().leaf_value(residuals, np.zeros(len(residuals)))


def _first_tree() -> Arguments:
    first = _box_office_rounds()[0]
    return first.before, first.residuals, first.leaves


def _predictions_in_leaves(rng: np.random.Generator, n: int) -> Arguments:
    leaves = rng.integers(1, 3 + n // 4, n)
    return rng.integers(40, 100, n).astype(float), rng.integers(-20, 21, n).astype(float), leaves


@exercise(
    reference=lambda prediction, r, leaves: prediction + _by_leaf(_leaf_value, r, leaves),
    example=_first_tree,
    inputs=_predictions_in_leaves,
    hints=[
        "Films A and B share a leaf, with residuals 25 and 17. Both move by the same amount. "
        "Which?",
        "`residuals[leaves == leaf]` picks the residuals of the rows in one leaf. Their mean is "
        "that leaf's value.",
        "Make a list with the leaf value of each row, `for leaf in leaves`. Turn it into an array "
        "and add it to `prediction`.",
    ],
    reasoning="""
        A tree cannot tell apart the rows in one leaf, so it gives them all one correction: the
        mean of their residuals. For films A and B that is (25 + 17) / 2 = 21, and 70 + 21 = 91.
    """,
    mistakes={
        "Each row got its own residual. A tree gives all the rows in a leaf one value: the mean of "
        "their residuals.": lambda prediction, r, leaves: prediction + r,
        "Those are the leaf values alone. They are corrections: add them to `prediction`.": (
            lambda prediction, r, leaves: _by_leaf(np.mean, r, leaves)
        ),
        "Each row moved by the sum of its leaf's residuals. Add their mean, and only once: a loop "
        "over `leaves` meets a leaf again for every row in it.": (
            lambda prediction, r, leaves: prediction + _by_leaf(np.sum, r, leaves)
        ),
        "You added the leaf numbers, which are only names. Add each leaf's mean residual.": (
            lambda prediction, r, leaves: prediction + leaves
        ),
        "You subtracted the leaf values. Residuals already point towards the truth: add them.": (
            lambda prediction, r, leaves: prediction - _by_leaf(np.mean, r, leaves)
        ),
        "Every row got the mean of all the residuals. Average only the rows in the same leaf.": (
            lambda prediction, r, leaves: prediction + np.mean(r)
        ),
    },
)
def add_tree(prediction: np.ndarray, residuals: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Return the new predictions. `leaves` holds each row's leaf number."""
    leaf_values = [residuals[leaves == leaf].mean() for leaf in leaves]
    return prediction + np.array(leaf_values)


def _two_trees() -> Arguments:
    rounds = _box_office_rounds()
    return _takings(), rounds[0].before[0], [step.leaf_values for step in rounds]


def _some_trees(rng: np.random.Generator, n: int) -> Arguments:
    y = rng.integers(40, 100, n)
    trees = [rng.integers(-18, 19, n) / 2 for _ in range(rng.integers(2, 3 + n // 4))]
    return y, float(rng.integers(60, 80)), trees


@exercise(
    reference=lambda y, start, trees: -SquaredError().gradient(y, start + np.sum(trees, axis=0)),
    example=_two_trees,
    inputs=_some_trees,
    hints=[
        "First work out what the whole model predicts. Film A has had 70, then 21, then 3.",
        "Begin with `prediction = start`, and add each array in `tree_outputs` in a loop.",
        "After the loop, take the residuals of that prediction, just as before.",
    ],
    reasoning="""
        The model is the start plus *all* its trees, and the next tree has to mend what that whole
        model still gets wrong. For film A, 95 − (70 + 21 + 3) = 1.
    """,
    mistakes={
        "You measured from the last tree alone. A tree's output is only a correction: the "
        "prediction is the start plus every tree.": lambda y, start, trees: y - trees[-1],
        "Only the last tree is added to the start. The earlier trees stay in the model: add them "
        "all.": lambda y, start, trees: y - start - trees[-1],
        "The start is missing. The trees are corrections to it, so the total begins there.": (
            lambda y, start, trees: y - sum(trees)
        ),
        "You averaged the trees. Each mends what the others left, so their outputs add up.": (
            lambda y, start, trees: y - start - np.mean(trees, axis=0)
        ),
        "All the rows were added together. Sum over the trees only: `np.sum(..., axis=0)`.": (
            lambda y, start, trees: y - start - np.sum(trees)
        ),
        _SIGN_FLIPPED: lambda y, start, trees: start + sum(trees) - y,
    },
)
def next_residuals(y: np.ndarray, start: float, tree_outputs: list[np.ndarray]) -> np.ndarray:
    """Return the residuals for the next tree.

    `tree_outputs` is a list with an array for each tree so far: its leaf value
    for each row.
    """
    prediction = np.full(len(y), start)
    for output in tree_outputs:
        prediction = prediction + output
    return y - prediction
