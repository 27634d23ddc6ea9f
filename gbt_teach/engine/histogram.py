"""Fill the tables of sums that the scan reads. Most of a fit's time is spent here."""

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inner
from gbt_teach.engine.prefetch import prefetch
from gbt_teach.engine.splits import COUNT, G, H, leaf_value

NO_CLASSES = np.empty(0, np.uint8)
FEW_ROWS = 40
AHEAD = 12  # rows: about as many as are tallied while one is on its way from memory
SPARE = 2  # a histogram's columns are H, G, one that nothing reads, and the count


@inner
def sum_rows(pairs: np.ndarray, classes: np.ndarray, rows: np.ndarray, total: np.ndarray) -> None:
    """The sums of a whole group. `pairs` holds each row's (h, g).

    `classes` is empty, unless there is a G for each class: then a row's g goes to its class's.
    """
    h = g = 0.0
    for row in rows:
        h, g = h + pairs[row, H], g + pairs[row, G]
    total[H], total[G], total[COUNT] = h, g, len(rows)
    if len(classes):
        total[G:COUNT] = 0.0
        for row in rows:
            total[G + classes[row]] += pairs[row, G]


@inner
def tally_column(
    codes: np.ndarray, pairs: np.ndarray, classes: np.ndarray, rows: np.ndarray, table: np.ndarray
) -> None:
    """Add each row to its bin's sums, for one column."""
    for row in rows:
        code, h, g = codes[row], pairs[row, H], pairs[row, G]
        table[code, H] += h
        table[code, G + classes[row] if len(classes) else G] += g
        table[code, COUNT] += 1.0


@inner
def tally_skipping(
    codes: np.ndarray,
    skipped_bin: int,
    pairs: np.ndarray,
    classes: np.ndarray,
    rows: np.ndarray,
    total: np.ndarray,
    table: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Like `tally_column`, but a very common bin, if there is one, gets what the others leave."""
    others = rows
    # Among a few rows, cuts often tie, and the rounding of a subtraction could choose between them.
    if skipped_bin >= 0 and len(rows) > FEW_ROWS:
        n_others = np.uint64(0)
        for row in rows:
            spare[n_others] = row
            n_others += np.uint64(codes[row] != skipped_bin)
        others = spare[:n_others]
    tally_column(codes, pairs, classes, others, table)
    if len(others) < len(rows):
        skipped = table[skipped_bin]
        sum_rows(pairs, classes, others, skipped)
        for part in range(len(total)):
            skipped[part] = total[part] - skipped[part]


@inner
def tally_block(
    bins: Bins,
    block: int | np.int64,
    pairs: np.ndarray,
    rows: np.ndarray,
    total: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Fill a block of columns' tables, laid end to end, and `total`, in one pass over the rows."""
    first, stop = bins.list_column[block], bins.list_column[block + 1]
    tables = histogram[bins.first_slot[first] : bins.first_slot[stop]]
    clear(tables)
    starts = bins.list_starts[block]
    # If no bin is left out, all lists have one length, and need not be looked up.
    width = np.uint64(stop - first if starts[-1] - starts[0] == (stop - first) * len(pairs) else 0)
    lists = bins.lists[starts[0] :] if width else bins.lists
    total_h = total_g = 0.0
    sums = tables.flat  # four to a slot
    scattered = len(rows) > 0 and rows[-1] - rows[0] > max(2 * len(rows), 30_000)
    n_to_fetch = len(rows) - 2 * AHEAD if scattered else 0
    for place in range(len(rows)):
        row = rows[np.uint64(place)]
        if place < n_to_fetch:
            soon = rows[np.uint64(place + AHEAD)]
            start, end = list_span(starts, width, soon)
            prefetch(pairs, 2 * soon)
            prefetch(lists, start)
            prefetch(lists, end)
            if not width:
                prefetch(starts, rows[np.uint64(place + 2 * AHEAD)])
        h, g = pairs[row, H], pairs[row, G]
        total_h, total_g = total_h + h, total_g + g
        start, end = list_span(starts, width, row)
        for entry in range(start, end):
            slot = 4 * np.int64(lists[entry])
            sums[slot + H] += h
            sums[slot + G] += g
            sums[slot + SPARE] += 1.0  # a processor adds four neighbours in one step
            sums[slot + SPARE + 1] += 1.0  # the count
    total[H], total[G], total[COUNT] = total_h, total_g, len(rows)  # the same from every block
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
def list_span(starts: np.ndarray, width: np.uint64, row: np.uint32) -> tuple[np.uint64, np.uint64]:
    """Where a row's list begins and ends."""
    if width:
        return row * width, row * width + width
    return starts[row], starts[row + np.uint64(1)]


@inner
def add_parts(parts: np.ndarray, low: int, sums: np.ndarray) -> None:
    """Add up the sums that were tallied for each part of the rows, from place `low` on."""
    clear(sums)
    for part in range(len(parts)):
        piece = parts[part][low:]
        for place in range(sums.size):
            sums.flat[place] += piece.flat[place]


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
def wipe(table: np.ndarray, occupied: np.ndarray) -> None:
    """Set a table back to zero. If few of its bins are occupied, visit only those."""
    few = len(occupied) * 8 < len(table)
    clear(table[-1:] if few else table)
    for part in range(table.shape[1] if few else 0):
        for code in occupied:
            table[code, part] = 0.0


@inner
def occupied_bins(
    table: np.ndarray, codes: np.ndarray, rows: np.ndarray, order: np.ndarray
) -> np.int64:
    """List in `order` the bins that hold rows, lowest first, and say how many there are."""
    missing = len(table) - 1
    found = np.uint64(0)
    if len(rows) * 12 > len(table):
        for code in range(missing):
            order[found] = code
            found += np.uint64(table[code, COUNT] > 0)
    else:  # a few rows in a long table: sorting them is quicker than walking it
        sort_codes(codes, rows, len(table), order[: len(rows)], order[len(rows) :])
        previous = -1
        for code in order[: len(rows)]:
            order[found] = code
            found += np.uint64(code != previous and code != missing)
            previous = code
    return np.int64(found)


@inner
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
    copy(source, ordered)


@inner
def sort_categories(order: np.ndarray, table: np.ndarray, output: int) -> None:
    """Put bins in order of their leaf value, by insertion: there are 255 at most."""
    for end in range(1, len(order)):
        code, place = order[end], end
        value = leaf_value(table[code, output], table[code, H], 0.0)
        while place > 0:
            before = table[order[place - 1]]
            if leaf_value(before[output], before[H], 0.0) <= value:
                break
            order[place] = order[place - 1]
            place -= 1
        order[place] = code


@inner
def copy(source: np.ndarray, target: np.ndarray) -> None:
    for place in range(len(target)):
        target[place] = source[place]
