from itertools import combinations
from math import comb

import numpy as np


def expected_leaf(tree, row, known):
    if not isinstance(tree, dict):
        return tree
    if tree["column"] in known:
        side = "right" if row[tree["column"]] > tree["threshold"] else "left"
        return expected_leaf(tree[side], row, known)
    sides = [expected_leaf(tree[side], row, known) for side in ("left", "right")]
    return np.average(sides, weights=[tree["left_share"], 1 - tree["left_share"]])


def credit_in_order(tree, row, order):
    path = [expected_leaf(tree, row, order[:n]) for n in range(len(order) + 1)]
    return np.diff(path)[np.argsort(order)].tolist()


def tree_shapley(tree, row):
    """The textbook formula, which weights subsets and never lists an order."""
    n = len(row)
    return [
        sum(
            (expected_leaf(tree, row, [*known, column]) - expected_leaf(tree, row, known))
            / (n * comb(n - 1, size))
            for size in range(n)
            for known in combinations(set(range(n)) - {column}, size)
        )
        for column in range(n)
    ]
