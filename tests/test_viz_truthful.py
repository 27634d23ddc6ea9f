"""What the explorers print can be checked with a pencil, is not cut off, and is said in words."""

import math
import re
from itertools import product

import numpy as np
import pytest
from drawn import points, texts
from hypothesis import given, settings
from hypothesis import strategies as st

from gbt_teach import GradientBoostingClassifier as Classifier
from gbt_teach import GradientBoostingRegressor as Regressor
from gbt_teach import datasets, viz
from gbt_teach.viz.drawing.canvas import Dots

FUNCTIONS = {"log": math.log, "sigmoid": lambda score: 1 / (1 + math.exp(-score))}


def check_with_a_pencil(line):
    """Assert that "working = answer" holds to the answer's last digit. Say if it was checked."""
    for old, new in {"−": "-", "×": "*", "²": "**2", ",": ""}.items():
        line = line.replace(old, new)
    line = re.sub(r"sigmoid of (\S+)", r"sigmoid(\1)", line)
    if " = " not in line or re.match("stored|softmax|minus|the best", line):
        return False
    *_, working, answer = line.split(" = ")
    digits, _, exponent = answer.partition("e")
    last_place = 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))
    assert abs(eval(working, FUNCTIONS) - float(answer)) <= 0.500001 * last_place, line
    return True


def options(explorer, name):
    return [value for _, value in explorer.controls[name].options]


@pytest.mark.parametrize(
    ("load", "model"),
    [
        (datasets.load_box_office, None),
        (datasets.load_weight, Regressor(n_estimators=10, max_leaf_nodes=4)),
        (datasets.load_log_odds_6, Classifier(n_estimators=8, max_depth=1)),
    ],
)
def test_every_sum_in_the_lessons_steppers_holds_at_every_rate_round_and_row(load, model):
    stepper, checked = viz.stepper(*load(), model=model), []
    for rate, at, row in product(*(options(stepper, name) for name in ("rate", "at", "row"))):
        if at[1] in ("start", "update"):  # the moves between show some of the update's lines
            checked += map(check_with_a_pencil, stepper.draw(at, row, rate).numbers["sums"])
    assert np.mean(checked) > 0.9  # "≈" is the last resort


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    st.lists(st.floats(-1e4, 1e4).map(lambda y: round(y, 3)), min_size=3, max_size=9, unique=True),
    st.sampled_from(["squared_error", "absolute_error", "huber"]),
    st.sampled_from([0.7, 1.0]),
)
def test_every_sum_holds_on_any_numbers(y, loss, subsample):
    model = Regressor(n_estimators=2, max_depth=1, loss=loss, subsample=subsample)
    stepper = viz.stepper(np.arange(len(y))[:, None], y, model=model)
    lines = stepper.numbers["sums"] + stepper.set(at=(2, "update")).numbers["sums"]
    assert sum(map(check_with_a_pencil, lines)) >= 1


@pytest.mark.parametrize("settings", [{}, {"reg_lambda": 1}])
def test_every_sum_in_the_split_explorer_holds(settings):
    explorer = viz.split(*datasets.load_weight(), **settings)
    for column in options(explorer, "column"):
        for threshold in options(explorer.set(column=column), "threshold"):
            lines = [t for t in texts(explorer.set(threshold=threshold).picture) if t[-1].isdigit()]
            assert sum(map(check_with_a_pencil, lines)) >= 3


def test_the_waterfalls_sum_holds_and_its_rules_are_whole():
    X, y = datasets.load_bikeshare()
    explorer = viz.waterfall(X, y, Regressor(max_depth=5).fit(X, y))
    for row, trees in zip(options(explorer, "row")[::40], range(4, 101, 4), strict=False):
        picture = explorer.set(row=row, trees=trees).picture
        assert check_with_a_pencil(re.search("give (.*);", picture.title)[1])
        assert "…" not in picture.html()
        *terms, total = (t for t in texts(picture) if re.fullmatch(r"(. )?[+−]?\d+\.\d\d+", t))
        assert check_with_a_pencil(f"{''.join(terms)} {total}") or total.startswith("≈")


@pytest.mark.parametrize(
    "make",
    [
        lambda: viz.stepper(*datasets.load_log_odds_6(), at=(1, "tree")),
        lambda: viz.stepper(*datasets.load_log_odds_6(), at=(3, "update")),
        lambda: viz.waterfall(*datasets.load_penguins()),
        lambda: viz.loss(losses=["squared_error", "absolute_error", "huber", "quantile"]),
        lambda: viz.boundary(compare=True),
        lambda: viz.split(*datasets.load_bikeshare(), column="mnth"),
    ],
)
def test_no_answer_is_cut_off(make):
    assert [text for text in texts(make().picture) if "…" in text] == []


def test_mislabelled_dots_are_ringed():
    explorer = viz.boundary().set(label_noise=0.2)
    X, y = datasets.make_points("moons", 150, label_noise=0.2)
    wrong = X[y != datasets.make_points("moons", 150)[1]]
    rings = points(explorer.picture.panels[0], Dots, viz.style.INK)
    np.testing.assert_allclose(np.sort(rings), np.sort(wrong.T))
    assert len(wrong) == 30


def test_a_figures_alt_text_gives_its_finding_axes_and_data():
    labels = {"title": "It dips", "x_label": "trees", "y_label": "loss"}
    _, metadata = viz.lines({"held-out": [3, 1, 2]}, **labels)._repr_mimebundle_()
    assert metadata["image/png"]["alt"] == (
        "It dips. A plot of loss against trees, showing held-out. "
        "held-out goes from 3 to 2, between 1 and 3."
    )
    assert "Bars: a: 1; b: 2.5." in viz.bars({"a": 1, "b": 2.5}, **labels).alt
    model = Regressor(n_estimators=1, max_depth=1).fit(*datasets.load_box_office())
    assert "stars ≤ 2.5? Leaf at depth 1: −14, 3 rows." in viz.draw_tree(model.trees_[0][0]).alt


def test_a_halved_newton_step_is_worked_out_as_such():
    X, y = np.arange(400)[:, None] // 4, np.arange(400) == 0  # one leaf holds 1 of 4 positives
    model = Classifier(n_estimators=1, max_depth=1, learning_rate=1.0)
    line = viz.stepper(X, y, model, at=(1, "update")).numbers["sums"][1]
    assert line.count(" / ") == 2 and check_with_a_pencil(line)


def test_explorers_give_poisson_counts_or_refuse():
    X, y = (part[:150] for part in datasets.load_bikeshare())
    model = Regressor(loss="poisson", n_estimators=5).fit(X, y)
    waterfall = viz.waterfall(X, y, model, row=3)
    assert waterfall.numbers["prediction"] == pytest.approx(model.predict(X)[3])
    assert "log of the predicted bikers" in texts(waterfall.picture)
    playground = viz.playground(X, y, model, held_out=(X, y))
    np.testing.assert_allclose(playground.numbers["prediction"], model.predict(X))
    cut = viz.split(X, y, model, column="hr", threshold=6.5).numbers
    assert cut["left_value"] == pytest.approx((y - model.predict(X))[X["hr"] <= 6].mean())
    for explorer in (viz.stepper, viz.shrinkage):
        with pytest.raises(ValueError, match="logarithm"):
            explorer(X, y, model)
    with pytest.raises(ValueError, match="logarithm"):
        viz.loss(X, y, losses="poisson")
