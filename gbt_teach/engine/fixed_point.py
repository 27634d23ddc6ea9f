"""Gradients and hessians as whole numbers of a very small unit.

Whole numbers add quickly, subtract exactly, and give one sum in any order, on any number of
threads. A group's row count rides in the low bits of its H, so two additions keep three sums.
These sums only choose the splits: leaf values come from the original numbers.
"""

import math
from typing import NamedTuple

import numpy as np

from gbt_teach.engine.compiler import in_any_order, inlined

# Where each sum lies in a row of a table. A tree for K classes has K of G.
H, G = 0, 1
BITS = 61  # of an int64, with room to spare for rounding up


class Units(NamedTuple):
    """What 1 stands for in a whole-number G or H."""

    g: float
    h: float
    count_bits: int


@inlined
def units_for(total_abs_g: float, total_h: float, n_rows: int) -> Units:
    """The finest units in which no sum can overflow. As powers of two, they add no rounding."""
    count_bits = math.frexp(n_rows)[1]
    g_bits, h_bits = math.frexp(max(total_abs_g, 1e-250))[1], math.frexp(max(total_h, 1e-250))[1]
    return Units(2.0 ** (g_bits - BITS), 2.0 ** (h_bits + count_bits - BITS), count_bits)


@in_any_order
def total_size(values: np.ndarray) -> float:
    total = 0.0
    for row in range(len(values)):
        total += abs(values[row])
    return total


@inlined
def quantise(g: np.ndarray, h: np.ndarray, units: Units, pairs: np.ndarray) -> None:
    """Write each row's h and g side by side, to be fetched together. No h rounds to zero."""
    flat, per_g, per_h = pairs.flat, 1 / units.g, 1 / units.h
    for row in range(len(g)):
        flat[2 * row + H] = (np.int64(max(np.rint(h[row] * per_h), 1.0)) << units.count_bits) + 1
        flat[2 * row + G] = np.int64(np.rint(g[row] * per_g))


@inlined
def count_of(packed: int, units: Units) -> int:
    return packed & ((1 << units.count_bits) - 1)


@inlined
def h_of(packed: int, units: Units) -> float:
    return (packed >> units.count_bits) * units.h
