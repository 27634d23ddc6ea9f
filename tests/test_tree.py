"""A fitted tree's questions and printing, and a booster cut back to an earlier round."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gbt_teach import (
    DecisionTreeRegressor,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    datasets,
)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_yes_or_no_column_is_asked_about_its_yes(sign):
    X = pd.DataFrame({"revised": ["yes", "yes", "no"]})
    tree = DecisionTreeRegressor().fit(X, sign * np.array([1, 1, 2])).tree_
    assert str(tree).splitlines() == [
        "revised is yes?",
        f"|- yes: {sign}  (2 rows)",
        f"`- no:  {2 * sign}  (1 row)",
    ]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 10_000))
def test_answering_the_questions_leads_each_row_to_its_leaf(seed):
    random = np.random.default_rng(seed)
    choices = {"a": ["yes", "no", None], "b": ["p", "q", "r"], "c": [1.0, 2.0, 3.0, np.nan]}
    X = pd.DataFrame({name: random.choice(each, 40) for name, each in choices.items()})
    tree = DecisionTreeRegressor(max_depth=4).fit(X, random.normal(size=40)).tree_
    for (_, row), leaf in zip(X.iterrows(), tree.apply(X), strict=True):
        node = 0
        while not tree.is_leaf[node]:
            asked = tree.ask(node)
            value = row[asked.name]
            if pd.isna(value):
                node = asked.missing
            elif asked.categories is None:
                node = asked.yes if value <= asked.threshold else asked.no
            else:
                node = asked.yes if value in asked.categories else asked.no
        assert node == leaf


def test_a_tree_prints_in_the_windows_code_page():
    tree = DecisionTreeRegressor(max_depth=2).fit(*datasets.load_box_office()).tree_
    assert b" <= " in str(tree).encode("cp1252")


def test_cover_is_the_row_count_where_no_hessians_were_recorded():
    tree = DecisionTreeRegressor(max_depth=1).fit([[0], [0], [1]], [0, 0, 1]).tree_
    assert replace(tree, hessian_sums=None).cover.tolist() == [3, 2, 1]
    assert replace(tree, hessian_sums=np.array([1, 0.75, 0.25])).cover.tolist() == [1, 0.75, 0.25]


@pytest.mark.parametrize(
    ("kind", "load"),
    [
        (GradientBoostingRegressor, datasets.load_weight),
        (GradientBoostingClassifier, datasets.load_penguins),
    ],
)
def test_a_model_after_some_rounds_is_the_model_fitted_for_that_many(kind, load):
    X, y = load()
    model = kind(n_estimators=6).fit(X, y)
    whole = model.raw_score(X)
    assert (model.after_rounds(0).raw_score(X) == model.start_).all()
    assert model.after_rounds(2).n_estimators_ == 2
    assert (model.after_rounds(2).raw_score(X) == kind(n_estimators=2).fit(X, y).raw_score(X)).all()
    assert (model.after_rounds(99).raw_score(X) == whole).all()
    assert (model.raw_score(X) == whole).all()
    with pytest.raises(ValueError, match="n_rounds"):
        model.after_rounds(-1)
