"""Divide a node's rows between its two children, keeping their order."""

import numpy as np
from numba import prange

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inner, shared, threaded
from gbt_teach.engine.workspace import Growth, rows_of

ROWS_WORTH_THREADS = 8000


@inner
def partition(bins: Bins, tree: Growth, node: int, use_threads: bool) -> None:
    """Write the node's rows where its children will look for them, those that answer yes first."""
    split, span, rows = tree.nodes[node], tree.spans[node], rows_of(tree, node)
    first_slot, codes = bins.first_slot[split["column"]], bins.codes[split["column"]]
    missing = bins.first_slot[split["column"] + 1] - first_slot - 1
    # The answer for each bin. For a column of numbers, it is a run of yes and then a run of no.
    goes_left = tree.yes_then_no[len(tree.yes_then_no) // 2 - 1 - span["last_bin"] :]
    if split["categorical"]:
        goes_left = tree.left_bins
        for code in range(missing):
            goes_left[code] = tree.left_categories[node, int(bins.lowest[first_slot + code])]
    goes_left[missing] = split["missing_left"]
    target, n_left = tree.rows[1 - span["depth"] % 2][span["start"] : span["stop"]], span["n_left"]
    if use_threads and len(rows) > ROWS_WORTH_THREADS:
        deal_on_threads(codes, goes_left, rows, target, n_left)
    else:
        deal(codes, goes_left, rows, target, np.int64(0), n_left, np.int64(1))
    goes_left[missing] = False


def reunite(tree: Growth, node: int) -> None:
    """Give a pruned node its rows back, from the two leaves below it."""
    span = tree.spans[node]
    rows = tree.rows[:, span["start"] : span["stop"]]
    rows[span["depth"] % 2] = rows[1 - span["depth"] % 2]


@threaded
def deal_on_threads(
    codes: np.ndarray,
    goes_left: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    n_left: int,
) -> None:
    """One thread fills both piles from the front, and one from the back, until they meet."""
    for part in prange(2):
        if part == 0:
            some, left_at, right_at, step = rows[: len(rows) // 2], 0, n_left, 1
        else:
            some, left_at, right_at, step = rows[len(rows) // 2 :], n_left - 1, len(rows) - 1, -1
        deal(codes, goes_left, some, target, left_at, right_at, step)


@shared
def deal(
    codes: np.ndarray,
    goes_left: np.ndarray,
    rows: np.ndarray,
    target: np.ndarray,
    left_at: int | np.int64,
    right_at: int | np.int64,
    step: int | np.int64,
) -> None:
    """Deal rows into a left and a right pile, which grow from these places in `target`."""
    place: int | np.int64 = 0 if step > 0 else len(rows) - 1
    for _ in range(len(rows)):
        row = rows[np.uint64(place)]
        left = goes_left[codes[row]]
        target[np.uint64(left_at if left else right_at)] = row
        move = step * np.int64(left)  # arithmetic is quicker than an `if` that cannot be predicted
        place, left_at, right_at = place + step, left_at + move, right_at + (step - move)
