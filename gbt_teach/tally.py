"""Fill the tables of sums that the scan reads. Most of a fit's time is spent here."""

import numpy as np

from gbt_teach.bins import Bins
from gbt_teach.compiler import inner
from gbt_teach.splits import COUNT, G, H, leaf_value


@inner
def sum_rows(pairs: np.ndarray, rows: np.ndarray, total: np.ndarray) -> None:
    """The sums of a whole group. `pairs` holds each row's (h, g)."""
    for output in range(G, pairs.shape[1]):
        h = g = 0.0
        for row in rows:
            h, g = h + pairs[row, H], g + pairs[row, output]
        total[H], total[output], total[COUNT] = h, g, len(rows)


@inner
def tally_column(codes: np.ndarray, pairs: np.ndarray, rows: np.ndarray, table: np.ndarray) -> None:
    """Add each row to its bin's sums, for one column."""
    for row in rows:
        code = codes[row]
        table[code, COUNT] += 1.0
        table[code, H] += pairs[row, H]
        table[code, G] += pairs[row, G]
    if pairs.shape[1] > G + 1:  # the other classes
        for row in rows:
            sums, pair = table[codes[row]], pairs[row]
            for output in range(G + 1, len(pair)):
                sums[output] += pair[output]


@inner
def tally_block(
    bins: Bins,
    block: int | np.int64,
    pairs: np.ndarray,
    rows: np.ndarray,
    total: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Fill the tables of a block of columns, laid end to end, in one pass over the rows."""
    first, stop = bins.first_column[block], bins.first_column[block + 1]
    tables = histogram[bins.first_slot[first] : bins.first_slot[stop]]
    clear(tables)
    starts, ends = bins.list_starts[block], bins.list_starts[block, 1:]
    for row in rows:
        h, g = pairs[row, H], pairs[row, G]
        for place in range(starts[row], ends[row]):
            slot = bins.lists[place]
            tables[slot, H] += h
            tables[slot, G] += g
            # The count is kept twice, because a processor adds four neighbours in one step.
            tables[slot, 2] += 1.0
            tables[slot, 3] += 1.0
    # The bin that was left out holds whatever the others do not.
    for column in range(first, stop):
        if bins.skipped_bin[column] >= 0:
            table = histogram[bins.first_slot[column] : bins.first_slot[column + 1]]
            h, g, count = total[H], total[G], total[COUNT]
            for code in range(len(table)):
                h, g, count = h - table[code, H], g - table[code, G], count - table[code, COUNT]
            skipped = table[bins.skipped_bin[column]]
            skipped[H], skipped[G], skipped[COUNT] = h, g, count


@inner
def subtract(parent: np.ndarray, child: np.ndarray) -> None:
    """Turn a parent's sums into those of its other child, without visiting a row."""
    for place in range(parent.size):
        parent.flat[place] -= child.flat[place]


@inner
def clear(sums: np.ndarray) -> None:
    for place in range(sums.size):
        sums.flat[place] = 0.0


@inner
def occupied_bins(
    table: np.ndarray, codes: np.ndarray, rows: np.ndarray, order: np.ndarray
) -> np.int64:
    """List in `order` the bins that hold rows, lowest first, and say how many there are."""
    missing = len(table) - 1
    found = np.uint64(0)
    if len(rows) * 32 > len(table):
        for code in range(missing):
            order[found] = code
            found += np.uint64(table[code, COUNT] > 0)
    else:  # a few rows in a long table: sorting them is quicker than walking it
        for place in range(len(rows)):
            order[place] = codes[rows[place]]
        sort(order[: len(rows)], table, -1)
        previous = -1
        for code in order[: len(rows)]:
            order[found] = code
            found += np.uint64(code != previous and code != missing)
            previous = code
    return np.int64(found)


@inner
def sort(order: np.ndarray, table: np.ndarray, output: int) -> None:
    """Shell-sort bins by their leaf value for `output`, or by their number if that is -1."""
    gap = 1
    while gap < len(order) // 3:
        gap = 3 * gap + 1
    while gap > 0:
        for end in range(gap, len(order)):
            code, place = order[end], end
            key = _sort_key(code, table, output)
            while place >= gap and _sort_key(order[place - gap], table, output) > key:
                order[place] = order[place - gap]
                place -= gap
            order[place] = code
        gap //= 3


@inner
def _sort_key(code: int, table: np.ndarray, output: int) -> float:
    return float(code) if output < 0 else leaf_value(table[code, output], table[code, H], 0.0)
