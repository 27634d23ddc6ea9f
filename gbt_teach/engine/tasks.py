"""The steps of growing a tree that threads can share, and the one loop that shares them out."""

from functools import partial
from typing import Any

import numpy as np
from numba import prange

from gbt_teach.engine.borrow import borrow
from gbt_teach.engine.compiler import apart, pasted
from gbt_teach.engine.fixed_point import quantise
from gbt_teach.engine.histogram import fill_histogram, sum_rows
from gbt_teach.engine.leaves import sum_leaves
from gbt_teach.engine.partition import partition
from gbt_teach.engine.search import Job, search_columns
from gbt_teach.engine.workspace import rows_of, share

START, FILL, SEARCH, PARTITION, SUM_LEAVES = range(5)


@apart
def do_part(task: Any, part: Any, n_parts: Any, job: Job, state: Any) -> None:
    """Do one part of a task. No two parts write to the same place."""
    bins, search, tree, sample, rules, units = state
    bins, search, tree, sample = borrow((bins, search, tree, sample))
    if task == START:
        start, stop = share(len(sample.rows), part, n_parts)
        rows, root_rows = sample.rows[start:stop], tree.rows[0][start:stop]
        for place in range(len(rows)):
            root_rows[place] = rows[place]
        span = slice(np.int64(rows[0]), rows[-1] + 1)  # with any rows between, which is quicker
        quantise(sample.g[span], sample.h[span], units, search.pairs[span])
        sum_rows(search.pairs, search.classes, rows, search.root_sums[part])
    elif task == FILL:  # the parts share out either the rows or the blocks of columns
        rows, filler = rows_of(tree, job.node), part % job.n_fillers
        start, stop = share(len(rows), filler, job.n_fillers)
        histogram = search.histograms[-filler if filler else job.histogram]
        for block in range(part // job.n_fillers, len(bins.list_starts), n_parts // job.n_fillers):
            fill_histogram(bins, block, search.pairs, rows[start:stop], histogram)
    elif task == SEARCH:
        search_columns(bins, search, tree, rules, units, job, part, n_parts)
    elif task == PARTITION:
        partition(bins, tree, job.node, part, n_parts)
    else:
        for chunk in range(part, len(tree.leaf_sums), n_parts):
            sum_leaves(tree, sample, search.classes, job.node, chunk)


@partial(apart, parallel=True)
def on_threads(task, n_parts, job, bins, search, tree, sample, rules, units):  # type: ignore[no-untyped-def]
    for part in prange(n_parts):
        do_part(task, np.int64(part), n_parts, job, (bins, search, tree, sample, rules, units))


@pasted
def run(task: int, n_parts: int, job: Job, state: Any) -> None:
    """Do a task, on as many threads as it has parts."""
    bins, search, tree, sample, rules, units = state
    if n_parts > 1:
        on_threads(np.int64(task), np.int64(n_parts), job, bins, search, tree, sample, rules, units)
    else:
        do_part(np.int64(task), np.int64(0), np.int64(1), job, state)
