"""Shapley values: what a tree expects from some columns, and each column's share of the rest."""

from itertools import permutations
from typing import Any

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise


def _film_a() -> Arguments:
    right = {"column": 1, "threshold": 45, "left_share": 1 / 3, "left": 70, "right": 91}
    return {"column": 0, "threshold": 2.5, "left_share": 0.5, "left": 56, "right": right}, [5, 90]


def _tree(rng: np.random.Generator, columns: list[int]) -> Any:
    """One question about each column, each to the left of the last: small enough for a pencil."""
    if not columns:
        return int(rng.integers(0, 100))
    share = float(rng.choice([0.2, 0.25, 0.6, 0.9]))
    sides = {"left": _tree(rng, columns[1:]), "right": _tree(rng, [])}
    return {"column": columns[0], "threshold": 2, "left_share": share, **sides}


def _tree_and_row(rng: np.random.Generator, n: int) -> Arguments:
    n_columns = 2 if n < 4 else 3
    return _tree(rng, rng.permutation(n_columns).tolist()), rng.integers(1, 4, n_columns).tolist()


def _with_order(rng: np.random.Generator, n: int) -> Arguments:
    tree, row = _tree_and_row(rng, n)
    return tree, row, rng.permutation(len(row)).tolist()


def _with_known(rng: np.random.Generator, n: int) -> Arguments:
    tree, row, order = _with_order(rng, n)
    return tree, row, order[: rng.integers(len(order) + 1)]


def _evenly(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    return {key: _evenly(part) for key, part in tree.items()} | {"left_share": 0.5}


@exercise(
    example=lambda: (*_film_a(), [0]),
    inputs=_with_known,
    hints=[
        "There are three cases: a leaf, a question about a known column, and any other question.",
        "For an unknown column, call `expected_leaf` on both sides. Weight the left answer by "
        '`tree["left_share"]`, and the right by one minus that.',
    ],
    reasoning="""
        With every column known, this is the ordinary walk to a leaf. With none, each leaf is
        weighted by the share of the training rows that reached it, which gives their mean.
    """,
    mistakes={
        "Both sides of an unknown question count equally here. Weight them by `left_share`.": (
            lambda tree, row, known: expected_leaf(_evenly(tree), row, known)
        ),
        "The row answers every question. It may answer only those whose column is in `known`.": (
            lambda tree, row, known: expected_leaf(tree, row, list(range(len(row))))
        ),
    },
)
def expected_leaf(tree: Any, row: list, known: list[int]) -> float:
    """Return the tree's mean leaf value, when only the `known` columns of `row` may be read."""
    if not isinstance(tree, dict):
        return tree
    share = tree["left_share"]
    if tree["column"] in known:
        share = 1 if row[tree["column"]] <= tree["threshold"] else 0
    left, right = expected_leaf(tree["left"], row, known), expected_leaf(tree["right"], row, known)
    return share * left + (1 - share) * right


@exercise(
    example=lambda: (*_film_a(), [1, 0]),
    inputs=_with_order,
    hints=[
        "Keep a list of the columns known so far. It starts empty, and gains one each turn.",
        "Call `expected_leaf` before and after adding `column`, and put the difference in "
        "`credit[column]`.",
    ],
    reasoning="""
        Each column's change starts where the last one's ended. So in any order, the changes add
        up to the whole way from knowing nothing to the prediction.
    """,
    mistakes={
        "Each column is revealed alone. Those that came before it must stay known.": (
            lambda tree, row, order: [
                expected_leaf(tree, row, [column]) - expected_leaf(tree, row, [])
                for column in sorted(order)
            ]
        ),
    },
)
def credit_in_order(tree: Any, row: list, order: list[int]) -> np.ndarray:
    """Return, by column, how far `expected_leaf` moves when that column's turn comes."""
    credit = np.zeros(len(row))
    for turn, column in enumerate(order):
        before = expected_leaf(tree, row, order[:turn])
        credit[column] = expected_leaf(tree, row, order[: turn + 1]) - before
    return credit


def _over(tree: Any, row: list, *orders: range) -> np.ndarray:
    return np.mean([credit_in_order(tree, row, list(order)) for order in orders], axis=0)


@exercise(
    example=_film_a,
    inputs=_tree_and_row,
    hints=[
        "`permutations(range(len(row)))` gives every order, each as a tuple. `list` converts one.",
        "Collect `credit_in_order` for each, and finish with `np.mean(credits, axis=0)`.",
    ],
    reasoning="""
        Every order's credits have the same total, so their mean has it too. And no column is
        favoured, since each comes first, and last, equally often.
    """,
    mistakes={
        "Forwards and backwards are all the orders of two columns, but three columns have six.": (
            lambda tree, row: _over(tree, row, range(len(row)), range(len(row))[::-1])
        ),
    },
)
def tree_shapley(tree: Any, row: list) -> np.ndarray:
    """Return each column's Shapley value: its mean credit over every order."""
    orders = permutations(range(len(row)))
    return np.mean([credit_in_order(tree, row, list(order)) for order in orders], axis=0)
