"""Bad input to any model gets an error that names the cause, before a tree is grown."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.exceptions import NotFittedError

import gbt_teach
from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.checks import RULES, count_features
from gbt_teach.engine.grower import Grower

NAMES = [name for name in gbt_teach.__all__ if name.endswith(("Regressor", "Classifier"))]
MODELS = [getattr(gbt_teach, name) for name in NAMES]
X = pd.DataFrame({"size": [1.0, 2, 3, 4], "colour": ["red", "blue", "red", "blue"]})
Y = [0, 0, 1, 1]


def refused(message):
    return pytest.raises((TypeError, ValueError), match=message)


@pytest.fixture
def no_growing(monkeypatch):
    monkeypatch.setattr(Grower, "grow", lambda *_, **__: pytest.fail("a tree was grown"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((X[:0], []), "X is empty"),
        (([], []), "X is empty"),
        ((X[[]], Y), "0 feature"),
        ((X["size"], Y), "Double the brackets"),
        (([1, 2, 3, 4], Y), r"np.reshape\(X, \(-1, 1\)\)"),
        ((np.zeros((4, 2, 2)), Y), "Flatten each row"),
        (([[1, 2], [3]], [0, 1]), "differ in length"),
        (("heart.csv", Y), "pd.read_csv"),
        ((X.to_dict("records"), Y), "pd.DataFrame"),
        ((np.ones((4, 1), complex), Y), "real numbers"),
        ((X.assign(size=[1, 2, np.inf, 4]), Y), "'size' holds infinity, first in row 2"),
        ((np.array([[0, 1], [1, -np.inf]]), [0, 1]), "'x1' holds infinity"),
        ((X.assign(size=["1,5", "2", "3", "4"]), Y), "'size' holds numbers stored as text"),
        ((X.assign(size=["1", "?", "3", "4"]), Y), "'size' holds numbers stored as text"),
        ((X.assign(day="2024-03-01"), Y), "'day' holds dates"),
        ((pd.DataFrame({"id": [f"A{n}" for n in range(40)]}), Y * 10), "'id' looks like an ident"),
        ((X, Y[:3]), "4 rows but y has 3"),
        ((X, "size"), "one value for each row"),
        ((X, None), "one value for each row"),
        ((X, np.eye(4)), "Pass one column"),
        ((X, [0, 1, np.nan, 1]), "y is missing.*row 2"),
        ((X, ["a", "b", np.nan, "a"]), "y is missing"),
        ((X, pd.array([0, 1, None, 1], "Int64")), "y is missing"),
        ((X, [0, 1, np.inf, 1]), "y holds infinity"),
        ((X, Y, [1, 1]), "sample_weight has 2"),
        ((X, Y, [1, -1, 1, 1]), "negative in row 1"),
        ((X, Y, [1, np.nan, 1, 1]), "sample_weight is missing"),
        ((X, Y, [1, np.inf, 1, 1]), "sample_weight holds infinity"),
        ((X, Y, [1e200] * 4), "sample_weight has size 1e.200"),
        ((X, Y, [0, 0, 0, 0]), "zero in every row"),
    ],
)
def test_bad_data(arguments, message, no_growing):
    for model in MODELS:
        with refused(message):
            model().fit(*arguments)


@pytest.mark.parametrize(
    ("kind", "y", "message"),
    [
        ("Classifier", [1, 1, 1, 1], "only one class"),
        ("Classifier", [0.5, 1.5, 2, 3], "continuous.*use a regressor"),
        ("Classifier", range(30), "too many to be classes.*regressor"),
        ("Classifier", [*range(101)] * 3, "limit is 100"),
        ("Classifier", [f"{n},5" for n in range(30)], "numbers stored as text"),
        ("Classifier", [1, "a", 1, "a"], "mixes labels"),
        ("Regressor", ["a", "b", "a", "b"], "use a classifier"),
        ("Regressor", ["1,5", "2", "3", "4"], "numbers stored as text"),
        ("Regressor", [0, -1e160], "Change its units"),
        ("Regressor", [0, 1e-200], "Change its units"),
        ("Regressor", pd.date_range("2024", periods=4), "must hold numbers"),
    ],
)
def test_the_wrong_kind_of_target(kind, y, message, no_growing):
    for name in NAMES:
        if name.endswith(kind):
            with refused(message):
                getattr(gbt_teach, name)().fit(np.zeros((len(y), 1)), y)


@pytest.mark.parametrize(
    ("name", "values"),
    {
        "n_estimators": [0, 10.0, True, "5", None],
        "learning_rate": [0, -0.1, np.nan, np.inf, "0.1"],
        "max_depth": [0, -1, 2.5],
        "max_leaf_nodes": [1],
        "min_samples_leaf": [0, 0.1, 10**30],
        "subsample": [0, 1.5],
        "max_features": [0, 3, 1.5, "auto", [1]],
        "alpha": [0, 1, 90],
        "method": ["xgboost", None],
        "reg_lambda": [-1],
        "gamma": [np.nan],
        "min_child_weight": [-1],
        "max_bins": [1, 256],
        "early_stopping_rounds": [0],
        "random_state": [-1, np.random.default_rng(0)],
        "bootstrap": ["yes", 1],
        "loss": ["mse", 3, None],
    }.items(),
)
def test_parameters_out_of_range(name, values, no_growing):
    models = [model for model in MODELS if name in model().get_params()]
    assert models
    for model in models:
        for value in values:
            with refused(name):
                model(**{name: value}).fit(X, Y)


def test_every_parameter_has_a_rule():
    assert {name for model in MODELS for name in model().get_params()} == {*RULES, "loss"}


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GradientBoostingRegressor(alpha=0.5), "alpha=0.5 would be ignored"),
        (GradientBoostingRegressor(reg_lambda=1), "ignored.*method='newton'"),
        (GradientBoostingClassifier(gamma=1), "ignored.*method='newton'"),
        (GradientBoostingClassifier(min_child_weight=1), "ignored.*method='newton'"),
        (GradientBoostingClassifier(loss="squared_error"), "Choose from 'log_loss'"),
        (GradientBoostingRegressor(early_stopping_rounds=5), "eval_set"),
        (GradientBoostingRegressor(loss="absolute_error", method="newton"), "curvature"),
    ],
    ids=str,
)
def test_parameters_that_do_not_go_together(model, message, no_growing):
    with refused(message):
        model.fit(X, Y)


@pytest.mark.parametrize("model", MODELS)
def test_using_a_model_before_fitting(model):
    for name in dir(model):
        if name.startswith(("predict", "staged_predict", "decision")):
            with pytest.raises(NotFittedError, match=r"not fitted yet. Call model.fit\(X, y\)"):
                getattr(model(), name)(X)


@pytest.mark.parametrize("model", MODELS)
def test_bad_rows_at_prediction(model):
    fitted = model().fit(X, Y)
    assert_array_equal(fitted.predict(X[["colour", "size"]]), fitted.predict(X))
    assert_array_equal(*(fitted.predict(X.assign(colour=c)) for c in ("green", None)))
    for rows, message in [
        (X[["size"]], "lacks 'colour'"),
        (np.ones((2, 3)), "3 features, but model is expecting 2"),
        (X.assign(size="big"), "'size' held numbers"),
        (X.assign(size="1,5"), "'size' holds numbers stored as text"),
        (X.assign(size=pd.Timestamp("2024")), "'size' held numbers"),
        (X.assign(size=np.inf), "'size' holds infinity"),
        (X.assign(colour=1), "'colour' held the categories 'blue', 'red'"),
    ]:
        with refused(message):
            fitted.predict(rows)


def test_labels_that_the_model_never_met():
    model = GradientBoostingClassifier()
    with refused("label 2, but the model was fitted on the classes"):
        model.fit(X, Y, eval_set=(X, [0, 1, 2, 1]))
    with refused("label '0'"):
        model.fit(X, Y).score(X, list("0011"))


@pytest.mark.parametrize("method", ["gradient", "newton"])
@pytest.mark.parametrize("y", [Y, [0, 1, 2, 2]])
def test_separable_classes_stay_finite(method, y):
    model = GradientBoostingClassifier(n_estimators=3000, learning_rate=1, method=method).fit(X, y)
    assert np.isfinite(model.decision_function(X)).all()
    assert model.predict(X).tolist() == y


@pytest.mark.parametrize(
    ("value", "count"),
    [(None, 30), (1, 1), (1.0, 30), (0.5, 15), (0.01, 1), ("sqrt", 5), ("log2", 4)],
)
def test_counting_columns(value, count):
    assert count_features(value, 30) == count
