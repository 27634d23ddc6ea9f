"""Find a node's best split: for each column, fill a table of sums and scan it."""

from typing import NamedTuple

import numpy as np

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.fixed_point import G, H, Units, h_of
from gbt_teach.engine.histogram import add, fill_column, fill_skipped_bin, occupied_bins, wipe
from gbt_teach.engine.splits import (
    FREE_CATEGORIES,
    Rules,
    beats,
    can_be_leaf,
    gain_by_luck,
    highest,
    leaf_value,
    midpoint,
    scan,
)
from gbt_teach.engine.workspace import NONE, Growth, Limits, Sample, Search, rows_of, share


class Job(NamedTuple):
    """A node to work on, and where its sums come from."""

    node: int
    histogram: int  # or NONE, if it is to be summed one column at a time
    n_fillers: int  # how many threads fill a part of that histogram from the rows
    sibling: int  # or it is still the parent's, and this histogram must be taken from it


@inlined
def search_columns(
    bins: Bins,
    search: Search,
    tree: Growth,
    rules: Rules,
    units: Units,
    job: Job,
    part: int,
    n_parts: int,
) -> None:
    """Find the best cut of each wanted column in one thread's share."""
    rows, total = rows_of(tree, job.node), tree.sums[job.node, 0]
    pairs, classes, left = search.pairs, search.classes, search.left[part]
    total_h = h_of(total[H], units)
    first, stop = share(len(bins.codes), part, n_parts)
    leader = -np.inf  # a column that gains no more than an earlier one needs no closer look
    for column in range(first, stop):
        if job.histogram == NONE and not search.wanted[column]:
            continue
        low, high = bins.first_slot[column], bins.first_slot[column + 1]
        codes, skipped, wanted = bins.codes[column], bins.skipped_bin[column], search.wanted[column]
        if job.histogram != NONE:
            table = search.histograms[job.histogram][low:high]
            for filler in range(1, job.n_fillers):
                add(table, search.histograms[-filler][low:high], 1)
            if job.n_fillers and skipped >= 0:
                fill_skipped_bin(table, skipped, total)
            if job.sibling != NONE:
                add(table, search.histograms[job.sibling][low:high], -1)
        else:
            table = search.tables[part][: high - low]
        best = search.best_cuts[column]
        best["gain"], luck = -np.inf, 0.0
        # One side of any cut lacks the commonest bin, so the other bins must suffice for a leaf.
        rest = total[H] - (table[skipped, H] if skipped >= 0 else 0)
        if not (wanted and can_be_leaf(rest, rules, units)):
            continue
        if job.histogram == NONE:
            fill_column(codes, pairs, classes, rows, table)
        n_occupied = occupied_bins(table, codes, rows, search.orders[part])
        order, gains = search.orders[part][:n_occupied], search.gains[part][:n_occupied]
        categorical, has_gaps = bins.categorical[column], table[-1, H] > 0
        if categorical and n_occupied > FREE_CATEGORIES:
            luck = gain_by_luck(n_occupied, pairs, classes, rows, total, units)

        # Numbers have one order. Categories are put in order of leaf value, for each class in turn.
        n_orders = len(total) - G if categorical else 1
        rival = -np.inf if categorical or has_gaps else leader  # ties between scans need them all
        for output in range(G, G + n_orders * (n_occupied + has_gaps > 1)):
            if categorical:
                sort_categories(order, table, output, units, gains)
            for side in range(2 if has_gaps else 1):
                if not scan(table, order, total, side == 1, rules, units, left, gains, rival):
                    continue
                top = highest(gains)
                if (luck == 0 or top > luck) and beats(top - luck, best["gain"], total_h, rules):
                    best["gain"], leader, cut = top - luck, max(leader, top - luck), 0
                    while beats(top, gains[cut], total_h, rules):  # of ties, take the first
                        cut += 1
                    record_cut(bins, search, column, table, order, cut, side == 1, total, units)

        if job.histogram == NONE:
            wipe(table, order)


@inlined
def sort_categories(
    order: np.ndarray, table: np.ndarray, output: int, units: Units, values: np.ndarray
) -> None:
    """Put bins in order of their leaf value, by insertion: there are 255 at most."""
    for end in range(len(order)):
        code, place = order[end], end
        value = leaf_value(table[code, output] * units.g, h_of(table[code, H], units), 0.0)
        while place > 0 and values[place - 1] > value:
            order[place], values[place] = order[place - 1], values[place - 1]
            place -= 1
        order[place], values[place] = code, value


@inlined
def record_cut(
    bins: Bins,
    search: Search,
    column: int,
    table: np.ndarray,
    order: np.ndarray,
    cut: int,
    missing_left: bool,
    total: np.ndarray,
    units: Units,
) -> None:
    """Put a cut of the table in terms of the column's own values."""
    for part in range(len(total)):
        left = table[-1, part] * missing_left
        for place in range(cut + 1):
            left += table[order[place], part]
        search.left_sums[column, part] = left
    if table[-1, H] == 0:  # with no missing value to learn from, they go to the heavier side
        left_h = h_of(search.left_sums[column, H], units)
        missing_left = left_h > h_of(total[H], units) * (0.5 + 1e-12)
    best, slot = search.best_cuts[column], bins.first_slot[column]
    best["missing_left"], best["last_bin"] = missing_left, order[cut]
    if bins.categorical[column]:
        best["threshold"] = np.nan
        search.left_categories[column][:] = missing_left  # for categories not in this node
        for place in range(len(order)):
            search.left_categories[column, int(bins.lowest[slot + order[place]])] = place <= cut
    else:
        above = bins.lowest[slot + order[cut + 1]] if cut + 1 < len(order) else np.inf
        best["threshold"] = midpoint(bins.highest[slot + order[cut]], above)


@inlined
def keep_best(
    bins: Bins, search: Search, tree: Growth, rules: Rules, units: Units, limits: Limits, node: int
) -> bool:
    """Store the best column's cut in the node. Returns False if no column could be cut."""
    h = h_of(tree.sums[node, 0, H], units)
    column, gain = 0, -np.inf
    for rival in range(len(search.wanted)):
        if search.wanted[rival] and beats(search.best_cuts[rival]["gain"], gain, h, rules):
            column, gain = rival, search.best_cuts[rival]["gain"]
    cut, split = search.best_cuts[column], tree.nodes[node]
    if gain > -np.inf and (beats(gain, 0.0, h, rules) or not limits.needs_gain):
        split["gain"], split["column"] = max(gain, 0.0), column
        split["threshold"], split["missing_left"] = cut["threshold"], cut["missing_left"]
        split["categorical"], tree.spans[node]["last_bin"] = (
            bins.categorical[column],
            cut["last_bin"],
        )
        for part in range(tree.sums.shape[2]):
            tree.sums[node, 1, part] = search.left_sums[column, part]
        for category in range(tree.left_categories.shape[1]):
            tree.left_categories[node, category] = search.left_categories[column, category]
    return gain > -np.inf


@inlined
def is_pure(sample: Sample, classes: np.ndarray, rows: np.ndarray, rules: Rules) -> bool:
    """Do all the rows want the same value? Then no split can help."""
    first = leaf_value(sample.g[rows[0]], sample.h[rows[0]], 0.0)
    for row in rows:
        if abs(leaf_value(sample.g[row], sample.h[row], 0.0) - first) > rules.noise:
            return False
        if len(classes) and classes[row] != classes[rows[0]]:
            return False
    return True


@inlined
def draw_columns(tree: Growth, n_tried: int, how_many: int, wanted: np.ndarray) -> None:
    """Draw the next few columns, shuffling only as far as that needs."""
    columns = tree.columns
    wanted[:] = False
    for place in range(n_tried, min(n_tried + how_many, len(columns))):
        if how_many < len(columns):
            tree.random_state[0] = tree.random_state[0] * 48271 % 2147483647  # Park and Miller's
            other = place + (tree.random_state[0] * (len(columns) - place) >> 31)
            columns[place], columns[other] = columns[other], columns[place]
        wanted[columns[place]] = True
