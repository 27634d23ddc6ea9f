"""The waterfall's bars add up to the model's prediction."""

import numpy as np
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts
from numpy.testing import assert_allclose

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots


@pytest.mark.parametrize("n_trees", [1, 8, 9, 10, 20])
def test_the_bars_add_up_at_every_tree_count(n_trees):
    X, y = datasets.make_curve(30)
    model = GradientBoostingRegressor(n_estimators=n_trees).fit(X, y)
    explorer = viz.waterfall(X, y, model, row=7)
    scores = [y.mean(), *(stage[7] for stage in model.staged_predict(X))]
    for trees in range(n_trees + 1):
        start, *steps, total = bars = explorer.set(trees=trees).numbers["bars"]
        assert_allclose(explorer.numbers["scores"], scores)
        assert start.score + sum(bar.step for bar in steps) == pytest.approx(scores[-1])
        if trees:
            newest = next(bar for bar in steps if bar.name == f"tree {trees}")
            assert newest.step == pytest.approx(scores[trees] - scores[trees - 1])
        plot = explorer.picture.panels[0]
        assert len(bars) <= plot.y_limits[0] + 0.5
        assert_allclose(points(plot, Dots, style.PREDICTION)[0], [scores[0], total.score])


@pytest.mark.parametrize("load", [datasets.load_heart, datasets.load_penguins])
def test_every_corner_for_classes(load):
    X, y = load()
    model = GradientBoostingClassifier(n_estimators=12).fit(X, y)
    explorer = viz.waterfall(X, y, model)
    for at in corners(explorer):
        row = X.loc[[at["row"]]]
        p, score = model.predict_proba(row)[0], model.decision_function(row)[0]
        which = p.argmax() if at.get("label") == "the likeliest" else -1
        assert explorer.numbers["probability"] == pytest.approx(p[which])
        assert explorer.numbers["prediction"] == pytest.approx(np.atleast_1d(score)[which])


def test_film_a_with_odd_names():
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(n_estimators=1, learning_rate=1, max_leaf_nodes=3)
    picture = viz.waterfall(X.set_axis(HOSTILE[:2], axis=1), y, model, row="A").picture
    assert "70 + 21 = 91" in picture.title
    rule = picture.numbers["bars"][1].rule
    assert (
        rule.startswith(tuple(HOSTILE)) and rule in texts(picture) and rule in still_texts(picture)
    )


def test_no_rounds_and_a_large_table():
    explorer = viz.waterfall(np.ones((5000, 1)), np.full(5000, 3.0), row=4999)
    assert [bar.score for bar in explorer.numbers["bars"]] == [3, 3]
    assert "of 5,000 rows" in explorer.picture.note


def test_an_unknown_row_is_named():
    with pytest.raises(ValueError, match="Choose from 'A'"):
        viz.waterfall(*datasets.load_box_office(), row="Z")
