"""What many trees say together: their summed answers, and which columns they rely on."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from gbt_teach.engine.predict import NODE, add_trees, as_floats
from gbt_teach.engine.threads import in_parallel
from gbt_teach.tree import Tree


def gain_shares(trees: Iterable[Tree], n_columns: int) -> np.ndarray:
    """Each column's share of the gain of all the trees' splits; zeros if nothing was gained."""
    gains = np.zeros(n_columns)
    for tree in trees:
        gains += np.bincount(tree.nodes["column"], tree.gain, n_columns)
    return gains / (gains.sum() or 1.0)


class TreeSum:
    """Many trees packed end to end, so that one compiled call can add up all their answers.

    Tree i adds `values[i][leaf]`, one number or several, to the score from column `outputs[i]` on.
    """

    def __init__(
        self, trees: Sequence[Tree], values: Sequence[np.ndarray], outputs: Sequence[int]
    ) -> None:
        self.parts: Any = trees and (
            # Joined as bytes: np.concatenate is slow to compare record types.
            np.frombuffer(bytearray().join(tree.nodes.tobytes() for tree in trees), NODE),
            np.concatenate([tree.left_categories for tree in trees]),
            np.concatenate(values).reshape(sum(map(len, values)), -1),
            np.cumsum([0, *(len(tree.nodes) for tree in trees)]),
            np.array([tree.depth for tree in trees]),
            np.array(outputs),
        )

    def add_to(self, scores: np.ndarray, numbers: np.ndarray) -> None:
        """Add every tree's answer for each row to `scores`, of shape (rows, outputs)."""
        if not self.parts:
            return
        size = max(256, 1_000_000 // len(self.parts[-1]))

        def add_chunk(start: int) -> None:
            chunk = slice(start, start + size)
            add_trees(as_floats(numbers[chunk]), scores[chunk], *self.parts)

        if len(numbers) <= size:
            add_chunk(0)
        else:
            list(in_parallel(add_chunk, range(0, len(numbers), size)))


def constant_score(start: float | np.ndarray, n_rows: int) -> np.ndarray:
    """The same start for every row: shape (rows,), or (rows, K) for K classes."""
    return np.full((n_rows, *np.shape(start)), start, float)


def look_up(trees: Sequence[Tree], numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's leaf and its value in one round's trees: shape (rows,), or (rows, K)."""
    leaves = [tree.find_leaves(numbers) for tree in trees]
    values = [tree.value[leaf] for tree, leaf in zip(trees, leaves, strict=True)]
    if len(trees) == 1:
        return leaves[0], values[0]
    return np.column_stack(leaves), np.column_stack(values)


def sum_of_rounds(rounds: Sequence[Sequence[Tree]], learning_rate: float) -> TreeSum:
    """A booster's rounds, in each of which tree k takes a step in score k."""
    trees = [tree for round_trees in rounds for tree in round_trees]
    outputs = [k for round_trees in rounds for k in range(len(round_trees))]
    return TreeSum(trees, [learning_rate * tree.value for tree in trees], outputs)
