"""The split search against brute force, by every route that fills its table."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample

from gbt_teach import GradientBoostingRegressor
from gbt_teach.candidates import split_candidates
from gbt_teach.engine.bins import bin_edges
from gbt_teach.engine.grower import Grower
from gbt_teach.features import Features

seeds = st.integers(0, 2**32 - 1)


def textbook_gain(g, h, left, reg_lambda):
    def score(rows):
        return g[rows].sum() ** 2 / (h[rows].sum() + reg_lambda)

    return score(left) + score(~left) - score(left | ~left)


def best_by_brute_force(x, categorical, g, h, reg_lambda, min_rows=1):
    gap, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    if categorical:
        sides = [
            np.isin(x, values[list(pick)]) for pick in product([False, True], repeat=len(values))
        ]
    else:
        sides = [x <= value for value in values]
    sides += [left | gap for left in sides]
    allowed = [left for left in sides if min(left.sum(), (~left).sum()) >= min_rows]
    return max((textbook_gain(g, h, left, reg_lambda) for left in allowed), default=-np.inf)


@given(seeds, st.sampled_from([0.0, 2.0]), st.sampled_from([30, 400]), st.booleans())
def test_every_node_takes_the_best_split_there_is(seed, reg_lambda, n_rows, long_column):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "few values": random.integers(0, 6, n_rows),
            "mostly zero": random.integers(0, 9, n_rows) * (random.random(n_rows) < 0.3),
            "mostly missing": np.where(random.random(n_rows) < 0.7, np.nan, random.random(n_rows)),
            "colour": random.choice(["red", "green", "blue", "pink", "grey", None], n_rows),
            "many values": random.integers(0, 5000 if long_column else 20, n_rows),
        }
    )
    features = Features.learn(X)
    numbers, g, h = features.encode(X), random.normal(size=n_rows), random.uniform(0.1, 1, n_rows)
    grower = Grower(
        features, numbers, np.ones(n_rows), max_depth=4, reg_lambda=reg_lambda, needs_gain=True
    )
    tree, leaves = grower.grow(g, h)
    assert_array_equal(leaves, tree.apply(X))
    paths = {leaf: tree.path(leaf) for leaf in tree.leaves}
    reaches = [np.array([n in paths[leaf] for leaf in leaves]) for n in range(len(tree.nodes))]
    for node, rows in enumerate(reaches):
        assert tree.count[node] == rows.sum()
        assert tree.value[node] == pytest.approx(-g[rows].sum() / (h[rows].sum() + reg_lambda))
        if len(tree.path(node)) <= 4:
            best = max(
                best_by_brute_force(x, name == "colour", g[rows], h[rows], reg_lambda)
                for name, x in zip(X, numbers[rows].T, strict=True)
            )
            assert tree.gain[node] == pytest.approx(max(best, 0), abs=1e-9)
        if not tree.is_leaf[node]:
            left = reaches[tree.left[node]][rows]
            assert tree.gain[node] == pytest.approx(
                textbook_gain(g[rows], h[rows], left, reg_lambda)
            )


@given(seeds, st.sampled_from([0.0, 3.0]))
def test_candidates_hold_the_textbook_gain_of_each_cut(seed, reg_lambda):
    random = np.random.default_rng(seed)
    x = np.append(random.integers(0, 8, 20), [0, 9, np.nan])
    r, h = random.normal(size=23), random.uniform(0.1, 1, 23)
    cuts = split_candidates(x, r, h, reg_lambda=reg_lambda)
    assert len(cuts) == 2 * len(np.unique(x[:-1])) - 1
    for cut in cuts.itertuples():
        left = (x <= cut.threshold) | (np.isnan(x) & cut.missing_left)
        assert cut.n_left == left.sum()
        assert cut.gain == pytest.approx(textbook_gain(r, h, left, reg_lambda))
        assert cut.right_value == pytest.approx(r[~left].sum() / (h[~left].sum() + reg_lambda))


def first_tree(X, y, **settings):
    return GradientBoostingRegressor(n_estimators=1, **settings).fit(X, y).trees_[0][0]


def test_a_tie_goes_to_the_lowest_column_then_the_lowest_threshold():
    tree = first_tree([[1, 4], [2, 3], [3, 2], [4, 1]], [0.1, 0.7, 0.7, 0.1], max_depth=1)
    assert (tree.feature[0], tree.threshold[0]) == (0, 1.5)


def test_a_split_that_gains_nothing_is_taken_so_that_xor_can_be_learnt():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    assert_allclose(first_tree(X, y).predict(X), [-0.5, 0.5, 0.5, -0.5])
    assert GradientBoostingRegressor(method="newton").fit(X, y).n_estimators_ == 0


@pytest.mark.parametrize("pair", [(1.0, np.nextafter(1, 2)), (-1.7e308, 1.7e308), (0.0, 5e-324)])
def test_neighbouring_floats_are_told_apart(pair):
    X = np.reshape(pair, (2, 1))
    assert_allclose(first_tree(X, [0, 2]).predict(X), [-1, 1])


def test_missing_values_go_where_they_fit_or_else_with_the_crowd():
    X = [[1], [2], [3], [4], [5], [np.nan]]
    assert first_tree(X, [0, 0, 9, 9, 9, 0], max_depth=1).missing_left[0]
    assert not first_tree(X, [0, 0, 0, 9, 9, 9], max_depth=1).missing_left[0]
    assert first_tree(X[:5], [0, 0, 0, 9, 9], max_depth=1).missing_left[0]
    assert not first_tree(X[:5], [0, 0, 9, 9, 9], max_depth=1).missing_left[0]
    assert first_tree(X, [0, 0, 0, 0, 0, 9]).question(0) == "x0 is not missing"


def test_an_unseen_category_goes_where_missing_values_go():
    X = pd.DataFrame({"pet": ["cat", "cat", "cat", "dog", None]})
    tree = first_tree(X, [0, 0, 0, 5, 5], max_depth=1)
    assert tree.question(0) == "pet is cat"
    assert_allclose(tree.predict(pd.DataFrame({"pet": ["eel", None, "cat"]})), [3, 3, -2])


def test_enough_bins_give_the_exact_model_and_few_bins_give_few_thresholds():
    X, y = sample(n_rows=2000, levels=64)
    exact, binned, coarse = (GradientBoostingRegressor(max_bins=b).fit(X, y) for b in (None, 64, 4))
    assert_array_equal(exact.predict(X), binned.predict(X))
    cuts = {t for (tree,) in coarse.trees_ for t in tree.threshold[tree.feature == 0]}
    assert len(cuts) == 3


@given(seeds, st.integers(2, 30), st.floats(0, 0.95))
def test_bins_cover_the_values_in_order(seed, max_bins, zeros):
    random = np.random.default_rng(seed)
    x = random.normal(size=1000) * (random.random(1000) > zeros)
    lowest, highest, sizes = bin_edges(x, None, max_bins)
    assert max_bins / 2 <= len(sizes) - 1 <= max_bins
    assert (highest[:-1] < lowest[1:]).all()
    assert_array_equal(sizes, ((lowest[:, None] <= x) & (x <= highest[:, None])).sum(axis=1))
    assert sizes.sum() == len(x)


def test_an_exact_fit_tells_apart_more_values_than_two_bytes_can_count():
    x = np.random.default_rng(0).permutation(70_000)
    assert first_tree(x[:, None], x > 66_000).threshold[0] == 66_000.5


@pytest.mark.parametrize("max_bins", [3, 4, 8, 32, 255])
@pytest.mark.parametrize("common", [0, 150, 301])
def test_a_very_common_value_gets_a_bin_to_itself(common, max_bins):
    x = np.append(np.arange(1.0, 301), np.full(2700, common))
    lowest, highest, _ = bin_edges(x, None, max_bins)
    assert ((lowest == common) & (highest == common)).any()
    assert len(lowest) - 1 <= max_bins


@pytest.mark.parametrize("max_bins", [None, 255])
def test_small_nodes_of_a_large_table_take_their_best_split(max_bins):
    """Such nodes sort their codes, or fetch their rows ahead; on its own, a node does neither."""
    X, y = sample(n_rows=60_000, levels=2**16 if max_bins is None else 255)
    tree = first_tree(X, y, max_depth=12, max_bins=max_bins)
    leaves = tree.apply(X)
    for node in tree.path(leaves[0])[:-1]:
        below, left = [node], tree.left
        for inner in below:
            below += [left[inner], left[inner] + 1] * int(left[inner] > 0)
        rows = np.isin(leaves, below)
        best = max(split_candidates(x, y[rows])["gain"].max() for x in X[rows].T)
        assert tree.gain[node] == pytest.approx(best)
