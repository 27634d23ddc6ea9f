"""The parts under every explorer: numbers, marks, axes, pictures, controls, trees."""

import base64
import io
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import matplotlib
import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, points, still_texts, texts
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from matplotlib.colors import to_rgb
from PIL import Image

from gbt_teach import GradientBoostingRegressor, datasets, viz
from gbt_teach.baselines import DecisionTreeClassifier
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Box, Canvas, Dots, Lines
from gbt_teach.viz.drawing.picture import Picture
from gbt_teach.viz.drawing.plot import SHADES, Plot, round_ticks, sample_rows, span
from gbt_teach.viz.explorers.controls import menu, slider
from gbt_teach.viz.explorers.explorer import Explorer


def divider(words="quotient"):
    def draw(top, bottom):
        if bottom == 0:
            raise ValueError("<b>zero</b>")
        panel = Canvas(style.HALF, 40)
        panel.text(8, 20, f"{words} {top / bottom}")
        return Picture([panel], numbers={"quotient": top / bottom})

    controls = {"top": slider("top", range(4), 1), "bottom": menu("bottom", [0, 1, 2], 2)}
    return Explorer("divider", draw, controls, play="top")


def one_tree(X, y, **limits):
    return GradientBoostingRegressor(n_estimators=1, **limits).fit(X, y).trees_[0][0]


@pytest.mark.parametrize(
    ("value", "text"),
    [(70.0, "70"), (-0.0, "0"), (208 / 3, "69.33"), (-2 / 3, "−0.667"), (12345.6, "12,346")]
    + [(0.07154, "0.0715"), (9.99999, "10"), (2.5e-7, "2.5e−07"), (np.inf, "inf")],
)
def test_numbers_read_as_on_a_whiteboard(value, text):
    assert style.number(value) == text


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_written_number_is_within_half_a_percent(value):
    written = float(style.number(value).replace("−", "-").replace(",", ""))
    assert written == pytest.approx(value, rel=0.0051, abs=0)


@given(st.text(), st.integers(40, 400))
def test_a_shortened_name_fits(name, width):
    assert style.text_width(style.shorten(name, width)) <= width + 1e-9


@pytest.mark.parametrize(
    "colour", [*sorted(set(style.SERIES) - {style.CHOSEN}), *style.ON_ANY_THEME.values()]
)
@pytest.mark.parametrize("paper", ["#ffffff", "#111111"])
def test_colours_stand_out_on_both_themes(colour, paper):
    def luminance(colour):  # as in the Web Content Accessibility Guidelines
        rgb = np.array(to_rgb(colour))
        linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    darker, lighter = sorted(map(luminance, [colour, paper]))
    assert lighter / darker >= 3


@pytest.mark.parametrize("limits", [(0.0, 1.0), (-3e-9, 8e-9), (1e9, 1e9 + 5), span([7, 7])])
def test_ticks_lie_inside_and_differ(limits):
    ticks = round_ticks(limits, 6)
    assert len(set(ticks.values())) == len(ticks) >= 2
    assert limits[0] <= min(ticks) < max(ticks) <= limits[1]


def test_a_plot_places_data_and_skips_what_is_missing():
    plot = Plot(400, 200, "", x=(0, 10), y=(-1.0, 1.0))
    plot.dots([0, 5, np.nan, 10], [-1, 0.5, 0, np.inf], style.RESIDUAL)
    np.testing.assert_allclose(points(plot, Dots, style.RESIDUAL), [[0, 5], [-1, 0.5]])
    assert Plot(400, 200, "", x=(1, 100), y=(0, 1), log_x=True).across(10) == plot.across(5)


def test_names_on_an_axis_run_from_the_top_and_are_thinned_to_fit():
    names = [f"name {place}" for place in range(40)]
    plot = Plot(400, 200, "", x=(0, 10), y=names)
    assert plot.down(0) < plot.down(39)
    assert [text for text in texts(Picture([plot])) if text in names] == names[::4]


def test_the_png_has_a_mark_where_the_svg_has_it_and_is_cut_at_the_axes():
    plot = Plot(400, 200, "", x=(0, 10), y=(0, 10))
    plot.dots([2, 5], [7, 11], style.RESIDUAL, radius=6)
    picture = Picture([plot])
    assert f"M{plot.across(2):.1f} {plot.down(7):.1f}h0" in picture.html()
    pixels = np.asarray(picture.image(1)) / 255
    down, across = np.nonzero(np.isclose(pixels, to_rgb(style.RESIDUAL)).all(axis=2))
    assert across.mean() + 0.5 == pytest.approx(plot.left + plot.across(2), abs=0.5)
    assert down.mean() + 0.5 == pytest.approx(plot.top + plot.down(7), abs=0.5)


@given(arrays(int, (5, 7), elements=st.integers(0, SHADES)))
def test_cells_cover_each_place_once_with_its_strength(shades):
    plot = Plot(300, 200, "", x=(0, 7), y=(5, 0))
    plot.cells(shades / SHADES, style.TREE)
    across, down = np.meshgrid(plot.across(np.arange(7) + 0.5), plot.down(np.arange(5) + 0.5))
    painted = np.zeros(shades.shape)
    for mark in plot.inside.marks:
        if isinstance(mark, Lines) and mark.colour == style.TREE:
            for (left, y), (right, _) in mark.points:
                covers = (left < across) & (across < right) & (abs(down - y) < mark.width / 2)
                painted += mark.opacity * covers
    np.testing.assert_allclose(painted, shades / SHADES)


@pytest.mark.parametrize("name", HOSTILE)
def test_text_stays_text(name):
    plot = Plot(400, 200, name, x=(0, 1), y=(0, 1), x_label=name, legend={name: style.TREE})
    picture = Picture([plot], title=name, note=name)
    assert texts(picture).count(name) == still_texts(picture).count(name) == 5


def test_the_svg_keeps_only_the_corners_of_a_staircase():
    panel = Canvas(50, 50)
    panel.line([0, 1, 2, 3, 4, 5, 6], [7, 7, 7, 9.5, 9.5, 9.5, 9.5], style.TREE)
    panel.segments(([1, 2], [3, 4]), ([10, 20.5], [3, 4]), style.TREE)
    paths = re.findall(' d="(.*?) "', panel.svg())
    assert paths == ["M0 7 2 7 3 9.5 6 9.5", "M1 3 H10 M2 4 H20.5"]


def test_a_saved_explorer_has_a_picture_and_fixed_text():
    (first, metadata), (second, _) = (divider()._repr_mimebundle_() for _ in range(2))
    assert first["text/plain"] == second["text/plain"]
    assert "application/vnd.jupyter.widget-view+json" in first
    png = Image.open(io.BytesIO(base64.b64decode(first["image/png"])))
    assert png.width == 2 * metadata["image/png"]["width"] == 2 * style.HALF
    assert png.convert("RGBA").getpixel((0, 0))[3] == 0  # no white slab on a dark theme


def test_the_learners_matplotlib_settings_do_not_change_a_picture():
    picture = viz.stepper(*datasets.load_box_office(), at=(1, "update")).picture
    settings = {"figure.facecolor": "k", "text.color": "w", "font.size": 30, "text.usetex": True}
    with matplotlib.rc_context(settings | {"figure.autolayout": True, "font.family": "serif"}):
        restyled = picture.image()
    assert restyled.tobytes() == picture.image().tobytes()


def test_drawing_leaves_pyplot_and_the_settings_alone():
    code = """if True:
        import sys, matplotlib
        before = matplotlib.rcParams.copy()
        from gbt_teach import datasets, viz
        viz.stepper(*datasets.load_box_office())._repr_mimebundle_()
        assert "matplotlib.pyplot" not in sys.modules
        assert repr(before.find_all("^(?!backend$)")) == repr(
            matplotlib.rcParams.find_all("^(?!backend$)")
        )
    """
    subprocess.run([sys.executable, "-c", code], check=True)


def test_set_moves_several_controls_and_draws_once():
    explorer, pictures = divider(), []
    explorer.view.observe(pictures.append, "value")
    assert explorer.set(top=3, bottom=1).numbers == {"quotient": 3}
    assert len(pictures) == 1


@pytest.mark.parametrize(
    ("values", "message"),
    [({"tip": 1}, "no control 'tip'. It has top, bottom"), ({"bottom": 9}, "Choose from 0, 1, 2")],
)
def test_set_refuses_what_is_not_there_and_moves_nothing(values, message):
    explorer = divider()
    with pytest.raises(ValueError, match=message):
        explorer.set(top=3, **values)
    assert explorer.values == {"top": 1, "bottom": 2}


def test_an_error_shows_over_the_last_picture_until_the_next_good_move():
    explorer = divider()
    explorer.controls["bottom"].value = 0
    assert "ValueError: &lt;b&gt;zero&lt;/b&gt;" in explorer.view.value
    assert "quotient 0.5" in explorer.view.value
    explorer.controls["bottom"].value = 1
    assert "ValueError" not in explorer.view.value + explorer.error
    with pytest.raises(ValueError, match="zero"):
        explorer.set(bottom=0)


def test_back_next_and_play_move_the_control_and_stop_at_its_ends():
    explorer = divider()
    back, forward, play = explorer.widget.children[0].children[0].children
    seen = []
    for button in [back, back, forward, forward, forward, forward]:
        button.click()
        seen.append(2 * explorer.numbers["quotient"])
    assert seen == [0, 0, 1, 2, 3, 3]
    assert play.value == 3
    play.value = 2
    assert explorer.numbers["quotient"] == 1


def test_moves_from_several_threads_each_draw_whole():
    explorer = viz.shrinkage(*datasets.make_curve(50))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda trees: explorer.set(trees=trees), range(40)))
    assert explorer.numbers["trees"] == explorer.values["trees"]
    assert explorer.view.value == explorer.picture.html()


def test_sampling_is_repeatable_and_owned_up_to():
    rows, note = sample_rows(20_000, 500)
    assert note == "Sampled 500 of 20,000 rows."
    assert len(set(rows)) == 500
    assert np.array_equal(rows, sample_rows(20_000, 500)[0])
    assert sample_rows(500, 500)[1] == ""


def test_draw_tree_shows_questions_values_and_the_path():
    X, y = datasets.load_box_office()
    tree = one_tree(X, y, max_leaf_nodes=3)
    for row in (X.loc["A"], X.loc[["A"]], [5, 90]):
        picture = viz.draw_tree(tree, row)
        assert picture.numbers["path"] == tree.path(tree.apply(X)[0])
    assert {"stars ≤ 2.5?", "budget ≤ 45?", "−14", "0", "21", "3 rows"} <= set(texts(picture))
    boxes = [mark for mark in picture.panels[0].marks if isinstance(mark, Box)]
    assert sum(box.edge == style.CHOSEN for box in boxes) == 3


@pytest.mark.parametrize("depth", [1, 3, 6, 30])
def test_any_tree_fits_without_overlaps_and_shows_the_rows_leaf(depth):
    X, y = datasets.load_bikeshare()
    tree = one_tree(X, y, max_depth=depth)
    picture = viz.draw_tree(tree, X.iloc[100])
    assert tree.apply(X.iloc[[100]])[0] in picture.numbers["nodes"]
    assert ("Part of a tree" in picture.note) == (depth > 3)
    (panel,) = picture.panels
    covered = np.zeros((int(panel.height), int(panel.width)), int)
    for box in (mark for mark in panel.marks if isinstance(mark, Box) and mark.edge):
        assert 0 <= box.x <= panel.width - box.width and 0 <= box.y <= panel.height - box.height
        covered[int(box.y) : int(box.y + box.height), int(box.x) : int(box.x + box.width)] += 1
    assert covered.max() == 1


def test_draw_tree_names_classes_and_the_missing_side():
    model = DecisionTreeClassifier(max_depth=1)
    model.fit(pd.DataFrame({"x": [1, 2, np.nan, 8, 9]}), list("aabbb"))
    shown = texts(viz.draw_tree(model, show_missing=True))
    assert shown == ["x ≤ 5?", "a", "100% of 2", "b", "100% of 3", "yes", "no, missing"]


def test_draw_tree_says_what_to_pass():
    X, y = datasets.load_box_office()
    with pytest.raises(TypeError, match=r"model.trees_\[0\]\[0\]"):
        viz.draw_tree(GradientBoostingRegressor().fit(X, y))
    with pytest.raises(ValueError, match="one row"):
        viz.draw_tree(one_tree(X, y), X)
