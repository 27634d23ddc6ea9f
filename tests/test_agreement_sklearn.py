"""The booster against scikit-learn's, node by node and row by row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import LOSSES, booster, raw_scores, sample
from sklearn import ensemble

import gbt_teach
from gbt_teach.engine.grower import Grower
from gbt_teach.features import Features


def best_gain(X, residuals):
    ones = np.ones(len(X))
    tree, _ = Grower(Features.learn(X), X, ones, max_depth=1).grow(-residuals, ones)
    return tree.gain[0]


def squared_error(values):
    return ((values - values.mean()) ** 2).sum()


@pytest.mark.parametrize("levels", [None, 8], ids=["distinct values", "many ties"])
@pytest.mark.parametrize("kind", LOSSES)
def test_audit_every_node_of_scikit_learns_trees(kind, levels):
    """From scikit-learn's own scores: our best gain is its gain, and our leaf is its leaf."""
    X, y = sample(kind, levels=levels)
    theirs = booster(ensemble, kind, n_estimators=12, max_depth=4, random_state=0).fit(X, y)
    ours = booster(gbt_teach, kind, n_estimators=1).fit(X, y)
    staged = getattr(theirs, "staged_decision_function", theirs.staged_predict)(X)
    score = np.broadcast_to(ours.start_, (len(y), *np.shape(ours.start_)))
    n_splits = 0
    for trees, after in zip(theirs.estimators_, staged, strict=True):
        loss = ours.loss_.for_round(y, score, None)
        residuals = -loss.gradient(y, score).reshape(len(y), -1)
        for k, fitted in enumerate(trees):
            tree, reaches = fitted.tree_, fitted.decision_path(X).toarray().astype(bool).T
            for node, rows in enumerate(reaches):
                left, right = tree.children_left[node], tree.children_right[node]
                if left < 0:
                    leaf = np.atleast_1d(loss.leaf_value(y[rows], score[rows]))[k]
                    assert leaf == pytest.approx(tree.value[node].item(), abs=1e-9)
                    continue
                parent, *sides = (
                    squared_error(residuals[reaches[n], k]) for n in (node, left, right)
                )
                gain = best_gain(X[rows], residuals[rows, k])
                assert gain == pytest.approx(parent - sum(sides), abs=1e-9)
                n_splits += 1
        score = after.reshape(score.shape)
    assert n_splits > 60


def tie_free(kind):
    """Sign gradients and class labels take so few values that two columns often tie; one cannot."""
    return slice(None) if kind in ("squared_error", "huber") else slice(1)


@pytest.mark.parametrize("weighted", [False, True], ids=["plain", "weighted"])
@pytest.mark.parametrize(
    "shape",
    [
        {"max_depth": 3},
        {"max_depth": None, "max_leaf_nodes": 6},
        {"max_depth": 3, "max_leaf_nodes": 6},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", LOSSES)
def test_predictions_match_on_old_and_new_rows(kind, shape, weighted):
    (X, y), (X_new, _) = sample(kind, 1500, seed=1), sample(kind, seed=2)
    X, X_new = X[:, tie_free(kind)], X_new[:, tie_free(kind)]
    weight = np.random.default_rng(0).uniform(0.5, 2, len(y)) if weighted else None
    settings = {"n_estimators": 20, "min_samples_leaf": 25, "random_state": 0, **shape}
    ours, theirs = (
        booster(library, kind, **settings).fit(X, y, sample_weight=weight)
        for library in (gbt_teach, ensemble)
    )
    for rows in (X, X_new):
        assert_allclose(raw_scores(ours, rows), raw_scores(theirs, rows), atol=1e-9, rtol=0)


def test_gain_importances_match():
    X, y = sample(n_rows=1000)
    ours, theirs = (
        library.GradientBoostingRegressor(min_samples_leaf=20).fit(X, y)
        for library in (gbt_teach, ensemble)
    )
    assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)
