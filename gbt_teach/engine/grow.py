"""Grow one tree from gradients and hessians: always split the leaf that gains most.

The grower never sees a loss. Boosters, forests and AdaBoost differ only in what they hand it.
The arrays that it works in are listed in workspace.py.
"""

from typing import Any

import numpy as np

from gbt_teach.engine import heap
from gbt_teach.engine.bins import Bins
from gbt_teach.engine.borrow import borrow
from gbt_teach.engine.compiler import compiled, inlined, pasted
from gbt_teach.engine.fixed_point import H, Units, count_of, total_size, units_for
from gbt_teach.engine.histogram import add, clear
from gbt_teach.engine.leaves import set_values
from gbt_teach.engine.search import Job, draw_columns, is_pure, keep_best
from gbt_teach.engine.splits import Rules, allowing_for_rounding
from gbt_teach.engine.tasks import FILL, PARTITION, SEARCH, START, SUM_LEAVES, run
from gbt_teach.engine.workspace import NONE, Growth, Limits, Sample, Search, rows_of

WORTH_THREADS = 16_000  # rows, cells or bins: a smaller task is over before they have met


@compiled
def grow(
    _: Any,
    bins: Bins,
    search: Search,
    tree: Growth,
    sample: Sample,
    rules: Rules,
    limits: Limits,
    seed: int,
    n_nodes: int,
    n_threads: int,
    pause_after_cells: int,
) -> tuple[int, bool]:
    """Split leaves, best first. Returns the number of nodes, and whether the tree is finished."""
    bins, search, tree, sample = borrow((bins, search, tree, sample))
    total_abs_g, total_h = total_size(sample.g), total_size(sample.h)
    rules = allowing_for_rounding(rules, total_abs_g, total_h)
    units = units_for(total_abs_g, total_h, len(sample.g))
    state = bins, search, tree, sample, rules, units
    for_all_rows = threads_for(len(sample.rows), n_threads)

    if n_nodes == 0:
        run(START, for_all_rows, job_for(0), state)
        add_root(tree, len(sample.rows), search.root_sums[:for_all_rows], seed)
    cells = 0
    while n_nodes == 0 or (tree.heap[0] > 0 and n_nodes < limits.max_nodes):
        if cells > pause_after_cells:
            return n_nodes, False
        parent, new_leaves = NONE, (0, NONE)
        if n_nodes > 0:
            parent = heap.pop(tree.heap, tree.nodes)
            new_leaves = add_children(tree, units, parent, n_nodes)
            n_rows = tree.nodes[parent]["count"]
            run(PARTITION, threads_for(n_rows, min(n_threads, 2)), job_for(parent), state)
            cells += n_rows * limits.max_features
        n_nodes += 2 if n_nodes else 1
        if tree.spans[new_leaves[0]]["depth"] < limits.max_depth and n_nodes < limits.max_nodes:
            # Only the smaller child's rows need adding up: the larger is the parent minus that.
            for node in new_leaves:
                if node != NONE:
                    job = plan(bins, tree, limits, node, parent, new_leaves[0])
                    find_split(state, limits, job, n_threads)
                    heap.push(tree.heap, tree.nodes, node)

    run(SUM_LEAVES, min(for_all_rows, len(tree.leaf_sums)), job_for(n_nodes), state)
    set_values(tree, n_nodes, rules.reg_lambda)
    return n_nodes, True


@pasted
def find_split(state: Any, limits: Limits, job: Job, n_threads: int) -> None:
    """Store in a new leaf the best split that it could take, if there is one."""
    bins, search, tree, sample, rules, units = state
    rows, n_columns = rows_of(tree, job.node), len(bins.codes)
    hopeless = len(rows) < 2 * rules.min_samples_leaf or is_pure(
        sample, search.classes, rows, rules
    )
    cells = len(rows) * limits.max_features
    if job.n_fillers:  # even if it is hopeless: its sibling needs the histogram
        n_parts = threads_for(cells, n_threads)
        n_fillers = n_parts if len(bins.list_starts) < n_parts else 1
        job = Job(job.node, job.histogram, n_fillers, NONE)
        run(FILL, n_parts, job, state)
    elif hopeless:
        return
    n_parts = threads_for(4 * (cells if job.histogram == NONE else len(bins.lowest)), n_threads)
    # Once, unless `max_features` draws only columns that cannot be cut.
    for n_tried in range(0, n_columns, limits.max_features):
        draw_columns(tree, n_tried, 0 if hopeless else limits.max_features, search.wanted)
        run(SEARCH, n_parts, job, state)
        if hopeless or keep_best(bins, search, tree, rules, units, limits, job.node):
            break
        job = Job(job.node, job.histogram, 0, NONE)


@inlined
def plan(bins: Bins, tree: Growth, limits: Limits, node: int, parent: int, smaller: int) -> Job:
    """Give a new leaf a histogram to fill, or its parent's to subtract from, or none."""
    inherited = NONE if parent == NONE else tree.spans[parent]["histogram"]
    job = job_for(node)
    if node != smaller:
        if inherited != NONE and tree.spans[smaller]["histogram"] != NONE:
            job = Job(node, inherited, 0, tree.spans[smaller]["histogram"])
    # A histogram pays only if there are a few rows for each of its bins.
    elif tree.nodes[max(parent, 0)]["count"] * len(bins.codes) > 2 * len(bins.lowest):
        for histogram in range(len(tree.histogram_owners)):
            owner = tree.histogram_owners[histogram]
            if histogram != inherited and not will_be_subtracted_from(tree, limits, owner):
                job = Job(node, histogram, 1, NONE)
                break
    tree.spans[node]["histogram"] = job.histogram
    if job.histogram != NONE:
        tree.histogram_owners[job.histogram] = node
    return job


@inlined
def will_be_subtracted_from(tree: Growth, limits: Limits, node: int) -> bool:
    is_open = node != NONE and tree.nodes[node]["left"] == node and tree.nodes[node]["gain"] >= 0
    return is_open and tree.spans[node]["depth"] + 1 < limits.max_depth


@inlined
def add_root(tree: Growth, n_rows: int, partial_sums: np.ndarray, seed: int) -> None:
    add_leaf(tree, 0, 0, n_rows, 0)
    clear(tree.sums[0, 0])
    for part in range(len(partial_sums)):
        add(tree.sums[0, 0], partial_sums[part], 1)
    tree.heap[0] = 0
    tree.histogram_owners[:] = NONE
    for column in range(len(tree.columns)):
        tree.columns[column] = column
    tree.random_state[0] = (seed % 2**31 * 1103515245 + 12345) % 2147483646 + 1  # never 0


@inlined
def add_children(tree: Growth, units: Units, parent: int, left: int) -> tuple[int, int]:
    """Give a leaf two children, numbered `left` and `left + 1`. Returns the smaller first."""
    span, sums = tree.spans[parent], tree.sums
    middle = span["start"] + count_of(sums[parent, 1, H], units)
    add_leaf(tree, left, span["start"], middle, span["depth"] + 1)
    add_leaf(tree, left + 1, middle, span["stop"], span["depth"] + 1)
    for part in range(sums.shape[2]):
        sums[left, 0, part] = sums[parent, 1, part]
        sums[left + 1, 0, part] = sums[parent, 0, part] - sums[parent, 1, part]
    tree.nodes[parent]["left"] = left
    return (left, left + 1) if middle - span["start"] <= span["stop"] - middle else (left + 1, left)


@inlined
def add_leaf(tree: Growth, node: int, start: int, stop: int, depth: int) -> None:
    leaf, span = tree.nodes[node], tree.spans[node]
    leaf["left"], leaf["count"], leaf["gain"] = node, stop - start, -1.0
    span["start"], span["stop"], span["depth"], span["histogram"] = start, stop, depth, NONE


@inlined
def job_for(node: int) -> Job:
    return Job(node, NONE, 0, NONE)


@inlined
def threads_for(size: int, n_threads: int) -> int:
    return n_threads if size > WORTH_THREADS else 1
