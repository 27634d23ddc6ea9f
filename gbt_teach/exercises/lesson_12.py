"""Real tables: bins, the side for gaps, and the order of categories."""

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import gaps_go_left, order_categories, scan_bins, tally_bins


def _derivatives(rng: np.random.Generator, n: int) -> tuple[np.ndarray, np.ndarray]:
    return rng.uniform(-9, 9, n).round(2), rng.integers(1, 9, n) / 4  # uneven g: no two cuts tie


def _binned_rows(rng: np.random.Generator, n: int) -> Arguments:
    n_bins = 2 + n // 4
    return rng.integers(0, n_bins, n), *_derivatives(rng, n), n_bins


def _last_row_only(codes: np.ndarray, g: np.ndarray, h: np.ndarray, n_bins: int) -> np.ndarray:
    sums = np.zeros((2, n_bins))
    sums[:, codes] += [g, h]
    return sums


exercise(
    example=lambda: (np.array([0, 1, 0]), np.array([2, 5, -3]), np.ones(3, int), 3),
    inputs=_binned_rows,
    hints=[
        "Make two arrays with `np.zeros(n_bins)`, and visit each row once.",
        "Row `i` adds `g[i]` to `G[codes[i]]`, and `h[i]` to `H[codes[i]]`.",
    ],
    reasoning="""
        A row's code says where its numbers go, so nothing is sorted and nothing is compared. This
        loop over the rows is where a booster spends most of its time, and `np.bincount` is NumPy's
        name for it.
    """,
    mistakes={
        "Each bin holds only its last row. Add to the bin; note that `G[codes] += g` adds just "
        "once for a repeated code, so loop over the rows.": _last_row_only,
    },
)(tally_bins)


exercise(
    example=lambda: (np.array([150, 30, -100, -80]), np.full(4, 2)),
    inputs=lambda rng, n: _derivatives(rng, min(n, 8)),
    hints=[
        "Move the bins to the left side one at a time, and keep running totals of `G` and `H`.",
        "`np.cumsum(G)[:-1]` is the left side's `G` at every cut. The right side's is `G.sum()` "
        "minus that.",
    ],
    reasoning="""
        Each cut's left side is the last one's plus a bin, and its right side is whatever remains.
        The rows are never looked at, so the scan costs the same for a million rows as for ten.
    """,
)(scan_bins)


def _column_with_gaps(rng: np.random.Generator, n: int) -> Arguments:
    x = rng.permutation(np.append(np.arange(n), [np.nan] * (1 + n // 4)))
    return x, *_derivatives(rng, len(x)), rng.integers(n - 1) + 0.5


exercise(
    example=lambda: (np.array([1, 2, np.nan]), np.array([4, -2, 3]), np.ones(3, int), 1.5),
    inputs=_column_with_gaps,
    hints=[
        "Build the left side twice: without the gaps, and with them. `np.isnan(x)` marks them.",
        "Any comparison with NaN is False, so `x <= threshold` sends the gaps right, and "
        "`(x <= threshold) | np.isnan(x)` sends them left. `~left` is the other side.",
        "The parent is the same both ways, so just compare the two sides' total `G² / H`.",
    ],
    reasoning="""
        The rows with a gap cannot be told apart by this column, so they move as one block. That
        leaves two splits to try at each threshold, and the gain picks between them as usual.
    """,
    mistakes={
        "The gaps never go left. Does your code find them? `x == np.nan` is always False, and so "
        "is any `<=` or `>` with NaN. Use `np.isnan(x)`.": lambda *cut: False,
    },
)(gaps_go_left)


def _labelled_rows(rng: np.random.Generator, n: int) -> Arguments:
    weathers = ["fog", "rain", "snow", "sun", "wind"][: 3 + n // 6]
    return rng.choice(weathers, n + 2), *_derivatives(rng, n + 2)


exercise(
    example=lambda: (
        np.array(["sun", "rain", "sun", "fog"]),
        np.array([-5, 6, -3, 2]),
        np.ones(4, int),
    ),
    inputs=_labelled_rows,
    hints=[
        "Treat each category as a bin, and add up its rows. `labels == name` marks them.",
        "Put each category's `G / H` in a dict called `ratio`. `sorted(ratio, key=ratio.get)` "
        "lists its keys, lowest value first.",
    ],
    reasoning="""
        `-G / H` is the leaf value that a category would choose for itself. Sorting puts
        categories with like wishes next to each other, so one cut can part the high from the low.
    """,
)(order_categories)
