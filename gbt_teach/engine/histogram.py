"""Fill the tables of sums that the scan reads. Most of a fit's time is spent here.

A node gets a histogram, with every column's table end to end, if it has rows enough and no column
has too many bins. Otherwise its columns are summed one at a time.
"""

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.fixed_point import G, H
from gbt_teach.engine.prefetch import prefetch

FEW_ROWS = 40
ENTRIES_IN_A_LINE = 32  # memory is fetched 64 bytes at a time
AHEAD = 24  # rows: about as many as are added while one is on its way from memory


@inlined
def fill_histogram(
    bins: Bins, block: int, pairs: np.ndarray, rows: np.ndarray, histogram: np.ndarray
) -> None:
    """Fill the tables of a block of columns, but for their skipped bins, in one pass."""
    first, stop = bins.first_column[block], bins.first_column[block + 1]
    tables = histogram[bins.first_slot[first] : bins.first_slot[stop]]
    clear(tables)
    starts, sums, flat_pairs = bins.list_starts[block], tables.flat, pairs.flat
    # If no bin is skipped, all lists have one length, and need not be looked up.
    width = np.uint64(stop - first if starts[-1] - starts[0] == (stop - first) * len(pairs) else 0)
    lists = bins.lists[starts[0] :] if width else bins.lists
    # The larger the table and the fewer of its rows are here, the less the cache can help.
    scattered = len(rows) / len(pairs) < min(0.6, len(bins.lists) / 12e6)
    n_to_fetch = len(rows) - 2 * AHEAD if scattered else 0
    for position in range(len(rows)):
        if position < n_to_fetch:
            soon = rows[np.uint64(position + AHEAD)]
            start, end = list_span(starts, width, soon)
            prefetch(pairs, 2 * np.int64(soon))
            for entry in range(np.int64(start), np.int64(end), ENTRIES_IN_A_LINE):
                prefetch(lists, entry)
            prefetch(lists, np.int64(end))
            if not width:
                prefetch(starts, np.int64(rows[np.uint64(position + 2 * AHEAD)]))
        row = rows[np.uint64(position)]
        h, g = flat_pairs[2 * np.int64(row) + H], flat_pairs[2 * np.int64(row) + G]
        start, end = list_span(starts, width, row)
        for at in range(start, end):
            place = 2 * np.int64(lists[at])
            sums[place + H] += h
            sums[place + G] += g


@inlined
def list_span(starts: np.ndarray, width: np.uint64, row: np.uint32) -> tuple[np.uint64, np.uint64]:
    """Where a row's list begins and ends."""
    if width:
        return row * width, row * width + width
    return starts[row], starts[row + np.uint64(1)]


@inlined
def fill_skipped_bin(table: np.ndarray, skipped_bin: int, total: np.ndarray) -> None:
    """The bin that was left out holds whatever the others do not."""
    h, g = total[H], total[G]
    for code in range(len(table)):
        h, g = h - table.flat[2 * code + H], g - table.flat[2 * code + G]
    table[skipped_bin, H], table[skipped_bin, G] = h, g


@inlined
def fill_column(
    codes: np.ndarray, pairs: np.ndarray, classes: np.ndarray, rows: np.ndarray, table: np.ndarray
) -> None:
    """Add each row to its bin's sums, for one column."""
    for row in rows:
        code, h, g = codes[row], pairs[row, H], pairs[row, G]
        table[code, H] += h
        table[code, output_of(classes, row)] += g


@inlined
def sum_rows(pairs: np.ndarray, classes: np.ndarray, rows: np.ndarray, total: np.ndarray) -> None:
    """The sums of a whole group."""
    h = 0
    clear(total)
    for row in rows:
        h += pairs[row, H]
        total[output_of(classes, row)] += pairs[row, G]
    total[H] = h


@inlined
def output_of(classes: np.ndarray, row: int) -> np.uint64:
    """Which G a row's g belongs to. `classes` is empty, unless there is one for each class."""
    return np.uint64(G + classes[row] if len(classes) else G)


@inlined
def add(sums: np.ndarray, other: np.ndarray, sign: int) -> None:
    for place in range(sums.size):
        sums.flat[place] += sign * other.flat[place]


@inlined
def clear(sums: np.ndarray) -> None:
    for place in range(sums.size):
        sums.flat[place] = 0


@inlined
def wipe(table: np.ndarray, occupied: np.ndarray) -> None:
    """Set a table back to zero. If few of its bins are occupied, visit only those."""
    few = len(occupied) * 8 < len(table)
    clear(table[-1:] if few else table)
    for part in range(table.shape[1] if few else 0):
        for code in occupied:
            table[code, part] = 0


@inlined
def occupied_bins(
    table: np.ndarray, codes: np.ndarray, rows: np.ndarray, order: np.ndarray
) -> np.int64:
    """List in `order` the bins that hold rows, lowest first, and say how many there are."""
    missing = len(table) - 1
    found = np.uint64(0)
    if len(rows) * 12 > len(table):
        for code in range(missing):
            order[found] = code
            found += np.uint64(table[code, H] > 0)
    else:  # a few rows in a long table: sorting them is quicker than walking it
        sort_codes(codes, rows, len(table), order[: len(rows)], order[len(rows) :])
        previous = -1
        for code in order[: len(rows)]:
            order[found] = code
            found += np.uint64(code != previous and code != missing)
            previous = code
    return np.int64(found)


@inlined
def sort_codes(
    codes: np.ndarray, rows: np.ndarray, n_bins: int, ordered: np.ndarray, spare: np.ndarray
) -> None:
    """Put the rows' codes in order, without the comparisons that a processor guesses wrongly."""
    n = len(rows)
    source, target, starts = spare[:n], ordered, spare[n:]
    for place in range(n):
        source[place] = codes[rows[place]]
    if n <= FEW_ROWS:  # a code's place is the number of codes before it
        for place in range(n):
            code, before = source[place], 0
            for other in range(n):
                before += source[other] < np.uint32(code + (other < place))
            ordered[before] = code
        return
    shift = 0
    while n_bins >> shift:  # radix sort: deal into 256 piles by each byte in turn, lowest first
        starts[:257] = 0
        for code in source:
            starts[(code >> shift & 255) + 1] += 1
        for pile in range(256):
            starts[pile + 1] += starts[pile]
        for code in source:
            pile = code >> shift & 255
            target[starts[pile]] = code
            starts[pile] += 1
        source, target, shift = target, source, shift + 8
    for place in range(n):
        ordered[place] = source[place]
