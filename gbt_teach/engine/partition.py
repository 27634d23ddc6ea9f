"""Divide a node's rows between its two children, keeping their order."""

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.workspace import Growth, rows_of


@inlined
def partition(bins: Bins, tree: Growth, node: int, part: int, n_parts: int) -> None:
    """Write the node's rows where its children will look for them.

    With two parts, one fills both children from the front and one from the back, until they meet.
    """
    split, span, rows = tree.nodes[node], tree.spans[node], rows_of(tree, node)
    first_slot, codes = bins.first_slot[split["column"]], bins.codes[split["column"]]
    missing = bins.first_slot[split["column"] + 1] - first_slot - 1
    first_right = span["last_bin"] + 1
    n_right = np.uint64(missing - first_right + (not split["missing_left"]))
    categorical, left_categories = split["categorical"], tree.left_categories[node]
    target, middle = tree.rows[1 - span["depth"] % 2], tree.spans[split["left"]]["stop"]
    place, left_at, right_at, step = 0, span["start"], middle, 1
    if part == 1:
        place, left_at, right_at, step = len(rows) - 1, middle - 1, span["stop"] - 1, -1
    for _ in range((len(rows) + part) // n_parts):
        row = rows[np.uint64(place)]
        code = codes[row]
        left = np.uint64(np.int64(code) - first_right) >= n_right  # a negative number wraps round
        if categorical and code != missing:
            left = left_categories[int(bins.lowest[first_slot + code])]
        target[np.uint64(left_at if left else right_at)] = row
        move = step * np.int64(left)  # arithmetic is quicker than an `if` that cannot be predicted
        place, left_at, right_at = place + step, left_at + move, right_at + (step - move)
