"""Find a node's best split: for each column, fill a table of sums and scan it."""

from typing import NamedTuple

import numpy as np
from numba import prange

from gbt_teach.engine.bins import Bins
from gbt_teach.engine.compiler import inner, threaded
from gbt_teach.engine.histogram import (
    add_parts,
    occupied_bins,
    sort_categories,
    subtract,
    sum_rows,
    tally_block,
    tally_skipping,
    wipe,
)
from gbt_teach.engine.linking import link, linked
from gbt_teach.engine.splits import (
    COUNT,
    G,
    H,
    Rules,
    beats,
    first_best,
    leaf_value,
    midpoint,
    scan,
)
from gbt_teach.engine.workspace import NONE, Growth, Limits, Search, is_open, rows_of

CELLS_WORTH_THREADS = 1000
TALLY_PARTS, SEARCH = 0, 1  # the stages of work on a node; only a tall table has the first


class Job(NamedTuple):
    """Where a node's sums come from."""

    histogram: int  # the node's, or NONE if it is to be tallied one column at a time
    count_rows: bool  # fill that histogram from the rows
    sibling: int  # or it is still the parent's, and this one must be taken from it


@inner
def prepare_sums(
    bins: Bins, search: Search, limits: Limits, tree: Growth, node: int, parent: int, sibling: int
) -> Job:
    """Total a new node, and plan its histogram. With a finished `sibling`, it is just the rest."""
    span, histogram = tree.spans[node], NONE if parent == NONE else tree.spans[parent]["histogram"]
    if sibling == NONE:
        n_rows = tree.nodes[node if parent == NONE else parent]["count"]
        # A histogram pays only if there are a few rows for each of its bins.
        if n_rows * len(bins.codes) > 2 * len(bins.lowest):
            span["histogram"] = free_histogram(limits, tree, histogram)
        job = Job(span["histogram"], span["histogram"] != NONE, NONE)
        if not job.count_rows:  # filling a histogram gives the total too
            sum_rows(search.pairs, search.classes, rows_of(tree, node), tree.sums[node])
    else:
        for part in range(tree.sums.shape[1]):
            tree.sums[node, part] = tree.sums[parent, part] - tree.sums[sibling, part]
        if tree.spans[sibling]["histogram"] != NONE:
            span["histogram"] = histogram
        to_subtract = NONE if histogram == NONE else tree.spans[sibling]["histogram"]
        job = Job(span["histogram"], False, to_subtract)
    if job.histogram != NONE:
        tree.histogram_owners[job.histogram] = node
    return job


@inner
def free_histogram(limits: Limits, tree: Growth, reserved: int) -> int:
    """A histogram that no future child will subtract from, or NONE."""
    for histogram, owner in enumerate(tree.histogram_owners):
        if histogram != reserved and (
            owner == NONE
            or not is_open(tree, owner)
            or tree.spans[owner]["depth"] + 1 == limits.max_depth
        ):
            return histogram
    return NONE


@inner
def find_split(
    bins: Bins,
    search: Search,
    rules: Rules,
    limits: Limits,
    tree: Growth,
    node: int,
    parent: int,
    sibling: int,
) -> None:
    """Store in a new leaf the best split that it could take, if there is one."""
    job = prepare_sums(bins, search, limits, tree, node, parent, sibling)
    rows, total = rows_of(tree, node), tree.sums[node]
    hopeless = len(rows) < 2 * rules.min_samples_leaf or is_pure(search, rows, rules)
    if hopeless and not job.count_rows:  # otherwise its sibling needs the histogram
        return
    # Once, unless `max_features` draws only columns that cannot be cut.
    for n_tried in range(0, len(bins.codes), limits.max_features):
        draw_columns(tree, n_tried, 0 if hopeless else limits.max_features, search.wanted)
        for stage in range(TALLY_PARTS if job.count_rows and bins.tall else SEARCH, SEARCH + 1):
            if limits.threaded and len(rows) * limits.max_features > CELLS_WORTH_THREADS:
                search_on_threads(stage, bins, search, rules, job, rows, total)
            else:
                for block in range(len(search.tables)):
                    search_block(block, stage, bins, search, rules, job, rows, total)
        if hopeless or keep_best(bins, search, rules, limits, tree, node):
            break
        job = Job(job.histogram, False, NONE)


@threaded
def search_on_threads(
    stage: int,
    bins: Bins,
    search: Search,
    rules: Rules,
    job: Job,
    rows: np.ndarray,
    total: np.ndarray,
) -> None:
    """No two threads write to one sum, so each is added in the same order as on one."""
    for block in prange(len(search.tables)):
        search_block(np.int64(block), stage, bins, search, rules, job, rows, total)


@linked
def search_block(
    block: int | np.int64,
    stage: int,
    bins: Bins,
    search: Search,
    rules: Rules,
    job: Job,
    rows: np.ndarray,
    total: np.ndarray,
) -> None:
    """Find the best cut of each wanted column in one block."""
    pairs, parts = search.pairs, search.parts
    if stage == TALLY_PARTS:
        for part in range(block, len(parts), len(search.tables)):
            some = rows[part * len(rows) // len(parts) : (part + 1) * len(rows) // len(parts)]
            for list_block in range(len(bins.list_starts)):
                tally_block(bins, list_block, pairs, some, parts[part, -1], parts[part])
        return

    first, stop = bins.first_column[block], bins.first_column[block + 1]
    low, high = bins.first_slot[first], bins.first_slot[stop]
    if job.count_rows and bins.tall:
        add_parts(parts, low, search.histograms[job.histogram][low:high])
        h = g = 0.0
        for part in range(len(parts)):
            h, g = h + parts[part, -1, H], g + parts[part, -1, G]
        total[H], total[G], total[COUNT] = h, g, len(rows)
    elif job.count_rows:
        tally_block(bins, block, pairs, rows, total, search.histograms[job.histogram])
    elif job.sibling != NONE:
        own, sibling = search.histograms[job.histogram], search.histograms[job.sibling]
        subtract(own[low:high], sibling[low:high])

    for column in range(first, stop):
        if not search.wanted[column]:
            continue
        best = search.best_cuts[column]
        best["gain"] = -np.inf
        low, high = bins.first_slot[column], bins.first_slot[column + 1]
        if job.histogram == NONE:
            table = search.tables[block][: high - low]
            skipped, spare = bins.skipped_bin[column], search.spare_rows[block]
            tally_skipping(
                bins.codes[column], skipped, pairs, search.classes, rows, total, table, spare
            )
        else:
            table = search.histograms[job.histogram][low:high]
        n_occupied = occupied_bins(table, bins.codes[column], rows, search.orders[block])
        order, gains = search.orders[block][:n_occupied], search.gains[block][:n_occupied]

        # Numbers have one order. Categories are put in order of leaf value, for each class in turn.
        n_orders = len(total) - 2 if bins.categorical[column] else 1
        has_gaps = table[-1, COUNT] > 0
        for output in range(G, G + n_orders * (n_occupied + has_gaps > 1)):
            if bins.categorical[column]:
                sort_categories(order, table, output)
            for side in range(2 if has_gaps else 1):
                scan(table, order, total, side == 1, rules, gains)
                cut = first_best(gains, total[H], rules)
                if beats(gains[cut], best["gain"], total[H], rules):
                    best["gain"] = gains[cut]
                    record_cut(bins, search, column, table, order, cut, side == 1, total)

        if job.histogram == NONE:
            wipe(table, order)


def link_search(bins: Bins, search: Search, rules: Rules, tree: Growth) -> None:
    """Have `search_block` ready for the types of this workspace. `grow` cannot load without it."""
    job = Job(NONE, False, NONE)
    link(search_block, 0, SEARCH, bins, search, rules, job, tree.rows[0], tree.sums[0])


@inner
def record_cut(
    bins: Bins,
    search: Search,
    column: int,
    table: np.ndarray,
    order: np.ndarray,
    cut: int,
    missing_left: bool,
    total: np.ndarray,
) -> None:
    """Put a cut of the table in terms of the column's own values."""
    left_h, n_left = 0.0, table[-1, COUNT] * missing_left
    for code in order[: cut + 1]:
        left_h, n_left = left_h + table[code, H], n_left + table[code, COUNT]
    if table[-1, COUNT] == 0:  # nothing to learn from: missing values will follow the crowd
        missing_left = left_h > total[H] * (0.5 + 1e-12)
    best, slot = search.best_cuts[column], bins.first_slot[column]
    best["missing_left"], best["last_bin"], best["n_left"] = missing_left, order[cut], n_left
    if bins.categorical[column]:
        best["threshold"] = np.nan
        search.left_categories[column][:] = missing_left  # for categories not in this node
        for place in range(len(order)):
            search.left_categories[column, int(bins.lowest[slot + order[place]])] = place <= cut
    else:
        above = bins.lowest[slot + order[cut + 1]] if cut + 1 < len(order) else np.inf
        best["threshold"] = midpoint(bins.highest[slot + order[cut]], above)


@inner
def keep_best(
    bins: Bins, search: Search, rules: Rules, limits: Limits, tree: Growth, node: int
) -> bool:
    """Store the best column's cut in the node. Returns False if no column could be cut."""
    h = tree.sums[node, H]
    column, gain = 0, -np.inf
    for rival, wanted in enumerate(search.wanted):
        if wanted and beats(search.best_cuts[rival]["gain"], gain, h, rules):
            column, gain = rival, search.best_cuts[rival]["gain"]
    cut, split = search.best_cuts[column], tree.nodes[node]
    if gain > -np.inf and (beats(gain, 0.0, h, rules) or not limits.needs_gain):
        split["gain"], split["column"] = max(gain, 0.0), column
        split["threshold"], split["missing_left"] = cut["threshold"], cut["missing_left"]
        split["categorical"] = bins.categorical[column]
        tree.spans[node]["last_bin"], tree.spans[node]["n_left"] = cut["last_bin"], cut["n_left"]
        for category in range(tree.left_categories.shape[1]):
            tree.left_categories[node, category] = search.left_categories[column, category]
    return gain > -np.inf


@inner
def is_pure(search: Search, rows: np.ndarray, rules: Rules) -> bool:
    """Do all the rows want the same value? Then no split can help."""
    pairs, classes = search.pairs, search.classes
    first = leaf_value(pairs[rows[0], G], pairs[rows[0], H], 0.0)
    for row in rows:
        if abs(leaf_value(pairs[row, G], pairs[row, H], 0.0) - first) > rules.noise:
            return False
        if len(classes) and classes[row] != classes[rows[0]]:
            return False
    return True


@inner
def draw_columns(tree: Growth, n_tried: int, how_many: int, wanted: np.ndarray) -> None:
    """Deal the next few columns from the deck, shuffling only as far as that needs."""
    deck = tree.columns
    wanted[:] = False
    for place in range(n_tried, min(n_tried + how_many, len(deck))):
        if how_many < len(deck):
            tree.random_state[0] = tree.random_state[0] * 48271 % 2147483647  # Park and Miller's
            other = place + (tree.random_state[0] * (len(deck) - place) >> 31)
            deck[place], deck[other] = deck[other], deck[place]
        wanted[deck[place]] = True
