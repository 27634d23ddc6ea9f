"""The digits explorer against the model's own answers and scikit-learn's confusion matrix."""

import numpy as np
import pytest
from drawn import HOSTILE, corners, still_texts, texts
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_digits
from sklearn.metrics import confusion_matrix

from gbt_teach import GradientBoostingClassifier, viz

X, y = load_digits(return_X_y=True)


def test_every_corner():
    model = GradientBoostingClassifier(n_estimators=4).fit(X[:600], y[:600])
    images, labels = X[600:], y[600:]
    stages = [np.tile(np.bincount(y[:600]) / 600, (len(labels), 1))]
    stages += model.staged_predict_proba(images)
    explorer = viz.digits(images, labels, model, image=1000)
    assert explorer.values["image"] == 1000
    for at in corners(explorer):
        numbers, p = explorer.numbers, stages[at["rounds"]]
        assert_allclose(numbers["probabilities"], p[at["image"]])
        confusion = confusion_matrix(labels, p.argmax(axis=1))
        assert_array_equal(numbers["confusion"], confusion)
        assert set(map(str, confusion[confusion > 0])) <= set(texts(explorer.picture))
        assert numbers["accuracy"] == (p.argmax(axis=1) == labels).mean()
        gain = np.zeros(64)
        for trees in model.trees_[: at["rounds"]]:
            for tree in trees if at["pixels"] == "all" else [trees[at["pixels"]]]:
                np.add.at(gain, tree.feature[~tree.is_leaf], tree.gain[~tree.is_leaf])
        assert_allclose(numbers["pixel_gain"], gain)
    flagged = [place for text, place in explorer.controls["image"].options if "wrong" in text]
    assert flagged[:50] == np.flatnonzero(model.predict(images) != labels)[:50].tolist()


def test_two_classes_with_odd_names_and_no_model():
    explorer = viz.digits(X, np.where(y == 0, *HOSTILE[:2]))
    assert explorer.numbers["predicted"] == HOSTILE[0]
    assert "fitted here" in explorer.picture.note
    assert f"Image 0: truly {HOSTILE[0]}" in texts(explorer.picture)
    assert f"Image 0: truly {HOSTILE[0]}" in still_texts(explorer.picture)


def test_no_rounds_and_too_many_images():
    explorer = viz.digits(np.zeros((12_000, 4)), np.arange(12_000) % 2, image=11_999)
    assert explorer.values["rounds"] == 0 and not explorer.numbers["pixel_gain"].any()
    assert "Sampled 10,000 of 12,000" in explorer.picture.note


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="square image"):
        viz.digits(X[:, :60], y)
    with pytest.raises(ValueError, match="position from 0 to 1796"):
        viz.digits(X, y, image=1797)
