"""The stepper draws the worked examples' numbers, and stays true on any table or model."""

import numpy as np
import pandas as pd
import pytest
from drawn import HOSTILE, corners, points, still_texts, texts
from make_animation import write_animation
from PIL import Image

from gbt_teach import GradientBoostingClassifier as Classifier
from gbt_teach import GradientBoostingRegressor as Regressor
from gbt_teach import datasets, viz
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.canvas import Lines

UPDATE = (1, "update")


def test_70_becomes_91():
    stepper = viz.stepper(*datasets.load_box_office())
    assert stepper.numbers["sums"] == ["420 / 6 = 70"]
    sums = ["95 − 70 = 25", "(25 + 17) / 2 = 21", "70 + 1.0 × 21 = 91", "95 − 91 = 4"]
    assert stepper.set(at=UPDATE).numbers["sums"] == sums
    page = " ".join(texts(stepper.picture))
    assert "70 prediction + 1.0 rate × 21 leaf value = 91 new prediction" in page
    assert "new 91 91 70 56 56 56" in page
    assert "mean squared error: 252.7 → 7.667" in page
    assert stepper.set(row="F", rate=0.5).numbers["sums"][2] == "70 + 0.5 × (−14) = 63"


@pytest.mark.parametrize(
    ("move", "unseen"),
    [("residuals", {"stars ≤ 2.5?", "21", "91"}), ("tree", {"21", "91"}), ("leaf values", {"91"})]
    + [("update", set())],
)
def test_a_move_gives_nothing_away(move, unseen):
    shown = texts(viz.stepper(*datasets.load_box_office(), at=(1, move)).picture)
    assert {"25", "stars ≤ 2.5?", "21", "91"} - set(shown) == unseen


def test_the_residual_bars_run_from_prediction_to_truth():
    X, y = datasets.load_box_office()
    x, _ = points(viz.stepper(X, y, at=UPDATE).picture.panels[3], Lines, style.RESIDUAL)
    np.testing.assert_allclose(x.reshape(-1, 2).T, [[91, 91, 70, 56, 56, 56], y])


def test_small_steps_on_weight():
    model = Regressor(n_estimators=2, learning_rate=0.1, max_leaf_nodes=4, max_depth=None)
    stepper = viz.stepper(*datasets.load_weight(), model=model, at=UPDATE)
    assert stepper.numbers["sums"][2] == "71.17 + 0.1 × 16.83 = 72.85"
    after = stepper.set(at=(2, "update")).numbers["after"]
    np.testing.assert_allclose(after, [74.365, 72.085, 68.38, 71.895, 71.895, 68.38])


def test_the_published_sum_of_log_odds_is_in_a_stepper():
    model = Classifier(n_estimators=1, learning_rate=0.4, max_depth=1)
    stepper = viz.stepper(*datasets.load_log_odds_65(), model=model, at=UPDATE)
    assert stepper.numbers["sums"][2] == "0.67 + 0.4 × 0.689 = 0.946"
    assert "revised is yes?" in texts(stepper.picture)


def test_log_odds_stand_beside_probability():
    model = Classifier(n_estimators=1, learning_rate=0.4, max_depth=1)
    stepper = viz.stepper(*datasets.load_log_odds_6(), model=model)
    assert stepper.numbers["sums"] == ["log (4 / 2) = 0.693", "sigmoid of 0.693 = 0.667"]
    assert stepper.set(at=UPDATE).numbers["sums"] == [
        "1 − 0.667 = 0.333",
        "(0.3333 + 0.3333 + 0.3333) / 0.6667 = 1.5",
        "0.693 + 0.4 × 1.5 = 1.293",
        "sigmoid of 1.293 = 0.785",
    ]
    assert {"log-odds", "p"} <= set(texts(stepper.picture))


@pytest.mark.parametrize(
    ("load", "model"),
    [
        (datasets.load_box_office, Regressor(n_estimators=3)),
        (datasets.load_weight, Regressor(n_estimators=3, loss="huber", subsample=0.8)),
        (datasets.load_heart, Classifier(n_estimators=3, max_depth=9)),
        (datasets.load_penguins, Classifier(n_estimators=3, method="newton", reg_lambda=1)),
    ],
)
def test_every_control_at_both_ends_agrees_with_a_fresh_fit(load, model):
    X, y = load()
    stepper = viz.stepper(X, y, model=model)
    for values in corners(stepper):
        if values["at"] == (3, "update"):
            fresh = type(model)(**model.get_params() | {"learning_rate": values["rate"]}).fit(X, y)
            if isinstance(fresh, Classifier):
                column = list(fresh.classes_).index(values.get("label", 1))
                expected = fresh.predict_proba(X)[:, column]
                np.testing.assert_allclose(stepper.numbers["probability"], expected)
            else:
                np.testing.assert_allclose(stepper.numbers["after"], fresh.predict(X))
        else:
            assert (stepper.numbers["round"], np.ptp(stepper.numbers["before"])) == (0, 0)


def test_a_fitted_model_is_shown_as_it_is_and_left_unchanged():
    X, y = datasets.load_weight()
    model = Regressor(n_estimators=1, learning_rate=0.37, max_depth=1).fit(X[:4], y[:4])
    expected = model.predict(X)
    stepper = viz.stepper(X, y, model=model, at=UPDATE, row=5)
    np.testing.assert_allclose(stepper.numbers["after"], expected)
    assert stepper.numbers["sums"][1].startswith("stored in the row's leaf")
    assert "refitted" in stepper.set(rate=1.0).picture.note
    np.testing.assert_array_equal(model.predict(X), expected)


def test_only_a_new_rate_refits(monkeypatch):
    stepper, fits, fit = viz.stepper(*datasets.load_box_office()), [], Regressor.fit
    monkeypatch.setattr(Regressor, "fit", lambda *given: fits.append(fit(*given)))
    stepper.set(at=(5, "tree"), row="C").set(rate=0.5).set(rate=1.0).set(rate=0.5)
    assert [model.learning_rate for model in fits] == [0.5]


@pytest.mark.parametrize(("y", "rounds"), [([3, 3, 3, 3], "0 rounds"), ([2, 2, 5, 5], "1 round")])
def test_it_says_when_boosting_has_stopped(y, rounds):
    stepper = viz.stepper([[1], [2], [3], [4]], y, at=(5, "tree"))
    assert f"No tree helps after {rounds}." in stepper.picture.note
    assert stepper.numbers["loss"] == 0
    assert stepper.picture.title.startswith("Round 5: grow")


def test_a_large_table_is_sampled_and_keeps_the_chosen_row():
    X, y = datasets.load_bikeshare()
    stepper = viz.stepper(X, y, at=UPDATE, row=4321)
    assert "Sampled 1,000 of 8,645 rows." in stepper.picture.note
    assert stepper.numbers["sums"][0].startswith(f"{y[4321]} − ")
    assert "4321" in texts(stepper.picture)


def test_rows_with_the_same_label_are_numbered():
    X, y = datasets.load_box_office()
    assert viz.stepper(X.set_axis([*"AAABBB"]), y, at=UPDATE, row=1).numbers["sums"][0][:2] == "87"


@pytest.mark.parametrize("name", HOSTILE)
def test_names_appear_as_typed(name):
    X = pd.DataFrame({name: [name, name, "b", "b"]}, index=[name, "1", "2", "3"])
    picture = viz.stepper(X, pd.Series([name, name, "!", "!"], name=name), at=UPDATE).picture
    for shown in (texts(picture), still_texts(picture)):
        assert shown.count(name) >= 4  # the heading, the row's label and two cells
        assert f"The arithmetic for row {name}" in shown
        assert f"Truth 1 means that {name} is {name}." in shown


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"y": [1, 2]}, ValueError, "6"),
        ({"model": "forest"}, TypeError, "model must be a GradientBoostingRegressor"),
        ({"model": Regressor(learning_rate=-1)}, ValueError, "learning_rate"),
        ({"row": "Z"}, ValueError, "'Z'. Choose from 'A'"),
        ({"at": (1, "leaf")}, ValueError, r"Choose from \(0, 'start'\), \(1, 'residuals'\)"),
    ],
)
def test_bad_input_is_refused_by_name(change, error, message):
    X, y = datasets.load_box_office()
    with pytest.raises(error, match=message):
        viz.stepper(**{"X": X, "y": y} | change)


def test_the_animation_has_a_frame_for_each_move(tmp_path):
    write_animation(file := tmp_path / "stepper.gif")
    with Image.open(file) as animation:
        assert animation.n_frames == 9
    assert file.stat().st_size < 400_000
