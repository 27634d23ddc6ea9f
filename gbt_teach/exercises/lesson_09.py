"""Many classes: softmax, cross-entropy, and a round of K trees."""

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import cross_entropy, many_class_round, softmax


def _scores(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.integers(-4, 5, (n, 3 + n // 8)) / 2


def _some_huge(rng: np.random.Generator, n: int) -> Arguments:
    score = _scores(rng, n)
    score[0] += 1000 if n == 4 else 0
    return (score,)


def _shares(values: np.ndarray) -> np.ndarray:
    return values / values.sum(axis=1, keepdims=True)


exercise(
    example=lambda: (np.array([[2, 1, 0]]),),
    inputs=_some_huge,
    hints=[
        "Three moves, each within a row: subtract the largest score, take `np.exp`, and divide by "
        "the sum.",
        "`score.max(axis=1, keepdims=True)` is a column of each row's largest, which can be "
        "subtracted from `score`. `sum` takes the same arguments.",
    ],
    reasoning="""
        The exponential makes every score positive, and the division makes each row sum to 1.
        Subtracting a number from a whole row scales its top and bottom alike, so it changes
        nothing, except that `np.exp` can no longer overflow.
    """,
    mistakes={
        "It works until the scores are large, when `np.exp` overflows. Subtract each row's largest "
        "score first.": lambda score: _shares(np.exp(score)),
    },
)(softmax)


def _truths_and_probabilities(rng: np.random.Generator, n: int) -> Arguments:
    k = 3 + n // 8
    return rng.integers(k, size=n), (1 + rng.multinomial(10 - k, np.full(k, 1 / k), n)) / 10


exercise(
    example=lambda: (np.array([0, 2]), np.array([[0.5, 0.3, 0.2], [0.1, 0.1, 0.8]])),
    inputs=_truths_and_probabilities,
    hints=[
        "Only one probability in each row counts: that of the true class.",
        "Row `i` gave its true class `p[i, y[i]]`. Take minus the log of each, then the mean.",
    ],
    reasoning="""
        The other classes need no term of their own. A row sums to 1, so whatever they were given
        has already been taken from the true class.
    """,
)(cross_entropy)


def _round_inputs(rng: np.random.Generator, n: int) -> Arguments:
    score = _scores(rng, n)
    return rng.integers(score.shape[1], size=n), score, rng.integers(1, 3, score.shape), 0.5


exercise(
    example=lambda: (np.array([0, 1]), np.zeros((2, 3)), np.array([[1, 1, 1], [2, 2, 1]]), 0.5),
    inputs=_round_inputs,
    hints=[
        "Work out `p = softmax(score)` once, before any loop. Then treat each class `k` as the "
        "two-class problem of lesson 07, with truth `y == k` and probability `p[:, k]`.",
        "For each leaf of tree `k`, `rows = leaves[:, k] == leaf`. Add the rate times "
        "`(K - 1) / K` times the Newton step to `[rows, k]` of a copy of the scores.",
    ],
    reasoning="""
        Every tree of the round works from the same probabilities, so the order of the classes
        does not matter. Each takes the Newton step of lesson 07, damped because the other trees
        are moving those probabilities too.
    """,
)(many_class_round)
