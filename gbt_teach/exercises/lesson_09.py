"""Many classes: softmax, cross-entropy, and a round of K trees."""

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import cross_entropy, many_class_round, sigmoid, softmax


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
        "One number is subtracted from the whole table, so a row far below it becomes 0 / 0. "
        "Subtract each row's own largest score: use `axis=1, keepdims=True`.": (
            lambda score: _shares(np.exp(score - score.max()))
        ),
        "The columns sum to 1. It is each row that must: use `axis=1`.": (
            lambda score: softmax(score.T).T
        ),
        "That is a sigmoid for each class, so a row does not sum to 1. The classes must share.": (
            sigmoid
        ),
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
    mistakes={
        "You took each row's largest probability. Take that of its true class, however small.": (
            lambda y, p: cross_entropy(p.argmax(axis=1), p)
        ),
        "`p[:, y]` pairs every row with every truth. Use `p[np.arange(len(y)), y]`.": (
            lambda y, p: -np.log(p[:, y]).mean()
        ),
    },
)(cross_entropy)


def _round_inputs(rng: np.random.Generator, n: int) -> Arguments:
    score = _scores(rng, n)
    return rng.integers(score.shape[1], size=n), score, rng.integers(1, 3, score.shape), 0.5


def _one_after_another(
    y: np.ndarray, score: np.ndarray, leaves: np.ndarray, rate: float
) -> np.ndarray:
    for only_this_class in np.eye(score.shape[1]):
        score = score + only_this_class * (many_class_round(y, score, leaves, rate) - score)
    return score


def _mean_leaves(y: np.ndarray, score: np.ndarray, leaves: np.ndarray, rate: float) -> np.ndarray:
    residuals = np.eye(score.shape[1])[y] - softmax(score)
    means = [np.mean(residuals, axis=0, where=leaves == own) for own in leaves]
    return score + rate * np.array(means)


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
    mistakes={
        "The factor `(K - 1) / K` is missing, so the K trees together overshoot.": (
            lambda y, score, leaves, rate: many_class_round(
                y, score, leaves, rate / (1 - 1 / score.shape[1])
            )
        ),
        "The probabilities change between one class and the next. Work them out once, at the start "
        "of the round.": _one_after_another,
        "Each leaf is the mean residual. Divide the summed residuals by the summed `p * (1 - p)`, "
        "and multiply by `(K - 1) / K`.": _mean_leaves,
    },
)(many_class_round)
