"""The booster's own behaviour: stopping, subsampling, tracing, and a learner's loss."""

import dataclasses
import pickle
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from samples import sample

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets
from gbt_teach.losses import Huber, SquaredError


def test_a_tree_prints_as_its_questions():
    model = GradientBoostingRegressor(max_leaf_nodes=3).fit(*datasets.load_box_office())
    assert str(model.trees_[0][0]).splitlines() == [
        "stars <= 2.5?",
        "|- yes: -14  (3 rows)",
        "`- no:  budget <= 45?",
        "        |- yes: 0  (1 row)",
        "        `- no:  21  (2 rows)",
    ]


@pytest.mark.parametrize("loss", ["squared_error", "huber"])
def test_early_stopping_keeps_the_best_round(loss):
    training, held_out = sample(n_rows=100), sample(seed=1)
    settings = {"loss": loss, "n_estimators": 300, "learning_rate": 0.3}
    full = GradientBoostingRegressor(**settings).fit(*training, eval_set=held_out)
    model = GradientBoostingRegressor(early_stopping_rounds=20, **settings)
    model.fit(*training, eval_set=held_out)
    best = full.eval_loss_.argmin()
    assert 0 < best == model.n_estimators_ < 100
    assert len(model.eval_loss_) == 1 + best + 20
    assert full.n_estimators_ == 300
    assert_array_equal(full.eval_loss_, full.staged_loss(*held_out))
    assert_array_equal(model.predict(held_out[0]), list(full.staged_predict(held_out[0]))[best - 1])


def test_early_stopping_keeps_no_tree_if_none_helps():
    X, y = sample()
    model = GradientBoostingRegressor(early_stopping_rounds=3).fit(X, y, eval_set=[(X, -y)])
    assert model.n_estimators_ == 0
    assert_allclose(model.predict(X), y.mean())


@pytest.mark.parametrize(
    ("eval_set", "message"),
    [
        (None, "needs held-out rows"),
        (np.ones((3, 4)), "must be one pair"),
        ([sample(), sample()], "must be one pair"),
        ((np.ones((3, 2)), [1, 2, 3]), "In eval_set: X has 2 features"),
    ],
)
def test_a_bad_eval_set_is_explained(eval_set, message):
    with pytest.raises((TypeError, ValueError), match=message):
        GradientBoostingRegressor(early_stopping_rounds=5).fit(*sample(), eval_set=eval_set)


def test_the_fit_stops_once_a_new_tree_changes_nothing():
    X, y = datasets.load_weight()
    assert GradientBoostingRegressor(learning_rate=1, max_depth=None).fit(X, y).n_estimators_ == 1
    model = GradientBoostingRegressor(n_estimators=10**9).fit(X, y)
    assert model.n_estimators_ < 1000
    assert_allclose(model.predict(X), y)


def test_a_rate_that_diverges_is_refused_and_the_old_fit_survives():
    X, y = sample()
    model = GradientBoostingRegressor().fit(X, y)
    before = model.predict(X)
    with pytest.raises(ValueError, match="smaller learning_rate"):
        model.set_params(learning_rate=50, n_estimators=1000).fit(X, y)
    assert_array_equal(model.predict(X), before)
    assert_array_equal(list(model.staged_predict(X))[-1], before)


@pytest.mark.parametrize("method", ["gradient", "newton"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_separable_classes_stay_finite(method, n_classes):
    X, y = np.arange(30).reshape(-1, 1), np.arange(30) * n_classes // 30
    model = GradientBoostingClassifier(n_estimators=3000, learning_rate=1, method=method).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert np.isfinite(model.staged_loss(X, y)).all()
    assert_allclose(model.predict_proba(X), np.eye(n_classes)[y], atol=1e-9)


def test_subsampling_draws_rows_for_each_tree_and_columns_for_each_split():
    X, y = sample()
    model = GradientBoostingRegressor(n_estimators=400, subsample=0.4, max_features=1).fit(X, y)
    assert {tree.count[0] for (tree,) in model.trees_} == {120}
    roots = np.bincount([tree.feature[0] for (tree,) in model.trees_])
    assert_allclose(roots / 400, 0.25, atol=0.07)
    assert any(len(set(tree.feature)) > 3 for (tree,) in model.trees_)


def test_a_draw_of_constant_columns_is_followed_by_another():
    X, y = sample()
    X[:, 1:] = 0
    drawn, plain = (GradientBoostingRegressor(max_features=n).fit(X, y) for n in (1, None))
    assert_allclose(drawn.predict(X), plain.predict(X))


def test_a_tree_that_pauses_for_interrupts_is_the_same_tree(monkeypatch):
    X, y = sample(n_rows=2000, levels=32)
    model = GradientBoostingRegressor(n_estimators=3, max_depth=None, max_leaf_nodes=40)
    unbroken = model.fit(X, y).predict(X)
    monkeypatch.setattr("gbt_teach.engine.grower.PAUSE_AFTER_CELLS", 0)
    assert_array_equal(model.fit(X, y).predict(X), unbroken)


def test_a_round_cannot_be_changed():
    X, y = sample()
    step = next(GradientBoostingRegressor().fit(X, y).trace(X, y))
    assert_array_equal(step.residuals, y - step.before)
    with pytest.raises(dataclasses.FrozenInstanceError):
        step.number = 2
    for array in (step.before, step.residuals, step.leaf_values, step.after, step.tree.value):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_trace_holds_one_round_at_a_time():
    X, y = sample(n_rows=2000)
    model = GradientBoostingRegressor(n_estimators=1000, max_depth=1).fit(X, y)
    next(model.trace(X, y))
    tracemalloc.start()
    n_rounds = sum(1 for _ in model.trace(X, y))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert n_rounds == 1000
    assert peak < 30 * y.nbytes


def test_staged_answers_end_at_the_final_ones_and_survive_pickling():
    X, y = datasets.load_penguins()
    model = GradientBoostingClassifier(n_estimators=10).fit(X, y)
    copy = pickle.loads(pickle.dumps(model))
    for method in ("predict", "predict_proba", "decision_function"):
        *earlier, last = getattr(copy, "staged_" + method)(X)
        assert len(earlier) == 9
        assert_array_equal(last, getattr(model, method)(X))


class OwnSquares:
    def loss(self, y, score):
        return (y - score) ** 2 / 2

    def gradient(self, y, score):
        score -= y  # in place, as a learner might
        return score


class OwnCurvedSquares(OwnSquares):
    def hessian(self, y, score):
        return 1.0


class OwnMedians(OwnSquares):
    def gradient(self, y, score):
        return np.where(y >= score, -1, 1).tolist()

    def start(self, y, weight):
        return np.median(y)

    def leaf_value(self, y, score, weight):
        return np.quantile(y - score, 0.5, method="inverted_cdf")


@pytest.mark.parametrize("scale", [1e-9, 1, 1e9])
@pytest.mark.parametrize(
    ("own", "name", "method"),
    [
        (OwnSquares(), "squared_error", "gradient"),
        (OwnCurvedSquares(), "squared_error", "newton"),
        (OwnMedians(), "absolute_error", "gradient"),
    ],
)
def test_a_learners_loss_matches_the_built_in_one(own, name, method, scale):
    X, y = sample()
    mine, ours = (
        GradientBoostingRegressor(loss=loss, method=method, n_estimators=5).fit(X, y * scale)
        for loss in (own, name)
    )
    assert_allclose(mine.predict(X) / scale, ours.predict(X) / scale, atol=1e-9)


def with_methods(**methods):
    return type("Mine", (OwnSquares,), methods)()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"loss": OwnSquares}, r"write loss=OwnSquares\(\)"),
        ({"loss": len}, "an object with the methods"),
        ({"loss": with_methods(gradient=lambda _, y, score: None)}, "returned None"),
        ({"loss": with_methods(gradient=lambda _, y, score: 1.0)}, "each of the 300 rows"),
        ({"loss": with_methods(gradient=lambda _, y, score: y * np.nan)}, "NaN"),
        ({"loss": with_methods(gradient=lambda _, y, score: y - score)}, "sign of gradient"),
        ({"loss": OwnSquares(), "method": "newton"}, "curvature"),
        ({"loss": "absolute_error", "method": "newton"}, "curvature"),
        ({"loss": with_methods(hessian=lambda _, y, s: 0 * y), "method": "newton"}, "curvature"),
    ],
)
def test_a_faulty_loss_is_explained(settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        GradientBoostingRegressor(**settings).fit(*sample())


def test_a_subclass_with_a_new_gradient_does_not_inherit_the_old_leaves():
    class Lopsided(SquaredError):
        def gradient(self, y, score):
            return np.where(y > score, 3, 1) * (score - y)

    X, y = sample()
    model = GradientBoostingRegressor(loss=Lopsided(), n_estimators=5).fit(X, y)
    assert Lopsided().gradient(y, model.start_).mean() == pytest.approx(0, abs=1e-12)
    assert model.predict(X).mean() > y.mean() + 0.2


def test_parameters_may_be_numpy_numbers():
    X, y = sample()
    plain = GradientBoostingRegressor(learning_rate=0.5, max_bins=255, max_depth=7)
    typed = GradientBoostingRegressor(
        learning_rate=np.float32(0.5), max_bins=np.uint8(255), max_depth=np.int8(7)
    )
    assert_array_equal(typed.fit(X, y).predict(X), plain.fit(X, y).predict(X))


def test_huber_keeps_a_delta_that_it_is_given():
    X, y = sample()
    model = GradientBoostingRegressor(loss=Huber(delta=0.01), n_estimators=3).fit(X, y)
    assert [np.abs(step.residuals).max() for step in model.trace(X, y)] == [0.01] * 3
