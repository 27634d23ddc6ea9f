"""Explaining a model: permutation importance, partial dependence, and rows beyond its range."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingRegressor
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.explain import partial_dependence


def _fitted(X: pd.DataFrame, y: pd.Series) -> Any:
    return GradientBoostingRegressor(n_estimators=3, learning_rate=0.5).fit(X, y)


def _films() -> tuple[Any, pd.DataFrame, pd.Series]:
    X, y = datasets.load_box_office()
    return _fitted(X, y), X, y


def _hours(rng: np.random.Generator, n: int) -> tuple[Any, pd.DataFrame, pd.Series]:
    n = min(n + 2, 12)
    X = pd.DataFrame({"hr": rng.permutation(n), "temp": rng.permutation(n)})
    y = X["hr"] * X["temp"] + rng.integers(0, 9, n)
    return _fitted(X, y), X, y


def _shuffle_inputs(rng: np.random.Generator, n: int) -> Arguments:
    model, X, y = _hours(rng, n)
    return model, X, y, str(rng.choice(["hr", "temp"])), rng.permutation(len(y))


@exercise(
    example=lambda: (*_films(), "stars", np.array([5, 4, 3, 2, 1, 0])),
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
        "The two scores are the same. Reorder one column of a copy, and leave `X` as it is. Take "
        "`.to_numpy()` first, or pandas puts the values back by their row labels.": (
            lambda *arguments: 0.0
        ),
        "The sign is flipped. Return the score before, minus the score after.": (
            lambda *arguments: -shuffle_importance(*arguments)
        ),
        "That is the score after shuffling. Return how far it fell.": (
            lambda model, X, y, *rest: model.score(X, y) - shuffle_importance(model, X, y, *rest)
        ),
        "Every column was shuffled. Leave all but `column` where they are.": (
            lambda model, X, y, _, order: model.score(X, y) - model.score(X.iloc[order], y)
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
    reference=partial_dependence,
    example=lambda: (*_films()[:2], "stars", [1, 3, 5]),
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
        "Every point is the same, so the model sees the column unchanged. Set `changed[column] = "
        "value` on a copy, and predict on that. (`assign(column=...)` adds one named 'column'.)": (
            lambda model, X, column, values: [model.predict(X).mean()] * len(values)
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
        "A row is flagged only if all its columns are out of range. One is enough: use `any`.": (
            lambda X_train, X_new: _beyond(X_train, X_new).all(axis=1)
        ),
        "One range serves for the whole table. Each column has its own: use `axis=0`.": (
            lambda X_train, X_new: _beyond(X_train.ravel(), X_new).any(axis=1)
        ),
        "Values below the lowest are missed. Check both ends.": (
            lambda X_train, X_new: (X_new > X_train.max(axis=0)).any(axis=1)
        ),
        "A value equal to the lowest or highest was seen in training, so it is in range.": (
            lambda old, new: ((new <= old.min(axis=0)) | (new >= old.max(axis=0))).any(axis=1)
        ),
    },
)
def out_of_range(X_train: np.ndarray, X_new: np.ndarray) -> np.ndarray:
    """Return True for each new row that has a value beyond its column's range."""
    too_low, too_high = X_new < X_train.min(axis=0), X_new > X_train.max(axis=0)
    return (too_low | too_high).any(axis=1)
