"""Grow one tree from gradients and hessians: always split the leaf that gains most.

The grower never sees a loss. Boosters, forests and AdaBoost differ only in what they hand it.
`Grower`, in grower.py, calls the three steps below in turn: grow, prune, finish. Take two things on
trust: `find_split` runs `splits.scan` on every column and stores the best cut in the leaf, and
`tree` holds the growing tree's arrays, which are listed at the top of workspace.py.
"""

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import brief, compiled, inner
from gbt_teach.engine.heap import join, take_best
from gbt_teach.engine.histogram import clear, tally_column
from gbt_teach.engine.partition import partition, reunite
from gbt_teach.engine.search import find_split
from gbt_teach.engine.splits import G, H, Rules, leaf_value
from gbt_teach.engine.workspace import NONE, Growth, Limits, Search, add_leaf, rows_of

PAUSE_AFTER_CELLS = 20_000_000  # Python sees an interrupt only when compiled code returns


@compiled
def grow(
    bins: Bins, search: Search, rules: Rules, limits: Limits, tree: Growth, n_nodes: int
) -> tuple[int, bool]:
    """Split leaves, best first. Returns the number of nodes, and whether the tree is finished."""
    if n_nodes == 1:
        find_split(bins, search, rules, limits, tree, 0, NONE, NONE)
        join(tree.waiting, tree.nodes, 0)
    cells = 0
    while tree.waiting[0] > 0 and n_nodes < limits.max_nodes:
        if cells > PAUSE_AFTER_CELLS:
            return n_nodes, False
        parent = take_best(tree.waiting, tree.nodes)
        smaller, larger = split_leaf(bins, limits, tree, parent, n_nodes)
        n_nodes += 2
        if tree.spans[smaller]["depth"] < limits.max_depth and n_nodes < limits.max_nodes:
            # Only the smaller child's rows need adding up: the larger is the parent minus that.
            for node, sibling in ((smaller, NONE), (larger, smaller)):
                find_split(bins, search, rules, limits, tree, node, parent, sibling)
                join(tree.waiting, tree.nodes, node)
        cells += tree.nodes[parent]["count"] * limits.max_features
    return n_nodes, True


@inner
def split_leaf(bins: Bins, limits: Limits, tree: Growth, parent: int, left: int) -> tuple[int, int]:
    """Give a leaf two children, numbered `left` and `left + 1`. Returns the smaller first."""
    span = tree.spans[parent]
    middle = span["start"] + span["n_left"]
    partition(bins, tree, parent, limits.threaded)
    add_leaf(tree, left, span["start"], middle, span["depth"] + 1)
    add_leaf(tree, left + 1, middle, span["stop"], span["depth"] + 1)
    tree.nodes[parent]["left"] = left
    return (left, left + 1) if middle - span["start"] <= span["stop"] - middle else (left + 1, left)


def prune(tree: Growth, n_nodes: int, gamma: float) -> int:
    """From the bottom up, undo each last split that gains less than gamma. Returns the new size."""
    left, keep = tree.nodes["left"][:n_nodes], np.ones(n_nodes, bool)
    for node in np.flatnonzero(tree.nodes["gain"][:n_nodes] < gamma)[::-1]:
        child = left[node]
        if child != node and left[child] == child and left[child + 1] == child + 1:
            left[node], keep[child : child + 2] = node, False
            reunite(tree, node)
    left[:] = (np.cumsum(keep) - 1)[left]
    n_kept = int(keep.sum())
    for array in (tree.nodes, tree.spans, tree.left_categories):
        array[:n_kept] = array[:n_nodes][keep]
    return n_kept


@brief
def finish(
    tree: Growth,
    pairs: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    reg_lambda: float,
    values: np.ndarray,
    leaf_of_row: np.ndarray,
) -> int:
    """Give every row its leaf and every node its value. Returns the tree's depth."""
    depth, sums = 0, tree.sums[: len(values)]
    for node in range(len(values)):
        split = tree.nodes[node]
        if split["left"] == node:
            split["threshold"], split["missing_left"], split["categorical"] = np.inf, True, False
            split["gain"], split["column"] = 0.0, 0
            depth = max(depth, tree.spans[node]["depth"])
            for row in rows_of(tree, node):
                leaf_of_row[row] = node
    clear(sums)
    tally_column(leaf_of_row, pairs, classes, rows, sums)  # afresh: subtraction loses tiny hessians
    for node in range(len(values) - 1, -1, -1):
        left = tree.nodes[node]["left"]
        for part in range(sums.shape[1] if left != node else 0):
            sums[node, part] = sums[left, part] + sums[left + 1, part]
        for output in range(values.shape[1]):
            values[node, output] = leaf_value(sums[node, G + output], sums[node, H], reg_lambda)
    return depth
