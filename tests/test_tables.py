"""A learner's file is read correctly, or the error gives arguments that make it so."""

import re

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from gbt_teach.tables.reading import read_table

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


@pytest.fixture
def save(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "my table.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def assert_clean(path, **arguments):
    X, y = read_table(path, "price", **arguments)
    assert_frame_equal(X.join(y).reset_index(drop=True), EXPECTED, check_dtype=False)


def advised_arguments(path, cause):
    with pytest.raises(ValueError, match=cause) as error:
        read_table(path, "price")
    code = re.search(r"[Pp]ass ((?:\w+=(?:\[.*?\]|'.*?'|\d+)(?:, )?)+)", str(error.value))[1]
    return eval(f"dict({code})")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        SEMICOLONS,
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", ",\n"),
        HEADER + "\n" + BODY.replace("\n", ",\n"),
        CLEAN.replace("\n,", "\n?,"),
        CLEAN.replace("950\n", "950\n\n,,\n") + ",,\n",
        "\ufeff" + CLEAN,
    ],
)
def test_ordinary_forms_give_the_clean_table(save, text):
    assert_clean(save(text))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("House prices\n\n" + CLEAN, "lines above"),
        ("House price list\n" + CLEAN, "lines above"),
        ("Prices, 2024\n" + SEMICOLONS, "lines above"),
        (CLEAN.replace(",", "|"), "separator"),
        (SEMICOLONS.replace(".", ","), "read as text"),
        (SEMICOLONS.replace(".", ",").replace("1200", "1200,0"), "read as text"),
        (CLEAN.replace("1200", '"1,200"'), "whichever the comma means"),
        (CLEAN.replace("\n,", "\nunknown,"), "read as text"),
        (CLEAN + "Total,,6050\n", "total"),
        (CLEAN + "Source: the land registry\n", "note"),
        (f"{HEADER}\nm,,EUR\n{BODY}", "units"),
        (EXPECTED.to_csv(), "label the rows"),
        (EXPECTED.to_csv(index_label=False), "more values"),
    ],
)
def test_the_advised_arguments_give_the_clean_table(save, text, cause):
    path = save(text)
    assert_clean(path, **advised_arguments(path, cause))


def test_points_in_a_file_of_decimal_commas_separate_thousands(save):
    path = save(SEMICOLONS.replace(".", ",").replace("1200", "1.200"))
    with pytest.raises(ValueError, match=r"Pass thousands='\.'"):
        read_table(path, "price", decimal=",")
    assert_clean(path, decimal=",", thousands=".")


def test_another_encoding_is_named_and_not_guessed(save):
    path = save(CLEAN, "cp1252")
    assert_clean(path, **advised_arguments(path, "not UTF-8"))


def test_a_file_with_no_header(save):
    with pytest.raises(ValueError, match="header=None and names=.*3 names"):
        read_table(save(BODY), "price")
    assert_clean(save(BODY), header=None, names=list(EXPECTED))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "could not read"),
        (HEADER, "no row"),
        (CLEAN.replace("price", "Price"), "Did you mean target='Price'"),
        (CLEAN.replace("2.25", "2,25"), "more values"),
        (CLEAN + CLEAN, "appear again"),
    ],
)
def test_other_faults_are_named(save, text, cause):
    with pytest.raises(ValueError, match=cause):
        read_table(save(text), "price")


def test_a_file_of_one_column(save):
    path = save("price\n1\n2\n")
    with pytest.raises(ValueError, match="one column"):
        read_table(path, "price", **advised_arguments(path, "separator"))


def test_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match="beside the notebook"):
        read_table(tmp_path / "absent.csv", "price")


def test_rows_with_no_target_are_left_out_aloud(save):
    with pytest.warns(UserWarning, match="1 of 5 rows"):
        assert_clean(save(CLEAN.replace("950\n", "950\n7,Ayr,?\n")))


def test_none_is_a_class_and_not_a_gap(save):
    _, y = read_table(save("age,pain\n30,None\n40,Mild\n"), "pain")
    assert y.tolist() == ["None", "Mild"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("a,price\n1,$5\n2,$7\n", "numbers stored as text"),
        (CLEAN.replace("Ayr", "ayr", 1), "both 'ayr' and 'Ayr'"),
    ],
)
def test_doubtful_values_get_a_warning(save, text, warning):
    with pytest.warns(UserWarning, match=warning):
        read_table(save(text), "price")


def test_workbooks(tmp_path):
    path = tmp_path / "houses.XLSX"
    EXPECTED.to_excel(path, index=False, engine="openpyxl")
    assert_clean(path)
    with pd.ExcelWriter(path, engine="openpyxl") as workbook:
        pd.DataFrame({"Read me": ["Prices"]}).to_excel(workbook, sheet_name="Notes", index=False)
        EXPECTED.to_excel(workbook, sheet_name="Data", index=False, startrow=2, startcol=1)
    assert_clean(path, **advised_arguments(path, "another sheet"))
    path.write_text(CLEAN, encoding="utf-8")
    with pytest.raises(ValueError, match="could not read"):
        read_table(path, "price")
