"""Divide a node's rows between its two children, keeping their order."""

import numpy as np
from numba import prange

from gbt_teach.bins import Bins
from gbt_teach.compiler import inner, shared, threaded
from gbt_teach.tally import copy
from gbt_teach.workspace import Growth, rows_of

ROWS_WORTH_THREADS = 8000

# A split in terms of bins: the last on the left, the missing one, its side, and "categorical".
Question = tuple[int, int, bool, bool]


@inner
def partition(bins: Bins, tree: Growth, node: int, use_threads: bool) -> int:
    """Move the rows that answer yes to the front of the node's rows, and say how many there are."""
    split, rows, spare = tree.nodes[node], rows_of(tree, node), tree.spare_rows
    first_slot, last_bin = bins.first_slot[split["column"]], tree.spans[node]["last_bin"]
    missing = bins.first_slot[split["column"] + 1] - first_slot - 1
    for code in range(missing if split["categorical"] else 0):
        tree.left_bins[code] = tree.left_categories[node, int(bins.lowest[first_slot + code])]
    question = (last_bin, missing, split["missing_left"], split["categorical"])
    codes, half = bins.codes[split["column"]], len(rows) // 2
    if use_threads and len(rows) > ROWS_WORTH_THREADS:
        deal_on_threads(codes, question, tree.left_bins, rows, spare, tree.n_left)
    else:
        for part in range(2):
            tree.n_left[part] = deal(part, codes, question, tree.left_bins, rows, spare)
    first, second = tree.n_left[0], tree.n_left[1]
    copy(spare[0], rows[:first])
    copy(spare[0, half:], rows[first : first + second])
    copy(spare[1], rows[first + second : half + second])
    copy(spare[1, half:], rows[half + second :])
    return first + second


@threaded
def deal_on_threads(
    codes: np.ndarray,
    question: Question,
    left_bins: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
    n_left: np.ndarray,
) -> None:
    for part in prange(2):
        n_left[part] = deal(np.int64(part), codes, question, left_bins, rows, spare)


@shared
def deal(
    part: int | np.int64,
    codes: np.ndarray,
    question: Question,
    left_bins: np.ndarray,
    rows: np.ndarray,
    spare: np.ndarray,
) -> np.int64:
    """Deal one half of the rows into a left and a right pile. Returns the size of the left."""
    last_bin, missing, missing_left, categorical = question
    start, stop = part * (len(rows) // 2), len(rows) // (2 - part)
    lefts, rights = spare[0, start:], spare[1, start:]
    n_left = n_right = np.uint64(0)
    for row in rows[start:stop]:
        code = codes[row]
        if code == missing:
            left = missing_left
        else:
            left = left_bins[code] if categorical else code <= last_bin
        # Writing to both piles and keeping one is quicker than an `if` that cannot be predicted.
        lefts[n_left] = rights[n_right] = row
        n_left += np.uint64(left)
        n_right += np.uint64(not left)
    return np.int64(n_left)
