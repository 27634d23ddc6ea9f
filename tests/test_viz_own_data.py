"""Every explorer, on the kinds of table and model that a learner brings."""

import re

import numpy as np
import pandas as pd
import pytest
from drawn import memory_growth, points, texts

from gbt_teach import GradientBoostingClassifier as Classifier
from gbt_teach import GradientBoostingRegressor as Regressor
from gbt_teach import viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Lines

NAMES = ["stepper", "shrinkage", "playground", "split", "loss", "boundary", "digits", "waterfall"]
CLASSIFY = ("boundary", "digits")
RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(40, 4)), columns=["<b>", "$a$", "цена", "d"])
Y = (3 * X["<b>"] + RANDOM.normal(size=40)).to_numpy()
UPDATE = (1, "update")
TABLES = {
    "lists": X.to_numpy().tolist(),
    "text and a text index": X.assign(d=["u", "v"] * 20).rename(index="row {}".format),
    "gaps and an empty column": X.mask(RANDOM.random(X.shape) < 0.2).assign(**{"<b>": np.nan}),
    "a gap in the index": X.set_axis([np.nan, *range(39)]),
}


class BelowZero:
    def loss(self, y, score):
        return (y - score) ** 2 / 2 - 100

    def gradient(self, y, score):
        return score - y


def explore(name, X, y, **parameters):
    """The explorer, with a small model of the kind that it needs."""
    if name == "loss":
        return viz.loss(X, y, losses="squared_error")
    if name in CLASSIFY:
        labels = np.where(y > 0, "да", "<i>")
        return getattr(viz, name)(X, labels, Classifier(n_estimators=2, **parameters))
    return getattr(viz, name)(X, y, Regressor(n_estimators=2, **parameters))


def move_to_each_end(explorer):
    for control in explorer.controls.values():
        for index in (0, len(control.options) - 1):
            control.index = index
            assert explorer.error == ""
            assert not re.search(r"\b(nan|inf)\b", explorer.view.value)
    assert texts(explorer.picture)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("name", NAMES)
def test_any_table_draws_with_no_limit_on_depth(name, table):
    move_to_each_end(explore(name, TABLES[table], Y, max_depth=None))


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"loss"}))
def test_a_model_that_early_stopping_left_with_no_rounds(name):
    kind, y, opposite = (Classifier, Y > 0, Y <= 0) if name in CLASSIFY else (Regressor, Y, -Y)
    model = kind(n_estimators=3, early_stopping_rounds=1).fit(X, y, eval_set=(X, opposite))
    move_to_each_end(getattr(viz, name)(X, y, model))
    assert model.n_estimators_ == 0


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"loss", "shrinkage"}))
def test_a_sample_does_not_lose_a_rare_class(name):
    table, y = np.random.default_rng(0).normal(size=(200_000, 4)), np.arange(200_000) == 7
    explorer = getattr(viz, name)(table, y, Classifier(n_estimators=1))
    said = (
        "2,001 of these" if name == "waterfall" else "added for each class that the sample missed"
    )
    assert said in explorer.picture.note


@pytest.mark.parametrize("name", ["stepper", "shrinkage"])
def test_a_refit_uses_only_the_columns_of_the_fitted_model(name):
    model = Regressor(n_estimators=2).fit(X, Y)
    plain, wider = (getattr(viz, name)(each, Y, model) for each in (X, X.assign(leak=Y)))
    last = {"at": (2, "update")} if name == "stepper" else {"trees": 2}
    assert (
        wider.set(rate=1.0, **last).numbers["loss"] == plain.set(rate=1.0, **last).numbers["loss"]
    )


def test_a_refit_that_would_drop_a_class_is_refused():
    y = np.resize(["a", "b", "c"], 40)
    stepper = viz.stepper(X[y != "a"], y[y != "a"], Classifier(n_estimators=1).fit(X, y))
    with pytest.raises(ValueError, match="no row here is of the class a"):
        stepper.set(rate=1.0)


def test_the_stepper_does_not_write_small_numbers_as_zero():
    tiny = viz.stepper([[1], [2]], [1e-20, 3e-20], at=UPDATE)
    assert "mean squared error: 1e−40 → 0" in texts(tiny.picture)
    shifted = viz.stepper([[1], [2]], [1e12, 1e12 + 1], at=UPDATE)
    assert shifted.numbers["sums"][0].endswith("≈ −0.5")


def test_the_stepper_gives_no_false_formula_for_tiny_numbers():
    model = Regressor(n_estimators=1, max_depth=1, loss="absolute_error")
    assert viz.stepper(X, 1e-20 * Y, model).numbers["sums"][0].startswith("the best constant")


def test_an_outlier_leaves_a_constant_target():
    assert viz.loss(X[:30], np.full(30, 0.1)).values["outlier"] > 1


@pytest.mark.parametrize(("name", "panel"), [("shrinkage", 2), ("playground", 1)])
def test_a_loss_below_zero_is_inside_the_axes(name, panel):
    plot = explore(name, X, Y, loss=BelowZero()).picture.panels[panel]
    _, losses = points(plot, Lines, style.PREDICTION)
    assert plot.y_limits[0] < losses.min() < losses.max() < plot.y_limits[1]


@pytest.mark.parametrize("name", ["stepper", "waterfall"])
def test_rows_are_told_apart_by_their_labels(name):
    close = explore(name, X.set_axis(1e6 + np.arange(40) / 8), Y)
    assert len(dict(close.controls["row"].options)) == 40
    dated = X.set_axis(pd.date_range("2020-01-01", periods=40))
    assert getattr(viz, name)(dated, Y, row="2020-01-03").values["row"] == dated.index[2]
    with pytest.raises(ValueError, match="cannot be '2020-01'"):
        getattr(viz, name)(dated, Y, row="2020-01")


@pytest.mark.filterwarnings("error::UserWarning")
def test_letters_that_matplotlib_lacks_show_with_no_warning():
    explorer = viz.split(X[["d"]].set_axis(["価格 मूल्य"], axis=1), Y)
    assert "image/png" in explorer._repr_mimebundle_()[0]
    assert "価格 मूल्य" in texts(explorer.picture)


def test_y_may_be_a_table_of_one_column():
    assert "true name" in texts(viz.shrinkage(X, pd.DataFrame({"name": Y})).picture)


def test_a_setting_that_reads_like_a_usual_one_takes_its_place():
    assert explore("playground", X, Y, subsample=0.7 - 1e-16).values["subsample"] == 0.7 - 1e-16


def test_slips_in_the_arguments_are_named():
    with pytest.raises(TypeError, match=r"write model=GradientBoostingRegressor\(\)"):
        viz.waterfall(X, Y, Regressor)
    with pytest.raises(ValueError, match="threshold must be a number"):
        viz.split(X, Y, threshold="u")


def test_memory_does_not_grow():
    # Its 72 settings overflow the cache of fits. A leak of pictures would keep 100,000 blocks.
    assert memory_growth(explore("shrinkage", X, Y), moves=400) < 2000
