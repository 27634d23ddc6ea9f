"""Growing a tree. The learner's tree is a number (a leaf) or a dict (a question)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gbt_teach.exercises.answers import Parts, show
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.scratch import best_split, grow_tree, predict_tree, split_error

NODES_ARE = "the tree, node by node: a leaf's value, or a question"


@dataclass(frozen=True, repr=False)
class _Cut:
    """What a question does to its rows. Two columns that part them alike make equal cuts."""

    sides: set[tuple]
    halfway: bool
    words: str = field(compare=False)

    def __repr__(self) -> str:
        return self.words


def nodes(tree: Any, X: np.ndarray, merit: Callable, rows: np.ndarray | None = None) -> Parts:
    """A tree node by node, each named by its rows. `merit(rows, left)` words a cut's score."""
    name = "the root" if rows is None else f"the node that holds row numbers {rows.tolist()}"
    rows = np.arange(len(X)) if rows is None else rows
    if not isinstance(tree, dict):
        return Parts({name: tree})
    x, threshold = X[rows, tree["column"]], tree["threshold"]
    left, words = x <= threshold, f"column {tree['column']} ≤ {show(threshold)}"
    if left.all() or not left.any():
        return Parts({name: _Cut(set(), False, f"{words}, which sends every row one way")})
    halfway = bool(np.isclose(threshold, (x[left].max() + x[~left].min()) / 2))
    words += f", {merit(rows, left)}" if halfway else ", which is not halfway between two values"
    found = Parts({name: _Cut({tuple(rows[left]), tuple(rows[~left])}, halfway, words)})
    found |= nodes(tree["left"], X, merit, rows[left])
    found |= nodes(tree["right"], X, merit, rows[~left])
    return found


def _column(rng: np.random.Generator, n: int) -> Arguments:
    """An unsorted column with repeated values, now and then all the same."""
    return rng.integers(1, 3 + n // 2, n), rng.integers(-40, 41, n) / 2


def _column_and_threshold(rng: np.random.Generator, n: int) -> Arguments:
    x, residuals = _column(rng, n)
    x[0] = x.max() + 1  # so that there is a cut
    return x, residuals, float(rng.choice(x[1:]) + rng.choice([0, 0.5]))


def _unweighted_error(x: np.ndarray, residuals: np.ndarray, threshold: float) -> float:
    return sum(side.var() for side in (residuals[x <= threshold], residuals[x > threshold]))


_UNWEIGHTED = (
    "The two sides' MSEs count equally, so a side with one row matters as much as a side with "
    "twenty. Weight each by its share of the rows."
)


exercise(
    example=lambda: (np.array([1, 2, 3]), np.array([0.1, 0, -0.1]), 1.5),
    inputs=_column_and_threshold,
    hints=[
        "Each side becomes a leaf and predicts its own mean. How far is each residual from the "
        "mean of its side?",
        "`left = residuals[x <= threshold]` is the left side, and `leaf_mse(left)` is its MSE.",
        "The left side's share is `len(left) / len(x)`. Multiply each side's MSE by its share, and "
        "add the two.",
    ],
    reasoning="""
        This is the mean squared error that would be left if each side became a leaf. Adding up
        over all the rows and dividing once is the same as weighting each side's MSE by its share
        of the rows. Without those weights, cutting off a single row would always look good.
    """,
    mistakes={
        _UNWEIGHTED: _unweighted_error,
        "That is the plain average of the two sides' MSEs. Weight each by its share of the rows.": (
            lambda x, r, t: _unweighted_error(x, r, t) / 2
        ),
        "You squared the residuals themselves, which no cut can change. Subtract each side's own "
        "mean first.": lambda x, r, t: np.mean(r**2),
    },
)(split_error)


_NOT_HALFWAY = (
    "The threshold should be halfway between two neighbouring, different values of `x`. Halfway "
    "leaves room on both sides for new rows."
)


def _judge_cut(threshold: float | None, x: np.ndarray, residuals: np.ndarray) -> str | None:
    """Any of the tied best cuts will do."""
    if (best := best_split(x, residuals)) is None:
        return None if threshold is None else "All of `x` is the same, so return None."
    if not isinstance(threshold, float | int | np.number):
        return "Return the threshold alone, as one number."
    if not np.isclose(_halfway(np.unique(x)), threshold).any():
        return _NOT_HALFWAY
    yours, lowest = (split_error(x, residuals, cut) for cut in (threshold, best))
    if np.isclose(yours, lowest):
        return None
    return f"Your cut leaves an error of {yours:.4g}, but another leaves only {lowest:.4g}."


def _halfway(values: np.ndarray) -> np.ndarray:
    return (values[:-1] + values[1:]) / 2


def _lowest(error: Callable, x: np.ndarray, residuals: np.ndarray) -> float | None:
    return min(_halfway(np.unique(x)), key=lambda t: error(x, residuals, t), default=None)


def _cut_at_any_row(x: np.ndarray, residuals: np.ndarray) -> float:
    order = np.argsort(x, kind="stable")
    place = _lowest(split_error, np.arange(len(x)), residuals[order])
    return _halfway(x[order])[int(place or 0)]


exercise(
    judge=_judge_cut,
    example=lambda: (np.array([4, 1, 2, 2]), np.array([9, -3, -2, -4])),
    inputs=_column,
    hints=[
        "List every threshold worth trying, score each with `split_error`, and keep the best.",
        "`np.unique(x)` sorts the values and drops repeats. The thresholds lie halfway between "
        "neighbours in that list.",
        "With `values = np.unique(x)`, they are `(values[:-1] + values[1:]) / 2`. If there are "
        "none, return None. Otherwise keep the one with the lowest error.",
    ],
    reasoning="""
        Between two neighbouring values, every threshold sends the same rows left, so one try for
        each gap is enough. Repeats are dropped first, because no question about `x` can separate
        two rows with the same `x`.
    """,
    mistakes={
        _UNWEIGHTED: lambda x, r: _lowest(_unweighted_error, x, r),
        "You cut between two equal values, and no threshold can separate those. Cut only between "
        "different values: `np.unique` drops the repeats.": _cut_at_any_row,
        "That is the lowest error. Return the threshold that gives it.": (
            lambda x, r: None if (t := best_split(x, r)) is None else split_error(x, r, t)
        ),
    },
)(best_split)


def _table(rng: np.random.Generator, n: int) -> Arguments:
    X = rng.integers(1, 3 + n // 2, (n, 2 if n < 8 else 3))
    residuals = rng.uniform(-20, 20, n).round(2)  # uneven, so that two different cuts never tie
    return X, residuals, int(rng.integers(1, 3 if n < 8 else 4))


def _grown(grow: Function, X: np.ndarray, residuals: np.ndarray, depth: int) -> Parts:
    def error(rows: np.ndarray, left: np.ndarray) -> str:
        return f"with an error of {split_error(~left, residuals[rows], 0.5):.4g}"

    return nodes(grow(X, residuals, depth), X, error)


def _swapped(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    other = {"left": "right", "right": "left"}
    return {other.get(key, key): _swapped(part) for key, part in tree.items()}


_SIDES_SWAPPED = "Left and right are swapped. Rows with a value `<=` the threshold go left."


exercise(
    answer_is=NODES_ARE,
    use=_grown,
    example=lambda: (np.array([[1], [2], [3]]), np.array([-2, -4, 6]), 1),
    inputs=_table,
    hints=[
        "A tree is one question with a smaller tree on each side. Write the case that needs no "
        "question first: at depth 0, return the mean.",
        "For each column `X[:, column]`, get its `best_split` and score it with `split_error`. "
        "Skip a column that gives None. If all of them do, return a leaf.",
        "With `left = X[:, column] <= threshold`, the left tree is "
        "`grow_tree(X[left], residuals[left], depth - 1)`. `~left` picks the other rows.",
    ],
    reasoning="""
        Once the best question is chosen, each side is the same problem again, with fewer rows and
        one level less. The recursion ends when the depth is used up or no column can be cut. The
        search is greedy: it takes the best question now, and never looks ahead.
    """,
    mistakes={
        _SIDES_SWAPPED: lambda X, r, depth: _swapped(grow_tree(X, r, depth)),
    },
)(grow_tree)


_WEIGHT_TREE = {
    "column": 2,
    "threshold": 0.5,
    "left": {"column": 0, "threshold": 1.55, "left": -14.67, "right": 4.83},
    "right": {"column": 1, "threshold": 30, "left": 3.83, "right": 16.83},
}


def _next_node(node: Any, row: np.ndarray) -> Any:
    if not isinstance(node, dict):
        return node
    return node["left" if row[node["column"]] <= node["threshold"] else "right"]


def _tree_and_new_rows(rng: np.random.Generator, n: int) -> Arguments:
    X, residuals, depth = _table(rng, n)
    return grow_tree(X, residuals, depth), X + rng.choice([0, 0.5], X.shape)


exercise(
    example=lambda: (_WEIGHT_TREE, np.array([[1.6, 34, 1], [1.4, 22, 0]])),
    inputs=_tree_and_new_rows,
    hints=[
        "Take one row at a time. Begin at the top of the tree, and answer questions until you "
        "reach a number.",
        "`isinstance(node, dict)` tells a question from a leaf. The row's answer is "
        '`row[node["column"]] <= node["threshold"]`.',
        'In a `while` loop, replace `node` with `node["left"]` or `node["right"]`. Go back to the '
        "top for the next row.",
    ],
    reasoning="""
        Predicting needs neither the truth nor the residuals, only the questions, so it works for
        rows that the tree has never seen. It must use the same `<=` as growing did.
    """,
    mistakes={
        "A row stops after one question, where there is another to answer. Keep going `while` the "
        "node is a dict.": lambda tree, X: [_next_node(tree, row) for row in X],
    },
)(predict_tree)
