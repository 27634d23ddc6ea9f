"""Exact Shapley values of a booster, as in TreeSHAP (Lundberg, Erion and Lee, 2018).

When a column is unknown, a row takes both branches of each question about it, in proportion to
their cover. So the chance of reaching a leaf is a product with a factor for each column on the way:
1 or 0 if the column is known, and a share of the cover if not. Shapley values add, so each leaf can
be explained on its own.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.boosting import GradientBoosting
from gbt_teach.progress import progress
from gbt_teach.tree import Tree

MAX_WORK = 5e10  # up to a minute: rows × leaves × (columns on the way to a leaf)²
BATCH = 4096  # rows at a time, to bound memory

# For each column asked about: the chance of coming this way if it is known (by row), and if not.
Factors = dict[int, tuple[np.ndarray, float]]


def shapley_values(model: Any, X: Any) -> pd.DataFrame:
    """Share out each row's raw score among the columns of `X`, for a fitted booster `model`.

    Returns a row for each of X's: a value for each column, then "start", the score expected when
    no column is known. They add up to the prediction, the log-odds of `classes_[1]`, or the log of
    a Poisson count. With three classes or more, `values[label]` is that table for one class.
    """
    if not isinstance(model, GradientBoosting):
        raise TypeError(
            "model must be a fitted GradientBoostingRegressor or GradientBoostingClassifier from "
            f"gbt_teach, but it is {model!r:.80}."
        )
    numbers = model._encode(X)
    _check_work(model, *numbers.shape)
    starts = np.atleast_1d(model.start_)
    values = np.zeros((len(starts), numbers.shape[1] + 1, len(numbers)))  # [class, column, row]
    for trees in progress(model.trees_, "Explaining"):
        for tree, of_class in zip(trees, values, strict=True):
            for first in range(0, len(numbers), BATCH):
                rows = slice(first, first + BATCH)
                for leaf, factors in _ways_to_leaves(tree, numbers[rows]):
                    _share_out(model.learning_rate_ * tree.value[leaf], factors, of_class[:, rows])
    values[:, -1] += starts[:, np.newaxis]

    names, start = model.features_.names, "start"
    while start in names:
        start += "_"
    columns = pd.Index([*names, start])
    if len(starts) > 1:
        columns = pd.MultiIndex.from_product([model.classes_, columns])
    index = X.index if isinstance(X, pd.DataFrame) else None
    return pd.DataFrame(values.reshape(len(columns), -1).T, index, columns)


def _ways_to_leaves(tree: Tree, numbers: np.ndarray) -> Iterator[tuple[int, Factors]]:
    lefts, columns = tree.left, tree.feature
    cover = tree.cover + 1e-12 * (tree.cover[0] or 1.0)  # rows that are fitted surely have none
    to_visit: list[tuple[int, Factors]] = [(0, {})]
    while to_visit:
        node, factors = to_visit.pop()
        left, column = lefts[node], columns[node]
        if left < 0:
            yield node, factors
            continue
        goes_left = _goes_left(tree, node, numbers[:, column])
        known, unknown = factors.get(column, (True, 1.0))
        for child, follows in ((left, goes_left), (left + 1, ~goes_left)):
            share = cover[child] / (cover[left] + cover[left + 1])
            to_visit.append((child, factors | {column: (known & follows, unknown * share)}))


def _goes_left(tree: Tree, node: int, values: np.ndarray) -> np.ndarray:
    if tree.nodes["categorical"][node]:
        answers = np.isin(values, np.flatnonzero(tree.left_categories[node]))
    else:
        answers = values <= tree.threshold[node]
    return np.where(np.isnan(values), tree.missing_left[node], answers)


def _share_out(step: float, factors: Factors, values: np.ndarray) -> None:
    """Add one leaf's part to `values`, which has a line for each column and then the start.

    To average over the orders of the columns, let each become known at a random time between 0
    and 1. At time t, each other column is known with chance t, so their product is a polynomial.
    """
    unknown = np.array([share for _, share in factors.values()])[:, np.newaxis]
    values[-1] += step * unknown.prod()
    if factors:
        change = np.array([known for known, _ in factors.values()]) - unknown  # [column, row]
        mean_of_others = np.zeros_like(change)
        for t, weight in _times(len(factors)):
            factor = unknown + t * change
            mean_of_others += weight * factor.prod(axis=0) / factor
        values[list(factors)] += step * change * mean_of_others


@cache
def _times(n_columns: int) -> list[tuple[float, float]]:
    """Gauss's points and weights, whose sum is the exact mean of that polynomial from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss((n_columns + 1) // 2)
    return list(zip((points + 1) / 2, weights / 2, strict=True))


def _check_work(model: GradientBoosting, n_rows: int, n_columns: int) -> None:
    trees = (tree for trees in model.trees_ for tree in trees)
    per_row = sum(tree.n_leaves * (min(tree.depth, n_columns) ** 2 + 10) for tree in trees)
    most_rows = int(MAX_WORK / max(per_row, 1)) - 1000  # visiting a leaf costs as much as 1,000
    if n_rows > most_rows:
        sample = (
            f"Explain a sample of at most {most_rows:,} rows, or fit" if most_rows > 0 else "Fit"
        )
        raise ValueError(
            f"Explaining {n_rows:,} row(s) of this model would take too long. {sample} a model "
            "with fewer or shallower trees."
        )
