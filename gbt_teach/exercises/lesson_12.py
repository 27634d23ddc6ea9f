"""Real tables: bins, the side for gaps, and the order of categories."""

from collections.abc import Callable

import numpy as np

from gbt_teach.candidates import split_candidates
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.scratch import gaps_go_left, order_categories, scan_bins, tally_bins


def _eight_hours() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lesson's temperatures, and g and h at the start."""
    hires = np.array([20, 30, 40, 130, 150, 150, 140, 140])
    return np.array([2.0, 5, 9, 12, 17, 21, 24, 30]), hires.mean() - hires, np.ones(8)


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
    example=lambda: (np.arange(8) // 2, *_eight_hours()[1:], 4),
    inputs=_binned_rows,
    hints=[
        "Make two arrays with `np.zeros(n_bins)`, and visit each row once.",
        "Row `i` adds `g[i]` to `G[codes[i]]`, and `h[i]` to `H[codes[i]]`.",
    ],
    reasoning="""
        A row's code says where its numbers go, so nothing is sorted and nothing is compared. This
        small loop is where a booster spends most of its time.
    """,
    mistakes={
        "Each bin holds only its last row. Add to the bin; note that `G[codes] += g` adds just "
        "once for a repeated code, so loop over the rows.": _last_row_only,
        "`H` counts the rows. Add up their hessians, which need not be 1.": (
            lambda codes, g, h, n_bins: tally_bins(codes, g, np.ones(len(g)), n_bins)
        ),
        "Empty bins at the end are missing. `G` and `H` need `n_bins` entries each.": (
            lambda codes, g, h, n_bins: tally_bins(codes, g, h, codes.max() + 1)
        ),
        "The two are swapped. Return `G` first, then `H`.": (
            lambda codes, g, h, n_bins: tally_bins(codes, h, g, n_bins)
        ),
    },
)(tally_bins)


def _one_against_the_rest(G: np.ndarray, H: np.ndarray) -> np.ndarray:
    return np.array([scan_bins(np.roll(G, -i), np.roll(H, -i))[0] for i in range(len(G) - 1)])


exercise(
    reference=lambda G, H: split_candidates(np.arange(len(G)), -G, H).gain,
    example=lambda: (np.array([150.0, 30, -100, -80]), np.full(4, 2.0)),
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
    mistakes={
        "The parent is missing. Subtract what all the bins were worth as one leaf.": (
            lambda G, H: scan_bins(G, H) + G.sum() ** 2 / H.sum()
        ),
        "The left side is one bin alone. It should hold that bin and all before it.": (
            _one_against_the_rest
        ),
        "That is the highest gain. Return the gain of every cut.": (
            lambda G, H: scan_bins(G, H).max()
        ),
    },
)(scan_bins)


def _side_by_scan(x: np.ndarray, g: np.ndarray, h: np.ndarray, threshold: float) -> bool:
    cuts = split_candidates(x, -g, h)
    both_ways = cuts[cuts.threshold == threshold]
    return bool(both_ways.missing_left.iloc[int(both_ways.gain.argmax())])


def _ten_hours() -> Arguments:
    x = np.append(_eight_hours()[0], [np.nan, np.nan])
    hires = np.array([20, 30, 40, 130, 150, 150, 140, 140, 10, 40])
    return x, hires.mean() - hires, np.ones(10), 10.5


def _column_with_gaps(rng: np.random.Generator, n: int) -> Arguments:
    x = rng.permutation(np.append(np.arange(n), [np.nan] * (1 + n // 4)))
    return x, *_derivatives(rng, len(x)), rng.integers(n - 1) + 0.5


exercise(
    reference=_side_by_scan,
    example=_ten_hours,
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
        "The gaps never go left. `x == np.nan` is always False: find them with `np.isnan(x)`.": (
            lambda *cut: False
        ),
        "That is the side with the lower gain. Choose the higher.": (
            lambda *cut: not gaps_go_left(*cut)
        ),
        "The gaps follow the larger side. Let their gradients decide: compare the two gains.": (
            lambda x, g, h, threshold: np.sum(x <= threshold) > np.sum(x > threshold)
        ),
    },
)(gaps_go_left)


def _labelled_rows(rng: np.random.Generator, n: int) -> Arguments:
    weathers = ["fog", "rain", "snow", "sun", "wind"][: 3 + n // 6]
    return rng.choice(weathers, n + 2), *_derivatives(rng, n + 2)


def _sorted_by(key: Callable) -> Callable:
    return lambda labels, g, h: sorted(
        np.unique(labels), key=lambda name: key(g[labels == name], h[labels == name])
    )


exercise(
    example=lambda: (np.array(["sun", "rain", "sun", "fog"]), np.array([-5, 6, -3, 2]), np.ones(4)),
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
    mistakes={
        "That is alphabetical order, which says nothing about the target. Sort by `G / H`.": (
            lambda labels, g, h: np.unique(labels)
        ),
        "You sorted by `G`, which is large for any common category. Divide it by `H`.": (
            _sorted_by(lambda g, h: g.sum())
        ),
        "You divided by the number of rows. Divide by `H`, the sum of their hessians.": (
            _sorted_by(lambda g, h: g.mean())
        ),
        "The order is reversed. It would give the same cuts, but put the lowest `G / H` first.": (
            _sorted_by(lambda g, h: -g.sum() / h.sum())
        ),
    },
)(order_categories)
