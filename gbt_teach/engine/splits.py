"""What a group of rows is worth, and where best to cut it in two.

A group is known by three sums: G of its gradients, H of its hessians, and its row count. For plain
residuals, g = -residual and h = 1, so H counts the rows and -G/H is their mean residual.
"""

from typing import NamedTuple

import numpy as np

from gbt_teach.engine.compiler import inner

# Where each sum lies in a row of a table: [H, G, count]. A tree for K classes has K of G.
H, G, COUNT = 0, 1, -1

TIE = 1e-10  # gains this close, as a share, are equal: rounding must not choose between them


class Rules(NamedTuple):
    """What a split must satisfy."""

    reg_lambda: float
    min_samples_leaf: int
    min_child_weight: float
    noise: float  # a leaf value this small is rounding error

    def allowing_for_rounding(self, total_h: float, total_abs_g: float) -> "Rules":
        """The rules for sums of this size, in which the last few digits mean nothing."""
        least_h = max(1e-13 * total_h, 1e-150)
        weight = max(self.min_child_weight - least_h, least_h)
        noise = 1e-12 * total_abs_g / max(total_h, least_h)
        return Rules(self.reg_lambda, self.min_samples_leaf, weight, noise)


@inner
def leaf_value(g: float, h: float, reg_lambda: float) -> float:
    """The step that lowers a group's loss most: -G / (H + λ)."""
    if h + reg_lambda < 1e-150:  # no curvature is left, and the step would be infinite
        return 0.0
    return -g / (h + reg_lambda)


@inner
def split_gain(left_g: float, left_h: float, g: float, h: float, reg_lambda: float) -> float:
    """worth(left) + worth(right) - worth(parent), where a group is worth G² / (H + λ).

    This is equation 7 of the XGBoost paper (Chen and Guestrin, 2016) without its ½ and γ; for
    plain residuals it is the fall in squared error. Subtracting large squares loses digits, so it
    is rearranged into how far each side's value moves from the parent's.
    """
    right_g, right_h = g - left_g, h - left_h
    parent = -g / (h + reg_lambda)
    left = (left_g + parent * (left_h + reg_lambda)) ** 2 / (left_h + reg_lambda)
    right = (right_g + parent * (right_h + reg_lambda)) ** 2 / (right_h + reg_lambda)
    return left + right - reg_lambda * parent**2


@inner
def scan(
    table: np.ndarray,
    order: np.ndarray,
    total: np.ndarray,
    missing_left: bool,
    rules: Rules,
    gains: np.ndarray,
) -> None:
    """Move the table's rows to the left one by one, in `order`, and write down each cut's gain.

    The table has a row of sums for each value, bin or category, and a last row for missing values.
    The last cut leaves only those on the right. A cut that breaks the rules gets a gain of -inf.
    """
    missing = table[-1]
    total_count, total_h = total[COUNT], total[H]
    gains[:] = 0.0
    for output in range(G, len(total) - 1):  # once, unless there is a G for each class
        total_g = total[output]
        if total_g == 0 and output > G:  # none of this class is here
            continue
        count, h, g = 0.0, 0.0, 0.0
        if missing_left:
            count, h, g = missing[COUNT], missing[H], missing[output]
        for cut in range(len(order)):
            count += table[order[cut], COUNT]
            h += table[order[cut], H]
            g += table[order[cut], output]
            enough_rows = min(count, total_count - count) >= rules.min_samples_leaf
            if enough_rows and min(h, total_h - h) >= rules.min_child_weight:
                gains[cut] += split_gain(g, h, total_g, total_h, rules.reg_lambda)
            else:
                gains[cut] = -np.inf


@inner
def beats(gain: float, rival: float, h: float, rules: Rules) -> bool:
    """Is `gain` higher than `rival` by more than rounding error, in a group of weight `h`?"""
    return gain > rival and gain - rival > TIE * abs(gain) + h * rules.noise**2


@inner
def first_best(gains: np.ndarray, h: float, rules: Rules) -> int:
    """The position of the highest gain. Of several that tie, the first."""
    highest = -np.inf
    for gain in gains:
        highest = max(highest, gain)
    position = 0
    while beats(highest, gains[position], h, rules):
        position += 1
    return position


@inner
def midpoint(below: float, above: float) -> float:
    """A threshold that sends `below` left and `above` right, even if no float lies between."""
    middle = below / 2 + above / 2
    return middle if below <= middle < above or above == np.inf else below
