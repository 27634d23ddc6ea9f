"""The monotonic explorer marks the falls, and the lesson's rising tree has none."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, corners, points, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from gbt_teach import GradientBoostingRegressor, datasets, viz
from gbt_teach.exercises.lesson_17 import grow_rising_tree
from gbt_teach.scratch import predict_tree
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Lines

X = pd.DataFrame({"a": [0, 1, 2, 3], "b": [0, 0, 0, 1]})


def test_only_the_falls_are_marked():
    dips = lambda rows: rows["a"] - 5 * rows["b"] * (rows["a"] == 2)  # noqa: E731
    explorer = viz.monotonic(X, {HOSTILE[0]: dips, "level": lambda rows: 0 * rows["a"]}).set(row=3)
    assert explorer.numbers["falling"].tolist() == [False, False, False, True]
    assert f"{HOSTILE[0]}: as a rises, 1 of 4 rows fall somewhere" in texts(explorer.picture)
    fall = points(explorer.picture.panels[0], Lines, style.RESIDUAL)
    assert np.ravel(fall) == pytest.approx([1, 2, 1, -3])
    assert not explorer.set(model="level").numbers["falling"].any()


@settings(max_examples=20)
@given(st.integers(0, 2**32), st.integers(1, 5))
def test_a_rising_tree_never_falls(seed, depth):
    rng = np.random.default_rng(seed)
    table, g, h = rng.integers(0, 5, (30, 3)), rng.normal(size=30), rng.uniform(0.1, 1, 30)
    tree = grow_rising_tree(table, g, h, depth, 1, 0, 0, 1, -np.inf, np.inf)
    models = {"rising": lambda rows: predict_tree(tree, rows.to_numpy())}
    assert not viz.monotonic(table, models, column=1).numbers["falling"].any()


def test_every_corner_of_a_table_with_text_and_gaps():
    table, _ = datasets.load_penguins()
    model = GradientBoostingRegressor(n_estimators=5).fit(table, np.arange(len(table)))
    explorer = viz.monotonic(table, {"plain": model.predict})
    for at in corners(explorer):
        assert set(explorer.numbers["values"]) <= set(table[at["column"]].dropna())
    assert "30 of 344 rows" in explorer.picture.note


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="model.predict"):
        viz.monotonic(X, {"plain": GradientBoostingRegressor()})
    with pytest.raises(ValueError, match="Choose from 'a', 'b'"):
        viz.monotonic(X, {"plain": np.sum}, column="c")
    with pytest.raises(ValueError, match="prediction of 'plain' must be one column"):
        viz.monotonic(X, {"plain": np.asarray})
