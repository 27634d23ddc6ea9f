"""From a file to its cells, as they were written. One call of pandas does the reading."""

import csv
import difflib
import unicodedata
import warnings
from collections.abc import Iterable
from pathlib import Path
from statistics import median_low
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gbt_teach.tables.advice import Arguments, Question, count, listed
from gbt_teach.tables.spelling import split_number

TOP_LINES = 50  # the column names are looked for in so many lines
SEPARATORS = ("\t", ";", ",", "|", " ")
Grid = list[list[str]]


class Header(NamedTuple):
    """Whether a line of column names was `found`, how many names it has, and which line it is."""

    found: bool
    width: int
    line: int


def is_workbook(source: Any) -> bool:
    """Is this a path that pandas' `read_excel` should open?"""
    return isinstance(source, str | Path) and Path(source).suffix.lower().startswith((".xl", ".od"))


def load(path: Path, landmark: Any, arguments: Arguments, notes: list[str]) -> pd.DataFrame:
    """The file's cells, under the line of column names that holds `landmark`, if one is given."""
    try:
        place, top = _find_table(path, landmark, arguments)
        used = place | arguments
        if {"header", "names"} & set(arguments):  # the call says where the names are
            used["skiprows"] = arguments.get("skiprows")
        table = _read(path, used)
    except UnicodeError:
        wide = path.read_bytes()[:2] in (b"\xff\xfe", b"\xfe\xff")
        kind, encoding = ("'Unicode Text'", "utf-16") if wide else ("Western CSV", "cp1252")
        raise Question(
            f"{path.name} is not {arguments.get('encoding', 'UTF-8')} text. Save it again as 'CSV "
            "UTF-8', or name its encoding. (A workbook's name must end in .xlsx.)",
            {} if "encoding" in arguments else {f"read Excel's {kind}": {"encoding": encoding}},
        ) from None
    except ImportError:  # pandas needs a further library for .xls, .xlsb and .ods
        raise Question("This kind of workbook cannot be read. Save it as .xlsx or CSV.") from None
    except Question:
        raise
    except (ValueError, TypeError, LookupError, csv.Error, BadZipFile) as error:
        how = f"with {arguments}" if arguments else "as a table"
        raise Question(f"pandas could not read {path.name} {how}: {error}") from None

    is_lost = landmark is not None and (table is None or not _places_of(landmark, table.columns))
    if landmark is not None and top and _places_of(landmark, top[0]):
        wrong = [key for key in (*place, "header") if used.get(key) != place.get(key)]
        if is_lost and wrong and "names" not in arguments:
            problem = f"The column names of {path.name} are not where the call says."
            raise Question(problem, {"let them be found": dict.fromkeys(wrong, ...)})
        _refuse_twins(landmark, top[0], arguments)
    names = [] if "usecols" in arguments else arguments.get("names", [])
    if top and len(names) > (width := max(map(len, top))):  # values would slide under other names
        raise Question(f"{path.name} has {width} columns. Pass names with just as many, in order.")
    if table is None:
        raise _surplus_values(path, used, top)
    if is_lost and table.shape[1] == 1 and not is_workbook(path):
        raise Question(
            f"There is no column {landmark!r}, only {listed(table.columns)}. "
            "If that should be several, pass their separator as sep."
        )
    if used.get("skiprows") and "skiprows" not in arguments:
        notes.append(f"Skipped {count(used['skiprows'], 'line')} above the column names.")
    return table


def tidy(table: pd.DataFrame) -> pd.DataFrame:
    """Without padding: the spaces round text, and columns that have no name and no values."""
    table = table.rename(columns=lambda name: _trimmed(name) if str(name).strip() else name)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()][0]
        raise Question(f"Two columns are called {repeated!r}. Rename one.")
    columns = {}
    for name, cells in table.items():
        if infer_dtype(cells) in ("string", "mixed", "mixed-integer"):
            cells = pd.Series([_trimmed(x) for x in cells.tolist()], cells.index, dtype=object)
        if not (is_unnamed(name) and cells.isna().all()):
            columns[name] = cells
    return pd.DataFrame(columns, index=table.index)


def find_column(name: Any, columns: pd.Index, argument: str = "", among: Any = None) -> Any:
    """The column that the user means by `name`: the value of `argument`, or one `among` them."""
    if places := _places_of(name, columns):
        return name if name in columns else columns[places[0]]
    names = [str(each) for each in columns]
    problem = f"There is no column {name!r}. The columns are {listed(names, 20)}."
    answers: dict[str, Arguments] = {}
    n_numbers = sum(isinstance(each, str) and bool(split_number(each)) for each in columns)
    if argument == "target" and 3 * n_numbers >= len(names) > 1:
        problem += " Those look like values, so the file may have no line of column names."
        made_up = [*(f"column {number}" for number in range(1, len(names))), name]
        answers[f"name the columns, with {name!r} last"] = {"header": None, "names": made_up}
    for close in difflib.get_close_matches(str(name), names, n=1):
        mended = close if among is None else [close if each == name else each for each in among]
        answers[f"use {close!r}"] = {argument: mended}
    raise Question(problem, answers if argument else {})


def is_unnamed(name: Any) -> bool:
    """Is this pandas' name for a column that had none?"""
    return str(name).startswith("Unnamed: ")


def _trimmed(cell: Any) -> Any:
    if isinstance(cell, str):
        if not cell.isascii():  # an accent can be stored in two ways, and so can a space
            cell = unicodedata.normalize("NFC", cell).replace("\xa0", " ")
        return cell.strip() or np.nan
    return str(cell) if isinstance(cell, list | dict | set) else cell


def _places_of(name: Any, names: Iterable[Any]) -> list[int]:
    wanted = str(_trimmed(name)).casefold()
    return [at for at, each in enumerate(names) if str(_trimmed(each)).casefold() == wanted]


def _read(path: Path, arguments: Arguments) -> pd.DataFrame | None:
    """None if some rows have more values than there are names."""
    # Every cell stays as it was written: `spelling` says what is a number and what is a gap.
    arguments = {"dtype": object, "keep_default_na": False, "na_values": [""], **arguments}
    if is_workbook(path):
        sheets: Any = pd.read_excel(path, **arguments)
        is_several = isinstance(sheets, dict)
        return pd.concat(map(tidy, sheets.values()), ignore_index=True) if is_several else sheets
    # Without index_col=False, one surplus value a row would shift every column.
    defaults: Arguments = {"skipinitialspace": True, "index_col": False}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pd.errors.ParserWarning)
        warnings.filterwarnings("error", "Length of header")  # pandas warns when it drops values
        try:
            table: Any = pd.read_csv(path, **defaults | arguments)
            return table
        except (pd.errors.ParserWarning, pd.errors.ParserError) as error:
            if isinstance(error, Warning) or " fields in line " in str(error):
                return None
            raise


def _find_table(path: Path, landmark: Any, arguments: Arguments) -> tuple[Arguments, Grid]:
    """The sheet or separator, and the line, of the column names; and the rows from there on."""
    if is_workbook(path):
        sheets = pd.read_excel(path, None, header=None, nrows=TOP_LINES, na_filter=False)
        grids = {name: sheet.map(str).to_numpy().tolist() for name, sheet in sheets.items()}
        headers = {name: _header(grid, landmark) for name, grid in grids.items()}
        key, best = "sheet_name", _choose_sheet(path, grids, headers, arguments.get("sheet_name"))
    else:
        key = "delimiter" if "delimiter" in arguments else "sep"
        if arguments.get(key, ",") not in SEPARATORS:
            return {}, []  # a separator of the user's own, which only pandas can apply
        lines = _lines(path, arguments.get("encoding"), TOP_LINES)
        grids = {mark: list(csv.reader(lines, delimiter=mark)) for mark in SEPARATORS}
        headers = {mark: _header(grid, landmark) for mark, grid in grids.items()}
        # Any sentence can be split at its spaces, so they are the last resort.
        best = max(grids, key=lambda mark: (headers[mark].found, mark != " ", headers[mark].width))
    return {key: best, "skiprows": headers[best].line}, grids[best][headers[best].line :]


def _choose_sheet(path: Path, grids: dict[Any, Grid], headers: dict[Any, Header], told: Any) -> Any:
    fitting = sorted((n for n in grids if headers[n].found), key=lambda name: -len(grids[name]))
    answers = {f"read only {name!r}": {"sheet_name": name} for name in fitting[:12]}
    if told is not None:
        wanted = told if isinstance(told, list) else [told]
        named = [name for number, name in enumerate(grids) if name in wanted or number in wanted]
        if len(named) < len(wanted) or (fitting and not set(named) <= set(fitting)):
            sheets = listed(list(grids), 12)
            raise Question(f"Sheet {told!r} has no such table. The sheets are {sheets}.", answers)
        return named[0]
    if len(fitting) > 1:
        # A short summary may have the same names as the data, and must not be joined to it.
        shapes = {n: (*grids[n][headers[n].line], len(grids[n]) > 20) for n in fitting}
        alike = [name for name in grids if shapes.get(name) == shapes[fitting[0]]]
        join = {f"join {listed(alike, 12)}": {"sheet_name": alike}} if len(alike) > 1 else {}
        problem = f"{path.name} has such a table on each of the sheets {listed(fitting, 12)}."
        raise Question(problem, join | answers)
    return max(fitting or grids, key=lambda name: headers[name].width)  # a cover sheet is narrow


def _lines(path: Path, encoding: str | None, most: int | None) -> list[str]:
    whole: Arguments = {"sep": "\x1f", "names": ["line"], "usecols": [0], "quoting": csv.QUOTE_NONE}
    as_written: Arguments = {"dtype": str, "na_filter": False, "skip_blank_lines": False}
    table: Any = pd.read_csv(path, encoding=encoding, nrows=most, **whole, **as_written)
    return [line + "\n" for line in table["line"]]


def _header(grid: Grid, landmark: Any) -> Header:
    """The first line that is about as full as the rows, and that holds the landmark if any does."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in grid]
    usual = median_low([cells for cells in filled if cells] or [1])
    is_split = median_low([len(row) for row in grid if row] or [1]) > 1
    for line, row in enumerate(grid if landmark is not None else []):
        if _places_of(landmark, row) and filled[line] > usual / 2 and (is_split or len(row) == 1):
            return Header(True, filled[line], line)
    # A few names may be blank, such as the first, above the rows' labels.
    names = [cells + (cells > 1 and not row[0]) for cells, row in zip(filled, grid, strict=True)]
    full = (line for line, width in enumerate(names) if width >= 0.75 * usual)
    return Header(landmark is None and usual > 1, usual, next(full, 0))


def _refuse_twins(name: Any, header: list[str], arguments: Arguments) -> None:
    """pandas would call the second "y.1", and it would give the answer away."""
    twins = [at for at in _places_of(name, header) if header[at].strip() == name]
    if len(twins) > 1 and not {"usecols", "names"} & set(arguments):
        others = [at for at in range(len(header)) if at not in twins[1:]]
        problem = f"Two columns are called {name!r}. If they differ, rename one in the file."
        raise Question(problem, {"read only the first": {"usecols": others}})


def _surplus_values(path: Path, arguments: Arguments, top: Grid) -> Question:
    problem = f"Some rows of {path.name} have more values than there are column names"
    mark = arguments.get("sep") or arguments.get("delimiter") or ""
    if not top or len(mark) != 1:
        return Question(f"{problem}. Put quotes round values that hold the separator.")
    reader = csv.reader(_lines(path, arguments.get("encoding"), None), delimiter=mark)
    rows, width = dict(enumerate(reader, start=1)), len(top[0])
    long = {line: row for line, row in rows.items() if "".join(row[width:]).strip()}
    if not long:
        answer = {"delimiter" if "delimiter" in arguments else "sep": mark, "usecols": range(width)}
        return Question(f"{problem}, but those are empty.", {"leave them out": answer})
    labels = {row[0] for row in long.values() if len(row) == width + 1}
    if len(labels) > len(rows) / 2 and arguments.get("index_col") != 0:
        return Question(f"{problem}.", {"take the first as the row's label": {"index_col": 0}})
    return Question(
        f"{problem}, first in line {min(long)}. Give each column a name, and put quotes round "
        f"values that hold {mark!r}."
    )
