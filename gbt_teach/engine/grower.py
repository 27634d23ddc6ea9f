"""The Python side of growing trees: bin once, keep a workspace, and call the compiled steps."""

from collections.abc import Callable

import numpy as np

from gbt_teach.engine.bins import make_bins
from gbt_teach.engine.fixed_point import G, H
from gbt_teach.engine.grow import grow
from gbt_teach.engine.leaves import prune
from gbt_teach.engine.splits import Rules
from gbt_teach.engine.threads import ThreadTrial, stop_if_cancelled
from gbt_teach.engine.workspace import Growth, Limits, Sample, Search, make_workspace, rows_of
from gbt_teach.features import Features
from gbt_teach.tree import Tree

PAUSE_AFTER_CELLS = 40_000_000  # Python sees an interrupt only when compiled code returns


class Grower:
    """Bins a table once, then grows any number of trees on it, from any number of threads.

    Given `classes`, a class number for each row, each node has a value for each class, and a row's
    gradient counts towards its own class only.
    """

    def __init__(
        self,
        features: Features,
        numbers: np.ndarray,
        weight: np.ndarray,
        *,
        classes: np.ndarray | None = None,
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
        self.features = features
        self.classes = np.empty(0, np.uint8) if classes is None else classes.astype(np.uint8)
        self.rules = Rules(float(reg_lambda), int(min_samples_leaf), float(min_child_weight))
        self.gamma, self.all_rows = gamma, np.arange(n_rows, dtype=np.uint32)
        depth = int(min(max_depth or n_rows, n_rows))
        n_leaves = int(min(max_leaf_nodes or n_rows, n_rows, 2 ** min(depth, 40)))
        n_drawn = int(max_features or n_columns)
        self.limits = Limits(depth, 2 * n_leaves - 1, n_drawn, needs_gain)
        self.draws_columns = n_drawn < n_columns
        categorical = np.array([names is not None for names in features.categories])
        self.bins = make_bins(numbers, categorical, weight, max_bins and int(max_bins))
        self.trial = ThreadTrial()
        self.idle_workspaces: list[tuple[Search, Growth]] = []

    def grow(
        self,
        gradients: np.ndarray,
        hessians: np.ndarray,
        rows: np.ndarray | None = None,
        seed: int = 0,
        leaf_hessians: np.ndarray | None = None,
        value_of: Callable[[np.ndarray], float] | None = None,
    ) -> tuple[Tree, np.ndarray]:
        """Grow a tree on `rows`, in rising order (default: all). Returns it, and their leaves.

        `seed` draws the columns. `leaf_hessians`, if given, replace `hessians` once the splits are
        chosen; or `value_of` gives a leaf's value from its rows. Rows that sat out get leaf 0.
        """
        try:
            search, tree = self.idle_workspaces.pop()
        except IndexError:  # the first tree, or other threads have them all
            n_categories = max(len(names or ()) for names in self.features.categories)
            search, tree = make_workspace(
                self.bins, self.limits, self.classes, n_categories, self.trial.n_threads
            )
        g, h = np.ascontiguousarray(gradients), np.ascontiguousarray(hessians)
        leaf_h = h if leaf_hessians is None else np.ascontiguousarray(leaf_hessians)
        leaves = (np.empty if rows is None else np.zeros)(len(h), np.uint32)
        rows = self.all_rows if rows is None else rows.astype(np.uint32)
        sample = Sample(g, h, leaf_h, rows, leaves)
        task = self.bins, search, tree, sample, self.rules, self.limits, int(seed)

        def grow_whole_tree(n_threads: int) -> int:
            n_nodes, finished = 0, False
            while not finished:
                stop_if_cancelled()
                n_nodes, finished = grow(*task, n_nodes, n_threads, PAUSE_AFTER_CELLS)
            return n_nodes

        n_nodes = self.trial.run(grow_whole_tree)
        kept = np.arange(n_nodes)
        if self.gamma > 0:
            kept, new_number = prune(tree.nodes[:n_nodes], self.gamma)
            leaves = new_number[leaves]
        nodes, categories = tree.nodes.take(kept), tree.left_categories.take(kept, axis=0)
        sums, depth = tree.leaf_sums[0].take(kept, axis=0), int(tree.spans["depth"][kept].max())
        values = sums[:, G:] if len(self.classes) else sums[:, G]
        if value_of:
            values[:] = np.nan
            for leaf in np.flatnonzero(nodes["left"] == kept).tolist():
                values[leaf] = value_of(rows_of(tree, leaf).astype(np.intp))
        self.idle_workspaces.append((search, tree))
        return Tree(
            nodes, values.copy(), categories, depth, self.features, sums[:, H].copy()
        ), leaves
