"""Replace each value by the number of its bin, once, so that no tree has to sort.

An exact fit gives every distinct value a bin, and so does a category column. With ``max_bins``,
neighbouring values share one. A column's last bin is for missing values.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.engine.compiler import compiled
from gbt_teach.engine.threads import in_parallel

MAX_HISTOGRAM_BINS = 257  # every value of a byte, and missing
BLOCK_COLUMNS = 200  # so that a block's histograms stay in the cache, and its places fit two bytes


class Bins(NamedTuple):
    """The binned table. The bins of all columns lie end to end; a place in that line is a slot."""

    codes: np.ndarray  # [column, row]: the row's bin
    first_slot: np.ndarray  # [column]: the slot of its bin 0
    lowest: np.ndarray  # [slot]: the smallest value in the bin
    highest: np.ndarray  # [slot]: the largest
    categorical: np.ndarray  # [column]
    # The same table row by row, which is the quick way to fill many histograms at once.
    # The lists are empty if a column has too many bins for a histogram.
    lists: np.ndarray  # for each row, where its bins' sums lie in the block's histogram
    list_starts: np.ndarray  # [block, row]
    first_column: np.ndarray  # [block]
    skipped_bin: np.ndarray  # [column]: its commonest bin, which the lists leave out; or -1


def make_bins(
    numbers: np.ndarray, categorical: np.ndarray, weight: np.ndarray, max_bins: int | None
) -> Bins:
    """Bin every column."""
    n_rows, n_columns = numbers.shape
    uneven_weight = weight if np.ptp(weight) > 0 else None
    codes = np.empty(numbers.T.shape, np.uint16 if (max_bins or n_rows) < 2**16 else np.uint32)

    def bin_column(column: int) -> tuple[np.ndarray, ...]:
        values = np.array(numbers[:, column], dtype=float)
        limit = None if categorical[column] else max_bins
        lowest, highest, sizes = bin_edges(values, uneven_weight, limit)
        find_bins(values, highest, codes[column])
        return lowest, highest, sizes

    columns = in_parallel(bin_column, range(n_columns), worthwhile=numbers.size > 100_000)
    lowest, highest, sizes = zip(*columns, strict=True)
    n_blocks = math.ceil(n_columns / BLOCK_COLUMNS)
    most = np.array([size.max() for size in sizes])
    skips = np.full(n_columns, most.sum() > numbers.size / 4)
    n_bins = max(map(len, sizes))
    listed = n_bins <= MAX_HISTOGRAM_BINS
    bins = Bins(
        # Two bytes a code keep the loops quick; only huge exact fits need four.
        codes=codes.astype(np.uint16, copy=False) if n_bins <= 2**16 else codes,
        first_slot=np.cumsum([0, *map(len, sizes)]),
        lowest=np.concatenate(lowest),
        highest=np.concatenate(highest),
        categorical=categorical,
        lists=np.empty(numbers.size - most[skips].sum() + 1 if listed else 0, np.uint16),
        list_starts=np.empty((n_blocks if listed else 0, n_rows + 1), np.uint64),
        first_column=np.arange(n_blocks + 1) * n_columns // n_blocks,
        skipped_bin=np.where(skips, [size.argmax() for size in sizes], -1),
    )
    fill_lists(bins)
    return bins


def bin_edges(
    values: np.ndarray, weight: np.ndarray | None, max_bins: int | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The lowest value, the highest value and the row count of each bin of one column."""
    ordered = np.sort(values)  # NaN goes last
    n_present = int(np.searchsorted(ordered, np.nan))
    is_new = np.ones(n_present, bool)
    is_new[1:] = ordered[1:n_present] != ordered[: max(n_present - 1, 0)]
    starts = np.flatnonzero(is_new)
    if max_bins is not None and len(starts) > max_bins:
        if weight is None:
            mass = np.subtract(np.append(starts[1:], n_present), starts, dtype=float)
        else:
            mass = np.bincount(np.searchsorted(ordered[starts], values), weight)[: len(starts)]
        starts = starts[equal_shares(mass, max_bins)]
    edges = np.append(starts, [n_present, len(values)])
    lowest, highest = ordered[starts], ordered[edges[1:-1] - 1]
    return np.append(lowest, np.inf), np.append(highest, np.inf), np.diff(edges)


def equal_shares(mass: np.ndarray, n_bins: int) -> np.ndarray:
    """Where each bin starts, if all are to hold about the same mass."""
    # A very common value cannot be divided, so must not use up more than one bin's share.
    capped = mass
    for _ in range(10):
        share = capped.sum() / n_bins
        if capped.max() <= share:
            break
        capped = np.minimum(capped, share)
    running = np.cumsum(capped, dtype=float)

    def even_cuts(n_parts: int) -> np.ndarray:
        targets = running[-1] * (np.arange(n_parts) + 1e-9) / n_parts
        return np.unique(np.searchsorted(running, targets))

    # It gets that bin to itself, if there are enough to go round: "zero or not" is often the split.
    common = np.flatnonzero(mass > share)
    walls, n_parts = np.append(common, common[common + 1 < len(mass)] + 1), n_bins
    while n_parts > 0:
        firsts = np.union1d(even_cuts(n_parts), walls)
        if len(firsts) <= n_bins:
            return firsts
        n_parts -= len(firsts) - n_bins
    return even_cuts(n_bins)


@compiled
def find_bins(_: Any, values: np.ndarray, highest: np.ndarray, codes: np.ndarray) -> None:
    """Binary search, a step at a time for all rows: with no `if` to guess, it outruns NumPy's."""
    codes[:] = 0
    missing = len(highest) - 1
    width = 1
    while width < len(highest):
        width *= 2
    while width > 1:  # each step halves a row's range of bins, and adds a binary digit to its code
        for row in range(len(values)):
            top = highest[np.uint64(min(codes[row] * width + width // 2 - 1, missing))]
            codes[row] = 2 * codes[row] + (not values[row] <= top)
        width //= 2
    for row in range(len(values)):
        codes[row] = min(codes[row], missing)  # NaN is above everything


@compiled
def fill_lists(_: Any, bins: Bins) -> None:
    n_rows = bins.codes.shape[1]
    end = np.uint64(0)
    for block in range(len(bins.list_starts)):
        first, stop = bins.first_column[block], bins.first_column[block + 1]
        codes, skipped_bin = bins.codes[first:stop], bins.skipped_bin[first:stop]
        first_slot = bins.first_slot[first:stop]
        for row in range(n_rows):
            bins.list_starts[block, row] = end
            for column in range(len(codes)):
                bins.lists[end] = first_slot[column] - first_slot[0] + codes[column, row]
                end += np.uint64(codes[column, row] != skipped_bin[column])
        bins.list_starts[block, n_rows] = end
