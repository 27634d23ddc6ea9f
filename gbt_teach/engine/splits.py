"""What a group of rows is worth, and where best to cut it in two.

A group is known by three sums: G of its gradients, H of its hessians, and its row count. For plain
residuals, g = -residual and h = 1, so H counts the rows and -G/H is their mean residual.
"""

from typing import Any, NamedTuple

import numpy as np

from gbt_teach.engine.compiler import in_any_order, inlined
from gbt_teach.engine.fixed_point import G, H, Units, count_of, h_of

TIE = 1e-10  # gains this close, as a share, are equal: rounding must not choose between them
FREE_CATEGORIES = 12
LUCK_PER_CATEGORY = 0.75  # in variances; sorting pure noise gains about 2/π


class Rules(NamedTuple):
    """What a split must satisfy."""

    reg_lambda: float
    min_samples_leaf: int
    min_child_weight: float
    noise: float = 0.0  # a leaf value this small is rounding error


@inlined
def allowing_for_rounding(rules: Rules, total_abs_g: float, total_h: float) -> Rules:
    """The rules for sums of this size, in which the last few digits mean nothing."""
    least_h = max(1e-13 * total_h, 1e-150)
    weight = max(rules.min_child_weight - least_h, least_h)
    noise = 1e-12 * total_abs_g / max(total_h, least_h)
    return Rules(rules.reg_lambda, rules.min_samples_leaf, weight, noise)


@inlined
def leaf_value(g: float, h: float, reg_lambda: float) -> float:
    """The step that lowers a group's loss most: -G / (H + λ)."""
    if h + reg_lambda < 1e-150:  # no curvature is left, and the step would be infinite
        return 0.0
    return -g / (h + reg_lambda)


@inlined
def split_gain(left_g: Any, left_h: Any, g: float, h: float, reg_lambda: float) -> Any:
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


@inlined
def scan(
    table: np.ndarray,
    order: np.ndarray,
    total: np.ndarray,
    missing_left: bool,
    rules: Rules,
    units: Units,
    left: np.ndarray,
    gains: np.ndarray,
    leader: float,
) -> bool:
    """Move the table's rows to the left one by one, in `order`, and write down each cut's gain.

    The table has a row of sums for each value, bin or category, and a last row for missing values.
    The last cut leaves only those on the right. A cut that breaks the rules gets a gain of -inf.
    Returns whether any cut gains more than `leader`.
    """
    first, stop = allowed_cuts(table, order, missing_left, rules, units)
    gains[:first], gains[stop:] = -np.inf, -np.inf
    total_h, leads = h_of(total[H], units), False
    for output in range(G, len(total)):  # once, unless there is a G for each class
        packed, g = table[-1, H] * missing_left, table[-1, output] * missing_left
        for cut in range(stop):
            packed, g = packed + table[order[cut], H], g + table[order[cut], output]
            left[H, cut], left[G, cut] = h_of(packed, units), g * units.g
        # In a loop of their own, on floats alone, the processor works out several gains at once.
        total_g = total[output] * units.g
        for at in range(np.uint64(first), np.uint64(stop)):
            gain = split_gain(left[G, at], left[H, at], total_g, total_h, rules.reg_lambda)
            gains[at] = gain = gain + (gains[at] if output > G else 0.0)
            leads |= gain > leader
    return leads


@inlined
def allowed_cuts(
    table: np.ndarray, order: np.ndarray, missing_left: bool, rules: Rules, units: Units
) -> tuple[int, int]:
    """Where the cuts that keep the rules start and stop. More rows never spoil a leaf."""
    first, stop = 0, len(order)
    left, right = table[-1, H] * missing_left, table[-1, H] * (not missing_left)
    while first < stop and not can_be_leaf(left + table[order[first], H], rules, units):
        left, first = left + table[order[first], H], first + 1
    while first < stop and not can_be_leaf(right, rules, units):
        right, stop = right + table[order[stop - 1], H], stop - 1
    return first, stop


@inlined
def can_be_leaf(packed: int, rules: Rules, units: Units) -> bool:
    """Has a group rows and H enough? Each of its rows may have been rounded by a unit."""
    count, h = count_of(packed, units), h_of(packed, units)
    is_heavy = (h > count * units.h) & (h + count * units.h >= rules.min_child_weight)
    return is_heavy & (count >= rules.min_samples_leaf)


@inlined
def gain_by_luck(
    n_categories: int | np.int64,
    pairs: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    total: np.ndarray,
    units: Units,
) -> float:
    """What sorting so many categories would gain even if they were noise. A dozen are free."""
    total_h, squares = h_of(total[H], units), 0.0
    for output in range(G, len(total)):
        mean = total[output] * units.g / total_h
        for row in rows:
            counts = len(classes) == 0 or G + classes[row] == output
            squares += (counts * pairs[row, G] * units.g - mean * h_of(pairs[row, H], units)) ** 2
    return LUCK_PER_CATEGORY * (n_categories - FREE_CATEGORIES) * squares / total_h


@in_any_order
def highest(gains: np.ndarray) -> float:
    top = -np.inf
    for cut in range(len(gains)):
        top = gains[cut] if gains[cut] > top else top
    return top


@inlined
def beats(gain: float, rival: float, h: float, rules: Rules) -> bool:
    """Is `gain` higher than `rival` by more than rounding error, in a group of weight `h`?"""
    return gain > rival and gain - rival > TIE * abs(gain) + h * rules.noise**2


@inlined
def midpoint(below: float, above: float) -> float:
    """A threshold that sends `below` left and `above` right, even if no float lies between."""
    middle = below / 2 + above / 2
    return middle if below <= middle < above or above == np.inf else below
