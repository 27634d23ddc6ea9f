"""Growing a tree. The learner's tree is a number (a leaf) or a dict (a question)."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbt_teach import datasets
from gbt_teach.baselines import DecisionTreeRegressor
from gbt_teach.candidates import split_candidates
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import best_split, grow_tree, predict_tree, split_error
from gbt_teach.tree import Tree


def as_dicts(tree: Tree, node: int = 0) -> Any:
    """One of the package's trees on numeric columns, in the form that `grow_tree` returns."""
    if tree.feature[node] < 0:
        return float(tree.value[node])
    return {
        "column": int(tree.feature[node]),
        "threshold": float(tree.threshold[node]),
        "left": as_dicts(tree, tree.left[node]),
        "right": as_dicts(tree, tree.right[node]),
    }


def _weight_table() -> tuple[np.ndarray, np.ndarray]:
    X, y = datasets.load_weight()
    numbers = np.column_stack([X["height"], X["age"], X["gender"] == "male"])
    return numbers, (y - y.mean()).to_numpy()


def _heights() -> Arguments:
    X, residuals = _weight_table()
    return X[:, 0], residuals


def _column(rng: np.random.Generator, n: int) -> Arguments:
    """An unsorted column with repeated values, now and then all the same."""
    return rng.integers(1, 3 + n // 2, n), rng.integers(-40, 41, n) / 2


def _column_and_threshold(rng: np.random.Generator, n: int) -> Arguments:
    x, residuals = _column(rng, n)
    x[0] = x.max() + 1  # so that there is a cut
    return x, residuals, float(rng.choice(x[1:]) + rng.choice([0, 0.5]))


def _error_from_the_gain(x: np.ndarray, residuals: np.ndarray, threshold: float) -> float:
    """A cut's gain is the squared error that it removes."""
    cuts = split_candidates(x, residuals)
    gain = cuts.gain[cuts.n_left == np.sum(x <= threshold)].iloc[0]
    return residuals.var() - gain / len(x)


def _sides(x: np.ndarray, residuals: np.ndarray, threshold: float) -> list[np.ndarray]:
    return [residuals[x <= threshold], residuals[x > threshold]]


def _unweighted_error(x: np.ndarray, residuals: np.ndarray, threshold: float) -> float:
    return sum(side.var() for side in _sides(x, residuals, threshold))


_UNWEIGHTED = (
    "The two sides' MSEs count equally, so a side with one row matters as much as a side with "
    "twenty. Weight each by its share of the rows."
)


exercise(
    reference=_error_from_the_gain,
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
        "That is the spread of `x`. The column only chooses the sides: score their residuals.": (
            lambda x, r, t: split_error(x, x, t)
        ),
        "That is the total squared error. Divide by the number of rows to make it a mean.": (
            lambda x, r, t: split_error(x, r, t) * len(x)
        ),
        "You squared the residuals themselves, which no cut can change. Subtract each side's own "
        "mean first.": lambda x, r, t: np.mean(r**2),
        "A row that equals the threshold went right. It goes left: use `<=`.": (
            lambda x, r, t: split_error(x, r, t - 1e-9)
        ),
    },
)(split_error)


def _best_cut(x: np.ndarray, residuals: np.ndarray) -> float | None:
    cuts = split_candidates(x, residuals)
    return cuts.threshold.iloc[int(cuts.gain.argmax())] if len(cuts) else None


_NOT_HALFWAY = (
    "The threshold is not halfway between two neighbouring values. Halfway leaves room on both "
    "sides for new rows."
)


def _judge_cut(threshold: float | None, x: np.ndarray, residuals: np.ndarray) -> str | None:
    """Any of the tied best cuts will do."""
    cuts = split_candidates(x, residuals)
    if cuts.empty:
        return (
            None if threshold is None else "All of `x` is the same, so no cut exists: return None."
        )
    if not isinstance(threshold, float | int | np.number):
        return "Return the threshold alone, as one number."
    chosen = cuts.gain[np.isclose(cuts.threshold, threshold)]
    if chosen.empty:
        return _NOT_HALFWAY
    return None if np.isclose(chosen.iloc[0], cuts.gain.max()) else "Another cut has a lower error."


def _halfway(values: np.ndarray) -> np.ndarray:
    return (values[:-1] + values[1:]) / 2


def _lowest(error: Callable, x: np.ndarray, residuals: np.ndarray) -> float | None:
    return min(_halfway(np.unique(x)), key=lambda t: error(x, residuals, t), default=None)


def _cut_at_any_row(x: np.ndarray, residuals: np.ndarray) -> float:
    order = np.argsort(x, kind="stable")
    place = _lowest(split_error, np.arange(len(x)), residuals[order])
    return _halfway(x[order])[int(place or 0)]


exercise(
    reference=_best_cut,
    judge=_judge_cut,
    example=_heights,
    inputs=_column,
    hints=[
        "List every threshold worth trying, score each with `split_error`, and keep the best.",
        "`np.unique(x)` sorts the values and drops repeats. The thresholds lie halfway between "
        "neighbours in that list.",
        "With `values = np.unique(x)`, they are `(values[:-1] + values[1:]) / 2`. If there are "
        "none, return None. `np.argmin` finds the place of the lowest error.",
    ],
    reasoning="""
        Between two neighbouring values, every threshold sends the same rows left, so one try for
        each gap is enough. Repeats are dropped first, because no question about `x` can separate
        two rows with the same `x`.
    """,
    mistakes={
        "That is the worst split. The error is what remains after the cut: keep the lowest.": (
            lambda x, r: _lowest(lambda *cut: -split_error(*cut), x, r)
        ),
        _UNWEIGHTED: lambda x, r: _lowest(_unweighted_error, x, r),
        "You cut between two equal values, and no threshold can separate those. Cut only between "
        "different values: `np.unique` drops the repeats.": _cut_at_any_row,
        _NOT_HALFWAY: lambda x, r: None if (t := best_split(x, r)) is None else x[x <= t].max(),
        "That is the lowest error. Return the threshold that gives it.": (
            lambda x, r: None if (t := best_split(x, r)) is None else split_error(x, r, t)
        ),
    },
)(best_split)


def _package_tree(X: np.ndarray, residuals: np.ndarray, depth: int) -> Any:
    return as_dicts(DecisionTreeRegressor(max_depth=depth).fit(X, residuals).tree_)


def _table(rng: np.random.Generator, n: int) -> Arguments:
    X = rng.integers(1, 3 + n // 2, (n, 2 if n < 8 else 3))
    return X, rng.integers(-40, 41, n) / 2, int(rng.integers(1, 3 if n < 8 else 4))


_LEAF_IS_NOT_THE_MEAN = "A leaf should be one number: the mean of the residuals that reach it."
_TOO_DEEP = "The tree is too deep. Each side gets `depth - 1`, and at depth 0 a node is a leaf."
_TOO_SHALLOW = "The tree stops too soon: a leaf has depth to spare, and a cut that would help."
_NOT_THE_BEST_COLUMN = (
    "A question is not the best for the rows that reach it. Try every column, and keep the one "
    "whose best split has the lowest error."
)


def _audit(tree: Any, X: np.ndarray, residuals: np.ndarray, depth: int) -> str | None:
    """Audit node by node, since tied splits make many trees right."""
    gains = (gain for x in X.T for gain in split_candidates(x, residuals).gain)
    best = max(gains, default=0.0) if depth > 0 else 0.0
    if not isinstance(tree, dict):
        if tree is None or np.ndim(tree) or not np.isclose(tree, residuals.mean()):
            return _LEAF_IS_NOT_THE_MEAN
        return _TOO_SHALLOW if best > 1e-9 else None
    if depth == 0:
        return _TOO_DEEP
    if not {"column", "threshold", "left", "right"} <= tree.keys():
        return 'A question needs the keys "column", "threshold", "left" and "right".'
    x = X[:, tree["column"]]
    left = x <= tree["threshold"]
    if left.all() or not left.any():
        return "A question sends all its rows the same way. With no cut to make, return a leaf."
    gain = len(x) * (residuals.var() - _error_from_the_gain(x, residuals, tree["threshold"]))
    if not np.isclose(gain, best):
        return _NOT_THE_BEST_COLUMN
    if not np.isclose(_halfway(np.unique(x)), tree["threshold"]).any():
        return _NOT_HALFWAY
    return _audit(tree["left"], X[left], residuals[left], depth - 1) or _audit(
        tree["right"], X[~left], residuals[~left], depth - 1
    )


def _swapped(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    other = {"left": "right", "right": "left"}
    return {other.get(key, key): _swapped(part) for key, part in tree.items()}


_SIDES_SWAPPED = "Left and right are swapped. Rows with a value `<=` the threshold go left."


def _judge_tree(tree: Any, *arguments: Any) -> str | None:
    complaint = _audit(tree, *arguments)
    return _SIDES_SWAPPED if complaint and not _audit(_swapped(tree), *arguments) else complaint


exercise(
    reference=_package_tree,
    judge=_judge_tree,
    example=lambda: (*_weight_table(), 2),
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
        _TOO_DEEP: lambda X, r, depth: grow_tree(X, r, depth + 1),
        _TOO_SHALLOW: lambda X, r, depth: grow_tree(X, r, depth - 1),
        _NOT_THE_BEST_COLUMN: lambda X, r, depth: grow_tree(X[:, :1], r, depth),
        _SIDES_SWAPPED: lambda X, r, depth: _swapped(grow_tree(X, r, depth)),
    },
)(grow_tree)


def _weight_tree() -> Arguments:
    X, residuals = _weight_table()
    return _package_tree(X, residuals, 2), X


def _next_node(node: Any, row: np.ndarray) -> Any:
    if not isinstance(node, dict):
        return node
    return node["left" if row[node["column"]] <= node["threshold"] else "right"]


def _tree_and_new_rows(rng: np.random.Generator, n: int) -> Arguments:
    X, residuals, depth = _table(rng, n)
    return _package_tree(X, residuals, depth), X + rng.choice([0, 0.5], X.shape)


exercise(
    example=_weight_tree,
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
        _SIDES_SWAPPED: lambda tree, X: predict_tree(_swapped(tree), X),
        "A row that equals the threshold went right. It goes left: use `<=`.": (
            lambda tree, X: predict_tree(tree, X + 1e-9)
        ),
        "A row stops after one question, where there is another to answer. Keep going `while` the "
        "node is a dict.": lambda tree, X: [_next_node(tree, row) for row in X],
        "Every row got the first row's leaf. Go back to the top of the tree for each row.": (
            lambda tree, X: np.repeat(predict_tree(tree, X[:1]), len(X))
        ),
    },
)(predict_tree)
