"""Boosting by hand: the start, the residuals, and adding a tree."""

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise


@exercise(
    example=lambda: (np.array([10, 20, 60]),),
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
    },
)
def starting_guess(y: np.ndarray) -> float:
    """Return the start: one number to predict for every row, before any tree."""
    return np.mean(y)


@exercise(
    example=lambda: (np.array([95, 53]), np.array([70, 60])),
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
        "The sign is flipped. A residual is truth minus prediction, so that it is positive when "
        "the prediction has to go up.": lambda y, prediction: prediction - y,
    },
)
def residuals(y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """Return each row's residual: the move from its prediction to the truth."""
    return y - prediction


def _predictions_in_leaves(rng: np.random.Generator, n: int) -> Arguments:
    leaves = rng.integers(1, 3 + n // 4, n)
    return rng.integers(40, 100, n).astype(float), rng.integers(-20, 21, n).astype(float), leaves


@exercise(
    example=lambda: (np.array([70, 70, 70]), np.array([25, 17, -12]), np.array([4, 4, 1])),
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
        "Each row moved by the sum of its leaf's residuals. Add their mean, and only once: a loop "
        "over `leaves` meets a leaf again for every row in it.": (
            lambda prediction, r, leaves: prediction + [r[leaves == k].sum() for k in leaves]
        ),
    },
)
def add_tree(prediction: np.ndarray, residuals: np.ndarray, leaves: np.ndarray) -> np.ndarray:
    """Return the new predictions. `leaves` holds each row's leaf number."""
    leaf_values = [residuals[leaves == leaf].mean() for leaf in leaves]
    return prediction + np.array(leaf_values)


def _some_trees(rng: np.random.Generator, n: int) -> Arguments:
    y = rng.integers(40, 100, n)
    trees = [rng.integers(-18, 19, n) / 2 for _ in range(rng.integers(2, 3 + n // 4))]
    return y, float(rng.integers(60, 80)), trees


@exercise(
    example=lambda: (np.array([95, 87]), 70, [np.array([21, 21]), np.array([3, -4])]),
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
        "Only the last tree is added to the start. The earlier trees stay in the model: add them "
        "all.": lambda y, start, trees: y - start - trees[-1],
        "You averaged the trees. Each mends what the others left, so their outputs add up.": (
            lambda y, start, trees: y - start - np.mean(trees, axis=0)
        ),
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
