"""The playground's curves are those of a model fitted by hand."""

import numpy as np
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts
from numpy.testing import assert_allclose
from sklearn.metrics import log_loss

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots


def test_every_corner_draws_the_errors_of_a_fresh_fit():
    explorer = viz.playground(model=GradientBoostingRegressor(n_estimators=12))
    for at in corners(explorer):
        X, y = datasets.make_curve(100, at["noise"], 0, at["data"])
        X_held, y_held = datasets.make_curve(200, at["noise"], 1, at["data"])
        model = GradientBoostingRegressor(
            n_estimators=12,
            learning_rate=at["rate"],
            max_depth=at["depth"],
            subsample=at["subsample"],
        ).fit(X, y)
        for name, rows, truth in (("training", X, y), ("held_out", X_held, y_held)):
            stages = [np.full(len(truth), y.mean()), *model.staged_predict(rows)]
            errors = [((truth - stage) ** 2).mean() for stage in stages]
            assert_allclose(explorer.numbers[f"{name}_loss"], errors, atol=1e-12)
        assert_allclose(explorer.numbers["prediction"], stages[min(at["trees"], len(stages) - 1)])
        marked = np.ravel(points(explorer.picture.panels[1], Dots, style.CHOSEN))
        assert_allclose(marked, [np.argmin(errors), min(errors)], atol=1e-9)


def test_it_opens_on_a_model_that_has_overfitted():
    numbers = viz.playground().numbers
    assert 10 < numbers["best_round"] < 70
    assert numbers["held_out_loss"][-1] > 1.1 * numbers["held_out_loss"].min()


def test_the_tree_count_never_refits(monkeypatch):
    explorer = viz.playground()
    monkeypatch.delattr("gbt_teach.boosting.GradientBoosting.fit")
    assert explorer.set(trees=3).numbers["trees"] == 3


def test_classes_text_columns_and_given_held_out_rows():
    X, y = datasets.load_penguins()
    model = GradientBoostingClassifier(n_estimators=5, max_depth=None)
    explorer = viz.playground(X[::2], y[::2], model, held_out=(X[1::2], y[1::2]))
    assert not model.__sklearn_is_fitted__()
    expected = log_loss(y[1::2], model.fit(X[::2], y[::2]).predict_proba(X[1::2]))
    assert explorer.numbers["held_out_loss"][-1] == pytest.approx(expected)
    assert -np.log(explorer.numbers["prediction"]).mean() == pytest.approx(expected)
    assert len(list(corners(explorer))) == 16


def test_a_class_with_one_row_stays_in_training():
    X, _ = datasets.make_curve(12)
    for rare in range(12):
        y = np.where(np.arange(12) == rare, "rare", "usual")
        model = GradientBoostingClassifier(n_estimators=2)
        assert np.isfinite(viz.playground(X, y, model).numbers["held_out_loss"]).all()


def test_no_rounds_large_tables_and_odd_names():
    X, y = datasets.make_curve(5000)
    explorer = viz.playground(X.set_axis(HOSTILE[:1], axis=1), (0 * y).rename(HOSTILE[1]))
    assert explorer.numbers["best_round"] == 0
    assert "Sampled 900 of 5,000" in explorer.picture.note
    assert "No tree helps after 0 rounds" in explorer.picture.note
    assert set(HOSTILE[:2]) <= set(texts(explorer.picture)) & set(still_texts(explorer.picture))


def test_bad_input_is_named():
    X, y = datasets.make_curve()
    with pytest.raises(TypeError, match="both X and y"):
        viz.playground(X)
    with pytest.raises(ValueError, match="at most 50 columns"):
        viz.playground(np.zeros((200, 51)), y)
    with pytest.raises(ValueError, match="too few"):
        viz.playground(X[:3], y[:3])
