"""Shapley values equal their definition, and XGBoost's."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import booster, import_xgboost, sample

import gbt_teach
from gbt_teach import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestRegressor,
    datasets,
    shapley_values,
)


def expected_value(tree, on_the_way, known, node=0):
    """Follow the row where the column is known, and otherwise average the two branches."""
    if tree.is_leaf[node]:
        return tree.value[node]
    children = [tree.left[node], tree.right[node]]
    if tree.feature[node] in known:
        return expected_value(tree, on_the_way, known, on_the_way[node])
    values = [expected_value(tree, on_the_way, known, child) for child in children]
    return np.average(values, weights=tree.cover[children])


def answers_of(tree, row):
    """The child that each node would send the row to."""
    answers = {}
    for node in np.flatnonzero(~tree.is_leaf):
        asked = tree.ask(node)
        value = row[asked.name]
        yes = value <= asked.threshold if asked.categories is None else value in asked.categories
        answers[node] = asked.missing if pd.isna(value) else asked.yes if yes else asked.no
    return answers


@settings(max_examples=20, deadline=None)
@given(st.integers(0, 9999), st.integers(1, 6))
def test_values_are_the_mean_change_over_all_orders(seed, depth):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(40, 3)), columns=list("abc"))
    X = X.assign(pet=random.choice(["cat", "dog", "eel"], 40)).mask(random.random((40, 4)) < 0.2)
    model = GradientBoostingRegressor(n_estimators=1, learning_rate=0.5, max_depth=depth)
    tree = model.fit(X, random.normal(size=40), random.random(40) + 0.1).trees_[0][0]
    way, expected = answers_of(tree, X.iloc[0]), np.zeros(4)
    for order in permutations(range(4)):
        expected[list(order)] += np.diff([expected_value(tree, way, order[:n]) for n in range(5)])
    start = model.start_ + 0.5 * expected_value(tree, way, ())
    assert_allclose(shapley_values(model, X).iloc[0], [*(0.5 * expected / 24), start], atol=1e-9)


@pytest.mark.parametrize("text", [False, True])
@pytest.mark.parametrize(
    ("kind", "objective"),
    [
        ("squared_error", {"objective": "reg:squarederror"}),
        ("two classes", {"objective": "binary:logistic"}),
        ("four classes", {"objective": "multi:softprob", "num_class": 4}),
    ],
)
def test_values_equal_xgboosts(kind, objective, text):
    xgboost = import_xgboost()
    if kind == "four classes" and not xgboost.__version__.startswith("3.2."):
        pytest.skip("XGBoost's softmax hessian differs between releases; ours follows 3.2")
    X, y = sample(kind, 800, gaps=0.2)
    method = {"tree_method": "exact"}
    if text:  # only the histogram method takes categories
        X = pd.DataFrame({f"c{n}": pd.qcut(X[:, n], 4, list("cadb")) for n in range(3)})
        method = {"tree_method": "hist", "max_cat_to_onehot": 1}
    weight = np.random.default_rng(0).integers(512, 1536, len(y)) / 1024  # so that no splits tie
    shared = {"max_depth": 3, "learning_rate": 0.25, "reg_lambda": 1.0, "min_child_weight": 0.0}
    # In a fifth round, ours would part the gaps from all categories, which XGBoost does not find.
    ours = booster(gbt_teach, kind, method="newton", n_estimators=4, **shared).fit(X, y, weight)
    start = np.broadcast_to(ours.start_, (len(y), *np.shape(ours.start_))).copy()
    rows = xgboost.DMatrix(X, y, weight=weight, base_margin=start, enable_categorical=True)
    theirs = xgboost.train({**shared, **method, **objective, "nthread": 1}, rows, 4)
    expected = theirs.predict(rows, pred_contribs=True).reshape(len(y), -1)
    assert_allclose(shapley_values(ours, X), expected, atol=1e-4, rtol=0)


def test_each_class_has_a_table_that_adds_up_to_its_score(monkeypatch):
    monkeypatch.setattr("gbt_teach.explain.shapley.BATCH", 40)
    X, y = datasets.load_penguins()
    model = GradientBoostingClassifier(n_estimators=4, subsample=0.5).fit(X, y)
    new = X[::-3].assign(island="Atlantis")
    values = shapley_values(model, new)
    for label, score in zip(model.classes_, model.decision_function(new).T, strict=True):
        assert values[label].columns.tolist() == [*X, "start"] and values.index.equals(new.index)
        assert_allclose(values[label].sum(axis=1), score, atol=1e-12)


@pytest.mark.parametrize("loss", ["absolute_error", "huber", "poisson"])
def test_rows_add_up_to_the_raw_score(loss):
    X = pd.DataFrame({"start": np.arange(30) % 7, "unused": 1})
    model = GradientBoostingRegressor(loss=loss, n_estimators=5).fit(X, X["start"] ** 2)
    values = shapley_values(model, X)
    assert values.columns.tolist() == ["start", "unused", "start_"] and not values["unused"].any()
    assert_allclose(values.sum(axis=1), model.raw_score(X))


def test_what_cannot_be_explained_is_refused():
    X = np.random.default_rng(0).normal(size=(2000, 20))
    deep = GradientBoostingRegressor(n_estimators=2, max_depth=None).fit(X, X[:, 0] * X[:, 1])
    for model, rows, message in [
        (deep, np.tile(X, (20, 1)), "too long. Explain a sample of at most"),
        (RandomForestRegressor(), X, "must be a fitted GradientBoosting"),
        (GradientBoostingRegressor(), X, "not fitted"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            shapley_values(model, rows)
