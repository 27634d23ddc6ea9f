"""A fitted tree: a table of questions, and the walk that takes a row down to its leaf."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gbt_teach.engine.predict import find_leaves
from gbt_teach.features import Features


def _node_field(name: str, doc: str) -> Any:
    return property(lambda tree: tree.nodes[name], doc=doc)


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """One tree. Its arrays have an entry for each node; node 0 is the root, and "yes" goes left."""

    nodes: np.ndarray
    value: np.ndarray  # what the node would predict, before any learning rate
    left_categories: np.ndarray  # [node, category]
    depth: int
    features: Features

    threshold = _node_field("threshold", "Values up to this go left.")
    missing_left = _node_field("missing_left", "Do missing values go left?")
    gain = _node_field("gain", "How much the split improved the fit.")
    count = _node_field("count", "How many training rows reached the node.")

    def __post_init__(self) -> None:
        for array in (self.nodes, self.value, self.left_categories):
            array.setflags(write=False)

    @property
    def is_leaf(self) -> np.ndarray:
        return self.nodes["left"] == np.arange(len(self.nodes))

    @property
    def leaves(self) -> np.ndarray:
        return np.flatnonzero(self.is_leaf)

    @property
    def n_leaves(self) -> int:
        return (len(self.nodes) + 1) // 2

    @property
    def feature(self) -> np.ndarray:
        """The column that each node asks about; -1 at a leaf, as in `left` and `right`."""
        return np.where(self.is_leaf, -1, self.nodes["column"].astype(int))

    @property
    def left(self) -> np.ndarray:
        return np.where(self.is_leaf, -1, self.nodes["left"].astype(int))

    @property
    def right(self) -> np.ndarray:
        return np.where(self.is_leaf, -1, self.left + 1)

    def apply(self, X: Any) -> np.ndarray:
        """The leaf that each row lands in."""
        return self.find_leaves(self.features.encode(X))

    def predict(self, X: Any) -> np.ndarray:
        """The value of the leaf that each row lands in."""
        return self.value[self.apply(X)]

    def find_leaves(self, numbers: np.ndarray) -> np.ndarray:
        """`apply`, for a table that is already encoded."""
        return find_leaves(self.nodes, self.left_categories, self.depth, numbers)

    def path(self, node: int) -> list[int]:
        """The nodes from the root down to `node`."""
        left, right, path = self.left, self.right, [int(node)]
        while path[0] != 0:
            path.insert(0, int(np.flatnonzero((left == path[0]) | (right == path[0]))[0]))
        return path

    def question(self, node: int) -> str:
        """What a node asks, in words."""
        split = self.nodes[node]
        name = self.features.names[split["column"]]
        categories = self.features.categories[split["column"]]
        if categories is not None:
            chosen = np.flatnonzero(self.left_categories[node])
            names = [str(categories[code]) for code in chosen if code < len(categories)]
            return f"{name} is {' or '.join(names)}"
        if split["threshold"] == np.inf:
            return f"{name} is not missing"
        digits = 6 if abs(split["threshold"]) < 1000 else 10
        return f"{name} ≤ {split['threshold']:.{digits}g}"

    def __str__(self) -> str:
        lines, to_print, left = [], [(0, "", "")], self.left
        while to_print:
            node, lead, indent = to_print.pop()
            if left[node] < 0:
                value = ", ".join(f"{v + 0.0:.5g}" for v in np.atleast_1d(self.value[node]))
                rows = "1 row" if self.count[node] == 1 else f"{self.count[node]} rows"
                lines.append(f"{lead}{value}  ({rows})")
            else:
                lines.append(f"{lead}{self.question(node)}?")
                to_print.append((left[node] + 1, indent + "└─ no:  ", indent + "        "))
                to_print.append((left[node], indent + "├─ yes: ", indent + "│       "))
        return "\n".join(lines)

    __repr__ = __str__
