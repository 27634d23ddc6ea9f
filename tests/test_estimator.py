"""Every model behaves as a scikit-learn user expects."""

import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import base, metrics
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import gbt_teach
from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets
from gbt_teach.engine.grower import Grower
from gbt_teach.estimator import clone

NAMES = [name for name in gbt_teach.__all__ if name.endswith(("Regressor", "Classifier"))]
X, Y = datasets.load_heart()


@pytest.fixture(params=NAMES)
def model(request):
    model = getattr(gbt_teach, request.param)(max_depth=2)
    return model.set_params(n_estimators=20) if hasattr(model, "n_estimators") else model


def exceptions_for(model):
    if hasattr(model, "bootstrap"):
        reason = "Repeating rows changes the bootstrap's draws, as in scikit-learn's own forests."
        return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}
    if getattr(model, "loss", None) == "squared_error":
        return {"check_regressors_train": "It sets alpha, which this loss would ignore."}
    return {}


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_own_checks(model):
    reasons = exceptions_for(model.set_params(max_depth=4))
    results = check_estimator(model, expected_failed_checks=reasons)
    assert {each["check_name"] for each in results if each["status"] == "xfail"} == set(reasons)
    assert sum(each["status"] == "passed" for each in results) > 45


def test_pickles_and_clones(model):
    model.fit(X, Y)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), model.predict(X))
    for fresh in (clone(model), base.clone(model)):
        assert fresh.get_params() == model.get_params() and not hasattr(fresh, "features_")
    assert (clone(model, max_depth=5).max_depth, model.max_depth) == (5, 2)


def test_works_inside_scikit_learn(model):
    assert base.is_classifier(model) == type(model).__name__.endswith("Classifier")
    assert base.is_regressor(model) != base.is_classifier(model)
    numbers = X.select_dtypes("number")
    pipeline = make_pipeline(StandardScaler(), model).fit(numbers, Y)
    assert pipeline.score(numbers, Y) == pytest.approx(
        clone(model).fit(numbers, Y).score(numbers, Y)
    )
    search = GridSearchCV(model, {"max_depth": [1, 2]}, cv=3, error_score="raise").fit(X, Y)
    assert search.best_score_ == pytest.approx(
        cross_val_score(clone(model, **search.best_params_), X, Y, cv=3).mean()
    )


def test_score_is_accuracy_or_r_squared(model):
    weight = np.arange(len(Y)) % 3
    metric = metrics.accuracy_score if base.is_classifier(model) else metrics.r2_score
    expected = metric(Y, model.fit(X, Y).predict(X), sample_weight=weight)
    assert model.score(X, Y, weight) == pytest.approx(expected)


def test_inputs_are_left_alone(model):
    inputs = [X.select_dtypes("number").to_numpy(float), Y.to_numpy(float), np.arange(len(Y)) % 3.0]
    copies = [array.copy() for array in inputs]
    model.fit(*copies).predict(copies[0])
    for copy, original in zip(copies, inputs, strict=True):
        assert_array_equal(copy, original)
        assert copy.flags.writeable


def test_an_interrupted_refit_leaves_the_old_fit_whole(model, monkeypatch):
    before = model.fit(X, Y).predict(X)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    monkeypatch.setattr(Grower, "grow", interrupt)
    with pytest.raises(KeyboardInterrupt):
        model.fit([[1], [2], [3]], [5, 6, 7])
    assert_array_equal(model.predict(X), before)


def test_a_refit_forgets_the_old_names():
    model = GradientBoostingRegressor(n_estimators=1).fit(X, Y)
    assert model.feature_names_in_.tolist() == X.columns.tolist()
    model.fit([[1], [2]], [1, 2])
    assert model.n_features_in_ == 1 and not hasattr(model, "feature_names_in_")


def test_repr_shows_only_what_was_changed():
    assert repr(GradientBoostingClassifier(learning_rate=0.1)) == "GradientBoostingClassifier()"
    for code in (
        "GradientBoostingRegressor(max_depth=None)",
        "RandomForestRegressor(max_features=1)",
    ):
        assert repr(eval(code, vars(gbt_teach))) == code


@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [-1, 1], [2.0, 7.0]])
def test_labels_come_back_as_they_were_given(labels):
    predicted = GradientBoostingClassifier().fit([[1], [0]], labels[::-1]).predict([[0], [1]])
    assert list(map(repr, predicted.tolist())) == list(map(repr, labels))


def test_a_class_with_no_weight_is_no_class():
    model = GradientBoostingClassifier().fit([[0], [1], [2]], list("abc"), sample_weight=[1, 0, 1])
    assert model.classes_.tolist() == ["a", "c"]
    assert model.score([[0], [1], [2]], list("abc")) == pytest.approx(2 / 3)


def test_importing_loads_no_heavy_library():
    heavy = {"xgboost", "lightgbm", "matplotlib", "ipywidgets", "tqdm"}
    code = f"import sys, gbt_teach; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
