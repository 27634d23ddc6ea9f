"""What must hold of any fit."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from samples import LOSSES, booster, raw_scores, sample

import gbt_teach
from gbt_teach import GradientBoostingRegressor, losses
from gbt_teach.boosting import GradientBoosting

seeds, kinds = st.integers(0, 2**32 - 1), st.sampled_from(LOSSES)
shapes = st.fixed_dictionaries(
    {
        "n_estimators": st.just(5),
        "max_depth": st.sampled_from([1, 3, None]),
        "max_leaf_nodes": st.sampled_from([None, 5]),
        "max_bins": st.sampled_from([None, 8]),
    }
)


def scores(kind, shape, X, y, weight=None, on=None):
    model = booster(gbt_teach, kind, **shape).fit(X, y, weight)
    return raw_scores(model, X if on is None else on)


@given(kinds, shapes, seeds, st.sampled_from([1.0, 0.6]))
def test_predictions_on_the_training_rows_equal_the_running_score(kind, shape, seed, subsample):
    X, y = sample(kind, 80, seed, gaps=0.1)
    running, fit_round = [], GradientBoosting._fit_round

    def spy(self, *arguments):
        running.append(arguments[-2])  # the array that the fit goes on adding to
        return fit_round(self, *arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(GradientBoosting, "_fit_round", spy)
        model = booster(gbt_teach, kind, subsample=subsample, **shape).fit(X, y)
    assert_array_equal(raw_scores(model, X), running[-1])
    for step in model.trace(X, y):
        assert_array_equal(step.after, step.before + 0.1 * step.leaf_values)
        if step.number == model.n_estimators_:
            assert_array_equal(step.after, running[-1])


@given(st.sampled_from(LOSSES[:4]), shapes, seeds, st.integers(-90, 90))
def test_scaling_y_scales_the_predictions(kind, shape, seed, power):
    X, y = sample(kind, 60, seed)
    # Under a sign gradient, a residual that rounds to either side of zero changes the tree.
    scale = 10.0**power if kind in ("squared_error", "huber") else 8.0**power
    assert_allclose(scores(kind, shape, X, y * scale) / scale, scores(kind, shape, X, y), atol=1e-9)


@given(shapes, seeds, st.sampled_from([1e-12, 1e-3, -1e6, 1e9]))
def test_shifting_y_shifts_the_predictions(shape, seed, shift):
    X, y = sample(n_rows=60, seed=seed)
    plain, shifted = (scores("squared_error", shape, X, y + s) for s in (0, shift))
    assert_allclose(shifted - shift, plain, atol=1e-12 + 1e-14 * abs(shift))


@given(kinds, shapes, seeds)
def test_duplicating_the_rows_changes_nothing(kind, shape, seed):
    X, y = sample(kind, 60, seed, gaps=0.1)
    # Without weights the quantile's start is interpolated, as in scikit-learn, and so moves.
    once, twice = (np.ones(60), np.ones(120)) if kind == "quantile" else (None, None)
    doubled = scores(kind, shape, np.vstack([X, X]), np.tile(y, 2), twice, on=X)
    assert_allclose(doubled, scores(kind, shape, X, y, once), atol=1e-9)


@given(kinds, shapes, seeds)
def test_a_weight_of_two_equals_a_repeated_row(kind, shape, seed):
    X, y = sample(kind, 80, seed, gaps=0.1)
    times = np.random.default_rng(seed).choice([0, 1, 1, 2, 2], len(y))
    rows = np.repeat(np.arange(len(y)), times)
    repeated = scores(kind, shape, X[rows], y[rows], np.ones(len(rows)), on=X)
    assert_allclose(scores(kind, shape, X, y, times), repeated, atol=1e-9)


@given(seeds)
def test_constant_columns_and_conflicting_duplicates_give_a_leaf(seed):
    y = np.random.default_rng(seed).normal(size=12)
    X = np.column_stack([np.full(12, 7.0), np.full(12, np.nan), np.arange(12) % 2])
    flat = GradientBoostingRegressor(subsample=0.9, n_estimators=3).fit(X[:, :2], y)
    assert [tree.n_leaves for (tree,) in flat.trees_] == [1, 1, 1]
    model = GradientBoostingRegressor(learning_rate=1, max_depth=None).fit(X, y)
    assert model.trees_[0][0].n_leaves == 2
    assert_allclose(model.predict(X[:2]), [y[::2].mean(), y[1::2].mean()])


@pytest.mark.parametrize(
    ("loss", "kind"),
    [
        (losses.SquaredError(), "numbers"),
        (losses.AbsoluteError(), "numbers"),
        (losses.Quantile(0.8), "numbers"),
        (losses.Huber(delta=0.7), "numbers"),
        (losses.LogLoss(), "two classes"),
        (losses.Softmax(4), "four classes"),
    ],
    ids=str,
)
@given(seed=seeds)
def test_derivatives_match_finite_differences(loss, kind, seed):
    y = sample(kind, 10, seed)[1]
    score = np.random.default_rng(seed).normal(size=(10, 4) if kind == "four classes" else 10)
    for k, nudge in enumerate(np.eye(4) * 1e-7 if score.ndim == 2 else [1e-7]):
        column = (slice(None), k)[: score.ndim]
        slope = (loss.loss(y, score + nudge) - loss.loss(y, score - nudge)) / 2e-7
        assert_allclose(loss.gradient(y, score)[column], slope, atol=1e-6)
        if hasattr(loss, "hessian"):
            curve = (loss.gradient(y, score + nudge) - loss.gradient(y, score - nudge)) / 2e-7
            assert_allclose(loss.hessian(y, score)[column], curve[column], atol=1e-6)


@given(kinds, seeds, st.sampled_from([{"subsample": 0.5}, {"max_features": 1}]))
def test_a_seed_reproduces_and_another_differs(kind, seed, chance):
    X, y = sample(kind, 80)
    first, again, other = (
        scores(kind, {"n_estimators": 8, "random_state": s, **chance}, X, y)
        for s in (seed, seed, seed + 1)
    )
    assert_array_equal(first, again)
    assert not np.allclose(first, other)


@given(kinds, shapes, seeds)
def test_inputs_are_never_modified(kind, shape, seed):
    X, y = sample(kind, 60, seed, gaps=0.1)
    inputs = X, y, np.random.default_rng(seed).uniform(1, 2, 60)
    originals = [array.copy() for array in inputs]
    model = booster(gbt_teach, kind, subsample=0.8, **shape).fit(*inputs, eval_set=(X, y))
    list(model.trace(X, y))
    model.predict(X)
    for array, original in zip(inputs, originals, strict=True):
        assert_array_equal(array, original)
        assert array.flags.writeable
