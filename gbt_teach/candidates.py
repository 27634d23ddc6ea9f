"""Every cut of one column and its gain, from the scan that grows the trees."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach import checks
from gbt_teach.engine.bins import make_bins
from gbt_teach.engine.compiler import compiled
from gbt_teach.engine.histogram import NO_CLASSES, tally_column
from gbt_teach.engine.splits import COUNT, G, H, Rules, leaf_value, midpoint, scan
from gbt_teach.features import Features

_scan, _tally_column = compiled(scan), compiled(tally_column)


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
    table = np.zeros((len(bins.lowest), 3))
    rows = np.arange(n_rows, dtype=np.uint32)
    _tally_column(bins.codes[0], np.column_stack([h, g]), NO_CLASSES, rows, table)
    total, order = table.sum(axis=0), np.arange(len(table) - 1, dtype=np.uint32)
    rules = Rules(float(reg_lambda), 1, max(float(min_child_weight), 1e-13 * total[H]), 0.0)
    thresholds = np.array(list(map(midpoint, bins.highest[:-1], bins.lowest[1:])))
    values = np.vectorize(leaf_value, otypes=[float])

    sides = []
    for missing_left in (False, True) if table[-1, COUNT] else (False,):
        gains = np.empty(len(order))
        _scan(table, order, total, missing_left, rules, gains)
        left = np.cumsum(table[:-1], axis=0) + missing_left * table[-1]
        right = total - left
        with np.errstate(all="ignore"):  # an empty side, whose cut is dropped below
            side = {
                "threshold": thresholds,
                "missing_left": np.full(len(order), missing_left),
                "n_left": left[:, COUNT].astype(int),
                "n_right": right[:, COUNT].astype(int),
                "left_value": values(left[:, G], left[:, H], rules.reg_lambda),
                "right_value": values(right[:, G], right[:, H], rules.reg_lambda),
                "gain": gains,
            }
        sides.append(side)
    cuts = {name: np.column_stack([side[name] for side in sides]).ravel() for name in sides[0]}
    allowed = cuts["gain"] > -np.inf
    return pd.DataFrame({name: cut[allowed] for name, cut in cuts.items()})
