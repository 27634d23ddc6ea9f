"""Single trees, forests and AdaBoost, against scikit-learn and against their definitions."""

import numba
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import ensemble, tree

from gbt_teach import (
    AdaBoostClassifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    datasets,
)


def sample(n_classes=0, n_rows=600, seed=0):
    """Rows that survive scikit-learn's cast to float32, and weights to break ties."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 4)).astype(np.float32).astype(float)
    y = X[:, 0] + X[:, 1] * X[:, 2] + 0.5 * random.normal(size=n_rows)
    if n_classes:
        y = pd.qcut(y, n_classes, labels=False)
    return X, y, random.uniform(0.5, 2, n_rows)


NEW_ROWS = sample(seed=1)[0]
LIMITS = [
    {"max_depth": 3, "min_samples_leaf": 5},
    {"max_leaf_nodes": 9, "min_samples_leaf": 5},
    {"min_samples_leaf": 40},
]


@pytest.mark.parametrize("limits", LIMITS)
def test_regression_tree_equals_scikit_learn(limits):
    ours = DecisionTreeRegressor(**limits).fit(*sample())
    theirs = tree.DecisionTreeRegressor(**limits, random_state=0).fit(*sample())
    assert_allclose(ours.predict(NEW_ROWS), theirs.predict(NEW_ROWS), atol=1e-9)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
    assert ours.tree_.n_leaves == theirs.get_n_leaves()


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("limits", LIMITS)
def test_classification_tree_equals_scikit_learn(limits, n_classes):
    ours = DecisionTreeClassifier(**limits).fit(*sample(n_classes))
    theirs = tree.DecisionTreeClassifier(**limits, random_state=0).fit(*sample(n_classes))
    assert_allclose(ours.predict_proba(NEW_ROWS), theirs.predict_proba(NEW_ROWS), atol=1e-9)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("depth", "rate"), [(1, 1.0), (2, 0.5)])
def test_adaboost_equals_scikit_learn(depth, rate, n_classes):
    settings = {"n_estimators": 25, "learning_rate": rate}
    ours = AdaBoostClassifier(max_depth=depth, min_samples_leaf=10, **settings)
    weak = tree.DecisionTreeClassifier(max_depth=depth, min_samples_leaf=10)
    theirs = ensemble.AdaBoostClassifier(weak, **settings, random_state=0)
    for model in (ours, theirs):
        model.fit(*sample(n_classes))
    for name in ("estimator_weights_", "estimator_errors_", "feature_importances_"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-9)
    for name in ("predict", "predict_proba", "decision_function"):
        assert_allclose(getattr(ours, name)(NEW_ROWS), getattr(theirs, name)(NEW_ROWS), atol=1e-9)
    assert_array_equal(list(ours.staged_predict(NEW_ROWS)), list(theirs.staged_predict(NEW_ROWS)))


def test_adaboost_stops_at_a_perfect_tree():
    model = AdaBoostClassifier().fit([[0], [1], [2], [3]], list("aabb"))
    assert model.estimator_errors_.tolist() == [0]
    assert model.predict([[0], [3]]).tolist() == ["a", "b"]


def test_xor_defeats_a_stump_but_not_a_tree():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.raises(ValueError, match="no better than guessing.*max_depth"):
        AdaBoostClassifier().fit(X, y)
    assert DecisionTreeClassifier().fit(X, y).score(X, y) == 1


def test_adaboost_stays_finite_at_a_wild_rate():
    X, y, _ = sample(2, 60)
    model = AdaBoostClassifier(learning_rate=100, n_estimators=200).fit(X, y)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize(
    ("ours", "theirs", "n_classes"),
    [
        (RandomForestRegressor, ensemble.RandomForestRegressor, 0),
        (RandomForestClassifier, ensemble.RandomForestClassifier, 3),
    ],
)
def test_forests_are_as_good_as_scikit_learn(ours, theirs, n_classes):
    train, test = sample(n_classes)[:2], sample(n_classes, 3000, seed=2)[:2]
    # In tiny leaves many splits tie, and the two libraries break ties differently.
    ours, theirs = (each(min_samples_leaf=3, random_state=0).fit(*train) for each in (ours, theirs))
    assert ours.score(*test) == pytest.approx(theirs.score(*test), abs=0.02)
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=0.025)


def test_a_forest_is_the_mean_of_trees_on_bootstrap_samples():
    X, y, _ = sample()
    forest = RandomForestRegressor(n_estimators=10).fit(X, y)
    answers = [each.predict(NEW_ROWS) for each in forest.trees_]
    assert_allclose(forest.predict(NEW_ROWS), np.mean(answers, axis=0))
    assert_allclose(list(forest.staged_predict(NEW_ROWS))[3], np.mean(answers[:4], axis=0))
    distinct_rows = np.mean([each.count[0] for each in forest.trees_])
    assert distinct_rows / len(y) == pytest.approx(1 - 1 / np.e, abs=0.02)


def test_a_forest_with_no_randomness_is_one_tree():
    X, y = datasets.load_penguins()
    forest = RandomForestClassifier(n_estimators=3, bootstrap=False, max_features=None).fit(X, y)
    assert_allclose(forest.predict_proba(X), DecisionTreeClassifier().fit(X, y).predict_proba(X))


def test_a_forest_depends_on_its_seed_and_not_on_threads(monkeypatch):
    def predictions(n_threads, seed):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", n_threads)
        forest = RandomForestRegressor(n_estimators=12, max_features=2, random_state=seed)
        return forest.fit(*sample()).predict(NEW_ROWS)

    assert_array_equal(predictions(1, seed=0), predictions(3, seed=0))
    assert not np.array_equal(predictions(1, seed=0), predictions(1, seed=1))


@given(st.integers(0, 1000), st.sampled_from([0, 1e9]))
def test_an_unlimited_tree_fits_every_row(seed, offset):
    X, y, _ = sample(n_rows=40, seed=seed)
    assert_allclose(DecisionTreeRegressor().fit(X, y + offset).predict(X) - offset, y, atol=1e-6)


@given(st.integers(0, 1000), st.sampled_from([2, 3]))
def test_a_weight_is_a_number_of_copies(seed, n_classes):
    X, y, _ = sample(n_classes, 50, seed)
    copies = np.random.default_rng(seed).integers(3, size=50)
    weighted = DecisionTreeClassifier().fit(X, y, copies)
    repeated = DecisionTreeClassifier().fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert_allclose(weighted.predict_proba(NEW_ROWS), repeated.predict_proba(NEW_ROWS))
