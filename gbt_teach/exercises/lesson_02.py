"""Small steps: the learning rate."""

import numpy as np

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.replay import Round

_RATE_FORGOTTEN = "The learning rate is missing. A step is `learning_rate` times the leaf value."


def _weight_rounds() -> list[Round]:
    X, y = datasets.load_weight()
    model = GradientBoostingRegressor(
        n_estimators=2, learning_rate=0.1, max_leaf_nodes=4, max_depth=None
    )
    return list(model.fit(X, y).trace(X, y))


def _rate(rng: np.random.Generator) -> float:
    return float(rng.choice([0.1, 0.2, 0.3, 0.4, 0.8]))


def _first_step() -> Arguments:
    first = _weight_rounds()[0]
    return first.before, first.leaf_values, 0.1


@exercise(
    example=_first_step,
    inputs=lambda rng, n: (rng.integers(50, 90, n), rng.integers(-30, 31, n) / 2, _rate(rng)),
    hints=[
        "The first person is at 71.17 and their leaf says 16.83. At a rate of 0.1 they move to "
        "72.85. How?",
        "Multiply the leaf values by the rate, and add the result to the predictions.",
    ],
    reasoning="""
        The rate shrinks the new correction and nothing else. What the model has already learnt
        stays whole: 71.17 + 0.1 × 16.83 = 72.85.
    """,
    mistakes={
        _RATE_FORGOTTEN: lambda prediction, values, rate: prediction + values,
        "The rate shrank the old prediction too. It applies only to the new tree's leaf values.": (
            lambda prediction, values, rate: rate * (prediction + values)
        ),
        "You subtracted the step. Leaf values already point towards the truth: add them.": (
            lambda prediction, values, rate: prediction - rate * values
        ),
        "That is the step alone. Add it to `prediction`.": (
            lambda prediction, values, rate: rate * values
        ),
        "The rate is fixed at 0.1. Use the `learning_rate` that is passed in.": (
            lambda prediction, values, rate: prediction + 0.1 * values
        ),
    },
)
def take_step(prediction: np.ndarray, leaf_values: np.ndarray, learning_rate: float) -> np.ndarray:
    """Return the predictions after one step. `leaf_values` has one a row."""
    return prediction + learning_rate * leaf_values


def _first_person() -> Arguments:
    rounds = _weight_rounds()
    return rounds[0].before[0], np.array([step.leaf_values[0] for step in rounds]), 0.1


@exercise(
    example=_first_person,
    inputs=lambda rng, n: (float(rng.integers(50, 90)), rng.integers(-15, 16, n), _rate(rng)),
    hints=[
        "A new person goes through the same sum as a training row: the start, then a step from "
        "each tree.",
        "Each step is the rate times that tree's leaf value. The start is not a step.",
    ],
    reasoning="""
        Predicting replays training. Every tree was fitted to what was left after the *shrunken*
        steps before it, so the same rate has to be used again. The start was never shrunk.
    """,
    mistakes={
        _RATE_FORGOTTEN: lambda start, values, rate: start + sum(values),
        "The rate is applied to the start. Only the trees are shrunk; the start counts in full.": (
            lambda start, values, rate: rate * (start + sum(values))
        ),
        "The start is missing. The trees hold only corrections to it.": (
            lambda start, values, rate: rate * sum(values)
        ),
        "Only the last tree is counted. Every tree adds its own step.": (
            lambda start, values, rate: start + rate * values[-1]
        ),
        "You averaged the trees. In boosting, their steps add up.": (
            lambda start, values, rate: start + rate * np.mean(values)
        ),
        "The rate compounds from tree to tree. Every tree is shrunk by the same rate, once.": (
            lambda start, values, rate: start + values @ rate ** np.arange(1, len(values) + 1)
        ),
    },
)
def predict_person(start: float, leaf_values: np.ndarray, learning_rate: float) -> float:
    """Return one person's prediction. `leaf_values` has theirs from each tree."""
    return start + learning_rate * np.sum(leaf_values)


def _left_by_the_booster(residual: float, learning_rate: float, n_rounds: int) -> float:
    """Two rows either side of zero: the start is 0, and each row gets a leaf to itself."""
    X, y = np.array([[0.0], [1.0]]), np.array([residual, -residual])
    model = GradientBoostingRegressor(n_estimators=n_rounds, learning_rate=learning_rate)
    return residual - model.fit(X, y).predict(X)[0]


@exercise(
    reference=_left_by_the_booster,
    example=lambda: (_weight_rounds()[0].residuals[0], 0.1, 2),
    inputs=lambda rng, n: (float(rng.integers(5, 30)), _rate(rng), n),
    hints=[
        "Alone in its leaf, a row's leaf value is its own residual. At a rate of 0.1, what share "
        "of the residual is left after one step?",
        "Nine tenths is left. The next round leaves nine tenths of *that*.",
        "Multiply by `1 - learning_rate` once for every round.",
    ],
    reasoning="""
        Each round removes the same *share* of what is left, so the steps get smaller as the
        prediction closes in: 16.83, then 15.15, then 13.64. Halve the rate and you need about
        twice the rounds to get as close.
    """,
    mistakes={
        "Your steps are all the same size. Each tree is fitted to what is left, so they shrink.": (
            lambda residual, rate, n: residual * (1 - n * rate)
        ),
        "The rate is the share that a round removes. The share left is `1 - learning_rate`.": (
            lambda residual, rate, n: residual * rate**n
        ),
        "That is how far the prediction has moved. Return what is still left.": (
            lambda residual, rate, n: residual * (1 - (1 - rate) ** n)
        ),
        "That is one round. Repeat it `n_rounds` times.": (
            lambda residual, rate, n: residual * (1 - rate)
        ),
    },
)
def residual_left(residual: float, learning_rate: float, n_rounds: int) -> float:
    """Return the residual left, for a row that always has a leaf to itself."""
    return residual * (1 - learning_rate) ** n_rounds
