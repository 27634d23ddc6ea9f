"""Two classes: the start, the leaves and the update, all in log-odds."""

import numpy as np

from gbt_teach import datasets
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import leaf_log_odds, sigmoid, starting_log_odds, two_class_round


def _passed() -> np.ndarray:
    return datasets.load_log_odds_6()[1].to_numpy()


def _both_classes(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.permutation([0, 1, *rng.integers(2, size=n - 1)])


exercise(
    example=lambda: (_passed(),),
    inputs=lambda rng, n: (_both_classes(rng, n),),
    hints=[
        "The mean of a column of 0s and 1s is the share of 1s. That is a probability.",
        "Turn the probability `p` into odds, `p / (1 - p)`, and take `np.log` of them.",
    ],
    reasoning="""
        With no questions asked, the best probability is the share of 1s. The model keeps its
        score in log-odds, so the start is the score that the sigmoid turns into that share.
    """,
    mistakes={
        "That is the probability. The start is a score, so turn it into log-odds.": np.mean,
    },
)(starting_log_odds)


_MEAN_LEAF = (
    "That leaf is the mean residual, which is right for squared error only. Under log loss, divide "
    "the summed residuals by the summed curvature, `p * (1 - p)`, not by the number of rows."
)


exercise(
    example=lambda: (_passed()[:3], np.full(3, 2 / 3)),
    inputs=lambda rng, n: (rng.integers(2, size=n), rng.integers(1, 10, n) / 10),
    hints=[
        "You need two sums over the leaf's rows: one of the residuals, one of the curvatures.",
        "The residuals are `y - p` and the curvatures `p * (1 - p)`. Sum each, then divide.",
    ],
    reasoning="""
        The summed residuals say how steeply the leaf's loss falls, and the summed curvatures say
        how fast that slope flattens. One over the other is the distance to where it would be
        flat: one Newton step, measured in log-odds.
    """,
    mistakes={
        _MEAN_LEAF: lambda y, p: np.mean(y - p),
        "You divided row by row and then added up. Sum first, top and bottom, and divide once.": (
            lambda y, p: np.sum((y - p) / (p * (1 - p)))
        ),
        "You averaged each row's own step, so one confident row can swamp the rest. Sum first, top "
        "and bottom, and divide once.": lambda y, p: np.mean((y - p) / (p * (1 - p))),
    },
)(leaf_log_odds)


@exercise(
    example=lambda: (2 / 3, 1.5, 0.4),
    inputs=lambda rng, n: (
        int(rng.integers(11, 20)) / 20,
        float(rng.choice([-2, -1.5, 0.5, 1.5, 3])),
        float(rng.choice([0.1, 0.4, 0.5])),
    ),
    hints=[
        "What are the units of `p`? What are the units of `leaf_value`? Can they be added?",
        "Turn `p` into log-odds, add the step there, and come back with `sigmoid`.",
    ],
    reasoning="""
        A step is in log-odds, so it can be added only to log-odds. The sigmoid then brings any
        total back between 0 and 1. A real booster saves the first conversion by keeping the score.
    """,
    mistakes={
        "A step is added to a probability. The step is in log-odds, so the sum means nothing and "
        "can pass 1. Turn `p` into log-odds first, and turn the total back afterwards.": (
            lambda p, leaf, rate: p + rate * leaf
        ),
        "Clipping hides the fault: a step in log-odds is still being added to a probability.": (
            lambda p, leaf, rate: np.clip(p + rate * leaf, 0, 1)
        ),
        "The sigmoid at the end is right, but `p` went in as if it were a score. Turn it into "
        "log-odds before adding the step.": lambda p, leaf, rate: sigmoid(p + rate * leaf),
    },
)
def next_probability(p: float, leaf_value: float, learning_rate: float) -> float:
    """Return a row's probability after one more tree."""
    score = np.log(p / (1 - p))
    return sigmoid(score + learning_rate * leaf_value)


def _round_inputs(rng: np.random.Generator, n: int) -> Arguments:
    leaves = rng.permutation(np.arange(n + 1) % min(n, 3)) + 1
    return _both_classes(rng, n), rng.integers(-4, 5, n + 1) / 2, leaves, 0.4 if n % 2 else 0.5


exercise(
    example=lambda: (_passed(), np.full(6, np.log(2)), np.repeat([2, 1], 3), 0.4),
    inputs=_round_inputs,
    hints=[
        "Work out every row's probability first. Then deal with one leaf at a time.",
        "For each `leaf` in `np.unique(leaves)`, `rows = leaves == leaf` picks its rows, and "
        "`leaf_log_odds(y[rows], p[rows])` is its value.",
    ],
    reasoning="""
        This is the round of a regressor with two changes: the residuals come from the
        probabilities, and each leaf takes a Newton step. The scores stay in log-odds throughout.
    """,
    mistakes={
        _MEAN_LEAF: lambda y, score, leaves, rate: (
            score + rate * np.array([np.mean((y - sigmoid(score))[leaves == k]) for k in leaves])
        ),
        "A step is added to a probability. Add it to `score`, which is in log-odds as it is.": (
            lambda y, score, leaves, rate: (
                sigmoid(score) + two_class_round(y, score, leaves, rate) - score
            )
        ),
    },
)(two_class_round)
