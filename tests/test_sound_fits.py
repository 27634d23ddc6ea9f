"""Tables on which a plain booster goes wrong without a word."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from samples import sample
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_poisson_deviance

from gbt_teach import (
    DecisionTreeClassifier,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)

OLD, NEW = slice(1000), slice(1000, None)


def labelled(seed, n_labels, effect):
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, 4000))
    label = random.integers(n_labels, size=4000)
    X = pd.DataFrame({"a": a, "b": b, "label": [f"kind {code}" for code in label]})
    return X, a + b / 2 + noise + effect * random.normal(size=n_labels)[label]


def with_and_without_labels(X, y):
    models = [GradientBoostingRegressor().fit(part[OLD], y[OLD]) for part in (X, X[["a", "b"]])]
    return models[0], *(model.score(X[NEW], y[NEW]) for model in models)


@pytest.mark.parametrize("n_labels", [30, 80, 200])
@pytest.mark.parametrize("seed", range(3))
def test_a_column_of_random_labels_does_no_harm(seed, n_labels):
    model, with_labels, without = with_and_without_labels(*labelled(seed, n_labels, 0))
    assert with_labels > without - 0.02
    assert model.feature_importances_[2] < 0.06


@pytest.mark.parametrize("seed", range(3))
def test_many_labels_that_matter_are_learnt(seed):
    _, with_labels, without = with_and_without_labels(*labelled(seed, 200, 1))
    assert with_labels > without + 0.15


@pytest.mark.parametrize("n_labels", [12, 13, 40])
def test_each_category_past_a_dozen_pays_for_its_luck(n_labels):
    X, y = labelled(0, n_labels, 1)
    tree = GradientBoostingRegressor(n_estimators=1, max_depth=1).fit(X[["label"]], y).trees_[0][0]
    fall = y.var() * len(y) - ((y - y.mean() - tree.predict(X)) ** 2).sum()
    assert tree.gain[0] == pytest.approx(fall - 0.75 * (n_labels - 12) * y.var(), rel=1e-9)


def test_a_tree_for_three_classes_ignores_random_labels_too():
    X, y = labelled(0, 200, 0)
    model = DecisionTreeClassifier(max_depth=3).fit(X[OLD], np.digitize(y[OLD], [-0.6, 0.6]))
    assert model.feature_importances_[2] < 0.06


@pytest.mark.parametrize(
    ("settings", "zeros"),
    [
        ({"loss": "absolute_error"}, 0.6),
        ({"loss": "huber"}, 0.95),
        ({"loss": "quantile", "alpha": 0.1}, 0.2),
        ({"loss": "quantile", "alpha": 0.9}, 0.95),
    ],
    ids=str,
)
@pytest.mark.parametrize("negatives", [0, 0.05])
def test_robust_losses_learn_a_target_that_is_mostly_zero(settings, zeros, negatives):
    x = np.random.default_rng(0).random(2000)
    y = 100 * x * (x > zeros) - 10 * (x < negatives * zeros)
    model = GradientBoostingRegressor(n_estimators=300, **settings).fit(x[OLD, None], y[OLD])
    assert model.score(x[NEW, None], y[NEW]) > 0.97


@pytest.mark.parametrize("alpha", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("steps", [[0] * 6 + [10] * 3 + [100], range(5)], ids=["uneven", "even"])
def test_a_quantile_climbs_every_step_of_a_staircase(alpha, steps):
    x = np.random.default_rng(0).random((600, 1))
    y = np.take(steps, (len(steps) * x[:, 0]).astype(int))
    model = GradientBoostingRegressor(loss="quantile", alpha=alpha).fit(x, y)
    assert np.abs(model.predict(x) - y).max() < 0.05


@pytest.mark.parametrize("seed", range(4))
def test_rows_that_sit_a_round_out_are_not_thrown_far_by_it(seed):
    random = np.random.default_rng(seed)
    X = random.normal(size=(2000, 5))
    y = random.poisson(np.exp(X[:, 0] - 3.5))
    model = GradientBoostingRegressor(loss="poisson", subsample=0.5, learning_rate=0.5).fit(X, y)
    assert np.max(list(model.staged_predict(X))) < 10 * y.max()


@pytest.mark.parametrize("loss", ["absolute_error", "huber"])
def test_one_huge_value_stops_neither_the_fit_nor_early_stopping(loss):
    X, y = sample(n_rows=2000)
    filled = np.where(np.arange(2000) % 1000 == 7, 1e20, y)
    model = GradientBoostingRegressor(loss=loss, early_stopping_rounds=10)
    clean, spoilt = (
        np.median(np.abs(model.fit(X[OLD], z[OLD], eval_set=(X[NEW], z[NEW])).predict(X) - y))
        for z in (y, filled)
    )
    assert spoilt < 1.1 * clean


def rare(seed, n_rows=2000, share=0.005):
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, 5))
    risk = X[:, 0] + random.normal(size=n_rows)
    return X, (risk > np.quantile(risk, 1 - share)).astype(int)


@given(st.integers(0, 2**32 - 1), st.sampled_from(["gradient", "newton"]), st.booleans())
def test_full_steps_on_a_rare_class_do_not_explode(seed, method, third_class):
    X, y = rare(seed)
    y += 2 * (third_class & (y == 0) & (X[:, 1] > 2.5))
    model = GradientBoostingClassifier(method=method, learning_rate=1).fit(X, y)
    assert model.score(X, y) > 0.999
    assert np.abs(model.decision_function(X)).max() < 500
    assert third_class or np.diff(model.staged_loss(X, y)).max() < 1e-12


class OwnPoisson:
    def loss(self, y, score):
        return np.exp(score) - y * score

    def gradient(self, y, score):
        return np.exp(score) - y

    def hessian(self, y, score):
        return np.exp(score)


def counts(seed):
    """Three quarters of them are zero."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(5000, 4))
    return X, random.poisson(np.exp(X[:, 0] + X[:, 1] / 2 - 1.7))


@pytest.mark.parametrize("method", ["gradient", "newton"])
def test_a_leaf_of_zero_counts_takes_one_newton_step(method):
    own = GradientBoostingRegressor(loss=OwnPoisson(), method=method, n_estimators=1, max_depth=1)
    tree = own.fit([[0], [0], [1], [1]], [0, 0, 3, 5]).trees_[0][0]
    assert tree.value[1] == pytest.approx(-1, abs=1e-5)
    X, y = counts(0)
    expected = np.exp(own.set_params(n_estimators=30, max_depth=3).fit(X[OLD], y[OLD]).predict(X))
    constant = mean_poisson_deviance(y[NEW], np.full(4000, y[OLD].mean()))
    assert mean_poisson_deviance(y[NEW], expected[NEW]) < 0.75 * constant


def test_poisson_loss_is_as_good_as_scikit_learns():
    deviances = np.zeros(2)
    for X, y in map(counts, range(3)):
        ours = GradientBoostingRegressor(loss="poisson", min_samples_leaf=20)
        theirs = HistGradientBoostingRegressor(loss="poisson", max_depth=3)
        deviances += [
            mean_poisson_deviance(y[NEW], model.fit(X[OLD], y[OLD]).predict(X[NEW]))
            for model in (ours, theirs)
        ]
    assert deviances[0] < 1.02 * deviances[1]
    assert_allclose(ours.predict(X), np.exp(ours.raw_score(X)))
    assert_allclose(list(ours.staged_predict(X))[-1], ours.predict(X))


@pytest.mark.parametrize("y", [[0, 0, 0], [2, -1, 3]])
def test_poisson_loss_needs_counts(y):
    with pytest.raises(ValueError, match="needs counts"):
        GradientBoostingRegressor(loss="poisson").fit([[1], [2], [3]], y)


def test_early_stopping_watches_the_weighted_loss():
    X, y = rare(0, 4000, 0.05)
    weight = np.where(y, 19.0, 1.0)
    model = GradientBoostingClassifier(n_estimators=300, early_stopping_rounds=10)
    with pytest.raises(ValueError, match=r"eval_set=\(X_held_out, y_held_out, weight_held_out\)"):
        model.fit(X[OLD], y[OLD], weight[OLD], eval_set=(X[NEW], y[NEW]))
    model.fit(X[OLD], y[OLD], weight[OLD], eval_set=(X[NEW], y[NEW], weight[NEW]))
    row_losses = model.loss_.loss(y[NEW], model.decision_function(X[NEW]))
    assert 0 < model.n_estimators_ < 50
    assert model.eval_loss_.min() == pytest.approx(np.average(row_losses, weights=weight[NEW]))
    assert model.eval_loss_.min() < 0.8 * np.log(2)


def test_poisson_loss_fits_huge_counts_and_refuses_negative_held_out_ones():
    X = np.random.default_rng(0).normal(size=(300, 1))
    y, model = 1e15 * np.exp(X[:, 0]), GradientBoostingRegressor(loss="poisson")
    assert model.fit(X, y).score(X, y) > 0.99
    with pytest.raises(ValueError, match="needs counts"):
        model.fit(X, y, eval_set=(X, -y))


def test_rounding_does_not_refuse_a_leaf_of_just_the_least_weight():
    x = np.arange(100_000)
    model = GradientBoostingRegressor(method="newton", min_child_weight=1, n_estimators=1)
    tree = (
        model.set_params(max_depth=1).fit(x[:, None] // 2, x < 2, np.full(len(x), 0.1)).trees_[0][0]
    )
    assert tree.count[1] == 10
