"""The arrays that a tree is grown in. They are made once a fit, so that no loop has to allocate."""

import math
from typing import NamedTuple

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import brief, inlined, inner
from gbt_teach.engine.histogram import copy
from gbt_teach.engine.predict import NODE
from gbt_teach.engine.splits import G, H

NONE = -1
N_PARTS = 4  # not the number of threads, on which the order of additions must not depend
HISTOGRAM_BYTES = 128_000_000

# What a node needs only while the tree grows. `rows_of` finds its rows by the first three.
SPAN = np.dtype(
    [(name, np.int64) for name in ("start", "stop", "depth", "histogram", "last_bin", "n_left")]
)
# A column's best cut. The padding keeps two threads from writing to one cache line.
CUT = np.dtype(
    [
        ("gain", float),
        ("threshold", float),
        ("last_bin", np.int64),
        ("n_left", np.int64),
        ("missing_left", bool),
        ("padding", float, 11),
    ],
    align=True,
)


class Limits(NamedTuple):
    """How far a tree may grow."""

    max_depth: int
    max_nodes: int
    max_features: int
    needs_gain: bool  # as in XGBoost; scikit-learn takes a split that gains nothing, in hope
    threaded: bool = False


class Growth(NamedTuple):
    """A tree in the making. An open leaf holds the split that it would take; others, gain -1."""

    nodes: np.ndarray
    spans: np.ndarray
    sums: np.ndarray  # [node]: H, G and count
    left_categories: np.ndarray  # [node, category]
    waiting: np.ndarray  # how many leaves wait to be split, then those leaves
    rows: np.ndarray  # [depth % 2, place], grouped by leaf: a split reads one and writes the other
    left_bins: np.ndarray  # [bin] of the categorical column that is being split
    yes_then_no: np.ndarray  # as many of each as any column has bins
    histogram_owners: np.ndarray  # [histogram]: the node whose sums it holds
    columns: np.ndarray  # shuffled as `max_features` draws from them
    random_state: np.ndarray


class Search(NamedTuple):
    """What the search for one node's split works in. Each block of columns has its own part."""

    pairs: np.ndarray  # [row]: its h and g
    classes: np.ndarray  # [row]: which G its g belongs to; empty if there is only one
    histograms: np.ndarray  # [histogram, slot]: sums that are kept, so that a child can subtract
    parts: np.ndarray  # [part of a tall table's rows, slot]; one more slot holds the part's total
    tables: np.ndarray  # [block, bin]: sums of one column, all zero between uses
    orders: np.ndarray  # [block, cut]
    spare_rows: np.ndarray  # [block, place]
    gains: np.ndarray  # [block, cut]
    wanted: np.ndarray  # [column]: is it to be tried?
    best_cuts: np.ndarray  # [column]
    left_categories: np.ndarray  # [column, category]


def make_workspace(
    bins: Bins, limits: Limits, classes: np.ndarray, n_outputs: int, n_categories: int
) -> tuple[Search, Growth]:
    (n_columns, n_rows), n_nodes = bins.codes.shape, limits.max_nodes
    n_slots, bins_by_column = len(bins.lowest), np.diff(bins.first_slot)
    # A processor reads ahead, so a gap must keep each thread off the next one's part.
    by_block = (len(bins.first_column) - 1, int(bins_by_column.max()) + 1024)
    n_histograms = 0
    # A histogram covers every column, which is wasted on a node that looks at only a few.
    if bins.list_starts.size and n_outputs == 1 and 4 * limits.max_features > n_columns:
        n_histograms = min(n_nodes, 1000, HISTOGRAM_BYTES // (32 * n_slots))
    search = Search(
        pairs=np.empty((n_rows, 2)),
        classes=classes,
        histograms=aligned_empty(n_histograms, n_slots, 4),
        parts=aligned_empty(N_PARTS * bins.tall * bool(n_histograms), n_slots + 1, 4),
        tables=np.zeros((*by_block, 2 + n_outputs)),
        orders=np.empty(by_block, np.uint32),
        spare_rows=np.empty((by_block[0], n_rows * (bins.skipped_bin.max() >= 0)), np.uint32),
        gains=np.empty(by_block),
        wanted=np.ones(n_columns, bool),
        best_cuts=np.zeros(n_columns, CUT),
        left_categories=np.zeros((n_columns, n_categories), bool),
    )
    growth = Growth(
        nodes=np.zeros(n_nodes, NODE),
        spans=np.zeros(n_nodes, SPAN),
        sums=np.empty((n_nodes, 2 + n_outputs)),
        left_categories=np.zeros((n_nodes, n_categories), bool),
        waiting=np.empty(n_nodes + 1, np.int64),
        rows=np.empty((2, n_rows), np.uint32),
        left_bins=np.empty(n_categories + 1, bool),
        yes_then_no=np.repeat([True, False], bins_by_column.max()),
        histogram_owners=np.empty(n_histograms, np.int64),
        columns=np.empty(n_columns, np.int64),
        random_state=np.empty(1, np.int64),
    )
    return search, growth


def aligned_empty(*shape: int) -> np.ndarray:
    """An array that starts on a cache line, so that no bin's sums straddle two."""
    size = math.prod(shape)
    memory = np.empty(size + 8)
    return memory[-memory.ctypes.data % 64 // 8 :][:size].reshape(shape)


@brief
def plant(
    tree: Growth,
    pairs: np.ndarray,
    g: np.ndarray,
    h: np.ndarray,
    rows: np.ndarray,
    seed: int,
) -> tuple[float, float]:
    """Start a tree with one leaf. Returns Σh and Σ|g|, which rounding errors scale with."""
    total_h = size = 0.0
    for row in rows:
        pairs[row, H], pairs[row, G] = h[row], g[row]  # side by side, to be fetched together
        total_h, size = total_h + h[row], size + abs(g[row])
    copy(rows, tree.rows[0][: len(rows)])
    add_leaf(tree, 0, 0, len(rows), 0)
    tree.waiting[0] = 0
    tree.histogram_owners[:] = NONE
    for column in range(len(tree.columns)):
        tree.columns[column] = column
    tree.random_state[0] = (seed % 2**31 * 1103515245 + 12345) % 2147483646 + 1  # never 0
    return total_h, size


@inner
def add_leaf(tree: Growth, node: int, start: int, stop: int, depth: int) -> None:
    leaf, span = tree.nodes[node], tree.spans[node]
    leaf["left"], leaf["count"], leaf["gain"] = node, stop - start, -1.0
    span["start"], span["stop"], span["depth"], span["histogram"] = start, stop, depth, NONE


@inlined
def rows_of(tree: Growth, node: int) -> np.ndarray:
    span = tree.spans[node]
    return tree.rows[span["depth"] % 2][span["start"] : span["stop"]]


@inner
def is_open(tree: Growth, node: int) -> bool:
    """Is this a leaf that has a split to offer?"""
    return tree.nodes[node]["left"] == node and tree.nodes[node]["gain"] >= 0
