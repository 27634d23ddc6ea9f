"""Divide a node's rows between its two children, keeping their order."""

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.workspace import NONE, Growth, rows_of


@inlined
def partition(bins: Bins, tree: Growth, node: int) -> None:
    """Write the node's rows where its children will look for them."""
    split, span, rows = tree.nodes[node], tree.spans[node], rows_of(tree, node)
    first_slot, codes = bins.first_slot[split["column"]], bins.codes[split["column"]]
    missing = bins.first_slot[split["column"] + 1] - first_slot - 1
    last_bin, also_left = span["last_bin"], missing if split["missing_left"] else NONE
    categorical, left_categories = split["categorical"], tree.left_categories[node]
    target = tree.rows[1 - span["depth"] % 2]
    left_at, right_at = span["start"], tree.spans[split["left"]]["stop"]
    for row in rows:
        code = codes[row]
        left = (code <= last_bin) | (code == also_left)
        if categorical and code != missing:
            left = left_categories[int(bins.lowest[first_slot + code])]
        target[np.uint64(left_at if left else right_at)] = row
        # Arithmetic is quicker than an `if` that cannot be predicted.
        left_at, right_at = left_at + left, right_at + 1 - left
