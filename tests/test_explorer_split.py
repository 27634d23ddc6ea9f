"""The split explorer against sums worked out row by row."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Lines


def assert_cut(explorer, left, r, h, reg_lambda=0):
    sums = [(r[rows].sum(), h[rows].sum() + reg_lambda) for rows in (left, ~left, left | ~left)]
    values, scores = [g / h for g, h in sums], [g * g / h for g, h in sums]
    numbers = explorer.numbers
    assert (numbers["n_left"], numbers["n_right"]) == (left.sum(), (~left).sum())
    assert numbers["gain"] == pytest.approx(scores[0] + scores[1] - scores[2], abs=1e-9)
    _, drawn = points(explorer.picture.panels[0], Lines, style.TREE)
    assert_allclose(drawn[[-3, -1]], values[:2], atol=1e-9)


@pytest.mark.parametrize("column", ["bill_length_mm", "body_mass_g"])
def test_every_corner_with_gaps_bins_and_hessians(column):
    X, y = datasets.load_penguins()
    X, y = X[[column]], (y == "Adelie").to_numpy()
    explorer = viz.split(X, y, reg_lambda=1, gamma=0, max_bins=8)
    r, h = y - y.mean(), np.full(len(y), y.mean() * (1 - y.mean()))
    for at in corners(explorer):
        x, numbers = X[column], explorer.numbers
        left = ((x <= numbers["threshold"]) | (x.isna() & (at["gaps"] == "left"))).to_numpy()
        assert_cut(explorer, left, r, h, at["reg_lambda"])
        assert numbers["kept"] == (numbers["gain"] > at["gamma"])
        assert numbers["cuts"]["threshold"].nunique() == min(at["max_bins"], x.nunique()) - 1


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(2, 50)), min_size=1, max_size=12))
def test_every_stop_of_a_small_table(rows):
    x, y = np.array([(-1, 3), *rows], dtype=float).T
    explorer = viz.split(x[:, np.newaxis], y)
    assert list(explorer.controls) == ["threshold"]
    for _, threshold in explorer.controls["threshold"].options:
        explorer.set(threshold=threshold)
        assert_cut(explorer, x <= threshold, y - y.mean(), np.ones(len(y)))


@pytest.mark.parametrize("column", ["Age", "ChestPainType", "ST_Slope"])
def test_the_best_cut_is_the_one_that_the_booster_takes(column):
    X, y = datasets.load_heart()
    model = GradientBoostingClassifier(n_estimators=1, max_depth=1, method="newton", reg_lambda=5)
    tree = model.fit(X[[column]], y).trees_[0][0]
    numbers = viz.split(X, y, reg_lambda=5).set(column=column).numbers
    assert numbers["best_gain"] == pytest.approx(tree.gain[0])


def test_each_column_brings_its_own_thresholds():
    X, y = datasets.load_weight()
    explorer = viz.split(X, y, column="gender")
    for column in X.select_dtypes("number"):
        explorer.controls["column"].value = column
        values = np.unique(X[column])
        stops = [stop for _, stop in explorer.controls["threshold"].options]
        assert_allclose(stops, (values[1:] + values[:-1]) / 2)
        left = (X[column] <= explorer.values["threshold"]).to_numpy()
        assert_cut(explorer, left, y.to_numpy() - y.mean(), np.ones(6))


def test_the_slider_offers_only_the_cuts_that_the_bins_allow_and_remembers_the_wish():
    explorer = viz.split(*datasets.load_bikeshare(), column="hr", threshold=6.5, max_bins=4)
    for _, bins in explorer.controls["max_bins"].options:
        explorer.controls["max_bins"].value = bins
        assert explorer.values["threshold"] == explorer.numbers["threshold"]
        assert len(explorer.controls["threshold"].options) == min(bins, 24) - 1
    assert explorer.values["threshold"] == 6.5


def test_each_cut_of_a_text_column_has_its_own_whole_headline():
    explorer = viz.split(*datasets.load_bikeshare(), column="mnth")
    stops = explorer.controls["threshold"].options
    cuts = [explorer.set(threshold=stop).picture.title.split("”")[0] for _, stop in stops]
    assert len(set(cuts)) == 11
    assert [cut.count(" or ") + 1 for cut in cuts] == [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]


def test_the_working_is_written_out():
    explorer = viz.split(*datasets.load_weight()).set(column="gender", threshold=0)
    assert "gender is female" in explorer.picture.title
    assert "gain = all − left − right = 774.833 − 254 − 120.667 = 400.17" in texts(explorer.picture)


def test_a_fitted_model_gives_the_residuals_that_it_leaves():
    X, y = datasets.make_curve(40)
    model = GradientBoostingRegressor(n_estimators=3).fit(X, y)
    explorer = viz.split(X, y, model, threshold=5)
    assert_cut(explorer, (X["x"] <= 5).to_numpy(), y.to_numpy() - model.predict(X), np.ones(40))


def test_large_tables_and_odd_names():
    X, y = datasets.make_curve(12_000)
    picture = viz.split(X.set_axis(HOSTILE[:1], axis=1), y).picture
    assert "Sampled 10,000 of 12,000" in picture.note
    assert HOSTILE[0] in texts(picture) and HOSTILE[0] in still_texts(picture)


def test_bad_input_is_named():
    X, y = datasets.load_penguins()
    with pytest.raises(ValueError, match="y == 'Adelie'"):
        viz.split(X, y)
    with pytest.raises(ValueError, match="no column 'wing'"):
        viz.split(X, y == "Adelie", column="wing")
    with pytest.raises(ValueError, match="no two different values"):
        viz.split(pd.DataFrame({"x": [1, 1, 1]}), [1, 2, 3])
    with pytest.raises(ValueError, match="gamma must be"):
        viz.split(X, y, gamma=-1)


def test_a_large_threshold_is_worded_as_the_tree_words_it():
    X, y = pd.DataFrame({"postcode": [1234567, 1234568] * 3}), [0.5, 9.5] * 3
    tree = GradientBoostingRegressor(n_estimators=1).fit(X, y).trees_[0][0]
    assert tree.question(0) == "postcode ≤ 1234567.5"
    assert f"“{tree.question(0)}”" in viz.split(X, y).picture.title
