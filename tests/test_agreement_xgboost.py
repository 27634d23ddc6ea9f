"""method="newton" against XGBoost's exact method, row by row."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from samples import booster, import_xgboost, raw_scores, sample

import gbt_teach

xgboost = import_xgboost()

OBJECTIVES = {
    "squared_error": {"objective": "reg:squarederror"},
    "two classes": {"objective": "binary:logistic"},
    "four classes": {"objective": "multi:softprob", "num_class": 4},
}


@pytest.mark.parametrize("gaps", [0.0, 0.2], ids=["full", "NaN"])
@pytest.mark.parametrize(
    "penalties",
    [
        {"reg_lambda": 0.0, "gamma": 0.0, "min_child_weight": 3.0},
        {"reg_lambda": 1.0, "gamma": 0.0, "min_child_weight": 1.0},
        {"reg_lambda": 5.0, "gamma": 1.5, "min_child_weight": 4.0},
    ],
    ids=str,
)
@pytest.mark.parametrize("kind", OBJECTIVES)
def test_scores_match(kind, penalties, gaps):
    if kind == "four classes" and tuple(map(int, xgboost.__version__.split(".")[:2])) >= (3, 5):
        pytest.skip("XGBoost's softmax hessian changed in 3.5; ours follows 3.2 to 3.4")
    X, y = sample(kind, 800, gaps=gaps)
    # Uneven weights keep splits from tying, which float32 and float64 would settle differently.
    weight = np.random.default_rng(0).integers(512, 1536, len(y)) / 1024
    settings = {"max_depth": 3, "learning_rate": 0.25, **penalties}
    ours = booster(gbt_teach, kind, method="newton", n_estimators=15, **settings).fit(X, y, weight)

    def matrix(X, **columns):
        start = np.broadcast_to(ours.start_, (len(X), *np.shape(ours.start_)))
        return xgboost.DMatrix(X, base_margin=start.copy(), **columns)

    settings |= {"tree_method": "exact", "nthread": 1, **OBJECTIVES[kind]}
    theirs = xgboost.train(settings, matrix(X, label=y, weight=weight), 15)
    # A gap in a new row may reach a node that met none, and there the two guess differently.
    # The shift keeps new rows off the thresholds: a value equal to one goes right in XGBoost.
    for rows in (X, sample(kind, seed=1)[0] + 2**-19):
        expected = theirs.predict(matrix(rows), output_margin=True)
        assert_allclose(raw_scores(ours, rows), expected, atol=1e-5, rtol=0)
    n_nodes = sum(len(tree.nodes) for trees in ours.trees_ for tree in trees)
    assert n_nodes == len(theirs.trees_to_dataframe())
