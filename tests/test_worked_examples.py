"""Every figure of the six published examples, from a fitted model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_regression
from sklearn.model_selection import StratifiedKFold, train_test_split

from gbt_teach import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    cross_validate,
    datasets,
)
from gbt_teach.candidates import split_candidates


def test_box_office_goes_from_70_to_91():
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(
        n_estimators=3, learning_rate=1, max_leaf_nodes=3, max_depth=None
    ).fit(X, y)
    first, second, third = model.trace(X, y)
    assert model.start_ == 70
    assert first.leaf_values[0] == 21
    assert second.residuals[0] == 4
    assert_allclose(first.after, [91, 91, 70, 56, 56, 56])
    assert_allclose(second.after, [94, 87, 69.33, 59, 55.33, 55.33], atol=0.005)
    assert_allclose(third.after, [94.83, 87.83, 70.17, 58, 56.17, 53], atol=0.005)


def test_weight_starts_at_71_2():
    X, y = datasets.load_weight()
    model = GradientBoostingRegressor(n_estimators=2, max_leaf_nodes=4, max_depth=None).fit(X, y)
    first, second = model.trace(X, y)
    assert model.start_ == pytest.approx(427 / 6)
    assert first.tree.n_leaves == 4
    assert_allclose(first.leaf_values, [16.833, 4.833, -14.667, 3.833, 3.833, -14.667], atol=5e-4)
    assert_allclose(first.after, [72.85, 71.65, 69.70, 71.55, 71.55, 69.70])
    assert_allclose(second.after, [74.365, 72.085, 68.38, 71.895, 71.895, 68.38])
    newcomer = X.iloc[[0]].assign(height=1.7, age=27, gender="female")
    assert_allclose(model.predict(newcomer), [72.085])


@pytest.mark.parametrize(
    ("load", "start", "leaf", "score", "probability"),
    [
        (datasets.load_log_odds_65, 0.67016, 0.68891, 0.94572, 0.72025),
        (datasets.load_log_odds_6, 0.69315, 1.5, 1.29315, 0.78468),
    ],
)
def test_log_odds(load, start, leaf, score, probability):
    X, y = load()
    model = GradientBoostingClassifier(n_estimators=1, max_depth=1, learning_rate=0.4).fit(X, y)
    (step,) = model.trace(X, y)
    found = model.start_, step.leaf_values.max(), step.after.max()
    assert_allclose(found, [start, leaf, score], atol=5e-6)
    assert model.predict_proba(X)[:, 1].max() == pytest.approx(probability, abs=5e-6)


def test_the_published_log_odds_sum_holds_only_on_the_65_row_table():
    X, y = datasets.load_log_odds_65()
    model = GradientBoostingClassifier(n_estimators=1, max_depth=1, learning_rate=0.4).fit(X, y)
    start, leaf = round(model.start_, 2), round(model.trees_[0][0].value.max(), 2)
    assert (start, leaf) == (0.67, 0.69)
    assert start + 0.4 * leaf == pytest.approx(0.946)


def test_the_loop_from_scratch():
    X, y = make_regression(n_samples=100, n_features=10, noise=1, random_state=42)
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.2, random_state=42)

    def mse(model, X, y):
        return np.mean((y - model.predict(X)) ** 2)

    model = GradientBoostingRegressor().fit(X, y)
    assert model.start_ == pytest.approx(10.33678, abs=5e-6)
    assert mse(model, X, y) == pytest.approx(10.12684, abs=5e-6)
    stumps = GradientBoostingRegressor(max_depth=1).fit(X, y)
    assert mse(stumps, X_test, y_test) == pytest.approx(20_985.686034, abs=5e-6)
    # Splits tie. Shuffling the columns breaks the ties in other ways, as scikit-learn's seed does.
    orders = [np.random.default_rng(seed).permutation(10) for seed in range(20)]
    errors = [mse(model.fit(X[:, order], y), X_test[:, order], y_test) for order in orders]
    assert 18_469 < np.median(errors) < 18_836


def test_three_residuals_have_a_mean_squared_error_of_one_150th():
    residuals = [0.1, 0, -0.1]
    X = [[1], [2], [3]]
    model = GradientBoostingRegressor(n_estimators=1).fit(X, residuals)
    assert 2 * model.staged_loss(X, residuals)[0] == pytest.approx(1 / 150)
    assert_allclose(split_candidates([1, 2, 3], residuals)["gain"], [0.015, 0.015])


def test_heart_scores_86_percent():
    X, y = datasets.load_heart()
    published = GradientBoostingClassifier(n_estimators=10, max_depth=3, learning_rate=0.5)
    assert cross_validate(published, X, y)["test_score"].mean() == pytest.approx(0.86, abs=0.015)
    grid_winner = GradientBoostingClassifier(n_estimators=200, max_depth=5)
    scores = cross_validate(grid_winner, X, y, cv=StratifiedKFold(10).split(X, y))
    assert scores["test_score"].mean() == pytest.approx(0.86, abs=0.015)


def test_mnist_scores_89_percent_with_330_trees():
    X, y, X_test, y_test = datasets.load_mnist()
    model = GradientBoostingClassifier(
        n_estimators=33, method="newton", reg_lambda=1, min_child_weight=1
    ).fit(X, y)
    assert sum(map(len, model.trees_)) == 330
    assert model.score(X_test, y_test) == pytest.approx(0.89, abs=0.01)
