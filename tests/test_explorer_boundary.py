"""The boundary explorer's maps, errors and dot sizes, against models fitted by hand."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, corners, still_texts, texts
from numpy.testing import assert_allclose

from gbt_teach import GradientBoostingClassifier, datasets, viz
from gbt_teach.baselines import AdaBoostClassifier, RandomForestClassifier


@pytest.mark.parametrize("compare", [False, True])
def test_every_corner(compare):
    explorer = viz.boundary(model=GradientBoostingClassifier(n_estimators=6), compare=compare)
    for at in corners(explorer):
        numbers = explorer.numbers
        X, y = datasets.make_points(at["data"], 150, label_noise=at["label_noise"])
        if at["trees"] == 0:
            for p in numbers["probabilities"].values():
                assert_allclose(p[:, 1], y.mean())
            continue
        size = {"n_estimators": 6, "max_depth": at["depth"]}
        models = {"boosting": GradientBoostingClassifier(learning_rate=at["rate"], **size)}
        if compare:
            models["forest"] = RandomForestClassifier(n_estimators=6)
            models["AdaBoost"] = AdaBoostClassifier(**size)
        assert list(numbers["error"]) == list(models)
        for name, model in models.items():
            accuracy = model.fit(X, y).score(*datasets.make_points(at["data"], 400, seed=1))
            assert numbers["error"][name] == pytest.approx(1 - accuracy)
            p = model.predict_proba(numbers["grid"])[:, 1]
            if name == "AdaBoost":
                votes = [tree.predict(numbers["grid"]).argmax(axis=1) for tree in model.trees_]
                p = np.average(votes, axis=0, weights=model.estimator_weights_)
                wrong = [tree.predict(X).argmax(axis=1) != y for tree in model.trees_]
                weight = np.exp(model.estimator_weights_ @ np.array(wrong))
                assert_allclose(numbers["sizes"][name], weight / weight.max())
            assert_allclose(numbers["probabilities"][name][:, 1], p, atol=1e-12)
        gradient = models["boosting"].predict_proba(X)[:, 1] - y
        assert_allclose(numbers["sizes"]["boosting"], abs(gradient), atol=1e-12)


def test_each_class_is_tinted_on_its_own_side():
    X, _ = datasets.make_points()
    plot = viz.boundary(X, X["x2"] > 0.2).picture.panels[0]
    cells = [mark for mark in plot.inside.marks if getattr(mark, "kind", "") == "block"]
    heights = [
        np.concatenate([mark.points[..., 1].ravel() for mark in cells if mark.colour == colour])
        for colour in viz.style.SERIES[:2]
    ]
    assert heights[1].max() < plot.down(0.2) + 6 and heights[0].min() > plot.down(0.2) - 6


@pytest.mark.parametrize("compare", [False, True])
def test_three_classes_gaps_and_odd_names(compare):
    X, y = datasets.load_penguins()
    X = X.rename(columns={"bill_length_mm": HOSTILE[0], "body_mass_g": HOSTILE[1]})
    explorer = viz.boundary(X, y, columns=HOSTILE[:2], compare=compare)
    assert max(explorer.numbers["error"].values()) < 0.2
    assert "Rows left out for gaps: 2." in explorer.picture.note
    assert set(HOSTILE[:2]) <= set(texts(explorer.picture)) & set(still_texts(explorer.picture))
    assert len(list(corners(explorer))) == 8


def test_the_tree_count_never_refits(monkeypatch):
    explorer = viz.boundary(compare=True)
    monkeypatch.delattr("gbt_teach.estimator.Estimator._prepare")
    assert "after 3 trees" in explorer.set(trees=3).picture.title


def test_no_rounds_and_a_large_table():
    explorer = viz.boundary(pd.DataFrame(np.ones((1000, 2))), np.arange(1000) % 2)
    assert "Sampled 450 of 1,000" in explorer.picture.note
    assert "boosting stopped after 0 trees" in explorer.picture.note


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="2 columns of numbers"):
        viz.boundary(*datasets.make_curve())
    with pytest.raises(TypeError, match="GradientBoostingClassifier"):
        viz.boundary(model=RandomForestClassifier())
