"""The threshold explorer's counts are scikit-learn's, and its printed sums are true."""

import re

import numpy as np
import pytest
from drawn import HOSTILE, corners, points, texts
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from gbt_teach import viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots, Lines

Y = np.arange(3000) % 20 == 0
P = np.random.default_rng(0).beta(1 + 2 * Y, 6).round(3)


@settings(max_examples=25)
@given(st.lists(st.integers(0, 10), min_size=2, max_size=12), st.integers(0, 10))
def test_the_counts_agree_with_scikit_learn_even_on_ties(tenths, cut):
    p, y = np.array(tenths) / 10, np.arange(len(tenths)) % 2
    counts = viz.threshold(y, p, threshold=cut / 10).numbers["counts"]
    assert list(counts) == metrics.confusion_matrix(y, p > cut / 10).ravel()[::-1].tolist()


def test_every_printed_sum_holds():
    explorer = viz.threshold(Y, P, cost=9)
    for _, stop in explorer.controls["threshold"].options:
        text = " ".join(texts(explorer.set(threshold=stop).picture)).replace(",", "")
        each, missed, alarms, cost = map(
            int, re.search(r"(\d+) × (\d+).*?(\d+).*?(\d+)", text).groups()
        )
        assert each * missed + alarms == cost == 9 * sum(Y & (stop >= P)) + sum(~Y & (stop < P))
        shares = re.findall(r"(\d+) / (\d+) ≈ ([\d.]+)", text)
        assert len(shares) == 3 + (stop < P).any()
        assert all(f"{int(part) / int(whole):.3f}" == share for part, whole, share in shares)


def test_the_curves_and_their_dots():
    explorer = viz.threshold(Y, P, threshold=0.3)
    roc, trade = explorer.picture.panels[2:]
    area = metrics.auc(*points(roc, Lines, style.PREDICTION))
    assert area == pytest.approx(metrics.roc_auc_score(Y, P), abs=1e-3)
    dot = metrics.recall_score(Y, P > 0.3), metrics.precision_score(Y, P > 0.3)
    assert np.ravel(points(trade, Dots, style.CHOSEN)) == pytest.approx(dot)


def test_every_corner_with_odd_names():
    explorer = viz.threshold(Y, dict(zip(HOSTILE, [P, 1 - P, 0 * P], strict=True)))
    areas = {at["model"]: explorer.numbers["auc"] for at in corners(explorer)}
    assert areas[HOSTILE[0]] > 0.8 and areas[HOSTILE[2]] == 0.5


@pytest.mark.parametrize(
    ("y", "p", "cost", "advice"),
    [
        (["No", "Yes"], [0.1, 0.9], 1, "0s and 1s"),
        ([0, 0], [0.1, 0.9], 1, "both 0s and 1s"),
        ([0, 1], [[0.9, 0.1], [0.1, 0.9]], 1, "column 1 of predict_proba"),
        ([0, 1], [-2, np.nan], 1, "from 0 to 1"),
        ([0, 1], [0.1, 0.9], 0.5, "whole number"),
    ],
)
def test_bad_input_is_named(y, p, cost, advice):
    with pytest.raises(ValueError, match=advice):
        viz.threshold(y, p, cost=cost)
