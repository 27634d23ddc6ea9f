"""The Python side of growing trees: bin once, keep a workspace, and call the compiled steps."""

from functools import cached_property

import numpy as np

from gbt_teach.engine.bins import make_bins
from gbt_teach.engine.grow import finish, grow, prune
from gbt_teach.engine.histogram import NO_CLASSES
from gbt_teach.engine.predict import as_floats
from gbt_teach.engine.search import link_search
from gbt_teach.engine.splits import H, Rules
from gbt_teach.engine.threads import Pace, stop_if_cancelled
from gbt_teach.engine.workspace import Growth, Limits, Search, make_workspace, plant
from gbt_teach.features import Features
from gbt_teach.tree import Tree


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
        self.features, self.numbers = features, numbers
        self.classes = NO_CLASSES if classes is None else classes.astype(np.uint8)
        self.n_outputs = int(self.classes.max(initial=0)) + 1
        self.rules = Rules(float(reg_lambda), int(min_samples_leaf), float(min_child_weight), 0.0)
        self.gamma, self.all_rows = gamma, np.arange(n_rows, dtype=np.uint32)
        depth = int(min(max_depth or n_rows, n_rows))
        n_leaves = int(min(max_leaf_nodes or n_rows, n_rows, 2 ** min(depth, 40)))
        n_drawn = int(max_features or n_columns)
        self.limits = Limits(depth, 2 * n_leaves - 1, n_drawn, needs_gain)
        self.draws_columns = n_drawn < n_columns
        categorical = np.array([names is not None for names in features.categories])
        self.bins = make_bins(numbers, categorical, weight, max_bins and int(max_bins))
        self.pace = Pace(len(self.bins.first_column) - 1)
        self.idle_workspaces: list[tuple[Search, Growth]] = []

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

        `seed` draws the columns. `leaf_hessians`, if given, replace `hessians` once the splits are
        chosen. Rows that were left out get leaf 0.
        """
        try:
            search, tree = self.idle_workspaces.pop()
        except IndexError:  # the first tree, or other threads have them all
            n_categories = max(len(names or ()) for names in self.features.categories)
            search, tree = make_workspace(
                self.bins, self.limits, self.classes, self.n_outputs, n_categories
            )
            link_search(self.bins, search, self.rules, tree)
        g, h = np.ascontiguousarray(gradients), np.ascontiguousarray(hessians)
        rows = self.all_rows if rows is None else rows.astype(np.uint32)
        sizes = plant(tree, search.pairs, g, h, rows, int(seed))
        rules = self.rules.allowing_for_rounding(*sizes)

        def grow_whole_tree(threaded: bool) -> int:
            n_nodes, finished = 1, False
            limits = self.limits._replace(threaded=True) if threaded else self.limits
            while not finished:
                stop_if_cancelled()
                n_nodes, finished = grow(self.bins, search, rules, limits, tree, n_nodes)
            return n_nodes

        n_nodes = self.pace.run(grow_whole_tree)
        if self.gamma > 0:
            n_nodes = prune(tree, n_nodes, self.gamma)

        if leaf_hessians is not None:
            search.pairs[:, H] = leaf_hessians
        values, leaves = np.empty((n_nodes, self.n_outputs)), np.zeros(len(h), np.uint32)
        depth = finish(tree, search.pairs, self.classes, rows, rules.reg_lambda, values, leaves)
        values = values if len(self.classes) else values[:, 0]
        nodes, categories = tree.nodes[:n_nodes].copy(), tree.left_categories[:n_nodes].copy()
        self.idle_workspaces.append((search, tree))
        return Tree(nodes, values, categories, depth, self.features), leaves
