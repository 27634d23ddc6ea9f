"""Grow one tree from gradients and hessians: always split the leaf that gains most.

The grower never sees a loss. Boosters, forests and AdaBoost differ only in what they hand it.
"""

import heapq
import math
import threading
from functools import cached_property

import numpy as np

from gbt_teach.bins import Bins, make_bins
from gbt_teach.compiler import compiled, inner
from gbt_teach.features import Features
from gbt_teach.search import find_split
from gbt_teach.splits import G, H, Rules, leaf_value
from gbt_teach.tally import sum_rows
from gbt_teach.threads import Pace, stop_if_cancelled
from gbt_teach.tree import Tree, as_floats
from gbt_teach.workspace import (
    NONE,
    Growth,
    Limits,
    Search,
    add_leaf,
    is_open,
    make_workspace,
    partition,
    plant,
    rows_of,
)

PAUSE_AFTER_CELLS = 20_000_000  # Python sees an interrupt only when compiled code returns


@compiled
def grow(
    bins: Bins, search: Search, rules: Rules, limits: Limits, tree: Growth, n_nodes: int
) -> tuple[int, bool]:
    """Split leaves, best first. Returns the number of nodes, and whether the tree is finished."""
    if n_nodes == 1:
        find_split(bins, search, rules, limits, tree, 0, NONE, NONE)
    open_leaves = [(priority(tree, node), node) for node in range(n_nodes) if is_open(tree, node)]
    heapq.heapify(open_leaves)
    cells = 0
    while open_leaves and n_nodes < limits.max_nodes:
        if cells > PAUSE_AFTER_CELLS:
            return n_nodes, False
        parent = heapq.heappop(open_leaves)[1]
        smaller, larger = split_leaf(bins, tree, parent, n_nodes)
        n_nodes += 2
        if tree.spans[smaller]["depth"] < limits.max_depth and n_nodes < limits.max_nodes:
            # Only the smaller child's rows need adding up: the larger is the parent minus that.
            for node, sibling in ((smaller, NONE), (larger, smaller)):
                find_split(bins, search, rules, limits, tree, node, parent, sibling)
                if is_open(tree, node):
                    heapq.heappush(open_leaves, (priority(tree, node), node))
        cells += tree.nodes[parent]["count"] * limits.max_features
    return n_nodes, True


@inner
def priority(tree: Growth, node: int) -> int:
    """Highest gain first; rounded, so that of two equal gains the older leaf goes first."""
    return -round(math.log(tree.nodes[node]["gain"] + 1e-300) * 1e8)


@inner
def split_leaf(bins: Bins, tree: Growth, parent: int, left: int) -> tuple[int, int]:
    """Give a leaf two children, numbered `left` and `left + 1`. Returns the smaller first."""
    span = tree.spans[parent]
    middle = span["start"] + partition(bins, tree, parent)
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
    left[:] = (np.cumsum(keep) - 1)[left]
    n_kept = int(keep.sum())
    for array in (tree.nodes, tree.spans, tree.left_categories):
        array[:n_kept] = array[:n_nodes][keep]
    return n_kept


@compiled
def finish(
    tree: Growth, pairs: np.ndarray, reg_lambda: float, values: np.ndarray, leaf_of_row: np.ndarray
) -> int:
    """Give every node its value and every row its leaf. Returns the tree's depth."""
    depth = 0
    for node in range(len(values) - 1, -1, -1):
        split, sums = tree.nodes[node], tree.sums[node]
        if split["left"] == node:
            split["threshold"], split["missing_left"], split["categorical"] = np.inf, True, False
            split["gain"], split["column"] = 0.0, 0
            depth = max(depth, tree.spans[node]["depth"])
            sum_rows(pairs, rows_of(tree, node), sums)  # afresh: subtraction loses tiny hessians
            for row in rows_of(tree, node):
                leaf_of_row[row] = node
        else:
            for part in range(len(sums)):
                sums[part] = tree.sums[split["left"], part] + tree.sums[split["left"] + 1, part]
        for output in range(values.shape[1]):
            values[node, output] = leaf_value(sums[G + output], sums[H], reg_lambda)
    return depth


class Grower:
    """Bins a table once, then grows any number of trees on it, from any number of threads."""

    def __init__(
        self,
        features: Features,
        numbers: np.ndarray,
        weight: np.ndarray,
        *,
        n_outputs: int = 1,
        max_depth: int | None = None,
        max_leaf_nodes: int | None = None,
        min_samples_leaf: int = 1,
        max_features: int | None = None,
        max_bins: int | None = None,
        reg_lambda: float = 0.0,
        gamma: float = 0.0,
        min_child_weight: float = 0.0,
        needs_gain: bool = False,
    ) -> None:
        n_rows, n_columns = numbers.shape
        self.features, self.numbers, self.n_outputs = features, numbers, n_outputs
        self.rules = Rules(float(reg_lambda), int(min_samples_leaf), float(min_child_weight), 0.0)
        self.gamma, self.all_rows = gamma, np.arange(n_rows, dtype=np.uint32)
        depth = int(min(max_depth or n_rows, n_rows))
        n_leaves = int(min(max_leaf_nodes or n_rows, n_rows, 2 ** min(depth, 40)))
        n_drawn = int(max_features or n_columns)
        self.limits = Limits(depth, 2 * n_leaves - 1, n_drawn, needs_gain)
        self.both = self.limits, self.limits._replace(threaded=True)
        self.draws_columns = n_drawn < n_columns
        categorical = np.array([names is not None for names in features.categories])
        self.bins = make_bins(numbers, categorical, weight, max_bins)
        self.this_thread = threading.local()

    @cached_property
    def floats(self) -> np.ndarray:
        """The table in the form that `Tree.find_leaves` reads without a copy."""
        return as_floats(self.numbers)

    def grow(
        self,
        gradients: np.ndarray,
        hessians: np.ndarray,
        rows: np.ndarray | None = None,
        seed: int = 0,
        leaf_hessians: np.ndarray | None = None,
    ) -> tuple[Tree, np.ndarray]:
        """Grow a tree on `rows` (default: all). Returns it, and the leaf of each of those rows.

        `gradients` is (n,) or (n, n_outputs). `seed` draws the columns. `leaf_hessians`, if given,
        replace `hessians` once the splits are chosen. Rows that were left out get leaf 0.
        """
        if not hasattr(self.this_thread, "workspace"):
            n_categories = max(len(names or ()) for names in self.features.categories)
            arrays = make_workspace(self.bins, self.limits, self.n_outputs, n_categories)
            self.this_thread.workspace = *arrays, Pace(len(self.bins.first_column) - 1)
        search, tree, pace = self.this_thread.workspace
        search.pairs[:, H], search.pairs[:, G:] = hessians, gradients.reshape(len(hessians), -1)
        rows = self.all_rows if rows is None else rows.astype(np.uint32)
        rules = self.rules.allowing_for_rounding(*plant(tree, search.pairs, rows, int(seed)))

        def grow_whole_tree(threaded: bool) -> int:
            n_nodes, finished = 1, False
            while not finished:
                stop_if_cancelled()
                n_nodes, finished = grow(self.bins, search, rules, limits[threaded], tree, n_nodes)
            return n_nodes

        limits = self.both
        n_nodes = pace.run(grow_whole_tree)
        if self.gamma > 0:
            n_nodes = prune(tree, n_nodes, self.gamma)

        if leaf_hessians is not None:
            search.pairs[:, H] = leaf_hessians
        values, leaf_of_row = np.empty((n_nodes, self.n_outputs)), np.zeros(len(hessians), np.intp)
        depth = finish(tree, search.pairs, rules.reg_lambda, values, leaf_of_row)
        values = values.reshape(n_nodes, *gradients.shape[1:])
        nodes, categories = tree.nodes[:n_nodes].copy(), tree.left_categories[:n_nodes].copy()
        return Tree(nodes, values, categories, depth, self.features), leaf_of_row
