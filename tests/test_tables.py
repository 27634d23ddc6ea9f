"""A learner's file is read correctly, or the error gives a whole call that reads it so."""

import datetime
import unicodedata

import numpy as np
import pandas as pd
import pytest
from advice import offered
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from sklearn.datasets import load_breast_cancer, load_digits

from gbt_teach import GradientBoostingRegressor, datasets, read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CLEAN = "size m,town,price\n1.5,Ayr,1200\n2.25,Évry,950\n,Ayr,3100\n4.5,Évry,800\n"
EXPECTED = pd.DataFrame(
    {
        "size m": [1.5, 2.25, None, 4.5],
        "town": ["Ayr", "Évry", "Ayr", "Évry"],
        "price": [1200, 950, 3100, 800],
    }
)
HEADER, _, BODY = CLEAN.partition("\n")
SEMICOLONS = CLEAN.replace(",", ";")
GERMAN = SEMICOLONS.replace(".", ",").replace("1200", "1.200")
UNKNOWN = CLEAN.replace("\n,", "\nunknown,")


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "Jo's table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def assert_clean(X_and_y):
    X, y = X_and_y
    table = X.assign(price=y).reset_index(drop=True)
    assert_frame_equal(table, EXPECTED, check_dtype=False)
    assert (table["size m"].dtype.kind, table["price"].dtype.kind) == ("f", "i")


def one_column(cells, **arguments):
    return read_table(pd.DataFrame({"a": cells, "b": 1.5}), **arguments)["a"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        GERMAN,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\n"),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        CLEAN.replace("\n,", "\n?,"),
        CLEAN.replace("\n,", "\n-,"),
        CLEAN.replace("950\n", "950\n\n,,\n") + ",,\n",
        CLEAN.replace("Évry", unicodedata.normalize("NFD", "Évry"), 1),
        CLEAN.replace("price", "Price"),
        "\ufeff" + CLEAN,
    ],
)
def test_ordinary_forms_give_the_clean_table(save, text):
    assert_clean(read_table(save(text), "price"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("House prices\n\n" + CLEAN, "Skipped 2 lines"),
        ("House price list\n" + CLEAN, "Skipped 1 line "),
        ("Prices, 2024\n" + SEMICOLONS, "Skipped 1 line "),
        (GERMAN, "'1.200' is 1200"),
        (CLEAN.replace("1200", '"1,200"'), "'1,200' is 1200"),
        (CLEAN.replace("1200", "$1200"), "'.1200' is 1200"),
        (CLEAN + "Summe,,6050\n", "1 row of totals: 'Summe 6050'"),
        (CLEAN + "Source: the land registry\n", "1 row of remarks"),
        (f"{HEADER}\nm,,EUR\n{BODY}", "remarks: 'm EUR'"),
        (CLEAN.replace("950\n", f"950\n{HEADER}\n"), "remarks: 'size m town price'"),
        (CLEAN.replace("950\n", "950\n7,Ayr,?\n"), "1 of 5 rows"),
        (CLEAN.replace(",Ayr,3100", ",AYR,3100"), "'AYR' is 'Ayr'"),
        (EXPECTED.to_csv(), "rows' labels"),
    ],
)
def test_what_is_unambiguous_is_done_and_said(save, text, said):
    with pytest.warns(UserWarning, match=said):
        assert_clean(read_table(save(text), "price"))


@pytest.mark.parametrize(
    ("text", "encoding", "passed", "cause"),
    [
        (UNKNOWN, "utf-8", {}, "has 'unknown'"),
        (UNKNOWN.replace("950\n", "950\n7,Ayr,x\n"), "utf-8", {"na_values": ["x"]}, "'unknown'"),
        (EXPECTED.to_csv(index_label=False), "utf-8", {}, "more values"),
        (HEADER + "\n" + BODY.replace("\n", ",,\n"), "utf-8", {}, "those are empty"),
        (CLEAN, "cp1252", {}, "not UTF-8"),
        (CLEAN.replace(",", "\t"), "utf-16", {}, "not UTF-8"),
        ("Title\n\n" + UNKNOWN, "cp1252", {}, "(?s)not UTF-8.*has 'unknown'"),
        ("Title\n\n" + CLEAN, "utf-8", {"skiprows": 3}, "not where the call says"),
        ("Title\n\n" + CLEAN, "utf-8", {"header": 2}, "not where the call says"),
        (SEMICOLONS, "utf-8", {"sep": ","}, "not where the call says"),
        (CLEAN, "utf-8", {"sheet_name": "Data"}, "no argument sheet_name"),
        (CLEAN, "cp1252", {"encodng": "cp1252"}, "no argument encodng"),
        (CLEAN.replace("price", "prices"), "utf-8", {}, "no column 'price'"),
        (EXPECTED.iloc[:, [0, 1, 2, 2]].to_csv(index=False), "utf-8", {}, "Two columns"),
    ],
)
def test_the_advised_call_gives_the_clean_table_in_one_step(save, text, encoding, passed, cause):
    first, *_ = offered(read_table, save(text, encoding), "price", cause=cause, **passed)
    assert_clean(first())


@pytest.mark.parametrize(
    ("cells", "meanings"),
    [
        (["950", "1.200", "12.500"], [[950, 1200, 12500], [950, 1.2, 12.5]]),
        (["950", "1,200", "12,500"], [[950, 1200, 12500], [950, 1.2, 12.5]]),
        (
            ["01/02/2024", "03/04/2024"],
            [
                pd.to_datetime(["2024-01-02", "2024-03-04"]),
                pd.to_datetime(["2024-02-01", "2024-04-03"]),
            ],
        ),
    ],
)
def test_each_meaning_of_an_ambiguous_column_gets_its_call(cells, meanings):
    calls = offered(read_table, pd.DataFrame({"a": cells}), cause="could be")
    assert [call()["a"].tolist() for call in calls] == [list(each) for each in meanings]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["$1,200", "$950", "-$4"], [1200, 950, -4]),
        (["1.200,50 €", "3 €"], [1200.5, 3]),
        (["58 days", "1 day", "7 days"], [58, 1, 7]),
        (["5%", "12.5%"], [5, 12.5]),
        (["£219k", "£95k"], [219, 95]),
        (["71m²", "120m²"], [71, 120]),
        (["710 sq ft", "1,200.5 sq ft"], [710, 1200.5]),
        (["Rs. 950", "Rs. 40"], [950, 40]),
        (["1.5", "(3.0)", "($7)"], [1.5, -3, -7]),
        (["1.250", "0.125"], [1.25, 0.125]),
        (["1.251", "2.125"], [1.251, 2.125]),
        (["1\u202f234,5", "−2"], [1234.5, -2]),
        ([1.5, "2,5", 3], [1.5, 2.5, 3]),
        (["TRUE", "false"], [True, False]),
        (["00.30.00", "13.00.00", "07.15.00"], [0.5, 13, 7.25]),
        (["9:30 PM", "12:00 am"], [21.5, 0]),
        ([datetime.time(9, 30)], [9.5]),
        (["01/02/2024", "01/13/2024"], pd.to_datetime(["2024-01-02", "2024-01-13"])),
        (["01.02.24", "13.01.99"], pd.to_datetime(["2024-02-01", "1999-01-13"])),
        (["3 Jan 2024", "2024-02-01"], pd.to_datetime(["2024-01-03", "2024-02-01"])),
    ],
)
def test_values_are_read_as_they_were_meant(cells, expected):
    assert one_column(cells).tolist() == list(expected)


@pytest.mark.parametrize(
    "cells",
    [
        ["0", "1", "2", "3+"],
        ["NA", "EU", "AS"],
        ["None", "Mild"],
        ["10-19", "20-29"],
        ["1st", "2nd"],
        ["1 Low", "2 High"],
        ["Good", "Poor", "Good", "Poor", "Average"],
    ],
)
def test_real_categories_stay(cells):
    assert one_column(cells).tolist() == cells


def test_na_is_a_gap_among_words_unless_the_call_says_otherwise():
    with pytest.warns(UserWarning, match="keep_default_na=False"):
        assert one_column(["NA", "EMEA"]).isna().tolist() == [True, False]
    assert one_column(["NA", "EMEA"], keep_default_na=False).tolist() == ["NA", "EMEA"]


def test_thousands_leave_dates_alone(save):
    X, _ = read_table(save("day;km;y\n31.01.2023;1.200;1,5\n"), "y", decimal=",", thousands=".")
    assert X.iloc[0].tolist() == [pd.Timestamp("2023-01-31"), 1200]


def test_no_advice_turns_a_value_into_a_gap():
    cells = [f"{n} kg" for n in range(20)] + ["300 g"]
    (keep,) = offered(read_table, pd.DataFrame({"a": cells}), cause="300 g")
    assert keep()["a"].tolist() == cells


def test_a_vague_year_leaves_the_other_years_numbers_in_every_call():
    years = list(range(1950, 1990))
    table = pd.DataFrame({"a": [*map(str, years), "ca. 1960", "9999", "9999"]})
    as_gap, as_value = offered(read_table, table, cause="'ca. 1960', in 1 row")
    assert as_gap()["a"].dropna().tolist() == years
    assert as_value()["a"].dropna().tolist() == [*years, 9999, 9999]


def test_a_word_among_a_few_numbers_is_first_offered_as_a_category():
    cells = ["30 days", "60 days", "On receipt"] * 5
    keep, _ = offered(read_table, pd.DataFrame({"a": cells}), cause="in 5 rows")
    assert keep()["a"].tolist() == cells


def test_marks_for_one_column_leave_the_others_alone():
    table = read_table(pd.DataFrame({"a": ["1", "x"], "b": ["None", "x"]}), na_values={"a": "x"})
    assert table["a"].isna().tolist() == [False, True]
    assert table["b"].tolist() == ["None", "x"]


@pytest.mark.parametrize(
    ("top", "code", "times"),
    [(30, -200, 12), (2000, -200, 12), (30, 999, 1), (30, -9999, 12), (2, 9, 12)],
)
def test_a_gap_code_is_asked_about_and_may_be_kept(top, code, times):
    y = np.append(np.random.default_rng(0).uniform(1, top, 200).round(), [code] * times)
    as_gap, as_value = offered(read_table, pd.DataFrame({"a": "x", "y": y}), "y", cause=str(code))
    assert as_gap()[1].tolist() == y[:200].tolist()
    assert as_value()[1].tolist() == y.tolist()


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize(
    ("name", "target"), [("default", None), ("bikeshare", "bikers"), ("weight", None)]
)
def test_clean_tables_are_read_as_pandas_reads_them(name, target):
    path = datasets.path(f"{name}.csv")
    table = read_table(path) if target is None else pd.concat(read_table(path, target), axis=1)
    assert_frame_equal(table, pd.read_csv(path), check_dtype=False)


def test_a_zero_far_below_the_rest_is_asked_about_in_the_target_and_noted_in_a_feature():
    pressure = [*range(60, 181), *[0] * 9]
    table = pd.DataFrame({"a": "x", "pressure": pressure})
    as_gap, as_value = offered(read_table, table, "pressure", cause="0 lies far outside")
    assert (as_gap()[1].tolist(), as_value()[1].tolist()) == (pressure[:-9], pressure)
    with pytest.warns(UserWarning, match=r"in 172 rows.*na_values=\{'Cholesterol': \[0\]\}"):
        heart = read_table(datasets.path("heart.csv"))
    assert_frame_equal(heart, pd.read_csv(datasets.path("heart.csv")), check_dtype=False)


@pytest.mark.filterwarnings("error::UserWarning")
def test_true_zeros_raise_no_alarm():
    random = np.random.default_rng(0)
    amounts = {"visits": random.poisson(5, 500), "spent": random.lognormal(4, 1, 500).round(2)}
    often_zero = pd.DataFrame(amounts).mul(random.random(500) < 0.7, axis=0)
    for table in (
        often_zero,
        *(load(as_frame=True).frame for load in (load_breast_cancer, load_digits)),
    ):
        assert_frame_equal(read_table(table), table, check_dtype=False)


def sales(seed, sizes):
    random, n = np.random.default_rng(seed), sum(sizes)
    region = np.repeat([f"r{place}" for place in range(len(sizes))], sizes)
    units, takings = random.integers(1, 50, n), random.gamma(2, 400, n).round(2)
    return pd.DataFrame({"region": region, "units": units, "takings": takings})


def total(rows, label, how="sum"):
    return pd.DataFrame([{"region": label, **rows[["units", "takings"]].agg(how).round(2)}])


@settings(max_examples=30, deadline=None)
@given(
    st.integers(0, 1000),
    st.lists(st.integers(1, 9), min_size=3, max_size=5).map(lambda sizes: [6, *sizes]),
    st.sampled_from(["合計", None]),
    st.sampled_from(["below", "above", "subtotals", "both", "then a mean"]),
)
def test_totals_are_found_by_their_arithmetic(seed, sizes, label, layout):
    data = sales(seed, sizes)
    blocks = [each for _, rows in data.groupby("region") for each in (rows, total(rows, label))]
    parts = {
        "below": [data, total(data, label)],
        "above": [total(data, label), data],
        "subtotals": blocks,
        "both": [*blocks, total(data, label)],
        "then a mean": [data, total(data, label), total(data, "Mittel", "mean")],
    }
    assert_frame_equal(read_table(pd.concat(parts[layout])), data, check_dtype=False)


@pytest.mark.parametrize("factor", [0.95, 1.004])
def test_a_total_that_is_slightly_off_is_asked_about(factor):
    data = sales(0, [15, 15])
    table = pd.concat([data, total(data[["units", "takings"]] * factor, "Total")])
    drop, keep = offered(read_table, table, "takings", cause="not quite add up: 'Total")
    assert drop()[1].tolist() == data["takings"].tolist()
    assert keep()[1].tolist() == table["takings"].tolist()


def test_half_empty_subtotals_that_are_far_off_are_asked_about():
    data = sales(0, [15, 15]).assign(shop="a")
    stale = pd.DataFrame({"region": ["Sum"], "takings": [0.4 * data["takings"].sum()]})
    table = pd.concat([data[:15], stale, data[15:], stale])
    drop, _ = offered(read_table, table, cause="2 rows may be a total")
    assert_frame_equal(drop(), data, check_dtype=False)


def test_a_mean_is_found_by_its_arithmetic():
    data = sales(0, [5, 5])
    with_mean = pd.concat([data, total(data, "Moyenne", "mean")])
    assert_frame_equal(read_table(with_mean), data, check_dtype=False)


def test_chance_makes_neither_totals_nor_gap_codes():
    for seed in range(40):
        random, n = np.random.default_rng(seed), 25 + 5 * seed
        columns = [random.poisson(0.3, n), random.integers(-3, 4, n), random.lognormal(3, 2, n)]
        table = pd.DataFrame(np.transpose([*columns, random.integers(1, 6, n)]).round())
        assert len(read_table(table)) == n


@pytest.mark.parametrize("cells", [[1, 2, 3] * 20, [300, 200, 100] * 20, range(50_000, 50_060)])
def test_a_pattern_is_not_a_set_of_subtotals(cells):
    assert len(one_column(cells)) == 60


def test_a_file_with_no_header(save):
    (named,) = offered(read_table, save(BODY), "price", cause="no line of column names")
    assert named()[1].tolist() == EXPECTED["price"].tolist()
    assert_clean(read_table(save(BODY), "price", header=None, names=list(EXPECTED)))


@pytest.mark.parametrize("above", ["", "Prices, 2024\n\n"])
def test_a_file_with_no_target(save, above):
    table = read_table(save(above + GERMAN + "Source: the land registry\n"))
    assert_frame_equal(table, EXPECTED, check_dtype=False)


def test_a_blank_name_does_not_hide_the_header(save):
    assert read_table(save("a,,c,d\n1,2,3,4\n5,6,7,8\n")).shape == (2, 4)


def test_pandas_arguments_still_work(save):
    text = f"Title\n{HEADER}\nm,,EUR\n{BODY}9,Ayr,1\n"
    assert_clean(read_table(save(text), "price", skiprows=[0, 2], skipfooter=1))
    assert_clean(read_table(save(CLEAN.replace(",", "::")), "price", sep="::"))
    X, _ = read_table(save("zip,y\n007,1\n,2\n"), "y", dtype={"zip": str})
    assert X["zip"].dropna().tolist() == ["007"]


def test_a_quoted_word_does_not_stop_the_reading(save):
    assert len(read_table(save('y,name\n1,x\n2,"big" one\n'))) == 2


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "could not read"),
        (HEADER, "no rows"),
        ("price\n1\n2\n", "only column"),
        ("a,price\n1,\n", "No row has a value"),
        (CLEAN.replace("2.25", "2,25"), "more values.*line 3"),
    ],
)
def test_other_faults_are_named(save, text, cause):
    assert offered(read_table, save(text), "price", cause=cause) == []


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="beside the notebook"):
        read_table(tmp_path / "absent.csv", "price")


def workbook(path, **sheets):
    with pd.ExcelWriter(path, engine="openpyxl") as writer:
        for name, table in sheets.items():
            table.to_excel(writer, sheet_name=name, index=False, startrow=2, startcol=1)
    return path


def test_the_table_is_found_in_a_workbook(tmp_path):
    path = workbook(tmp_path / "a.XLSX", Notes=pd.DataFrame({"Read me": ["Hi"]}), Data=EXPECTED)
    assert_clean(read_table(path, "price"))
    assert_clean(offered(read_table, path, "price", sep=";", cause="no argument sep")[0]())
    assert_clean(offered(read_table, path, "price", sheet_name="Dta", cause="no such table")[0]())
    path.write_text(CLEAN, encoding="utf-8")
    with pytest.raises(ValueError, match="could not read"):
        read_table(path, "price")


def test_a_mistyped_target_is_found_behind_a_cover_sheet(tmp_path, save):
    cover = pd.DataFrame({"Read me": ["Hi"]})
    path = workbook(tmp_path / "a.xlsx", Notes=cover, Data=EXPECTED)
    assert_clean(offered(read_table, path, "prize", cause="no column")[0]())
    with pytest.raises(ValueError, match=r"The columns are 'Read me'\.$"):
        read_table(workbook(path, Notes=cover), "price")
    with pytest.raises(ValueError, match="separator as sep"):
        read_table(save("a:price\n1:2\n"), "price")


def test_a_cell_with_an_error_is_a_gap(tmp_path):
    table = EXPECTED.assign(**{"size m": [1.5, 2.25, "#DIV/0!", 4.5]})
    assert_clean(read_table(workbook(tmp_path / "a.xlsx", Data=table), "price"))


def test_several_sheets_are_asked_about(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Jan=EXPECTED[:2], Feb=EXPECTED[2:])
    joined, january, _ = offered(read_table, path, "price", cause="'Jan', 'Feb'")
    assert_clean(joined())
    assert len(january()[1]) == 2
    path = workbook(path, Summary=EXPECTED[["town", "price"]][:2], Data=EXPECTED)
    assert_clean(offered(read_table, path, "price", cause="sheets")[0]())


def test_a_mark_given_as_text_matches_a_workbooks_number(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=pd.DataFrame({"a": [1, -999, 3], "y": 1}))
    assert read_table(path, "y", na_values=["-999"])[0]["a"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("suffix", [".xls", ".xlsb", ".ods"])
def test_other_workbooks_are_to_be_saved_again(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))
    with pytest.raises(ValueError, match=r"Save it as \.xlsx or CSV"):
        read_table(path, "price")


@pytest.mark.parametrize(
    ("cells", "expected"), [(["07.00.00", "23.00.00"], [7, 23]), (["1.5", "(3.0)"], [1.5, -3])]
)
def test_the_line_that_fit_offers_keeps_the_values(cells, expected):
    names = {"X": pd.DataFrame({"a": cells}), "pd": pd}
    with pytest.raises(ValueError) as error:
        GradientBoostingRegressor().fit(names["X"], [1, 2])
    exec(str(error.value).splitlines()[1].strip(), names)
    assert names["X"]["a"].tolist() == expected


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=3),
    st.sampled_from([",.", ".,", " ,", "'."]),
    st.sampled_from(["{}", "€{}", "{} kr", "{}%"]),
)
def test_any_amount_survives_its_spelling(cents, marks, form):
    texts = [f"{amount / 100:,.2f}".translate(str.maketrans(",.", marks)) for amount in cents]
    read = one_column([form.format(text) for text in texts])
    assert read.tolist() == pytest.approx([amount / 100 for amount in cents])
