"""Small steps: the learning rate."""

import numpy as np

from gbt_teach.exercises.catalogue import exercise


def _rate(rng: np.random.Generator) -> float:
    return float(rng.choice([0.1, 0.2, 0.3, 0.4, 0.8]))


@exercise(
    example=lambda: (np.array([70, 60]), np.array([10, -4]), 0.5),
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
        "The rate shrank the old prediction too. It applies only to the new tree's leaf values.": (
            lambda prediction, values, rate: rate * (prediction + values)
        ),
    },
)
def take_step(prediction: np.ndarray, leaf_values: np.ndarray, learning_rate: float) -> np.ndarray:
    """Return the predictions after one step. `leaf_values` has one a row."""
    return prediction + learning_rate * leaf_values


@exercise(
    example=lambda: (70, np.array([10, 6, -2]), 0.5),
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
        "The rate is applied to the start. Only the trees are shrunk; the start counts in full.": (
            lambda start, values, rate: rate * (start + sum(values))
        ),
        "You averaged the trees. In boosting, their steps add up.": (
            lambda start, values, rate: start + rate * np.mean(values)
        ),
    },
)
def predict_person(start: float, leaf_values: np.ndarray, learning_rate: float) -> float:
    """Return one person's prediction. `leaf_values` has theirs from each tree."""
    return start + learning_rate * np.sum(leaf_values)


@exercise(
    example=lambda: (16, 0.5, 3),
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
    },
)
def residual_left(residual: float, learning_rate: float, n_rounds: int) -> float:
    """Return the residual left, for a row that always has a leaf to itself."""
    return residual * (1 - learning_rate) ** n_rounds
