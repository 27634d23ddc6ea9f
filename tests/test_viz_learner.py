"""The learner's own trees and boosters are shown as they are, right or wrong."""

import numpy as np
import pandas as pd
import pytest
from drawn import corners, points, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gbt_teach import datasets, scratch, viz
from gbt_teach.features import Features
from gbt_teach.tree import Tree
from gbt_teach.viz.drawing.canvas import Dots

UPDATE = (1, "update")
STUMP = {"column": 1, "threshold": 45, "left": -3, "right": 6.5}


def sign_slip(X, y, n_trees, learning_rate, depth):
    prediction, trees = np.full(len(y), y.mean()), []
    for _ in range(n_trees):
        trees.append(scratch.grow_tree(X, prediction - y, depth))
        prediction += learning_rate * scratch.predict_tree(trees[-1], X)
    return y.mean(), trees


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_a_converted_tree_sends_every_row_where_scratch_does(seed):
    random = np.random.default_rng(seed)
    choices = {"a": ["yes", "no", None], "b": [*"pqrs"], "c": [1.0, 2.0, 3.0, np.nan]}
    X = pd.DataFrame({name: random.choice(each, 40) for name, each in choices.items()})
    grown = scratch.grow_table_tree(X[:20], random.normal(size=20), np.ones(20), 3, 0, 0)
    features = Features.learn(X)
    tree = Tree.from_dict(grown, features, features.encode(X))
    assert_allclose(tree.predict(X), scratch.predict_table_tree(grown, X))
    assert tree.count[0] == tree.count[tree.leaves].sum() == 40


def test_draw_tree_takes_a_dict_with_or_without_the_table():
    X, _ = datasets.load_box_office()
    assert texts(viz.draw_tree(STUMP)) == ["column 1 ≤ 45?", "−3", "6.5", "yes", "no"]
    assert "budget ≤ 45?" in texts(viz.draw_tree(STUMP, X.loc["A"]))
    assert viz.draw_tree(STUMP, [5, 90]).numbers["path"] == [0, 2]
    assert f"{(X['budget'] <= 45).sum()} rows" in texts(viz.draw_tree(STUMP, X=X))
    assert texts(viz.draw_tree(2.5)) == ["2.5"]
    X, y = datasets.load_log_odds_6()
    (tree,) = scratch.Booster("log_loss", 1).fit(X, y).trees_[0]
    assert "revised is yes?" in texts(viz.draw_tree(tree, X.iloc[0]))


def test_a_broken_tree_is_refused_at_the_broken_node():
    with pytest.raises(ValueError, match=r"None in tree\['right'\]\['left'\]"):
        viz.draw_tree(STUMP | {"right": STUMP | {"left": None}})
    with pytest.raises(ValueError, match="column 1, but X has"):
        viz.draw_tree(STUMP, X=[[1]])
    loop = dict(STUMP)
    loop["left"] = loop
    with pytest.raises(ValueError, match="lead back"):
        viz.draw_tree(loop)


def test_the_sliders_call_the_learners_function():
    X, y = datasets.make_curve(15)
    shrinkage = viz.shrinkage(X, y, model=scratch.fit_booster)
    for at in corners(shrinkage):
        model = scratch.fit_booster(
            X.to_numpy(), y.to_numpy(), at["trees"], at["rate"], at["depth"]
        )
        expected = scratch.predict_booster(*model, X.to_numpy(), at["rate"])
        assert_allclose(shrinkage.numbers["prediction"], expected)


def test_a_wrong_boosters_residuals_are_seen_to_grow():
    shrinkage = viz.shrinkage(*datasets.make_curve(40), model=sign_slip, trees=30)
    assert (np.diff(shrinkage.numbers["losses"]) > 0).all()
    plot = shrinkage.picture.panels[1]
    _, drawn = points(plot, Dots, viz.style.RESIDUAL)
    assert plot.y_limits[0] < drawn.min() < drawn.max() < plot.y_limits[1]
    assert np.ptp(drawn) > 10


def test_the_stepper_shows_a_wrong_leaf_beside_the_right_one():
    X, y = datasets.load_box_office()
    assert viz.stepper(X, y, sign_slip, at=UPDATE).numbers["sums"][1].endswith("= 14 not −14")
    assert viz.stepper(X, y, scratch.fit_booster, at=UPDATE).numbers["sums"][1].endswith("= 14")


def test_the_stepper_follows_fit_xgboost_on_a_text_column():
    stepper = viz.stepper(*datasets.load_log_odds_6(), scratch.fit_xgboost, at=UPDATE)
    assert stepper.numbers["sums"][1].endswith("= 0.6")  # 1 / (2/3 + λ)
    assert "revised is yes?" in texts(stepper.picture)


@pytest.mark.parametrize("fit_first", [False, True])
def test_a_scratch_booster_with_gaps_text_and_three_classes(fit_first):
    X, y = (part[::4] for part in datasets.load_penguins())
    model = scratch.Booster("log_loss", n_estimators=2, max_depth=2)
    stepper = viz.stepper(X, y, model.fit(X, y) if fit_first else model, at=(2, "update"))
    for rate in (0.1, 0.5):
        expected = scratch.Booster("log_loss", 2, rate, 2).fit(X, y).predict_proba(X)[:, 0]
        assert_allclose(stepper.set(rate=rate).numbers["probability"], expected)
        assert " not " not in stepper.numbers["sums"][1]
    assert (hasattr(model, "trees_"), model.learning_rate) == (fit_first, 0.1)


def test_a_scratch_booster_with_a_loss_of_its_own():
    X, y = datasets.make_curve(20)
    model = scratch.Booster(scratch.SQUARED_ERROR, n_estimators=3)
    assert_allclose(viz.shrinkage(X, y, model).numbers["prediction"], model.fit(X, y).predict(X))


def test_an_unwritten_or_short_or_misshapen_answer_is_named():
    X, y = datasets.load_box_office()
    assert "returns nothing yet" in viz.stepper(X, y, lambda *_: None).picture.title
    assert (
        "asked for 5 trees, and gave 1" in viz.stepper(X, y, lambda *_: (70, [STUMP])).picture.note
    )
    with pytest.raises(TypeError, match=r"the pair \(start, trees\)"):
        viz.stepper(X, y, lambda *_: [STUMP])
    with pytest.raises(ValueError, match="X has gaps"):
        viz.stepper(X.where(X > 2), y, scratch.fit_booster)
