"""The shrinkage explorer draws the booster's own fit, residuals and loss."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts

from gbt_teach import GradientBoostingClassifier, datasets, viz
from gbt_teach import GradientBoostingRegressor as Regressor
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots, Lines

TABLES = {
    "a curve": datasets.make_curve(60),
    "many columns": datasets.load_weight(),
    "one text column": (pd.DataFrame({"c": [*"aabbcc"]}), np.array([1, 2, 4, 5, 9, 7])),
    "one column with a gap": (np.array([[1], [2], [np.nan], [4]]), np.array([1, 2, 4, 8])),
    "one row": (np.array([[1]]), np.array([3])),
}


@pytest.mark.parametrize("table", TABLES)
def test_every_control_at_both_ends_agrees_with_a_fresh_fit(table):
    X, y = TABLES[table]
    shrinkage = viz.shrinkage(X, y)
    for values in corners(shrinkage):
        expected = np.full(len(y), y.mean())
        if trees := values["trees"]:
            model = Regressor(n_estimators=trees, learning_rate=values["rate"])
            expected = model.set_params(max_depth=values["depth"]).fit(X, y).predict(X)
        np.testing.assert_allclose(shrinkage.numbers["prediction"], expected)
        assert shrinkage.numbers["loss"] == pytest.approx(np.mean((y - expected) ** 2))
        assert style.number(shrinkage.numbers["loss"]) in shrinkage.picture.title


def test_one_column_draws_the_models_curve_and_the_newest_tree():
    X, y = datasets.make_curve()
    model = Regressor(n_estimators=7).fit(X, y)
    *_, step = model.trace(X, y)
    fit, residuals, loss, _ = viz.shrinkage(X, y, model=model, trees=7).picture.panels
    np.testing.assert_allclose(points(fit, Dots, style.TRUTH), [X.x, y])
    np.testing.assert_allclose(np.interp(X.x, *points(fit, Lines, style.PREDICTION)), step.after)
    np.testing.assert_allclose(points(residuals, Dots, style.RESIDUAL), [X.x, step.residuals])
    dashed, solid = np.stack(points(residuals, Lines, style.TREE)).reshape(2, 2, -1).swapaxes(0, 1)
    np.testing.assert_allclose(np.interp(X.x, *solid), step.leaf_values)
    np.testing.assert_allclose(np.interp(X.x, *dashed), step.after - step.before)
    assert points(loss, Lines, style.PREDICTION)[1][-1] == pytest.approx(2 * step.loss)


def test_many_columns_draw_prediction_against_truth_and_rows_by_leaf():
    X, y = datasets.load_bikeshare()
    shrinkage = viz.shrinkage(X[:300], y[:300])
    (fit, residuals, *_), numbers = shrinkage.picture.panels, shrinkage.numbers
    drawn = points(fit, Dots, style.PREDICTION)
    np.testing.assert_allclose(drawn, [y[:300], numbers["prediction"]])
    place, height = points(residuals, Dots, style.RESIDUAL)
    np.testing.assert_allclose(height, numbers["residuals"])
    assert (np.diff(numbers["leaf_values"][np.argsort(place)]) >= 0).all()


def test_the_axes_hold_still_while_the_residuals_shrink():
    shrinkage = viz.shrinkage(*datasets.make_curve())
    first, last = (shrinkage.set(trees=trees).picture for trees in (1, 50))
    assert first.panels[1].y_limits == last.panels[1].y_limits
    assert last.numbers["residuals"].std() < first.numbers["residuals"].std() / 2


def test_the_tree_count_never_refits(monkeypatch):
    shrinkage = viz.shrinkage(*datasets.make_curve())
    monkeypatch.setattr(Regressor, "fit", None)
    assert [shrinkage.set(trees=n).numbers["trees"] for n in range(51)] == list(range(51))
    shrinkage.controls["depth"].value = 5  # this does refit, and the fault shows in the widget
    assert "TypeError" in shrinkage.view.value


def test_the_models_own_settings_open_the_sliders():
    model = Regressor(n_estimators=3, learning_rate=0.37, max_depth=None, loss="absolute_error")
    shrinkage = viz.shrinkage(*datasets.make_curve(), model=model)
    assert shrinkage.values == {"trees": 3, "rate": 0.37, "depth": np.inf}
    assert "mean loss" in shrinkage.picture.title


def test_later_changes_to_the_table_do_not_reach_the_sliders():
    X, y = datasets.make_curve()
    shrinkage = viz.shrinkage(X, y)
    expected = viz.shrinkage(X, y).set(rate=0.5).numbers["loss"]
    X["x"], y[:] = 0.0, 0.0
    assert shrinkage.set(rate=0.5).numbers["loss"] == expected


def test_large_work_is_cut_down_and_says_so():
    model = Regressor(n_estimators=5000)
    shrinkage = viz.shrinkage(*datasets.make_curve(20_000), model=model)
    assert shrinkage.picture.note == "Sampled 1,000 of 20,000 rows. The first 300 of 5,000 rounds."
    assert len(shrinkage.numbers["prediction"]) == 1000


@pytest.mark.parametrize("name", HOSTILE)
def test_names_appear_as_typed(name):
    X, y = datasets.make_curve(20)
    picture = viz.shrinkage(X.rename(columns={"x": name}), y.rename(name)).picture
    for shown in (texts(picture), still_texts(picture)):
        assert shown.count(name) >= 3
        assert any(text.startswith(f"{name} ≤ ") for text in shown)


def test_bad_input_is_refused_by_name():
    X, y = datasets.load_penguins()
    with pytest.raises(TypeError, match="viz.stepper"):
        viz.shrinkage(X, y, model=GradientBoostingClassifier())
    with pytest.raises(ValueError, match="classifier"):
        viz.shrinkage(X, y)
    with pytest.raises(ValueError, match="trees cannot be 51. Choose from 0, 1, 2, …, 50"):
        viz.shrinkage(*datasets.make_curve(), trees=51)


def test_after_an_early_stop_the_title_follows_the_slider_and_the_floor_is_drawn():
    model = Regressor(n_estimators=100, learning_rate=1.0)
    shrinkage = viz.shrinkage([[1], [1], [2], [2]], [1.5, 3.5, 7.5, 9.5], model=model, trees=100)
    assert shrinkage.picture.title.startswith("After 100 trees")
    assert shrinkage.set(trees=99).picture.title.startswith("After 99 trees")
    assert "No tree helps after 1 round." in shrinkage.picture.note
    trees, losses = points(shrinkage.picture.panels[2], Lines, style.PREDICTION)
    assert trees.max() == pytest.approx(100)
    np.testing.assert_allclose(losses[trees > 0.5], 1)
