"""Take rows down fitted trees."""

from typing import Any

import numpy as np

from gbt_teach.engine.compiler import compiled, inlined

BATCH = 128  # rows that stay in the cache while they walk
NODE = np.dtype(
    [
        ("threshold", float),  # values up to this go left
        ("column", np.uint32),
        ("left", np.uint32),  # the right child is the next node; a leaf points to itself
        ("gain", float),
        ("count", np.uint32),
        ("missing_left", bool),
        ("categorical", bool),
    ],
    align=True,
)


@inlined
def walk(
    nodes: np.ndarray,
    left_categories: np.ndarray,
    depth: int,
    X: np.ndarray,
    gaps: bool,
    at: np.ndarray,
) -> None:
    """Take all rows down one level at a time, so that the processor can work on several at once."""
    at[:] = 0
    has_categories = left_categories.shape[1] > 0
    for _ in range(depth):
        for row in range(len(X)):
            node = nodes[at[row]]
            value = X[row, node["column"]]
            goes_right = value > node["threshold"]
            if gaps and np.isnan(value):
                goes_right = not node["missing_left"]
            elif has_categories and node["categorical"]:
                goes_right = not left_categories[at[row], int(value)]
            at[row] = node["left"] + goes_right


@compiled
def _walk(
    _: Any, nodes: np.ndarray, categories: np.ndarray, depth: int, X: np.ndarray, at: np.ndarray
) -> None:
    for start in range(0, len(X), BATCH):
        walk(nodes, categories, depth, X[start : start + BATCH], True, at[start : start + BATCH])


def find_leaves(
    nodes: np.ndarray, left_categories: np.ndarray, depth: int, numbers: np.ndarray
) -> np.ndarray:
    """The leaf that each row lands in."""
    leaves = np.empty(len(numbers), np.uint32)
    _walk(read_only(nodes), read_only(left_categories), depth, as_floats(numbers), leaves)
    return leaves.astype(np.intp)


@compiled
def add_trees(
    _: Any,
    X: np.ndarray,
    scores: np.ndarray,
    nodes: np.ndarray,
    left_categories: np.ndarray,
    values: np.ndarray,
    roots: np.ndarray,
    depths: np.ndarray,
    outputs: np.ndarray,
) -> None:
    at = np.empty(BATCH, np.uint32)
    for start in range(0, len(X), BATCH):
        batch, totals = X[start : start + BATCH], scores[start : start + BATCH]
        gaps = bool(np.isnan(batch.sum()))
        for tree in range(len(depths)):
            root, leaves = roots[tree], at[: len(batch)]
            walk(nodes[root:], left_categories[root:], depths[tree], batch, gaps, leaves)
            for part in range(values.shape[1]):
                total, value = totals[:, outputs[tree] + part], values[root:, part]
                for row in range(len(batch)):
                    total[row] += value[leaves[row]]


@compiled
def add_steps(_: Any, scores: np.ndarray, steps: np.ndarray, leaves: np.ndarray) -> None:
    """`scores += steps[leaves]`, in one pass."""
    for row in range(len(leaves)):
        scores[row] += steps[leaves[row]]


def read_only(array: np.ndarray) -> np.ndarray:
    """A read-only view. numba would compile twice for arrays that can and cannot be written."""
    view = array.view()
    view.setflags(write=False)
    return view


def as_floats(numbers: np.ndarray) -> np.ndarray:
    return read_only(np.ascontiguousarray(numbers, dtype=float))
