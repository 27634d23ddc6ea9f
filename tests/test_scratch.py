"""The textbook: short, on its own, and equal to the engine."""

import ast
import importlib
import inspect
import pickle
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import raw_scores, sample

from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, scratch
from gbt_teach.exercises.catalogue import exercises


def both(X, y, loss, **parameters):
    engine = GradientBoostingClassifier if loss == "log_loss" else GradientBoostingRegressor
    ours = scratch.Booster(loss, **parameters).fit(X, y)
    return ours, engine(loss=loss, method="newton", **parameters).fit(X, y)


def assert_equal_on(X, ours, engine):
    if ours.loss == "log_loss":
        np.testing.assert_allclose(ours.predict_proba(X), engine.predict_proba(X), atol=1e-8)
    else:
        np.testing.assert_allclose(ours.predict(X), raw_scores(engine, X), atol=1e-8)


def test_it_is_short_and_needs_only_numpy_and_pandas():
    source = inspect.getsource(scratch)
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    imported = {getattr(node, "module", node.names[0].name).split(".")[0] for node in imports}
    assert imported - sys.stdlib_module_names == {"numpy", "pandas"}
    assert len(source.splitlines()) <= 400


@pytest.mark.parametrize(
    ("load", "loss"),
    [
        (datasets.load_heart, "log_loss"),
        (datasets.load_penguins, "log_loss"),
        (datasets.load_bikeshare, "squared_error"),
    ],
)
def test_it_equals_the_engine_on_the_tables_as_they_come(load, loss):
    X, y = load()
    ours, engine = both(X, y, loss)
    assert_equal_on(X, ours, engine)
    assert ours.score(X, y) == pytest.approx(engine.score(X, y))
    if loss == "log_loss":
        assert list(ours.predict(X)) == list(engine.predict(X))


def table(rng, n_rows, n_labels=5, gaps=0.15):
    """Numbers, repeated numbers and text, all with gaps, and a target that depends on each."""
    a, b, c = rng.normal(size=n_rows), rng.integers(4, size=n_rows), np.arange(n_rows) % n_labels
    y = a * (b - 1) + np.sin(3 * c) + rng.normal(0, 0.5, n_rows)
    X = pd.DataFrame({"a": a, "b": b, "c": [f"kind {each}" for each in c]})
    return X.mask(rng.random(X.shape) < gaps), y


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    seed=st.integers(0, 10**6),
    n_classes=st.sampled_from([0, 2, 3]),
    n_labels=st.sampled_from([2, 5, 12, 30]),
    gaps=st.sampled_from([0, 0.15]),
    max_depth=st.integers(1, 3),
    learning_rate=st.sampled_from([0.1, 0.5]),
    reg_lambda=st.sampled_from([0.0, 0.5, 5.0]),
    gamma=st.sampled_from([0.0, 2.1]),
)
def test_it_equals_the_engine_on_random_tables(seed, n_classes, n_labels, gaps, **parameters):
    X, y = table(np.random.default_rng(seed), 150, n_labels, gaps)
    if n_classes:
        y = np.digitize(y, [0, 1][: n_classes - 1])
    loss = "log_loss" if n_classes else "squared_error"
    assert_equal_on(X, *both(X, y, loss, n_estimators=3, **parameters))


@pytest.mark.parametrize("gaps", [0, 0.15])
def test_new_gaps_and_new_categories_go_where_the_engine_sends_them(gaps):
    X, y = table(np.random.default_rng(0), 1001, gaps=gaps)
    new, _ = table(np.random.default_rng(1), 200, n_labels=7)
    assert_equal_on(new[["c", "b", "a"]], *both(X, y, "squared_error", n_estimators=5, max_depth=2))


@pytest.mark.parametrize("column", [["a", "a", "b", "b"], [1.0, 1.0, 2.0, 2.0]])
@pytest.mark.parametrize("y", [[1.0, 2, 8, 9], [9.0, 8, 2, 1]])
def test_a_new_gap_follows_the_engine_when_the_sides_weigh_the_same(column, y):
    X = pd.DataFrame({"x": column})
    assert_equal_on(X.mask(column[0] == X), *both(X, y, "squared_error", n_estimators=1))


def test_a_column_of_many_labels_must_beat_luck():
    rng = np.random.default_rng(0)
    labels, a = rng.integers(100, size=(2, 800)), rng.normal(size=800)
    X = pd.DataFrame({"a": a, "noise": labels[0].astype(str), "real": labels[1].astype(str)})
    X[["noise", "real"]] = "label " + X[["noise", "real"]]
    y = a + rng.normal(size=100)[labels[1]] + rng.normal(size=800)
    ours, engine = both(X, y, "squared_error", n_estimators=20, max_depth=1)
    assert_equal_on(X, ours, engine)
    assert {tree["column"] for (tree,) in ours.trees_} == {"a", "real"}


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_step_that_overshoots_is_halved_as_in_the_engine(n_classes, monkeypatch):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(1000, 2))
    y = (rng.random(1000) < 0.02 * (X[:, 0] > 0)) * rng.integers(1, n_classes, 1000)
    ours, engine = both(X, y, "log_loss", n_estimators=4, learning_rate=1.0, max_depth=2)
    assert_equal_on(X, ours, engine)
    monkeypatch.setattr(scratch, "with_safe_leaves", lambda tree, *rest: tree)
    assert replace(ours, n_estimators=1).fit(X, y).trees_[0] != ours.trees_[0]


class Poisson:
    def start(self, y, weight=None):
        return np.log(y.mean())

    def loss(self, y, score):
        return np.exp(score) - y * score

    def gradient(self, y, score):
        return np.exp(score) - y

    def hessian(self, y, score):
        return np.exp(score)


@pytest.mark.parametrize("seed", range(3))
def test_the_lessons_loops_equal_the_engine(seed):
    X, y = sample("squared_error", 60, seed)
    engine = GradientBoostingRegressor(n_estimators=4, learning_rate=0.5, max_depth=2).fit(X, y)
    ours = scratch.predict_booster(*scratch.fit_booster(X, y, 4, 0.5, 2), X, 0.5)
    np.testing.assert_allclose(ours, engine.predict(X))

    X, y = sample("two classes", 100, seed)
    rules = {"reg_lambda": 1.0, "gamma": 0.3, "min_child_weight": 1.1}
    engine = GradientBoostingClassifier(method="newton", n_estimators=4, max_depth=2, **rules)
    ours = scratch.predict_booster(*scratch.fit_xgboost(X, y, 4, 0.1, rules | {"depth": 2}), X, 0.1)
    np.testing.assert_allclose(ours, engine.fit(X, y).decision_function(X))


@pytest.mark.parametrize(
    ("kind", "one_round"),
    [("two classes", scratch.two_class_round), ("four classes", scratch.many_class_round)],
)
def test_the_lessons_rounds_for_classes_equal_the_engine(kind, one_round):
    X, y = sample(kind)
    for step in GradientBoostingClassifier(n_estimators=3).fit(X, y).trace(X, y):
        np.testing.assert_allclose(one_round(y, step.before, step.leaves, 0.1), step.after)


def test_it_takes_a_loss_of_your_own_and_an_array():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 2))
    assert_equal_on(X, *both(X, rng.poisson(np.exp(1 + X[:, 0])), Poisson(), n_estimators=10))


@pytest.mark.parametrize(
    "name",
    [
        "starting_log_odds",
        "softmax",
        "newton_leaf",
        "newton_gain",
        "tally_bins",
        "scan_bins",
        "gaps_go_left",
        "order_categories",
    ],
)
def test_the_booster_runs_through_the_exercise(name, monkeypatch):
    def stop(*arguments):
        raise InterruptedError

    X, y = table(np.random.default_rng(0), 100)
    monkeypatch.setattr(scratch, name, stop)
    with pytest.raises(InterruptedError):
        for cuts in ([0], [0, 1]):
            scratch.Booster("log_loss", n_estimators=1).fit(X, np.digitize(y, cuts))


def test_the_booster_runs_on_differently_written_answers(monkeypatch):
    for each in exercises():
        if getattr(scratch, each.name, None) is each.solution:
            others = importlib.import_module(f"other_solutions.lesson_{each.lesson}")
            monkeypatch.setattr(scratch, each.name, getattr(others, each.name))
    for X, y in (datasets.load_heart(), datasets.load_penguins()):
        assert_equal_on(X, *both(X, y, "log_loss", n_estimators=3, reg_lambda=1.0))


def test_a_fitted_booster_can_be_kept():
    X, y = table(np.random.default_rng(0), 50)
    model = scratch.Booster(n_estimators=2).fit(X, y)
    assert (pickle.loads(pickle.dumps(model)).predict(X) == model.predict(X)).all()


def test_bad_input_is_refused():
    X, y = table(np.random.default_rng(0), 20)
    model = scratch.Booster(n_estimators=1)
    for bad in (y[1:], np.r_[y[1:], np.nan], y[:, None]):
        with pytest.raises(ValueError, match="one value for each of the 20 rows"):
            model.fit(X, bad)
    with pytest.raises(ValueError, match="log_loss"):
        model.fit(X, np.where(y > 0, "yes", "no"))
    with pytest.raises(ValueError, match="gives probabilities"):
        model.fit(X, y > 0).predict_proba(X)
    with pytest.raises(ValueError, match="needs the columns"):
        model.fit(X, y).predict(X[["a", "b"]])
