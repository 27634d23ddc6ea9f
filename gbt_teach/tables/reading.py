"""Read a learner's own CSV file or workbook, and notice when it has been misread."""

import csv
import difflib
import re
import warnings
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gbt_teach.tables.suspect_columns import number_spellings, numbers_complaint

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
# pandas' own list includes "None", which is too often a real answer or a real class.
GAP_MARKS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
_SUMMARY = re.compile(r"(grand )?(totals?|sum|average|mean):?", re.IGNORECASE)


def read_table(
    path: str | Path, target: str, **pandas_arguments: Any
) -> tuple[pd.DataFrame, pd.Series]:
    """Read a CSV file or a workbook, and return the column `target` as y and the rest as X.

    Further arguments go to `pandas.read_csv` or `pandas.read_excel`. If the file seems to have been
    misread, the error says which to pass. Empty rows and columns and the spaces round text are
    dropped, "?" counts as missing, and rows with no target are left out with a warning.
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no file {str(path)!r}. Put it beside the notebook, or give its full path."
        )
    table = _read_with_column(path, target, pandas_arguments)
    _check_layout(table)
    _check_numbers(table, pandas_arguments)
    if pandas_arguments.get("decimal") == "," and path.suffix.lower() not in WORKBOOKS:
        _check_thousands(table, path, pandas_arguments)

    gaps = table[target].isna()
    if gaps.any():
        warnings.warn(
            f"Left out {gaps.sum():,} of {len(table):,} rows, because they have no {target!r}.",
            stacklevel=2,
        )
    table = table[~gaps]
    if pandas_arguments.get("index_col", False) is False:
        table = table.reset_index(drop=True)
    X, y = table.drop(columns=[target]), table[target].infer_objects()
    if complaint := numbers_complaint(f"The target {target!r}", "y", _texts(y)):
        warnings.warn(complaint, stacklevel=2)  # or it would pass for a column of class labels
    _warn_of_two_spellings(table)
    return X, y


def _read(path: Path, arguments: dict[str, Any]) -> pd.DataFrame:
    gaps = arguments.get("na_values", [])
    if not isinstance(gaps, dict):
        gaps = [*GAP_MARKS, *([gaps] if np.isscalar(gaps) else gaps or [])]
    arguments = {"keep_default_na": isinstance(gaps, dict), **arguments, "na_values": gaps}
    if path.suffix.lower() in WORKBOOKS:
        return _tidy(pd.read_excel(path, **arguments))
    defaults: dict[str, Any] = {
        "sep": None,  # pandas works it out from the first line
        "engine": "python",
        "encoding": "utf-8-sig",
        "skipinitialspace": True,
        "index_col": False,  # or one surplus value a row would shift every column
    }
    if "delimiter" in arguments:
        del defaults["sep"]
    with warnings.catch_warnings():
        warnings.simplefilter("error", pd.errors.ParserWarning)  # it warns when it drops values
        return _tidy(pd.read_csv(path, **defaults | arguments))


def _tidy(table: pd.DataFrame) -> pd.DataFrame:
    def trimmed(value: Any) -> Any:
        return (value.strip() or np.nan) if isinstance(value, str) else value

    table = table.rename(columns=lambda name: name.strip() if isinstance(name, str) else name)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise ValueError(f"Two columns are called {repeated!r}. Rename one in the file.")
    for name in table:
        if infer_dtype(table[name]) in ("string", "mixed", "mixed-integer"):
            table[name] = table[name].map(trimmed)
    padding = [name for name in table if _is_unnamed(name) and table[name].isna().all()]
    return table.drop(columns=padding).dropna(how="all")


def _read_with_column(path: Path, target: str, arguments: dict[str, Any]) -> pd.DataFrame:
    try:
        table = _read(path, arguments)
    except UnicodeError as error:
        raise ValueError(
            f"{path.name} is not {arguments.get('encoding', 'UTF-8')} text. Pass encoding='cp1252' "
            "for a CSV from Excel in a Western language, or encoding='utf-16' for its 'Unicode "
            "Text'; or save the file again as 'CSV UTF-8'. A workbook's name must end in .xlsx."
        ) from error
    except (ValueError, csv.Error, BadZipFile, pd.errors.ParserWarning) as error:
        problem = f"pandas could not read {path.name} as a table ({str(error) or 'it is empty'})."
        if isinstance(error, pd.errors.ParserWarning) or " fields in line " in str(error):
            problem = (
                f"Some rows of {path.name} have more values than the first line has names. Put "
                "quotes round values that hold the separator; if each row starts with a label that "
                f"has no heading, pass index_col=0. pandas says: {error}"
            )
        raise ValueError(_find_header(path, target, arguments) or problem) from error
    if _has_values(table, target) and table.shape[1] > 1:
        return table
    raise ValueError(_find_header(path, target, arguments) or _no_such_column(table, target))


def _find_header(path: Path, target: str, arguments: dict[str, Any]) -> str | None:
    """After a failed read, look for arguments that would bring the target's name to the header."""

    def finds_target(change: dict[str, Any]) -> bool:
        try:
            top = _read(path, {**arguments, "skipfooter": 0, "nrows": 10, **change})
        except (ValueError, csv.Error, BadZipFile, StopIteration, pd.errors.ParserWarning):
            return False
        return _has_values(top, target) and (top.shape[1] > 1 or "skiprows" not in change)

    if finds_target({}):
        return None  # the header is fine, so the fault lies further down
    places: list[dict[str, Any]] = [{}, *({"sep": mark} for mark in (",", ";", "\t", "|"))]
    if path.suffix.lower() in WORKBOOKS:
        try:
            with pd.ExcelFile(path) as workbook:
                places = [{}, *({"sheet_name": name} for name in workbook.sheet_names[1:])]
        except (ValueError, BadZipFile):
            return None
    causes = {
        "sep": "the separator was guessed wrongly",
        "sheet_name": "the table is on another sheet",
        "skiprows": "there are lines above the column names",
    }
    for lines in range(21):
        for place in places:
            change = place | ({"skiprows": lines} if lines else {})
            if change and finds_target(change):
                return (
                    f"{path.name} was misread: {', and '.join(causes[name] for name in change)}. "
                    f"Pass {_as_code(change)}."
                )
    return None


def _no_such_column(table: pd.DataFrame, target: str) -> str:
    names = [str(name) for name in table.columns]
    if len(names) <= 1:
        return (
            f"The file was read as one column, {names!s:.200}, but a model needs a target and at "
            "least one other. If there are more, pass what separates them, such as sep=';'."
        )
    if target in table.columns:
        return f"The file has no row with a value for {target!r}, so there is nothing to learn."
    problem = f"There is no column {target!r}. The columns are {names!s:.400}."
    if sum(bool(number_spellings([name])) for name in names) >= len(names) / 3:
        return (
            f"{problem} Those look like values, so the file may have no header. Pass header=None "
            f"and names=[...], with {len(names)} names of which one is {target!r}."
        )
    by_lower_case = {name.lower(): name for name in table.columns if isinstance(name, str)}
    if close := difflib.get_close_matches(str(target).lower(), by_lower_case, n=1):
        return f"{problem} Did you mean target={by_lower_case[close[0]]!r}?"
    return f"{problem} Pass one as the target; if they are values, pass header=None, names=[...]."


def _check_layout(table: pd.DataFrame) -> None:
    """Refuse rows and columns that belong to the page and not to the data."""
    first = table.iloc[:, 0]
    if _is_unnamed(first.name) and first.is_unique:
        raise ValueError(
            "The first column has no name and a different value in every row, so it seems to label "
            "the rows. Pass index_col=0, or give it a name in the file."
        )
    if len(table) < 2:
        return
    if (table == table.columns.to_numpy(dtype=object)).mean(axis=1).max() > 0.5:
        raise ValueError(
            "The column names appear again among the rows, as when files are pasted together. "
            "Delete that line, or pass skiprows=[n], where n is its number counting from 0."
        )
    holds_numbers = table.apply(pd.to_numeric, errors="coerce").notna() | table.isna()
    if len(table) > 3 and (holds_numbers.iloc[1:].all() & ~holds_numbers.iloc[0]).sum() > 1:
        raise ValueError(
            "The row under the column names has text above columns of numbers, so it may hold "
            "units. Pass skiprows=[1] to leave it out; if it marks gaps, list it in na_values."
        )
    # A note fills one cell and is longer than any value above it; a total says what it is.
    filled = table.notna().sum(axis=1).to_numpy()
    last = table.iloc[-1].dropna()
    name, value = last.index[0], str(last.iloc[0])
    above = table[name][np.cumsum(filled[::-1] > 1)[::-1] > 0].dropna().astype(str)
    is_note = len(last) == 1 and len(value) > above.str.len().max()
    if is_note or (_SUMMARY.fullmatch(value) and (above == value).sum() <= 1):
        raise ValueError(
            f"The last row, {value!r:.60}, is a total or a note and not data. Pass skipfooter=1, "
            "or as many lines as follow the data."
        )


def _check_numbers(table: pd.DataFrame, arguments: dict[str, Any]) -> None:
    """Refuse numbers that were read as text, where an argument would have them read properly."""
    if "dtype" in arguments or "converters" in arguments:
        return  # the learner has said what the columns are
    for name in table:
        texts = _texts(table[name])
        spellings = number_spellings(texts, usual_decimal=arguments.get("decimal", "."))
        read = next(iter(spellings.values()), [])
        if not read or re.search(r"[^-+\d.,eE]", "".join(read)):
            continue  # words or units: fitting a model will give the line that mends those
        mends = []
        for decimal in spellings:
            grouping = "." if decimal == "," else ","
            mend: dict[str, Any] = {"decimal": decimal}
            if any(grouping in text for text in read):
                mend["thousands"] = grouping
            if strays := sorted(set(texts) - set(read)):
                mend["na_values"] = strays[:10]
            current = {"decimal": ".", **arguments}
            mends.append({key: value for key, value in mend.items() if current.get(key) != value})
        if all(mends):
            example = next((text for text in read if "," in text), read[0])
            doubt = ", whichever the comma means" if len(mends) > 1 else ""
            raise ValueError(
                f"Column {name!r} holds numbers such as {example!r}, but was read as text. "
                f"Pass {' or '.join(map(_as_code, mends))}{doubt}. If its values are really "
                f"categories, pass dtype={{{name!r}: 'category'}}."
            )


def _check_thousands(table: pd.DataFrame, path: Path, arguments: dict[str, Any]) -> None:
    """Even with decimal=",", pandas reads 1.200 as 1.2. Only the text as written shows it."""
    if "thousands" in arguments:
        return
    as_written = _read(path, {**arguments, "dtype": str})
    for name in table.select_dtypes("float"):
        for text in _texts(as_written[name]):
            if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", text):
                raise ValueError(
                    f"Column {name!r} holds {text!r}, in a file of decimal commas. "
                    "Pass thousands='.' as well, or thousands=None if that is a decimal point."
                )


def _warn_of_two_spellings(table: pd.DataFrame) -> None:
    for name in table:
        first_spelling: dict[str, str] = {}
        for text in _texts(table[name]):
            if (first := first_spelling.setdefault(text.casefold().rstrip("."), text)) != text:
                warnings.warn(
                    f"Column {name!r} has both {first!r} and {text!r}, which count as different "
                    "values. If they are the same, mend the file.",
                    stacklevel=3,
                )
                break


def _texts(column: pd.Series) -> list[str]:
    """The different values of a column that holds text; none for any other column."""
    if infer_dtype(column) not in ("string", "mixed", "mixed-integer"):
        return []
    return [str(value) for value in column.dropna().unique()]


def _has_values(table: pd.DataFrame, name: str) -> bool:
    """Is the column there and in use? A title split at its spaces can pass for a header."""
    if name not in table.columns or table[name].isna().all():
        return False
    return table.shape[1] <= 2 or table.notna().sum(axis=1).median() > 1


def _is_unnamed(name: Any) -> bool:
    return str(name).startswith("Unnamed: ")


def _as_code(arguments: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in arguments.items())
