"""Shorten the Newton steps of a grown tree, where they overshoot."""

from dataclasses import replace

import numpy as np

from gbt_teach.losses import SmoothLoss
from gbt_teach.tree import Tree


def with_safe_leaves(
    tree: Tree,
    leaves: np.ndarray,
    loss: SmoothLoss,
    y: np.ndarray,
    score: np.ndarray,
    weight: np.ndarray,
    rate: float,
    output: int,
) -> Tree:
    """Halve a leaf's Newton step while it makes its rows worse, or half of it does as well.

    Where the loss is nearly straight, H is tiny, and -G/H overshoots by any amount. Rows
    that sat the round out take the step too, so they have a say.
    """
    rate = min(rate, 1.0)  # a higher rate overshoots on purpose
    if rate * np.abs(tree.value).max() <= loss.safe_step:
        return tree
    direction = np.eye(score.shape[1])[output] if score.ndim == 2 else 1.0

    def total_loss(own: np.ndarray, step: float) -> float:
        with np.errstate(over="ignore"):
            return float(loss.loss(y[own], score[own] + step * direction) @ weight[own])

    value = tree.value.copy()
    order = np.argsort(leaves.astype(np.min_scalar_type(len(value))), kind="stable")
    for leaf, own in enumerate(np.split(order, np.cumsum(np.bincount(leaves))[:-1])):
        while len(own) and abs(step := rate * value[leaf]) > loss.safe_step:
            before, half, whole = (total_loss(own, share * step) for share in (0, 0.5, 1))
            no_worse = whole <= before + 1e-12 * abs(before)
            if no_worse and not abs(half - whole) < 1e-9 * (before - whole):
                break
            value[leaf] /= 2
    return replace(tree, value=value)
