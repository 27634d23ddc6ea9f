"""The rows that the grower gives to each node are the rows that the finished tree sends there."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from gbt_teach.engine.grow import WORTH_THREADS
from gbt_teach.engine.grower import Grower
from gbt_teach.features import Features


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("max_bins", [None, 255])
@settings(max_examples=15)
@given(
    seed=st.integers(0, 2**32 - 1),
    gamma=st.sampled_from([0.0, 8.0]),
    share=st.sampled_from([1.0, 0.6]),
    n_classes=st.sampled_from([1, 3]),
)
def test_every_row_is_given_to_the_leaf_that_it_walks_to(
    n_threads, max_bins, seed, gamma, share, n_classes
):
    random = np.random.default_rng(seed)
    n_rows = 3 * WORTH_THREADS + seed % 2
    X = pd.DataFrame(
        {
            "gaps": np.where(random.random(n_rows) < 0.2, np.nan, random.random(n_rows)),
            "mostly zero": random.integers(0, 99, n_rows) * (random.random(n_rows) < 0.3),
            "mostly missing": np.where(random.random(n_rows) < 0.7, np.nan, random.random(n_rows)),
            "colour": random.choice(["red", "green", "blue", None], n_rows),
        }
    )
    features = Features.learn(X)
    numbers, h = features.encode(X), random.uniform(0.1, 1, n_rows)
    g = random.normal(size=n_rows) + np.nan_to_num(np.sin(3 * numbers), nan=seed % 3).sum(axis=1)
    classes, rows = random.integers(0, n_classes, n_rows), np.flatnonzero(h < 0.1 + 0.9 * share)
    grower = Grower(
        features,
        numbers,
        np.ones(n_rows),
        classes=classes if n_classes > 1 else None,
        max_depth=7,
        max_bins=max_bins,
        gamma=gamma,
    )
    grower.trial.n_threads = n_threads
    grower.trial.run = lambda job: job(n_threads)  # left to itself, it goes by the clock
    tree, leaves = grower.grow(g, h, rows)

    assert_array_equal(leaves[rows], tree.apply(X)[rows])
    size, leaf = len(tree.nodes), tree.leaves
    assert_array_equal(np.bincount(leaves[rows], minlength=size)[leaf], tree.count[leaf])
    sum_g = np.bincount(leaves[rows], g[rows], size)[leaf]
    sum_h = np.bincount(leaves[rows], h[rows], size)[leaf]
    assert_allclose(tree.value.reshape(size, -1).sum(axis=1)[leaf], -sum_g / sum_h, atol=1e-9)
