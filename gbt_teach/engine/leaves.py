"""Finish a grown tree: each row's leaf, each node's value, and pruning."""

import numpy as np

from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.fixed_point import G, H
from gbt_teach.engine.histogram import add, clear, output_of
from gbt_teach.engine.splits import leaf_value
from gbt_teach.engine.workspace import Growth, Sample, rows_of, share


@inlined
def sum_leaves(tree: Growth, sample: Sample, classes: np.ndarray, n_nodes: int, chunk: int) -> None:
    """Give a chunk of the rows their leaves, and add up each leaf's H and G, in row order."""
    start, stop = share(len(sample.rows), chunk, len(tree.leaf_sums))
    rows, sums = sample.rows[start:stop], tree.leaf_sums[chunk][:n_nodes]
    clear(sums)
    for node in range(n_nodes if len(rows) else 0):
        if tree.nodes[node]["left"] == node:
            own, last, h, g = rows_of(tree, node), rows[-1], 0.0, 0.0
            for row in own[np.searchsorted(own, rows[0]) if chunk else 0 :]:
                if row > last:
                    break
                sample.leaves[row], h = node, h + sample.leaf_h[row]
                if len(classes):
                    sums[node, output_of(classes, row)] += sample.g[row]
                else:
                    g += sample.g[row]
            sums[node, H], sums[node, G] = h, sums[node, G] + g


@inlined
def set_values(tree: Growth, n_nodes: int, reg_lambda: float) -> None:
    """In the first chunk's sums, leave each node's H, and its value in the place of its G."""
    sums = tree.leaf_sums[0][:n_nodes]
    for chunk in range(1, len(tree.leaf_sums)):
        add(sums, tree.leaf_sums[chunk], 1)
    for node in range(n_nodes - 1, -1, -1):
        left = tree.nodes[node]["left"]
        if left == node:
            close(tree.nodes, node)
        for part in range(sums.shape[1] if left != node else 0):
            sums[node, part] = sums[left, part] + sums[left + 1, part]
    for node in range(n_nodes):
        for output in range(G, sums.shape[1]):
            sums[node, output] = leaf_value(sums[node, output], sums[node, H], reg_lambda)


@inlined
def close(nodes: np.ndarray, node: int) -> None:
    """Make a node a leaf, from which every row goes left, to the node itself."""
    leaf = nodes[node]
    leaf["threshold"], leaf["missing_left"], leaf["categorical"] = np.inf, True, False
    leaf["left"], leaf["gain"], leaf["column"] = node, 0.0, 0


def prune(nodes: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """From the bottom up, undo each last split that gains less than gamma.

    Returns the nodes to keep, and the new number of the node that takes each old one's rows.
    """
    left, heir = nodes["left"], np.arange(len(nodes))
    for node in np.flatnonzero(nodes["gain"] < gamma)[::-1]:
        child = left[node]
        if child != node and left[child] == child and left[child + 1] == child + 1:
            close(nodes, int(node))
            heir[child : child + 2] = node
    keep = heir == np.arange(len(nodes))
    while not keep[heir].all():
        heir = heir[heir]
    new_number = (np.cumsum(keep) - 1)[heir].astype(np.uint32)
    left[:] = new_number[left]
    return np.flatnonzero(keep), new_number
