"""Every cut of one column and its gain, by the bins and the formula that grow the trees."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach import checks
from gbt_teach.engine.bins import make_bins
from gbt_teach.engine.splits import leaf_value, midpoint, split_gain
from gbt_teach.features import Features


def split_candidates(
    x: Any,
    residuals: Any,
    hessians: Any = None,
    reg_lambda: float = 0.0,
    min_child_weight: float = 0.0,
    max_bins: int | None = None,
) -> pd.DataFrame:
    """A row for each allowed cut of the numeric column `x`, lowest threshold first.

    The columns are threshold, missing_left, n_left, n_right, left_value, right_value and gain.
    With no `hessians` each row counts 1, so a value is a mean residual and a gain is the fall in
    the sum of squared errors. If `x` has gaps, each threshold comes twice: gaps right, gaps left.
    """
    settings = {
        "reg_lambda": reg_lambda,
        "min_child_weight": min_child_weight,
        "max_bins": max_bins,
    }
    for name, value in settings.items():
        checks.RULES[name].check(name, value)
    if np.ndim(x) != 1:
        raise ValueError("x must be one column, such as X['age'].")
    column = pd.Series(x).to_frame()
    features = Features.learn(column)
    if features.categories[0] is not None:
        raise ValueError("x must hold numbers: categories have no thresholds. Pick another column.")
    numbers, n_rows = features.encode(column), len(column)
    h, g = checks.row_weights(hessians, n_rows), -checks.numeric_target(residuals, n_rows)

    bins = make_bins(numbers, np.array([False]), np.ones(n_rows), max_bins)
    # A row of sums for each bin, and a last one for missing values.
    table = np.column_stack(
        [np.bincount(bins.codes[0], part, len(bins.lowest)) for part in (np.ones(n_rows), g, h)]
    )
    sides = [False, True] if table[-1, 0] else [False]
    missing_left = np.tile(sides, len(table) - 1)
    left = np.repeat(table[:-1].cumsum(axis=0), len(sides), axis=0)
    left += np.outer(missing_left, table[-1])
    right = table.sum(axis=0) - left
    allowed = np.minimum(left, right)[:, 2] >= max(min_child_weight, 1e-13 * h.sum())
    (n_left, left_g, left_h), (n_right, right_g, right_h) = left[allowed].T, right[allowed].T
    thresholds = list(map(midpoint, bins.highest[:-1], bins.lowest[1:]))
    values = np.vectorize(leaf_value, otypes=[float])
    cuts = {
        "threshold": np.repeat(thresholds, len(sides))[allowed],
        "missing_left": missing_left[allowed],
        "n_left": n_left.astype(int),
        "n_right": n_right.astype(int),
        "left_value": values(left_g, left_h, reg_lambda),
        "right_value": values(right_g, right_h, reg_lambda),
        "gain": split_gain(left_g, left_h, g.sum(), h.sum(), reg_lambda),
    }
    return pd.DataFrame(cuts)
