"""A tree as boxes and branches, with one row's path lit. What does not fit is folded away."""

from collections.abc import Callable
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.features import Features
from gbt_teach.tree import Tree, nodes_of_dict
from gbt_teach.viz.drawing import Canvas, Picture, count_of, style

LeafText = Callable[[int], tuple[str, str]]  # a leaf's node number to its two lines
NARROWEST_LEAF, LOWEST_LEVEL, LINE = 62, 48, 15  # pixels
MOST_LEVELS = 8


def draw_tree(
    tree: Any, row: Any = None, title: str = "", show_missing: bool = False, X: Any = None
) -> Picture:
    """Draw one `tree`: `model.trees_[0][0]`, a fitted single-tree model, or a dict of your own.

    `row`, such as `X.loc["A"]`, lights that row's path, and `title` goes on top. `show_missing`
    marks the side that missing values take. For a dict, `X` gives the columns' names and the counts
    of rows. Past 13 leaves or 7 questions in a row, the branches that gain least are folded.
    Its `numbers` are `nodes` (those drawn), `folded` and `path`.
    """
    if tree is None:  # as an exercise gives until it is written
        return Picture([no_tree_panel(style.HALF, 90, title, "There is no tree yet, only None.")])
    classes = getattr(tree, "classes_", None)
    tree = getattr(tree, "tree_", tree)
    if isinstance(tree, dict | Real):
        features = _features_of(tree, row) if X is None else Features.learn(X)
        tree = Tree.from_dict(tree, features, None if X is None else features.encode(X))
    if not isinstance(tree, Tree):
        raise TypeError(
            f"draw_tree draws one fitted tree, but got a {type(tree).__name__}. "
            "A booster's first tree is model.trees_[0][0], and a forest's is model.trees_[0]."
        )
    lit = None if row is None else _leaf_of(tree, row)
    width = min(max(130 * tree.n_leaves, 320), style.WIDTH)
    panel = TreePanel(tree, width, 72 * min(tree.depth + 1, MOST_LEVELS) - 20, lit=lit)
    panel.draw(lambda leaf: leaf_lines(tree, leaf, classes), show_missing)
    note = ""
    if panel.folded or panel.root:
        note = f"Part of a tree of {tree.n_leaves:,} leaves. print(tree) lists them all."
    numbers = {"nodes": sorted(panel.level), "folded": panel.folded, "path": panel.path}
    return Picture([panel], title, note, numbers)


def _features_of(tree: Any, row: Any) -> Features:
    """The columns, as far as a dict's questions and the row reveal them."""
    asked = [node for _, node in nodes_of_dict(tree) if isinstance(node, dict)]
    labels = list(dict.fromkeys(node["column"] for node in asked))
    if by_name := any(isinstance(label, str) for label in labels):
        names = tuple(map(str, labels))
    else:
        count = np.size(row) if row is not None else max(labels, default=0) + 1
        labels, names = list(range(count)), tuple(f"column {place}" for place in range(count))
        names = tuple(map(str, row.index)) if isinstance(row, pd.Series) else names
    orders = [[n.get("order") or () for n in asked if n["column"] == label] for label in labels]
    return Features(names, tuple(tuple(dict.fromkeys(chain(*o))) or None for o in orders), by_name)


def _leaf_of(tree: Tree, row: Any) -> int:
    if isinstance(row, pd.Series):
        row = row.to_frame().T
    elif np.ndim(row) == 1:
        row = [row]
    if np.ndim(row) != 2 or len(row) != 1:
        raise ValueError("row must hold the values of one row, such as X.iloc[0].")
    return int(tree.apply(row)[0])


def leaf_lines(tree: Tree, leaf: int, classes: Any = None) -> tuple[str, str]:
    """A leaf's value over its count of rows. Class shares are given by the largest."""
    value, rows = tree.value[leaf], _rows(tree, leaf)
    if np.size(value) == 1:
        return style.number(value.item()), rows
    top = int(np.argmax(value))
    label = f"class {top}" if classes is None else str(classes[top])
    return label, f"{value[top]:.0%} of {tree.count[leaf]:,}"


def _rows(tree: Tree, node: int) -> str:
    return count_of(tree.count[node], "row") if tree.count[0] else ""  # a dict keeps no counts


def question_parts(tree: Tree, node: int) -> tuple[str, str]:
    """A question as the column's name and the rest, with a long threshold rounded."""
    asked = tree.ask(node)
    if asked.categories is not None or asked.threshold == np.inf:
        return asked.name, f"{asked.condition()}?"
    is_short = f"{asked.threshold:.7g}" == f"{asked.threshold:.10g}"
    return asked.name, f"≤ {style.number(asked.threshold, 7 if is_short else 4)}?"


def no_tree_panel(width: float, height: float, title: str, message: str) -> Canvas:
    """Keep the place of a tree that has not been grown."""
    panel = Canvas(width, height)
    panel.heading(title)
    panel.alt += message
    panel.box(8, 28, width - 16, height - 32, style.TRUTH, 0.07, corner=8)
    panel.text(width / 2, height / 2 + 12, message, style.MUTED, align="center")
    return panel


class TreePanel(Canvas):
    """As much of a tree as fits, always with the end of the path to the node `lit`."""

    def __init__(
        self, tree: Tree, width: float, height: float, title: str = "", lit: int | None = None
    ) -> None:
        super().__init__(width, height)
        self.tree, self.left = tree, tree.left
        self.path = [] if lit is None else tree.path(lit)
        top = 44 if title else 26
        most_ends = int(width // NARROWEST_LEAF)
        most_depth = min(int((height - top - 20) // LOWEST_LEVEL), most_ends - 1, MOST_LEVELS - 1)
        skipped = max(len(self.path) - 1 - most_depth, 0)
        self.root = self.path[skipped] if skipped else 0
        self._unfold(most_ends, most_depth)
        self._place(top)
        if title:
            self.heading(title)
        if skipped:
            above = f"after {count_of(skipped, 'question')}"
            self.text(width - 8, top - 14, above, style.MUTED, style.SMALL_SIZE, "right")

    def _unfold(self, most_ends: int, most_depth: int) -> None:
        """Open the lit path, and then the questions that gain most."""
        self.level, self.ends = {self.root: 0}, [self.root]
        while len(self.ends) < most_ends:
            closed = [n for n in self.ends if self.left[n] >= 0 and self.level[n] < most_depth]
            if not closed:
                break
            node = max(closed, key=lambda n: (n in self.path, self.tree.gain[n], -n))
            place = self.ends.index(node)
            self.ends[place : place + 1] = self._children(node)
            self.level |= dict.fromkeys(self._children(node), self.level[node] + 1)
        self.folded = [node for node in self.ends if self.left[node] >= 0]

    def _place(self, top: float) -> None:
        self.slot = (self.width - 8) / len(self.ends)
        self.x = {node: 4 + self.slot * (place + 0.5) for place, node in enumerate(self.ends)}
        for node in reversed(self.level):  # children were opened after their parents
            if node not in self.x:
                self.x[node] = sum(self.x[child] for child in self._children(node)) / 2
        drop = min((self.height - top - 20) / max(*self.level.values(), 1), 90)
        self.y = {node: top + drop * level for node, level in self.level.items()}

    def _children(self, node: int) -> list[int]:
        asked = self.tree.ask(node)
        return [asked.yes, asked.no]

    def draw(self, leaf_text: LeafText | None = None, show_missing: bool = False) -> "TreePanel":
        """Draw the tree. Leaves show their values, unless `leaf_text` has other words for them."""
        self.alt += "A tree, level by level, with “yes” to the left. "
        top_down = sorted(self.level, key=lambda node: (self.level[node], self.x[node]))
        boxes = {node: self._draw_node(node, leaf_text) for node in top_down}
        for node in self.level:
            if node not in self.ends:
                self._draw_branches(node, boxes, show_missing)
        return self

    def _room(self, node: int) -> float:
        """The widest that a question can be without touching a neighbour or an edge."""
        x = self.x[node]
        limits = [2 * x, 2 * (self.width - x)]
        for other, level in self.level.items():
            if other != node and level == self.level[node]:
                gap = abs(self.x[other] - x)
                limits.append(2 * gap - self.slot if other in self.ends else gap)
        return min(limits) - 4

    def _draw_branches(self, node: int, boxes: dict[int, np.ndarray], show_missing: bool) -> None:
        for child, yes in zip(self._children(node), (True, False), strict=True):
            lit = child in self.path
            x, y = (self.x[node], self.x[child]), (self.y[node], self.y[child])
            # The line joins the two centres, and shows only between the two boxes.
            reach = np.abs([x[1] - x[0], y[1] - y[0]])
            shown = [(boxes[node] / 2 / reach).min(), 1 - (boxes[child] / 2 / reach).min()]
            across, down = (np.interp(shown, (0, 1), each) for each in (x, y))
            self.line(across, down, style.CHOSEN if lit else style.TRUTH, 3.5 if lit else 1)
            answer = "yes" if yes else "no"
            if show_missing and self.tree.ask(node).missing == child:
                answer += ", missing"
            # Beside the branch, on its outer side.
            clear = (-1 if yes else 1) * min(5 + 0.12 * abs(x[1] - x[0]), 22)
            colour, middle = style.INK if lit else style.MUTED, (sum(x) / 2 + clear, sum(y) / 2 - 3)
            self.text(*middle, answer, colour, 11, "right" if yes else "left", bold=lit)

    def _draw_node(self, node: int, leaf_text: LeafText | None) -> np.ndarray:
        """Draw a node's box and words, and return the box's width and height."""
        is_end, is_leaf, lit = node in self.ends, self.left[node] < 0, node in self.path
        room, size, spacing = self.slot - 4, style.SMALL_SIZE, LINE
        if is_leaf:
            lines = list(leaf_text(node) if leaf_text else leaf_lines(self.tree, node))
        elif is_end:
            lines = ["…", _rows(self.tree, node)]
        else:
            lines, room = list(question_parts(self.tree, node)), self._room(node)
            whole = " ".join(lines)
            if style.text_width(whole, size) <= room - 10:
                lines = [whole]
            elif max(style.text_width(line, 10) for line in lines) > room - 6:
                commas = whole.replace(" or ", ", ", whole.count(" or ") - 1)
                lines, size = style.paragraph(commas, room - 6, 36)
                spacing = size + 1
        lines = [line for line in lines if line]
        self.alt += f"{'Leaf' if is_leaf else 'Node'} at depth {self.level[node]}: "
        self.alt += f"{(', ' if is_end else ' ').join(lines)}{'.' * is_end} "
        needed = max(style.text_width(line, size + 2 * is_leaf) for line in lines)
        width, height = min(max(needed + 14, 58), room), spacing * len(lines) + 5
        outline = (self.x[node] - width / 2, self.y[node] - height / 2, width, height)
        colour = style.TREE if is_leaf else style.TRUTH
        self.box(*outline, colour, 0.14, style.CHOSEN if lit else colour, 2.5 if lit else 1, 6)
        for place, line in enumerate(lines):
            y = self.y[node] + spacing * (place - (len(lines) - 1) / 2)
            main = is_leaf and place == 0
            ink = style.MUTED if is_end and not main else style.INK
            fitted = min(style.size_to_fit(line, (width - 6) / (1 + 0.06 * main)), size + main)
            self.text(self.x[node], y, line, ink, fitted, "center", bold=main, fit=width)
        return np.array([width, height])
