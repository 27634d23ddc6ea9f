"""Explaining a model: permutation importance, partial dependence, and rows beyond its range."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.exercises.catalogue import Arguments, exercise


class _Product:
    """A model that can be followed by hand."""

    def predict(self, X: Any) -> np.ndarray:
        hr, temp = pd.DataFrame(X, columns=["hr", "temp"]).to_numpy(float).T
        return hr * temp**2

    def score(self, X: Any, y: Any) -> float:
        return 1 - np.mean((np.asarray(y) - self.predict(X)) ** 2) / np.var(y)

    def __repr__(self) -> str:
        return "<predicts hr × temp², and scores by R²>"


def _three_hours() -> Arguments:
    return (
        _Product(),
        pd.DataFrame({"hr": [1, 2, 3], "temp": [1, 1, 2]}),
        pd.Series([1, 2, 12]),
    )


def _hours(rng: np.random.Generator, n: int) -> Arguments:
    n = min(n + 2, 12)
    X = pd.DataFrame({"hr": rng.permutation(n), "temp": rng.permutation(n)})
    return _Product(), X, X["hr"] * X["temp"] ** 2 + rng.integers(0, 9, n)


def _shuffle_inputs(rng: np.random.Generator, n: int) -> Arguments:
    model, X, y = _hours(rng, n)
    return model, X, y, str(rng.choice(["hr", "temp"])), rng.permutation(len(y))


@exercise(
    example=lambda: (*_three_hours(), "hr", np.array([2, 0, 1])),
    inputs=_shuffle_inputs,
    hints=[
        "Score the model twice: on `X`, and on a copy in which one column is reordered.",
        "After `shuffled = X.copy()`, set `shuffled[column] = X[column].to_numpy()[order]`.",
    ],
    reasoning="""
        The shuffled column keeps its values but loses its link to the rows. The model is not
        fitted again, so the fall says how much *this* model leans on the column, and not whether
        another could manage without it.
    """,
    mistakes={
        "The two scores are always the same. Is the second from the shuffled copy? Did you take "
        "`.to_numpy()` first? Without it, pandas puts the values back by their row labels.": (
            lambda *arguments: 0.0
        ),
    },
)
def shuffle_importance(
    model: Any, X: pd.DataFrame, y: pd.Series, column: str, order: np.ndarray
) -> float:
    """Return how far the model's score falls when `column` is put in this `order`."""
    shuffled = X.copy()
    shuffled[column] = X[column].to_numpy()[order]
    return model.score(X, y) - model.score(shuffled, y)


def _dependence_inputs(rng: np.random.Generator, n: int) -> Arguments:
    model, X, _ = _hours(rng, n)
    return model, X, str(rng.choice(["hr", "temp"])), sorted(rng.permutation(len(X))[:3].tolist())


@exercise(
    example=lambda: (*_three_hours()[:2], "hr", [1, 5]),
    inputs=_dependence_inputs,
    hints=[
        "Loop over `values`. Each gives one number: a mean over all the rows.",
        "On a copy of `X`, `changed[column] = value` gives every row that value.",
    ],
    reasoning="""
        Every point of the curve uses the same rows, and only one column differs. So whatever
        changes along the curve is the model's response to that column alone.
    """,
    mistakes={
        "You averaged only the rows that already have the value, and those differ in other "
        "columns too. Give the value to every row.": lambda model, X, column, values: [
            pd.Series(model.predict(X))[X[column].to_numpy() == value].mean() for value in values
        ],
        "You predicted for one average row. Predict for every row first, and average afterwards.": (
            lambda model, X, *rest: dependence_curve(model, X.mean().to_frame().T, *rest)
        ),
    },
)
def dependence_curve(model: Any, X: pd.DataFrame, column: str, values: list) -> list[float]:
    """For each value, return the mean prediction if every row had it in `column`."""
    changed, means = X.copy(), []
    for value in values:
        changed[column] = value
        means.append(model.predict(changed).mean())
    return means


def _beyond(X_train: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    return np.clip(X_new, X_train.min(axis=0), X_train.max(axis=0)) != X_new


def _old_and_new(rng: np.random.Generator, n: int) -> Arguments:
    offsets = np.array([0, 10])
    return rng.integers(2, 8, (n + 1, 2)) + offsets, rng.integers(1, 9, (6, 2)) + offsets


@exercise(
    example=lambda: (np.array([[1, 10], [5, 30]]), np.array([[3, 30], [6, 20]])),
    inputs=_old_and_new,
    hints=[
        "`X_train.min(axis=0)` gives each column's lowest value, and `max` its highest.",
        "Compare `X_new` with both, join the two with `|`, and finish with `.any(axis=1)`.",
    ],
    reasoning="""
        Every threshold lies within the training range, so a tree treats any value beyond it like
        the value at the edge. A row that passes may still be an unseen *combination* of values.
    """,
    mistakes={
        "One range serves for the whole table. Each column has its own: use `axis=0`.": (
            lambda X_train, X_new: _beyond(X_train.ravel(), X_new).any(axis=1)
        ),
    },
)
def out_of_range(X_train: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """Return True for each new row that has a value beyond its column's range."""
    too_low, too_high = X_new < X_train.min(axis=0), X_new > X_train.max(axis=0)
    return (too_low | too_high).any(axis=1)
