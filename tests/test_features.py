"""Tables become numbers, and every pandas line that an error offers really mends the column."""

import datetime
import pickle
import unicodedata
from decimal import Decimal
from functools import partial, reduce

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse

from gbt_teach.features import MAX_CATEGORIES, Features

nan = np.nan


def encoded(X):
    return Features.learn(X).encode(X)


def complaint_about(X):
    with pytest.raises(ValueError) as error:
        encoded(X)
    return str(error.value)


def after_running(lines, X):
    names = {"X": X.copy(), "pd": pd, "np": np}
    exec("\n".join(lines), names)
    return names["X"]


def offered_lines(message):
    return [line.strip() for line in message.splitlines() if line.startswith("    ")]


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, bool, np.float32, np.float64])
def test_an_array_of_numbers_is_not_copied(dtype):
    X = np.eye(3, dtype=dtype)
    assert encoded(X) is X
    assert Features.learn(X) == Features(("x0", "x1", "x2"), (None,) * 3, named=False)


@pytest.mark.parametrize("dtype", [np.float16, np.longdouble, ">f8", object])
def test_unusual_arrays_become_plain_floats(dtype):
    numbers = encoded(np.eye(2).astype(dtype))
    assert numbers.dtype == np.float64
    assert_array_equal(numbers, np.eye(2))


@pytest.mark.parametrize("copies", [1, 50])  # short and long tables are converted differently
@pytest.mark.parametrize("beside_text", [False, True])
@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (pd.array([True, False, True]), [1, 0, 1]),
        (np.array([True, False, True]), [1, 0, 1]),
        (pd.array([True, None, False], "boolean"), [1, nan, 0]),
        (pd.array([4, None, 6], "Int64"), [4, nan, 6]),
        (pd.array([0.5, None, 6], "Float64"), [0.5, nan, 6]),
        (np.array([True, None, 2.5], object), [1, nan, 2.5]),
        (np.array([Decimal("1.5"), pd.NA, 2], object), [1.5, nan, 2]),
        ([None, None, None], [nan, nan, nan]),
        (["b", None, "a"], [1, nan, 0]),
        (pd.array(["b", None, "a"], "string"), [1, nan, 0]),
        (pd.Categorical(["low", None, "high"], ["low", "unused", "high"]), [0, nan, 1]),
        (pd.Categorical([30, 10, None]), [1, 0, nan]),
        (pd.Categorical(["1,5", "2,5", "1,5"]), [0, 1, 0]),
        (pd.cut([1, 5, 9], [0, 3, 10]), [0, 1, 1]),
    ],
)
def test_column_types_just_work(column, expected, beside_text, copies):
    X = pd.DataFrame({"a": column, "b": "text" if beside_text else 1.5})
    numbers = encoded(pd.concat([X] * copies))
    assert numbers.dtype == np.float64
    assert_array_equal(numbers[:, 0], expected * copies)


def test_a_list_of_rows_may_mix_numbers_and_text():
    assert_array_equal(encoded([[1.6, "male"], [1.5, "female"]]), [[1.6, 1], [1.5, 0]])


def test_polars_is_matched_by_name_and_read_like_pandas():
    columns = {
        "n": [1, None, 3],
        "t": ["b", "a", None],
        "b": [True, None, False],
        "c": ["2", "1", "2"],
    }
    ours = pl.DataFrame(columns, schema_overrides={"c": pl.Categorical})
    theirs = pd.DataFrame(columns).astype({"c": "category"})
    features = Features.learn(ours)
    assert features == Features.learn(theirs)
    assert_array_equal(features.encode(ours[ours.columns[::-1]]), features.encode(theirs))
    for column, cause in [([datetime.date(2024, 1, 1)], "dates"), ([[1, 2]], "lists")]:
        assert cause in complaint_about(pl.DataFrame({"a": column}))


def test_polars_is_told_to_become_pandas_first():
    X = pl.DataFrame({"a": ["1,5", "2"], "empty": pl.Series([None, None], dtype=pl.String)})
    message = complaint_about(X)
    names = {"X": X, "pd": pd}
    exec(message.rpartition("pandas: ")[2] + "\n" + offered_lines(message)[0], names)
    assert_array_equal(encoded(names["X"]), [[1.5, nan], [2, nan]])


def test_a_sparse_matrix_is_written_out_up_to_a_limit():
    assert_array_equal(encoded(sparse.eye(3)), np.eye(3))
    assert "the limit is 100,000,000" in complaint_about(sparse.eye(20_000))


respellings = st.lists(
    st.sampled_from([str.upper, str.lower, " {}\xa0".format, partial(unicodedata.normalize, "NFD")])
)


@given(
    st.lists(st.tuples(st.sampled_from(["Oslo", "Århus", "São Paulo"]), respellings), min_size=1)
)
def test_other_spellings_are_the_same_category(rows):
    clean = pd.DataFrame({"town": [town for town, _ in rows]})
    untidy = pd.DataFrame({"town": [reduce(lambda t, f: f(t), how, town) for town, how in rows]})
    assert_array_equal(Features.learn(clean).encode(untidy), encoded(clean))
    assert_array_equal(*(pd.factorize(encoded(X)[:, 0])[0] for X in (untidy, clean)))


def test_spellings_that_a_model_knows_apart_stay_apart():
    stored = Features(("town",), (("Oslo", "oslo"),), named=True)
    assert_array_equal(stored.encode([["Oslo"], ["oslo"]]), [[0], [1]])
    genes = pd.DataFrame({"a": ["AA", "Aa", "aa", "Aa "], "b": pd.Categorical(["AAB", "aab"] * 2)})
    assert_array_equal(encoded(genes), [[0, 0], [1, 1], [2, 0], [1, 1]])
    assert_array_equal(Features.learn([["F"], ["M"]]).encode([["m "], ["x"]]), [[1], [nan]])


def test_a_category_is_named_by_its_commonest_spelling():
    assert Features.learn([["oslo "], ["Oslo"], ["Oslo"]]).categories == (("Oslo",),)


@pytest.mark.parametrize("dtype", [float, object, "string", "category"])
def test_a_column_that_was_empty_may_hold_text_later(dtype):
    X = pd.DataFrame({"note": pd.Series([nan, nan], dtype=dtype), "size": [nan, 2]})
    assert_array_equal(Features.learn(X).encode(X.assign(note="late")), [[nan, nan], [nan, 2]])


def test_masked_values_are_missing():
    assert_array_equal(encoded(np.ma.masked_equal([[1, -9], [3, 4]], -9)), [[1, nan], [3, 4]])


def test_columns_are_matched_by_name_and_new_categories_are_missing():
    features = Features.learn(pd.DataFrame({"size": [1, 2], "colour": ["red", "blue"]}))
    features = pickle.loads(pickle.dumps(features))
    new = pd.DataFrame({"extra": ["x", "y"], "colour": ["green", "red"], "size": [7, 8]})
    assert_array_equal(features.encode(new), [[7, nan], [8, 1]])
    assert_array_equal(features.encode([[7, "blue"]]), [[7, 0]])


@pytest.mark.parametrize(
    "values",
    [
        ["Ann", "Bo", "Cy", "Di", "Ed", "Flo"],
        ["1st", "2nd", "3rd"],
        ["10-19", "20-29", "30-39"],
        ["3G", "4G", "5G"],
        ["Jan", "Feb", "May"],
        ["A", "B", "1", "?"],
    ],
)
def test_real_categories_are_not_suspected(values):
    assert Features.learn(pd.DataFrame({"a": values})).categories == (tuple(sorted(values)),)


@pytest.mark.parametrize("dtype", [object, "string"])
@pytest.mark.parametrize(
    ("values", "cause", "expected"),
    [
        (["1", "2.5", None], "numbers stored as text", [1, 2.5, nan]),
        (["1,5", "2", "-3,25"], "numbers stored as text", [1.5, 2, -3.25]),
        (["1", "?", " 3 "], "'?'", [1, nan, 3]),
        ([1, "?", 3.5], "'?'", [1, nan, 3.5]),
        (["1.234,5", "2,5"], "numbers", [1234.5, 2.5]),
        (["1,234.5", "2.5"], "numbers", [1234.5, 2.5]),
        (["1 234,5", "−2,5"], "numbers", [1234.5, -2.5]),
        (["1'234.5", "2"], "numbers", [1234.5, 2]),
        (["$1,200.50", "$3", "-$4"], "numbers", [1200.5, 3, -4]),
        (["5%", "12.5%"], "numbers", [5, 12.5]),
        (["5 kg", "7,5 kg", "300 g"], "'300 g'", [5, 7.5, nan]),
        (["1970-01-03", "1970-02-01", "?"], "dates", [2, 31, nan]),
        (["13/01/1970", "01/02/1970"], "dates", [12, 31]),
        (["01/13/1970", "01/02/1970"], "dates", [12, 1]),
        (["01/02/1970", "01/03/1970"], "dayfirst=True", [1, 2]),
        (["3 Jan 1970", "February 1, 1970"], "dates", [2, 31]),
        (["1970-01-02T10:00:00+01:00", "1970-01-03T10:00:00Z"], "dates", [1, 2]),
        (["09:30", "17:05:10"], "times of day", [9, 17]),
    ],
)
def test_the_offered_line_mends_text(values, cause, expected, dtype):
    X = pd.DataFrame({"it's": pd.Series(values, dtype=dtype)})
    message = complaint_about(X)
    assert "it's" in message and cause in message
    convert, declare = offered_lines(message)
    assert_array_equal(encoded(after_running([convert], X))[:, 0], expected)
    assert Features.learn(after_running([declare], X)).categories[0]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (pd.to_datetime(["1970-01-03", None]), [2, nan]),
        (pd.to_datetime(["1970-01-03 12:00"]).tz_localize("UTC"), [2]),
        ([datetime.date(1970, 1, 3)], [2]),
        (pd.period_range("1970-01", periods=2, freq="M"), [0, 31]),
        (pd.to_timedelta(["1min", "2s"]), [60, 2]),
        ([datetime.time(9, 30)], [9]),
        ([1.0, np.inf], [1, nan]),
    ],
)
def test_the_offered_line_mends_other_types(values, expected):
    X = pd.DataFrame({7: values})
    assert_array_equal(encoded(after_running(offered_lines(complaint_about(X)), X))[:, 0], expected)


def test_an_ambiguous_comma_gets_both_readings():
    X = pd.DataFrame({"a": ["1,234", "950"]})
    thousands, decimal, _ = offered_lines(complaint_about(X))
    assert after_running([thousands], X)["a"].tolist() == [1234, 950]
    assert after_running([decimal], X)["a"].tolist() == [1.234, 950]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ([f"C{row:04}" for row in range(300)], "identifier"),
        ([f"the parcel came {row} days too late" for row in range(40)], "free text"),
        ([[1], [2]], "lists"),
        ([1j, 2j], "complex"),
    ],
)
def test_useless_columns_are_to_be_dropped(values, cause):
    X = pd.DataFrame({"bad": values, "good": 1})
    message = complaint_about(X)
    assert cause in message
    assert Features.learn(after_running(offered_lines(message)[:1], X)).names == ("good",)


@pytest.mark.parametrize("dtype", [object, "category"])
def test_the_limit_on_categories(dtype):
    X = pd.DataFrame(
        {"town": [f"t{row % (MAX_CATEGORIES + 1)}" for row in range(900)]}, dtype=dtype
    )
    mended = after_running(offered_lines(complaint_about(X)), X)
    assert len(Features.learn(mended).categories[0]) == MAX_CATEGORIES


def test_all_faulty_columns_are_reported_at_once():
    message = complaint_about(pd.DataFrame({"a": ["1,5"], "b": ["2020-01-01"]}))
    assert "Column 'a'" in message and "Column 'b'" in message


def test_an_array_is_told_to_become_a_dataframe_first():
    X = np.array([["1,5", "a"], ["2", "b"]])
    message = complaint_about(X)
    lines = [message.rpartition("columns: ")[2], offered_lines(message)[0]]
    assert_array_equal(encoded(after_running(lines, X)), [[1.5, 0], [2, 1]])


def test_repeated_names_are_refused():
    X = pd.DataFrame([[1, 2]], columns=["a", "a"])
    assert_array_equal(encoded(after_running(offered_lines(complaint_about(X)), X)), [[1]])


@given(st.lists(st.sampled_from(["ash", "Élm", "oak tree", None]), min_size=1, max_size=150))
def test_codes_lead_back_to_the_categories(values):
    X = pd.DataFrame({"a": values})
    features = Features.learn(X)
    codes = features.encode(X)[:, 0]
    assert [None if np.isnan(c) else features.categories[0][int(c)] for c in codes] == values


@given(
    st.lists(st.integers(-(10**9), 10**9), min_size=1), st.sampled_from([",.", ".,", " ,", "'."])
)
def test_the_offered_line_recovers_any_amount(cents, marks):
    spelling = str.maketrans(",.", marks)
    X = pd.DataFrame({"a": [f"{amount / 100:,.2f}".translate(spelling) for amount in cents]})
    mended = after_running(offered_lines(complaint_about(X))[:1], X)
    assert mended["a"].tolist() == pytest.approx([amount / 100 for amount in cents])
