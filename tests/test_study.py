"""`study` gives a verdict that can be believed, on the kinds of table that tempt a wrong one."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from advice import offered
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from sklearn.metrics import log_loss, mean_squared_error

from gbt_teach import datasets, study
from gbt_teach.tables.entities import find_entities


@pytest.fixture(autouse=True)
def fewer_rounds(monkeypatch):
    monkeypatch.setattr("gbt_teach.tables.tuning.MOST_ROUNDS", 80)


def visits(n=120, each=6):
    """Each patient has several rows, and a label that is a coin flip."""
    random = np.random.default_rng(0)
    people = {
        "ref": random.permutation(n) + 700,
        "age": random.integers(18, 90, n),
        "height": random.integers(150, 200, n),
        "ill": random.choice(["yes", "no"], n),
    }
    rows = pd.DataFrame(people).loc[np.repeat(range(n), each)]
    return rows.assign(pulse=random.normal(70, 9, n * each).round())


def flats(n=300):
    random = np.random.default_rng(0)
    area, lift = random.uniform(30, 120, n).round(1), random.choice(["None", "Small", "Big"], n)
    rent = (10 * area + 400 * (lift == "None") + random.normal(0, 150, n)).round()
    return pd.DataFrame({"area": area, "lift": lift, "rent": rent})


@pytest.mark.parametrize(
    ("table", "arguments", "group"),
    [
        (visits(), {}, "ref"),
        (visits(), {"leave_out": "ref"}, "ref"),
        (visits().assign(ref=lambda table: "P" + table["ref"].astype(str)), {}, "ref"),
        (visits().drop(columns="ref"), {}, ["age", "height"]),
    ],
)
def test_knowing_a_patient_is_no_win(table, arguments, group):
    report = study(table, "ill", **arguments)
    assert report.group == group
    assert report.verdict != "win" and report.removed_on_known > 0.5
    assert "held out together" in str(report)


def test_groups_can_be_given_or_turned_off():
    assert study(visits(), "ill", group=None).verdict == "win"
    report = study(visits(), "ill", group="age")
    assert report.group == "age" and not set(report.X_train["age"]) & set(report.X_test["age"])


def test_a_name_that_fixes_an_age_is_an_entity():
    table = visits().assign(ref=lambda rows: rows["ref"].map("{:x} Road".format))
    assert find_entities(table[["ref", "age", "pulse"]], "pulse") == ["ref"]


def test_an_ordinary_category_or_amount_is_not_an_entity():
    random = np.random.default_rng(0)
    town, age = random.integers(0, 60, 1500), random.integers(18, 90, 1500)
    table = {"town": [f"t{n}" for n in town], "county": [f"c{n % 7}" for n in town], "age": age}
    table |= {"decade": age // 10, "born": 2020 - age, "months": 12 * age, "retired": age > 65}
    table |= {"type_id": town % 4, "y": random.normal(town)}
    assert find_entities(pd.DataFrame(table), "y") == []
    assert find_entities(pd.DataFrame(table)[["town", "county", "y"]][:300], "y") == []
    iris = load_iris(return_X_y=True, as_frame=True)
    for X, y in (datasets.load_heart(), datasets.load_penguins(), iris):
        assert find_entities(X.assign(y=y), "y") == []


def test_the_latest_days_are_held_out_and_entities_recur():
    random, shop = np.random.default_rng(0), np.repeat(range(12), 30)
    days = pd.date_range("2024-01-01", periods=30).strftime("%d/%m/%Y")
    table = pd.DataFrame({"shop_id": shop, "day": [*days] * 12, "sold": random.normal(shop % 5)})
    report = study(table, "sold", time="day")
    assert report.X_train["day (days)"].max() < report.X_test["day (days)"].min()
    assert (report.group, report.verdict, report.X_test["shop_id"].nunique()) == (None, "win", 12)
    assert "from 2024-01-25 on" in str(report)
    assert any("time='day'" in caution for caution in study(table, "sold").cautions)


def test_a_better_constant_is_no_win():
    noise = np.random.default_rng(0).normal(size=(300, 2))
    drift = pd.DataFrame({"x": range(300), "y": noise[:, 0] + 5 * (np.arange(300) > 150)})
    wild = pd.DataFrame(noise, columns=["x", "y"])
    wild.iloc[study(wild, "y").trial.train[:30:15]] = [[9, 5000.5], [10, 6000.5]]
    for report in (study(drift, "y", time="x"), study(wild, "y")):
        assert report.removed > 0.5 and report.verdict == "unclear"
        assert "one fixed guess" in str(report) and "baseline is poor" in report.cautions[0]


def test_one_year_is_enough_to_test_on():
    report = study(flats().assign(year=[2021, 2022, 2023, 2024] * 75), "rent", time="year")
    assert report.verdict == "win" and set(report.X_test["year"]) == {2024}


def test_a_rare_class_is_judged_and_explained_in_log_loss():
    random = np.random.default_rng(0)
    worn = random.poisson(0.6, 4000)
    broke = np.where(random.random(4000) < np.where(worn > 1, 0.25, 0.005), "broke", "fine")
    report = study(pd.DataFrame({"noise": random.random(4000), "worn": worn, "y": broke}), "y")
    assert (report.verdict, report.importance.index[0]) == ("win", "worn")
    chances, truth = report.model.predict_proba(report.X_test), report.y_test
    share = (report.y_train == "fine").mean()
    left = log_loss(truth, chances) / log_loss(truth, np.full(len(truth), share))
    assert report.removed == pytest.approx(1 - left)
    flagged = chances[:, 0] >= 2 * (1 - share)
    caught, n_broke = (flagged & (truth == "broke")).sum(), (truth == "broke").sum()
    assert f"catches {caught} of the {n_broke} in the test with {flagged.sum()} flagged" in str(
        report
    )
    assert "Accuracy says nothing" in str(report)


def test_amounts_are_judged_in_squared_error():
    report = study(flats(), "rent")
    baseline = ((report.y_test - report.y_train.mean()) ** 2).mean()
    left = mean_squared_error(report.y_test, report.model.predict(report.X_test)) / baseline
    assert report.removed == pytest.approx(1 - left)
    assert report.importance.index.tolist() == ["area", "lift"]
    assert (report.verdict, report.cautions) == ("win", [])


def test_noise_seldom_wins():
    verdicts = []
    for seed in range(20):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(60, 3)), columns=[*"aby"])
        verdicts.append(study(table.assign(y=table["y"] > 0.5) if seed % 2 else table, "y").verdict)
    assert verdicts.count("win") <= 1


def test_a_leak_is_named_and_identifiers_are_set_aside():
    table = flats().sort_values("rent").assign(tax=lambda rows: rows["rent"] / 7, row=range(300))
    report = study(table.assign(name=[f"flat {n}x" for n in range(300)]), "rent")
    assert "'tax' alone" in report.cautions[0]
    assert set(report.importance.index) == {"area", "lift", "tax"}
    assert "row" in study(table, "rent", dtype={"row": "float"}).importance


@pytest.mark.parametrize("form", ["${:,.0f}", "{:.0f} days"])
def test_a_target_with_a_unit_holds_amounts(form):
    written = flats().assign(rent=flats()["rent"].map(form.format))
    assert study(written, "rent").removed == study(flats(), "rent").removed


def test_a_nearly_empty_column_changes_nothing():
    table = flats().assign(remark=pd.Series({7: "damp"}))
    assert study(table, "rent").removed == study(flats(), "rent").removed


def test_a_column_may_be_empty_in_the_training_rows():
    table = flats().assign(day=range(300), late=[None] * 280 + ["a", "b"] * 10)
    assert study(table, "rent", time="day").verdict == "win"


@pytest.mark.filterwarnings("error::UserWarning")
def test_new_rows_are_read_as_the_old_ones_were(tmp_path):
    table = flats().assign(
        lift=lambda rows: rows["lift"].replace({"Big": "Big "}),
        rooms=["1", "2", "3+"] * 100,
        region=["NA", "EU"] * 150,
        built=pd.date_range("2020-01-02", periods=300).strftime("%d/%m/%Y"),
        floor=[-99, *range(9)] * 30,
    )
    table["rent"] += 900 * (table["rooms"] == "1") + 900 * (table["region"] == "NA")
    old, new = tmp_path / "old.csv", tmp_path / "new.csv"
    old.write_text(table.to_csv(sep=";", decimal=",", index=False) + "1;Big;1;1;EU;;1\n")
    report = study(old, "rent", na_values=[-99], skipfooter=1)
    expected = report.model.predict(report.problem.X)

    # Read alone, these two rows would have rooms as numbers, NA as a gap, and dates in doubt.
    few = table.drop(columns="rent").iloc[[0, 4], ::-1]
    few.to_csv(new, index=False)
    few.to_excel(tmp_path / "new.xlsx", index=False)
    for rows in (new, tmp_path / "new.xlsx", few, few.assign(rooms=[1, 2])):
        assert_array_equal(report.predict(rows), expected[[0, 4]])
    assert report.predict(few).index.tolist() == [0, 4]
    assert_array_equal(pickle.loads(pickle.dumps(report)).predict(table), expected)


def test_new_dates_are_not_guessed_where_the_old_ones_showed_no_order():
    report = study(flats().assign(built=pd.date_range("2020-01-01", periods=300)), "rent")
    assert len(offered(report.predict, flats(1).assign(built="01/02/2020"), cause="could be")) == 2


def test_a_part_of_a_date_can_be_left_out():
    table = flats().assign(built=pd.date_range("2020-01-01", periods=300))
    features = study(table, "rent", leave_out=["built (days)", "lift"]).X_train.columns
    assert features.tolist() == ["area", "built (month)", "built (weekday)", "built (hour)"]


def test_faults_in_new_rows_are_named():
    report, new = study(flats(), "rent"), flats(3)
    with pytest.warns(UserWarning, match="'Huge' is new in 'lift'"):
        report.predict(new.assign(lift="Huge"))
    assert offered(report.predict, new[["area"]], cause="no column 'lift'") == []
    (as_gap,) = offered(report.predict, new.assign(area=["1", "2", "ask"]), cause="'ask'")
    assert_array_equal(as_gap(), report.predict(new.assign(area=[1, 2, np.nan])))


def test_classes_keep_their_labels():
    X, y = datasets.load_penguins()
    report = study(X.assign(species=y), "species")
    assert (report.predict(X) == y).mean() > 0.95
    assert report.predict_proba(X).idxmax(axis=1).tolist() == report.predict(X).tolist()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"target": "rnet"}, "no column 'rnet'"),
        ({"target": "rent", "time": "aera", "leave_out": ["lift"]}, "no column 'aera'"),
        ({"target": "rent", "leave_out": ["area", "lfit"], "group": None}, "no column 'lfit'"),
        ({"target": "rent", "classes": True}, "too many to be classes"),
        ({"target": "lift", "classes": False}, "not amounts"),
        ({"target": "rent", "group": "lift"}, "too few rows"),
    ],
)
def test_the_advised_call_works_and_keeps_what_was_passed(arguments, cause):
    report = offered(study, flats().assign(floor=[1, 2, 3] * 100), cause=cause, **arguments)[0]()
    assert set(arguments) - {"group"} <= set(report.call.arguments)


@pytest.mark.parametrize(
    ("table", "arguments", "cause"),
    [
        (flats(20), {}, "needs 25 rows"),
        (flats().assign(rent=3), {}, "2 values"),
        (flats(), {"leave_out": ["area", "lift"]}, "No column is left"),
        (flats(), {"time": "lift"}, "dates or numbers"),
        (flats(), {"group": "rent"}, "another column"),
    ],
)
def test_other_faults_are_named(table, arguments, cause):
    assert offered(study, table, "rent", cause=cause, **arguments) == []


def test_the_display_holds_the_figures_and_users_text_stays_text(tmp_path):
    names = {"area": "<b>area", "rent": "<img src=x> $a$"}
    flats().rename(columns=names).to_csv(path := tmp_path / "a&b.csv", index=False)
    page = study(path, names["rent"])._repr_html_()
    assert "a&amp;b.csv" in page and page.count("gbt-picture") == 2
    assert "<img src=x" not in page and "<b>area" not in page


def test_drawing_is_loaded_only_for_the_display():
    code = "import sys, gbt_teach.tables.study; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("placeholder", ["TBC", "-"])
def test_a_further_word_in_a_yes_or_no_target_is_asked_about(placeholder):
    replies = ["Yes", "Yes", "TRUE", "Y", "No", "No", "No", "0", "N", placeholder]
    as_gap, as_class = offered(
        study, flats(100).assign(let=replies * 10), "let", cause="yes and no"
    )
    assert as_gap().problem.y.value_counts().to_dict() == {"No": 50, "Yes": 40}
    assert f"3 classes: 'No' (50), 'Yes' (40), '{placeholder}' (10)." in str(as_class())


@pytest.mark.parametrize(
    ("written", "otherwise", "sign"),
    [("sent", None, "filled in"), (None, "sent", "empty"), (25, 0, "not '0'")],
)
def test_a_column_that_is_written_for_one_outcome_only_is_named(written, otherwise, sign):
    late, some = flats()["rent"] > 1000, np.arange(300) % 3 == 0
    table = flats().assign(rent=late, reminder=np.where(late & some, written, otherwise))
    (caution,) = study(table, "rent").cautions
    assert f"Where 'reminder' is {sign}, 'rent' is 'True'" in caution
    assert not study(table.assign(reminder=np.where(some, written, otherwise)), "rent").cautions


def test_an_email_address_names_an_entity():
    table = visits().assign(Email=lambda rows: rows["ref"].map("{:x}@example.org".format))
    assert find_entities(table[["Email", "pulse"]], "pulse") == ["Email"]
