"""The still figures draw the numbers that they are given, where the axes say."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, points, still_texts, texts
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from gbt_teach import viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Dots, Lines

WORDS = {"title": "A finding", "x_label": "across", "y_label": "up"}


def axes(picture):
    return picture.panels[0].insets[0][2]


@given(st.lists(st.integers(-1000, 1000), min_size=1, max_size=20))
def test_lines_and_bars_are_drawn_at_their_values(values):
    x, y = points(axes(viz.lines(values, **WORDS)), Lines, style.PREDICTION)
    assert_allclose([x, y], [range(len(values)), values], atol=1e-9)
    ends, _ = points(axes(viz.bars(values, **WORDS)), Lines, style.PREDICTION)
    assert_allclose(ends[1::2], values, atol=1e-9)


def test_lines_take_the_index_the_colours_of_ideas_and_a_mark():
    table = pd.DataFrame({"held-out": [3, 1, 2], "training": [3, 2, 1]}, index=[30, 10, 20])
    plot = axes(viz.lines(table, mark=(10, 1, "best"), **WORDS))
    assert_allclose(points(plot, Lines, style.HELD_OUT), [[10, 20, 30], [1, 2, 3]])
    assert_allclose(points(plot, Dots, style.CHOSEN), [[10], [1]])


def test_a_log_axis_spaces_powers_evenly_and_owns_up_to_zeros():
    picture = viz.lines([1, 10, 100, 0], log_y=True, **WORDS)
    heights = axes(picture).inside.marks[-1].points[0, :, 1]
    assert len(heights) == 3 and np.diff(heights, 2) == pytest.approx(0)
    assert "left out" in picture.note


def test_points_sort_their_curves_and_band():
    x = np.array([2.0, 0.0, 1.0])
    plot = axes(viz.points(x, -x, curves={"fit": 2 * x}, band=(x - 1, x + 1), **WORDS))
    assert_allclose(points(plot, Dots, style.TRUTH), [x, -x], atol=1e-9)
    band, curve = [-1, 0, 1, 3, 2, 1], [0, 2, 4]
    assert_allclose(points(plot, Lines, style.PREDICTION)[1], band + curve, atol=1e-9)


def test_a_band_is_filled_in_the_png():
    picture = viz.points([0, 1], [0, 1], band=([0, 0], [1, 1]), **WORDS)
    red, _, blue = picture.image().getpixel((300, 150))
    assert blue > red + 20


def test_errors_follow_their_names():
    picture = viz.bars({"b": 5, "a": 2}, {"a": 0.5, "b": 1}, **WORDS)
    assert_allclose(points(axes(picture), Lines, style.INK)[0], [4, 6, 1.5, 2.5])


def test_strips_mark_the_means():
    plot = axes(viz.strips({"one": [1, 2, 6], "two": [4, 5]}, **WORDS))
    assert_allclose(points(plot, Dots, style.PREDICTION)[0], [1, 2, 6, 4, 5])
    assert_allclose(points(plot, Lines, style.CHOSEN)[0], [3, 3, 4.5, 4.5])


@pytest.mark.parametrize(("best", "cell"), [("max", (4, (0.1, 50))), ("min", (3, (0.1, 10)))])
def test_a_heat_map_finds_the_best_cell(best, cell):
    columns = pd.MultiIndex.from_product([[0.1, 1.0], [10, 50]])
    table = pd.DataFrame([[0.8, 0.85, np.nan, 0.81], [0.82, 0.8594, 0.83, 0.84]], [3, 4], columns)
    picture = viz.heat_map(table, best=best, **WORDS)
    assert picture.numbers["best"] == cell
    assert {"0.800", "0.859"} <= set(texts(picture)) and "nan" not in texts(picture)


def test_an_image_is_the_right_way_up():
    tile = axes(viz.images([[0, 9, 0, 0]], title="One pixel")).insets[0][2]
    (ink,) = (mark for mark in tile.marks if getattr(mark, "kind", "") == "block")
    assert ink.points.tolist() == [[[38, 19], [76, 19]]]


@pytest.mark.parametrize("name", HOSTILE)
def test_names_appear_as_typed(name):
    picture = viz.beside(
        viz.lines({name: [1, 2]}, **WORDS),
        viz.points([1], [1], groups=[name], **WORDS),
        viz.bars({name: 1}, **WORDS),
        viz.strips({name: [1]}, **WORDS),
        viz.heat_map(pd.DataFrame({name: [1]}), **WORDS),
        viz.images([[0]], [name], title="A finding"),
    )
    for words in texts(picture), still_texts(picture):
        assert words.count(name) == words.count("A finding") == 6


def test_too_much_is_cut_and_the_figure_says_so():
    many = np.arange(5000)
    assert "3,000 of 5,000" in viz.points(many, many, **WORDS).note
    assert "30 of 5,000" in viz.bars(many, **WORDS).note
    assert "40 of 50" in viz.images(np.zeros((50, 4)), title="Blank").note


@pytest.mark.parametrize(
    ("figure", "arguments", "complaint"),
    [
        (viz.lines, ([1, 2, 3], [1, 2]), "3 values, but 2 are needed"),
        (viz.lines, ({},), "nothing to draw"),
        (viz.lines, ({name: [1] for name in range(11)},), "too many"),
        (viz.points, (["a"], [1]), "x must be a list"),
        (viz.bars, ([1, 2], [1]), "one number for each"),
        (viz.heat_map, (np.zeros((50, 50)),), "Select fewer"),
    ],
)
def test_bad_input_is_named(figure, arguments, complaint):
    with pytest.raises(ValueError, match=complaint):
        figure(*arguments, **WORDS)
