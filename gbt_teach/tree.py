"""A fitted tree: a table of questions, and the walk that takes a row down to its leaf."""

from dataclasses import dataclass
from itertools import compress
from numbers import Real
from typing import Any, Self

import numpy as np

from gbt_teach.engine.predict import NODE, find_leaves
from gbt_teach.features import Features

NEGATIVES = ("no", "n", "false", "0")
MOST_DICT_NODES, MOST_DICT_LEVELS = 100_000, 1000


def _node_field(name: str, doc: str) -> Any:
    return property(lambda tree: tree.nodes[name], doc=doc)


@dataclass(frozen=True)
class Question:
    """What a node asks of one column, and the child that each answer leads to."""

    name: str
    threshold: float  # "yes" up to this; infinite if only missing values answer "no"
    categories: tuple[Any, ...] | None  # those that answer "yes"; None for a column of numbers
    yes: int = 1  # as in a stump
    no: int = 2
    missing: int = 2  # `yes` or `no`

    def condition(self, answer: bool = True) -> str:
        """What an answer says of the column, such as "≤ 2.5", "> 2.5" or "is not cat or dog"."""
        if self.categories is not None:
            return f"{'is' if answer else 'is not'} {' or '.join(map(str, self.categories))}"
        if self.threshold == np.inf:
            return "is not missing" if answer else "is missing"
        digits = 6 if abs(self.threshold) < 1000 else 10
        return f"{'≤' if answer else '>'} {self.threshold:.{digits}g}"

    def __str__(self) -> str:
        return f"{self.name} {self.condition()}"


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """One tree. Its arrays have an entry for each node, and node 0 is the root."""

    nodes: np.ndarray
    value: np.ndarray  # what the node would predict, before any learning rate
    left_categories: np.ndarray  # [node, category]
    depth: int
    features: Features
    hessian_sums: np.ndarray | None = None

    threshold = _node_field("threshold", "Values up to this go left.")
    missing_left = _node_field("missing_left", "Do missing values go left?")
    gain = _node_field("gain", "How much the split improved the fit.")
    count = _node_field("count", "How many training rows reached the node.")

    def __post_init__(self) -> None:
        for array in (self.nodes, self.value, self.left_categories):
            array.setflags(write=False)

    @classmethod
    def from_dict(cls, tree: Any, features: Features, numbers: np.ndarray | None = None) -> Self:
        """A `tree` as `scratch` writes it. `numbers`, rows encoded by `features`, give counts."""
        found = nodes_of_dict(tree)
        nodes, value = np.zeros(len(found), NODE), np.full(len(found), np.nan)
        widest = max(len(known or ()) for known in features.categories)
        left_categories, child = np.zeros((len(found), widest), bool), 1
        for node, (_, entry) in enumerate(found):
            if not isinstance(entry, dict):  # a leaf sends every row to itself
                nodes[node], value[node] = (np.inf, 0, node, 0, 0, True, False), entry
                continue
            column, cut = _column_of(entry, features.names), entry["threshold"]
            known, gaps_left = features.categories[column], entry.get("gaps_left", False)
            nodes[node] = cut, column, child, entry.get("gain", 0), 0, gaps_left, known is not None
            order, child = entry.get("order") or known or (), child + 2
            for code, category in enumerate(known or ()):
                is_left = order.index(category) <= cut if category in order else gaps_left
                left_categories[node, code] = is_left
        depth = len(found[-1][0])
        if numbers is not None:
            for level in range(depth + 1):
                reached = find_leaves(nodes, left_categories, level, numbers)
                counts = np.bincount(reached, minlength=len(nodes))
                nodes["count"] = np.maximum(nodes["count"], counts)
        return cls(nodes, value, left_categories, depth, features)

    @property
    def cover(self) -> np.ndarray:
        """Each node's sum of hessians, or its count of rows if the tree has no record of that."""
        return self.count.astype(float) if self.hessian_sums is None else self.hessian_sums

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

    def ask(self, node: int) -> Question:
        """What a node asks. "Yes" goes left, unless that would mean asking "is it no?"."""
        split = self.nodes[node]
        yes, no = int(split["left"]), int(split["left"]) + 1
        missing = yes if split["missing_left"] else no
        chosen = known = self.features.categories[split["column"]]
        if known is not None:
            chosen = tuple(compress(known, self.left_categories[node]))
            if len(known) == 2 and len(chosen) == 1 and str(chosen[0]).lower() in NEGATIVES:
                chosen, yes, no = tuple(each for each in known if each not in chosen), no, yes
        name = self.features.names[split["column"]]
        return Question(name, float(split["threshold"]), chosen, yes, no, missing)

    def question(self, node: int) -> str:
        """What a node asks, in words."""
        return str(self.ask(node))

    def __str__(self) -> str:
        # In ASCII, since Windows writes a redirected print in a code page that has no "≤".
        lines, to_print, is_leaf = [], [(0, "", "")], self.is_leaf
        while to_print:
            node, lead, indent = to_print.pop()
            if is_leaf[node]:
                value = ", ".join(f"{v + 0.0:.5g}" for v in np.atleast_1d(self.value[node]))
                rows = "1 row" if self.count[node] == 1 else f"{self.count[node]} rows"
                lines.append(f"{lead}{value}  ({rows})")
            else:
                asked = self.ask(node)
                lines.append(f"{lead}{asked}?".replace("≤", "<="))
                to_print.append((asked.no, indent + "`- no:  ", indent + "        "))
                to_print.append((asked.yes, indent + "|- yes: ", indent + "|       "))
        return "\n".join(lines)

    __repr__ = __str__


def nodes_of_dict(tree: Any) -> list[tuple[tuple[str, ...], Any]]:
    """The nodes of a `scratch` tree, level by level, each after the keys that lead to it."""
    found: list[tuple[tuple[str, ...], Any]] = [((), tree)]
    for keys, node in found:
        if len(found) > MOST_DICT_NODES or len(keys) > MOST_DICT_LEVELS:
            raise ValueError("This tree is too large to show. Does a branch lead back to the top?")
        if isinstance(node, dict) and {"column", "left", "right"} <= node.keys():
            found += [((*keys, side), node[side]) for side in ("left", "right")]
            node = node.get("threshold")
        if not isinstance(node, Real):
            raise ValueError(
                f"There is {node!r:.60} in tree{''.join(f'[{key!r}]' for key in keys)}. A leaf is "
                'one number, and a question is a dict of "column", a number "threshold", "left" '
                'and "right".'
            )
    return found


def _column_of(question: dict[str, Any], names: tuple[str, ...]) -> int:
    """`scratch.Booster` gives a column by its label, and the earlier lessons by its position."""
    column = question["column"]
    if (isinstance(column, str) or "order" in question) and str(column) in names:
        return names.index(str(column))
    if not (isinstance(column, int | np.integer) and 0 <= column < len(names)):
        raise ValueError(f"The tree asks about column {column!r}, but X has {names!s:.200}.")
    return int(column)
