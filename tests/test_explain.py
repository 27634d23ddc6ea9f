"""Explanations agree with the predictions that they explain."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import inspection

from gbt_teach import (
    DecisionTreeRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    datasets,
    explain_prediction,
    partial_dependence,
    permutation_importance,
    split_counts,
)


def fitted(model, data):
    return model.fit(*data), *data


@pytest.fixture(scope="module")
def heart():
    return fitted(GradientBoostingClassifier(n_estimators=10), datasets.load_heart())


@pytest.fixture(scope="module")
def penguins():
    return fitted(GradientBoostingClassifier(n_estimators=10), datasets.load_penguins())


@pytest.fixture(scope="module")
def linear():
    X = np.random.default_rng(0).normal(size=(1000, 3)) * [1, 1, 0]
    return fitted(GradientBoostingRegressor(), (X, 2 * X[:, 0] + X[:, 1]))


def test_permutation_importance_matches_theory(linear):
    model, X, y = linear
    before = X.copy()
    table = permutation_importance(model, X, y, n_repeats=10)
    # Shuffling a term of y adds twice its variance to the error.
    assert_allclose(table["importance"], 2 * (X * [2, 1, 0]).var(axis=0) / y.var(), rtol=0.1)
    assert (table["std"] > 0).tolist() == [True, True, False]
    assert table.equals(permutation_importance(model, X, y, n_repeats=10))
    assert (before == X).all()


def test_permutation_importance_agrees_with_scikit_learn(heart):
    theirs = inspection.permutation_importance(*heart, n_repeats=10, random_state=0)
    ours = permutation_importance(*heart, n_repeats=10, scoring="accuracy")
    assert ours.index.tolist() == heart[1].columns.tolist()
    assert_allclose(ours["importance"], theirs.importances_mean, atol=0.015)


def test_the_default_for_classes_is_the_brier_score(heart):
    named = permutation_importance(*heart, scoring="neg_brier_score")
    assert_allclose(permutation_importance(*heart), named, atol=1e-12)


def test_a_scoring_function_sees_the_real_rows(heart):
    model, X, y = heart
    X = X.astype({"Sex": "category", "Age": "Int64"})
    before = X.copy()

    def accuracy(model, rows, y):
        assert rows.dtypes.equals(X.dtypes)
        return model.score(rows, y)

    by_function = permutation_importance(model, X, y, 1, scoring=accuracy)["importance"]
    by_name = permutation_importance(model, X, y, 1, scoring="accuracy")["importance"]
    assert by_function["Age"] == by_name["Age"] and by_function.idxmax() == by_name.idxmax()
    assert X.equals(before)


def test_a_rare_class_that_is_never_predicted_still_shows_its_column():
    random = np.random.default_rng(0)
    X = random.normal(size=(6000, 3))
    y = random.random(6000) < 0.18 * (X[:, 1] > 1)
    model = GradientBoostingClassifier(n_estimators=20, min_samples_leaf=100)
    model.fit(X[:3000], y[:3000])
    assert not model.predict(X).any()
    importance = permutation_importance(model, X[3000:], y[3000:])["importance"]
    assert importance["x1"] > 10 * importance.drop("x1").abs().max()


def test_partial_dependence_is_the_mean_prediction_with_the_column_set(linear, heart, penguins):
    model, X, _ = linear
    curve = partial_dependence(model, X, 1)
    assert len(curve) == 50 and curve.index[[0, -1]].tolist() == [X[:, 1].min(), X[:, 1].max()]
    assert curve.iloc[7] == pytest.approx(
        model.predict(X * [1, 0, 1] + [0, curve.index[7], 0]).mean()
    )

    model, X, _ = heart
    by_slope = partial_dependence(model, X, "ST_Slope")
    assert by_slope.index.tolist() == ["Down", "Flat", "Up"]
    assert by_slope["Up"] == pytest.approx(
        model.predict_proba(X.assign(ST_Slope="Up"))[:, 1].mean()
    )

    model, X, _ = penguins
    table = partial_dependence(model, X, "bill_length_mm", [35, np.nan])
    assert table.columns.tolist() == model.classes_.tolist()
    assert_allclose(
        table.iloc[1], model.predict_proba(X.assign(bill_length_mm=np.nan)).mean(axis=0)
    )


def test_the_box_office_prediction_step_by_step():
    X, y = datasets.load_box_office()
    model = GradientBoostingRegressor(
        n_estimators=2, learning_rate=1, max_leaf_nodes=3, max_depth=None
    ).fit(X, y)
    table = explain_prediction(model, X.loc["A"])
    assert table.columns.tolist() == ["round", "rule", "leaf_value", "step", "score"]
    assert_allclose(table[["round", "step", "score"]], [[0, 70, 70], [1, 21, 91], [2, 3, 94]])


def test_a_row_may_come_in_any_form_and_the_steps_add_up(heart):
    model, X, _ = heart
    table = explain_prediction(model, X.iloc[[5]])
    assert table["score"].iloc[-1] == pytest.approx(model.decision_function(X)[5])
    assert_allclose(table["step"][1:], 0.1 * table["leaf_value"][1:])
    for row in (X.iloc[5], X.iloc[5].to_dict(), X.iloc[5].tolist(), X.to_numpy()[5]):
        assert explain_prediction(model, row).equals(table)
    assert_allclose(explain_prediction(model, X.iloc[5], label=0)["score"], -table["score"])


def test_each_of_several_classes_can_be_explained(penguins):
    model, X, _ = penguins
    scores = model.decision_function(X)[200]
    for label, score in [*zip(model.classes_, scores, strict=True), (None, scores.max())]:
        assert explain_prediction(model, X.iloc[200], label)["score"].iloc[-1] == pytest.approx(
            score
        )


@pytest.mark.parametrize(
    ("values", "value", "rule"),
    [
        ([1, 2], 1, "a is ≤ b ≤ 1.5"),
        ([1, 2], 2, "a is ≤ b > 1.5"),
        ([1, 2], np.nan, "a is ≤ b is missing"),
        (["p", "q"], "q", "a is ≤ b is not p"),
        (["no", "yes"], "no", "a is ≤ b is not yes"),
        (["p", "q"], "r", "a is ≤ b is missing or new"),
    ],
)
def test_rules_are_true_of_the_row(values, value, rule):
    name = "a is ≤ b"  # a name that looks like a question must come through untouched
    model = GradientBoostingRegressor(n_estimators=1).fit(pd.DataFrame({name: values}), [0, 1])
    assert explain_prediction(model, {name: value})["rule"].tolist() == ["start", rule]


def test_split_counts(penguins):
    X = pd.DataFrame({"a": [0, 0, 1, 1], "unused": 0, "b": [0, 1, 0, 1]})
    counts = split_counts(DecisionTreeRegressor().fit(X, [0, 1, 10, 11]))
    assert counts.to_dict() == {"a": 1, "unused": 0, "b": 2}
    trees = [tree for trees in penguins[0].trees_ for tree in trees]
    assert split_counts(penguins[0]).sum() == sum(tree.n_leaves - 1 for tree in trees)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, X, y: partial_dependence(model, X, "age"), "no column 'age'.*'Age'"),
        (lambda model, X, y: partial_dependence(model, X, "Sex", ["x"]), "no category 'x'"),
        (lambda model, X, y: partial_dependence(model, X, "Age", 50), "list of one or more"),
        (lambda model, X, y: permutation_importance(model, X, y, 0), "n_repeats"),
        (lambda model, X, y: permutation_importance(model, X, y[:5]), "918 rows but y has 5"),
        (lambda model, X, y: explain_prediction(model, X), "Pick one"),
        (lambda model, X, y: explain_prediction(model, X.iloc[0], "ill"), "one of the classes"),
        (lambda model, X, y: explain_prediction(DecisionTreeRegressor(), X), "cannot explain"),
        (lambda model, X, y: split_counts(type(model)()), "not fitted"),
        (lambda model, X, y: split_counts(X), "fitted model from gbt_teach"),
    ],
)
def test_bad_input(heart, call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(*heart)


def test_a_rule_keeps_only_the_tightest_bound_on_each_side():
    X = np.arange(16).reshape(-1, 1)
    model = GradientBoostingRegressor(n_estimators=1, max_depth=4).fit(X, X[:, 0])
    assert explain_prediction(model, [5])["rule"][1] == "x0 ≤ 5.5 and x0 > 4.5"
