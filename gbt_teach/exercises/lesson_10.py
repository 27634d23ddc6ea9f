"""Boosting's relatives: bootstrap averaging, and AdaBoost's reweighting."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbt_teach import datasets
from gbt_teach.baselines import DecisionTreeRegressor
from gbt_teach.exercises.catalogue import Arguments, exercise

_NO_REPEATS = (
    "No row is ever drawn twice, so this only shuffles the table and every tree would be the "
    "same. Put each row back before the next draw."
)


def _samples(draw: Callable, n_rows: int, rng: np.random.Generator) -> list[Any]:
    """One sample says little about a random function, so take many."""
    return [draw(n_rows, rng) for _ in range(40)]


def _judge_samples(samples: list[Any], n_rows: int, rng: np.random.Generator) -> str | None:
    if any(len(sample) != n_rows for sample in samples):
        return "A bootstrap sample is as long as the table: make `n_rows` draws."
    drawn = np.array([np.asarray(sample) for sample in samples])
    if drawn.dtype.kind not in "iu" or drawn.min() < 0 or drawn.max() >= n_rows:
        return "Row numbers are whole numbers from 0 to `n_rows - 1`."
    if all(len(set(sample)) == n_rows for sample in drawn):
        return _NO_REPEATS
    if drawn.max() < n_rows - 1:
        return "The last row is never drawn. `rng.integers(n)` already stops at `n - 1`."
    return None if len(np.unique(drawn)) == n_rows else "Some row is never drawn."


@exercise(
    use=_samples,
    answer_is="40 samples, drawn one after another",
    judge=_judge_samples,
    example=lambda: (6, np.random.default_rng(0)),
    inputs=lambda rng, n: (n + 1, np.random.default_rng(rng.integers(1000))),
    hints=[
        "Every draw picks any of the rows, whatever was drawn before.",
        "`rng.integers(n, size=k)` gives `k` whole numbers, each from 0 to `n - 1`.",
    ],
    reasoning="""
        Each draw ignores the others, so some rows come up twice and some not at all. That is
        what makes one sample differ from the next, although all are as long as the table.
    """,
)
def bootstrap_rows(n_rows: int, rng: np.random.Generator) -> np.ndarray:
    """Return `n_rows` row numbers, each drawn at random from 0 to `n_rows - 1`."""
    return rng.integers(n_rows, size=n_rows)


def _three_samples() -> Arguments:
    X, y = datasets.load_weight()
    samples = np.array([[0, 0, 1, 3, 4, 4], [1, 2, 2, 3, 5, 5], [0, 1, 2, 2, 4, 5]])
    return X[["age"]].to_numpy(), y.to_numpy(), list(samples), np.array([[33]])


def _table_and_samples(rng: np.random.Generator, n: int) -> Arguments:
    n += 1
    samples = [bootstrap_rows(n, rng) for _ in range(3)]
    X, y = rng.permutation(n).reshape(-1, 1), rng.integers(40, 100, n)
    return X, y, samples, rng.integers(0, n, (2, 1)) + 0.25


@exercise(
    example=_three_samples,
    inputs=_table_and_samples,
    hints=[
        "Loop over `samples`. Each is an array of row numbers, and picks from both `X` and `y`.",
        "One tree's answers are `DecisionTreeRegressor().fit(X[rows], y[rows]).predict(X_new)`.",
        "Collect those in a list. `np.mean(answers, axis=0)` averages over the trees.",
    ],
    reasoning="""
        Every tree is fitted to `y` itself and is a whole answer, so the trees are averaged. None
        needs to know about another, which is why they can all be grown at the same time.
    """,
    mistakes={
        "You added the trees up, as boosting does. Each of these predicts `y` itself, so take "
        "their mean.": lambda X, y, rows, new: len(rows) * bagged_prediction(X, y, rows, new),
    },
)
def bagged_prediction(X: np.ndarray, y: np.ndarray, samples: list, X_new: np.ndarray) -> np.ndarray:
    """Fit a full tree to each sample, and return their mean prediction for `X_new`."""
    answers = []
    for rows in samples:
        tree = DecisionTreeRegressor().fit(X[rows], y[rows])
        answers.append(tree.predict(X_new))
    return np.mean(answers, axis=0)


def _weights_and_errors(rng: np.random.Generator, n: int) -> Arguments:
    """Weights that add up to 1, of which less than half is on the wrong rows."""
    weight = rng.integers(1, 5, n + 1).astype(float)
    wrong = rng.permutation(n + 1) < max(1, n // 3)
    weight[wrong.argmin()] += weight[wrong].sum()
    return weight / weight.sum(), wrong


def _grown_by(factor: Callable, error: float, weight: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    grown = np.where(wrong, weight * factor((1 - error) / error), weight)
    return grown / grown.sum()


@exercise(
    example=lambda: (np.full(4, 0.25), np.arange(4) == 0),
    inputs=_weights_and_errors,
    hints=[
        "There are three moves: find the error, multiply the wrong rows' weights, and rescale.",
        "The error is `weight[wrong].sum()`. `np.where(wrong, a, b)` takes `a` for the wrong rows "
        "and `b` for the others.",
    ],
    reasoning="""
        The wrong rows held `error` between them and now hold `1 - error`, as the right rows do.
        After rescaling, each side has exactly half. On these weights the last tree is no better
        than a coin, so the next one has to find something new.
    """,
    mistakes={
        "The error counts rows, as if all weighed the same. Add up the weights of the wrong "
        "rows.": lambda w, wrong: _grown_by(float, wrong.mean(), w, wrong),
        "You multiplied by the say, which is the log of the odds. Multiply by the odds "
        "themselves, `(1 - error) / error`.": (
            lambda w, wrong: _grown_by(np.log, w @ wrong, w, wrong)
        ),
    },
)
def reweight(weight: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """Return AdaBoost's next weights, which add up to 1."""
    error = weight[wrong].sum()
    grown = np.where(wrong, weight * (1 - error) / error, weight)
    return grown / grown.sum()
