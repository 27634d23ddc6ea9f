"""The arrays that a tree is grown in. They are made once a fit, so that no loop has to allocate."""

from typing import NamedTuple

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.predict import NODE

NONE = -1
HISTOGRAM_BYTES = 128_000_000
ROWS_IN_A_CHUNK = 20_000  # not set by the number of threads, on which no float sum may depend

# What a node needs only while the tree grows. `rows_of` finds its rows by the first three.
SPAN = np.dtype([(name, np.int64) for name in ("start", "stop", "depth", "histogram", "last_bin")])
CUT = np.dtype(
    [("gain", float), ("threshold", float), ("last_bin", np.int64), ("missing_left", bool)],
    align=True,
)


class Limits(NamedTuple):
    """How far a tree may grow."""

    max_depth: int
    max_nodes: int
    max_features: int
    needs_gain: bool  # XGBoost refuses a split that gains nothing; scikit-learn takes it


class Sample(NamedTuple):
    """What one tree is grown on."""

    g: np.ndarray
    h: np.ndarray
    leaf_h: np.ndarray  # the hessians for the leaf values, which Friedman does not split by
    rows: np.ndarray  # in rising order
    leaves: np.ndarray  # [row]: filled in at the end


class Growth(NamedTuple):
    """A tree in the making. An open leaf holds the split that it would take; others, gain -1."""

    nodes: np.ndarray
    spans: np.ndarray
    sums: np.ndarray  # [node, all its rows or those that would go left]: whole-number H and G
    left_categories: np.ndarray  # [node, category]
    heap: np.ndarray
    rows: np.ndarray  # [depth % 2, place], grouped by leaf: a split reads one and writes the other
    leaf_sums: np.ndarray  # [chunk of rows, node]: H and G as floats
    histogram_owners: np.ndarray  # [histogram]: the node whose sums it holds
    columns: np.ndarray  # shuffled as `max_features` draws from them
    random_state: np.ndarray


class Search(NamedTuple):
    """What the search for one node's split works in."""

    pairs: np.ndarray  # [row]: its whole-number h and g
    classes: np.ndarray  # [row]: which G its g belongs to; empty if there is only one
    root_sums: np.ndarray  # [thread]: of its share of the rows
    histograms: np.ndarray  # [histogram, slot]; the last few hold other threads' parts of one
    tables: np.ndarray  # [thread, bin]: sums of one column, all zero between uses
    orders: np.ndarray  # [thread, cut]
    left: np.ndarray  # [thread, H or G, cut]
    gains: np.ndarray  # [thread, cut]
    wanted: np.ndarray  # [column]: is it to be tried?
    best_cuts: np.ndarray  # [column]
    left_sums: np.ndarray  # [column]: of that cut
    left_categories: np.ndarray  # [column, category]


def make_workspace(
    bins: Bins, limits: Limits, classes: np.ndarray, n_categories: int, n_threads: int
) -> tuple[Search, Growth]:
    (n_columns, n_rows), n_nodes = bins.codes.shape, limits.max_nodes
    n_slots, n_bins = len(bins.lowest), int(np.diff(bins.first_slot).max())
    n_sums, n_histograms = int(classes.max(initial=0)) + 2, 0
    # A histogram covers every column, which is wasted on a node that looks at only a few.
    if bins.list_starts.size and not classes.size and 4 * limits.max_features > n_columns:
        n_histograms = min(n_nodes, 1000, HISTOGRAM_BYTES // (16 * n_slots))
    n_chunks = min(n_rows // max(ROWS_IN_A_CHUNK, 10 * n_nodes) + 1, 32)
    search = Search(
        pairs=np.empty((n_rows, 2), np.int64),
        classes=classes,
        root_sums=np.empty((n_threads, n_sums), np.int64),
        histograms=np.empty((n_histograms and n_histograms + n_threads, n_slots, 2), np.int64),
        tables=np.zeros((n_threads, n_bins, n_sums), np.int64),
        orders=np.empty((n_threads, n_bins), np.uint32),
        left=np.empty((n_threads, 2, n_bins)),
        gains=np.empty((n_threads, n_bins)),
        wanted=np.ones(n_columns, bool),
        best_cuts=np.zeros(n_columns, CUT),
        left_sums=np.zeros((n_columns, n_sums), np.int64),
        left_categories=np.zeros((n_columns, n_categories), bool),
    )
    growth = Growth(
        nodes=np.zeros(n_nodes, NODE),
        spans=np.zeros(n_nodes, SPAN),
        sums=np.empty((n_nodes, 2, n_sums), np.int64),
        left_categories=np.zeros((n_nodes, n_categories), bool),
        heap=np.empty(n_nodes + 1, np.int64),
        rows=np.empty((2, n_rows), np.uint32),
        leaf_sums=np.empty((n_chunks, n_nodes, n_sums)),
        histogram_owners=np.empty(n_histograms, np.int64),
        columns=np.empty(n_columns, np.int64),
        random_state=np.empty(1, np.int64),
    )
    return search, growth


@inlined
def rows_of(tree: Growth, node: int) -> np.ndarray:
    span = tree.spans[node]
    return tree.rows[span["depth"] % 2][span["start"] : span["stop"]]


@inlined
def share(size: int, part: int, n_parts: int) -> tuple[int, int]:
    """Where one of several equal parts starts and stops."""
    return size * part // n_parts, size * (part + 1) // n_parts
