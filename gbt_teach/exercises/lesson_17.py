"""Changing the algorithm: a loss for counts, a monotonic tree, and ordered target statistics."""

from collections.abc import Callable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.exercises.lesson_03 import NODES_ARE, nodes
from gbt_teach.exercises.lesson_04 import ROUNDS_ARE, rounds
from gbt_teach.scratch import grow_newton_tree, newton_gain, newton_leaf, predict_tree

_RULES = {"depth": 1, "reg_lambda": 0, "gamma": 0, "min_child_weight": 0}


def _counts(rng: np.random.Generator, n: int) -> Arguments:
    n = min(n + 1, 10)
    X, y = rng.permutation(n)[:, np.newaxis], 7 * rng.permutation(n) ** 2 + rng.integers(0, 5, n)
    grow = grow_newton_tree if n < 8 else _one_leaf
    return X, y, 1 + n // 4, 0.5, grow, _RULES | {"reg_lambda": 1}


def _one_leaf(X: np.ndarray, g: np.ndarray, h: np.ndarray, **rules: float) -> float:
    return 0.25


def _with_sigmoid(X: Any, y: Any, n_trees: int, rate: float, grow: Function, rules: dict) -> tuple:
    def grow_on_p(X: Any, g: Any, mu: Any, **rules: Any) -> Any:
        return grow(X, mu / (1 + mu) - y, mu / (1 + mu), **rules)

    return fit_poisson(X, y, n_trees, rate, grow_on_p, rules)


@exercise(
    example=lambda: (np.array([[0], [1]]), np.array([20, 180]), 1, 1.0, grow_newton_tree, _RULES),
    inputs=_counts,
    use=rounds,
    answer_is=ROUNDS_ARE,
    hints=[
        'Begin with your `fit_xgboost`, or with `solution("fit_xgboost")`. The sigmoid goes.',
        "The start is `np.log(y.mean())`. Each round, `mu = np.exp(score)`, and the tree is "
        "`grow(X, mu - y, mu, **rules)`.",
    ],
    reasoning="""
        The tree sees only `g` and `h`, so a new loss needs no new tree. The scores still add up;
        it is their exponential, the count, that multiplies.
    """,
    mistakes={"The sigmoid is still there. A count is `np.exp(score)`.": _with_sigmoid},
)
def fit_poisson(
    X: np.ndarray, y: np.ndarray, n_trees: int, learning_rate: float, grow: Callable, rules: dict
) -> tuple[float, list]:
    """Return `(start, trees)` for counts, with trees from `grow(X, g, h, **rules)`."""
    start = np.log(y.mean())
    score, trees = np.full(len(y), start), []
    for _ in range(n_trees):
        mu = np.exp(score)
        tree = grow(X, mu - y, mu, **rules)
        score = score + learning_rate * predict_tree(tree, X)
        trees.append(tree)
    return start, trees


def _grid(rng: np.random.Generator, n: int) -> Arguments:
    """Every combination of two columns' values, so that no two cuts part the rows alike."""
    X = np.array(list(product(range(2 + (n > 4) + (n > 8)), range(2 + (n > 8)))))
    rising = int(rng.integers(2))
    g = (rng.uniform(-9, 9, len(X)) - 4 * X[:, rising]).round(2)
    bounds = (-np.inf, np.inf) if rng.random() < 0.6 else (0.0, 4.0)
    brakes = 1000 * (n == 4), 4 * (n == 5)  # γ prunes every cut, or no cut is heavy enough
    bounds = (6.0, 9.0) if any(brakes) else bounds
    return X, g, np.ones(len(X)), 1 + (n > 2) + (n > 6), n % 2, *brakes, rising, *bounds


def _four_hours() -> Arguments:
    X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([10, 70, 110, 50])
    return X, 60.0 - y, np.ones(4), 2, 0, 0, 0, 0, -np.inf, np.inf


def _stump_by_stump(below: Function) -> Function:
    """A tree whose first question is right, and whose sides `below` grows with no new bounds."""

    def grow(X: Any, g: Any, h: Any, depth: int, *rest: Any) -> Any:
        tree = grow_rising_tree(X, g, h, min(depth, 1), *rest)
        if isinstance(tree, dict):
            left = X[:, tree["column"]] <= tree["threshold"]
            for side, rows in [("left", left), ("right", ~left)]:
                tree[side] = below(X[rows], g[rows], h[rows], depth - 1, *rest)
        return tree

    return grow


def _forbidding_only(*arguments: Any) -> Any:
    return _stump_by_stump(_forbidding_only)(*arguments)


def _pruned_unclipped(
    X: Any, g: Any, h: Any, depth: int, fine: float, gamma: float, *rest: Any
) -> Any:
    tree = grow_rising_tree(X, g, h, depth, fine, gamma, *rest)
    return newton_leaf(g, h, fine) if gamma and not isinstance(tree, dict) else tree


@exercise(
    example=_four_hours,
    inputs=_grid,
    use=lambda grow, X, *rest: nodes(
        grow(X, *rest), X, lambda _, left: f"rows on the left: {left.sum()}"
    ),
    answer_is=NODES_ARE,
    hints=[
        'Begin with your `grow_newton_tree`, or with `solution("grow_newton_tree")`. Its two calls '
        "to itself must now call `grow_rising_tree`.",
        "Inside, define `leaf(rows)` as `np.clip(newton_leaf(g[rows], h[rows], reg_lambda), low, "
        "high)`. Skip a cut if `column == rising and leaf(left) > leaf(~left)`.",
        "After a cut of `rising`, `middle = (leaf(left) + leaf(~left)) / 2`. The left side gets "
        "`low, middle` and the right `middle, high`. After any other cut, both get `low, high`.",
    ],
    reasoning="""
        Two rows that differ only in the rising column can part only at a cut of that column. From
        there on, one meets no leaf above `middle` and the other none below it.
    """,
    mistakes={
        "The sides are grown by `grow_newton_tree`. Rename the two calls inside your copy too.": (
            _stump_by_stump(lambda *arguments: grow_newton_tree(*arguments[:7]))
        ),
        "A leaf that pruning leaves behind is not clipped. Clip that one too.": _pruned_unclipped,
        "Falling cuts are skipped, but no new bounds are handed down. After a cut of `rising`, "
        "the left side's `high` and the right side's `low` are the middle.": _forbidding_only,
    },
)
def grow_rising_tree(
    X: np.ndarray, g: np.ndarray, h: np.ndarray, depth: int, reg_lambda: float, gamma: float,
    min_child_weight: float, rising: int, low: float, high: float,
) -> Any:  # fmt: skip
    """Return a tree with leaves from `low` to `high`, that never falls as column `rising` grows."""

    def leaf(rows: Any = slice(None)) -> float:  # edit 1; by default, all the rows
        return np.clip(newton_leaf(g[rows], h[rows], reg_lambda), low, high)

    if depth == 0:
        return leaf()
    best_gain, best = 0.0, None
    for column in range(X.shape[1]):
        values = np.unique(X[:, column])
        for threshold in (values[:-1] + values[1:]) / 2:
            left = X[:, column] <= threshold
            if column == rising and leaf(left) > leaf(~left):  # edit 2
                continue
            gain = newton_gain(g, h, left, reg_lambda)
            if gain > best_gain and min(h[left].sum(), h[~left].sum()) >= min_child_weight:
                best_gain, best = gain, (column, threshold, left)
    if best is None:
        return leaf()
    column, threshold, left = best
    left_high, right_low = high, low
    if column == rising:  # edit 3
        left_high = right_low = (leaf(left) + leaf(~left)) / 2
    rules = (depth - 1, reg_lambda, gamma, min_child_weight, rising)
    yes = grow_rising_tree(X[left], g[left], h[left], *rules, low, left_high)
    no = grow_rising_tree(X[~left], g[~left], h[~left], *rules, right_low, high)
    if best_gain < gamma and not isinstance(yes, dict) and not isinstance(no, dict):
        return leaf()
    return {"column": column, "threshold": threshold, "left": yes, "right": no}


def _with_own_y(labels: np.ndarray, y: np.ndarray, prior: float) -> pd.Series:
    groups = pd.Series(y).groupby(labels)
    return (groups.cumsum() + prior) / (groups.cumcount() + 2)


@exercise(
    example=lambda: (np.array(list("ABACA")), np.array([40, 20, 60, 200, 180]), 100),
    inputs=lambda rng, n: (rng.choice(list("ABC"), n), 10 * rng.integers(0, 20, n), 10 * n),
    hints=[
        "Loop over the row numbers. `y[:row]` and `labels[:row]` hold only the earlier rows.",
        "`y[:row][labels[:row] == labels[row]]` are the values to add up and count. It may be "
        "empty, and then its sum and its length are both 0.",
    ],
    reasoning="""
        Each row is encoded as a new row would be: from other rows' targets alone. So the column is
        no more use in training than it will be afterwards.
    """,
    mistakes={"The row's own `y` is in its number: the leak. Stop before it.": _with_own_y},
)
def ordered_means(labels: np.ndarray, y: np.ndarray, prior: float) -> np.ndarray:
    """Return, for each row, the mean of `prior` and the `y` of earlier rows with its label."""
    means = []
    for row, label in enumerate(labels):
        earlier = y[:row][labels[:row] == label]
        means.append((earlier.sum() + prior) / (len(earlier) + 1))
    return np.array(means)
