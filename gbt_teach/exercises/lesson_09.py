"""Many classes: softmax, cross-entropy, and a round of K trees."""

import numpy as np

from gbt_teach import losses
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import cross_entropy, many_class_round, softmax


def _scores(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.integers(-4, 5, (n, 3 + n // 8)) / 2


def _some_huge(rng: np.random.Generator, n: int) -> Arguments:
    score = _scores(rng, n)
    score[0] += 1000 if n == 4 else 0
    return (score,)


def _overflowing(score: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore", invalid="ignore"):
        return np.exp(score) / np.exp(score).sum(axis=1, keepdims=True)


def _shares(values: np.ndarray, axis: int | None) -> np.ndarray:
    with np.errstate(divide="ignore", invalid="ignore"):
        return values / values.sum(axis=axis, keepdims=True)


exercise(
    reference=losses.softmax,
    example=lambda: (np.array([[2.0, 1.0, 0.0]]),),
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
        "score first.": _overflowing,
        "One number is subtracted from the whole table, so a row far below it becomes 0 / 0. "
        "Subtract each row's own largest score: use `axis=1, keepdims=True`.": (
            lambda score: _shares(np.exp(score - score.max()), 1)
        ),
        "You divided by the sum of the whole table. Give `sum` the same `axis=1, keepdims=True` "
        "as `max`.": lambda score: _shares(np.exp(score - score.max(axis=1, keepdims=True)), None),
        "The columns sum to 1. It is each row that must: use `axis=1`.": (
            lambda score: losses.softmax(score.T).T
        ),
        "The whole table sums to 1. Each row must: use `axis=1, keepdims=True`.": (
            lambda score: _shares(np.exp(score - score.max()), None)
        ),
        "That is a sigmoid for each class, so a row does not sum to 1. The classes must share.": (
            losses.sigmoid
        ),
        "The exponential is missing, so a negative score gives a negative probability.": (
            lambda score: _shares(score, 1)
        ),
    },
)(softmax)


def _truths_and_probabilities(rng: np.random.Generator, n: int) -> Arguments:
    k = 3 + n // 8
    return rng.integers(k, size=n), (1 + rng.multinomial(10 - k, np.full(k, 1 / k), n)) / 10


def _of_truth(y: np.ndarray, p: np.ndarray) -> np.ndarray:
    return p[np.arange(len(y)), y]


exercise(
    reference=lambda y, p: losses.Softmax(p.shape[1]).loss(y, np.log(p)).mean(),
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
        "The minus is missing. The log of a probability is negative, and a loss should not be.": (
            lambda y, p: -cross_entropy(y, p)
        ),
        "That is the sum over the rows. Return the mean.": (
            lambda y, p: len(y) * cross_entropy(y, p)
        ),
        "You took each row's largest probability. Take that of its true class, however small.": (
            lambda y, p: cross_entropy(p.argmax(axis=1), p)
        ),
        "The mean is over rows and classes together. Divide by the number of rows only.": (
            lambda y, p: cross_entropy(y, p) / p.shape[1]
        ),
        "You averaged before taking the log. Take the log of each row's probability first.": (
            lambda y, p: -np.log(_of_truth(y, p).mean())
        ),
        "`p[:, y]` pairs every row with every truth. Use `p[np.arange(len(y)), y]`.": (
            lambda y, p: -np.log(p[:, y]).mean()
        ),
    },
)(cross_entropy)


def _round_inputs(rng: np.random.Generator, n: int) -> Arguments:
    score = _scores(rng, n)
    return rng.integers(score.shape[1], size=n), score, rng.integers(1, 3, score.shape), 0.5


def _six_fruit() -> Arguments:
    leaves = np.array([[1, 1, 1, 2, 2, 2], [1, 1, 1, 2, 2, 2], [1, 1, 1, 1, 1, 2]]).T
    return np.array([0, 0, 0, 1, 1, 2]), np.tile(np.log([3, 2, 1]), (6, 1)), leaves, 0.5


def _package_steps(y: np.ndarray, score: np.ndarray, leaves: np.ndarray, rate: float) -> np.ndarray:
    loss, steps = losses.Softmax(score.shape[1]), np.zeros(score.shape)
    for k, column in enumerate(leaves.T):
        for rows in column == np.unique(column)[:, np.newaxis]:
            steps[rows, k] = rate * loss.leaf_value(y[rows], score[rows])[k]
    return steps


def _one_after_another(
    y: np.ndarray, score: np.ndarray, leaves: np.ndarray, rate: float
) -> np.ndarray:
    for only_this_class in np.eye(score.shape[1]):
        score = score + only_this_class * _package_steps(y, score, leaves, rate)
    return score


def _mean_leaves(y: np.ndarray, score: np.ndarray, leaves: np.ndarray, rate: float) -> np.ndarray:
    residuals = -losses.Softmax(score.shape[1]).gradient(y, score)
    means = [np.mean(residuals, axis=0, where=leaves == own) for own in leaves]
    return score + rate * np.array(means)


exercise(
    reference=lambda y, score, leaves, rate: score + _package_steps(y, score, leaves, rate),
    example=_six_fruit,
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
        "The learning rate is missing. Each step is `learning_rate` times a leaf value.": (
            lambda y, score, leaves, rate: many_class_round(y, score, leaves, 1)
        ),
        "A step is added to a probability. Add it to `score`.": lambda y, score, leaves, rate: (
            losses.softmax(score) + _package_steps(y, score, leaves, rate)
        ),
        "Those are the new probabilities. Return the scores: the next round adds to them.": (
            lambda *arguments: losses.softmax(many_class_round(*arguments))
        ),
    },
)(many_class_round)
