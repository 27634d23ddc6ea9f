"""Step 1, read: do what is unambiguous and say so, and ask about the rest."""

import difflib
import inspect
import warnings
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import narwhals as nw
import pandas as pd

from gbt_teach.features import as_table
from gbt_teach.progress import notice
from gbt_teach.tables import suspect_rows
from gbt_teach.tables.advice import Arguments, Call, Question, count, listed
from gbt_teach.tables.columns import VALUE_ARGUMENTS, Columns
from gbt_teach.tables.loading import find_column, is_unnamed, is_workbook, load, tidy
from gbt_teach.tables.spelling import Spelling, as_text

STUDY_ARGUMENTS = {"target", "group", "time", "leave_out", "classes", "drop_near_totals"}
SLOW_FILE = 2_000_000  # bytes; a workbook of this size takes several seconds


@dataclass
class Table:
    """A table as it was read: its `values`, how each column was written, and what was done."""

    values: pd.DataFrame
    target: Any
    spellings: dict[Any, Spelling]
    notes: list[str]


def read_table(path: Any, target: Any = None, **pandas_arguments: Any) -> Any:
    """Read the CSV file or .xlsx workbook at `path` into `X, y`, where y is the column `target`.

    With no `target`, it returns the whole table. `pandas_arguments` are those of `pandas.read_csv`
    or `pandas.read_excel`. A warning says what was mended or left out. Where the file is ambiguous,
    the error gives the whole call for each meaning.
    """
    named = {} if target is None else {"target": target}
    table = read(Call("read_table", path, named | pandas_arguments))
    for note in table.notes:
        warnings.warn(note, stacklevel=2)
    values = table.values
    if values.index.name is None and pandas_arguments.get("index_col", False) is False:
        values = values.reset_index(drop=True)
    return values if target is None else (values.drop(columns=[table.target]), values[table.target])


def read(call: Call, known: dict[Any, Spelling] | None = None) -> Table:
    """Read the table of a call. For new rows, `known` holds the spellings of the old ones."""
    # We follow our own advice, so that one message can settle every question that lies ahead.
    questions: list[Question] = []
    while True:
        answered, notes = call.changed(*(each.likeliest for each in questions)), list[str]()
        try:
            cells, target = _cells(answered, known, notes)
            columns = Columns(cells, target, answered.arguments, known)
            # In a DataFrame of new rows, every row needs its prediction.
            if not known or isinstance(call.source, str | Path):
                _keep_data_rows(columns, notes)
            break
        except Question as question:
            if question.likeliest in [earlier.likeliest for earlier in questions]:
                question.answers = {}  # it has been tried, and would go in a circle
            questions.append(question)
            if not question.answers:
                raise call.ask(*questions) from None
    questions += columns.settle(notes)
    if questions:
        raise call.ask(*questions)
    return Table(columns.finished(), target, columns.spellings, notes)


def _cells(call: Call, known: dict[Any, Spelling] | None, notes: list[str]) -> tuple[Any, Any]:
    """The table as it was written, less its padding; and the target's name in it."""
    target, ours = call.arguments.get("target"), VALUE_ARGUMENTS | STUDY_ARGUMENTS
    arguments = {name: value for name, value in call.arguments.items() if name not in ours}
    if nw.dependencies.is_into_dataframe(call.source):
        _refuse_unknown(arguments, ours, "a DataFrame")
        cells = tidy(pd.DataFrame(as_table(call.source)))
    elif not isinstance(call.source, str | Path):
        raise TypeError(f"Pass a file's name or a DataFrame, not a {type(call.source).__name__}.")
    elif not (path := Path(call.source).expanduser()).is_file():
        raise FileNotFoundError(
            f"There is no file {str(path)!r}. Put it beside the notebook, or give its full path."
        )
    else:
        reader = pd.read_excel if is_workbook(path) else pd.read_csv
        _refuse_unknown(arguments, {*ours, *inspect.signature(reader).parameters}, path.name)
        landmark = next(iter(known)) if known else target
        with notice("Reading the file") if path.stat().st_size > SLOW_FILE else nullcontext():
            cells = tidy(load(path, landmark, arguments, notes)).dropna(how="all")
        first = next(iter(cells), None)
        if is_unnamed(first) and cells[first].dropna().is_unique and first not in (known or ()):
            cells = cells.set_index(first).rename_axis("row")
            notes.append("Took the first column, which has no name, as the rows' labels.")
    if known:
        cells = pd.DataFrame({name: cells[find_column(name, cells.columns)] for name in known})
    elif target is not None:
        target = find_column(target, cells.columns, "target")
        if cells.shape[1] == 1:
            raise Question(f"{target!r} is the only column, and a model needs others to go by.")
    if cells.empty:
        raise Question("The table has no rows.")
    return cells, target


def _refuse_unknown(arguments: Arguments, known: set[str], source: str) -> None:
    for name in sorted(set(arguments) - known):
        meant = difflib.get_close_matches(name, known, n=1, cutoff=0.8)
        answers = {f"use {each}": {name: ..., each: arguments[name]} for each in meant}
        problem = f"There is no argument {name} for {source}."
        raise Question(problem, answers or {f"do without {name}": {name: ...}})


def _keep_data_rows(columns: Columns, notes: list[str]) -> None:
    """Leave out the rows that hold no case to learn from, and say so."""

    def leave_out(kind: str, find: Callable) -> list[str]:
        found = find(columns.cells, columns.numbers())
        texts = [" ".join(map(as_text, row.dropna())) for _, row in columns.cells[found].iterrows()]
        if texts:
            notes.append(f"Left out {count(len(texts), 'row')} of {kind}: {listed(texts)}.")
            columns.keep(~found)
        return texts

    leave_out("remarks", suspect_rows.remarks)
    leave_out("totals", suspect_rows.totals)
    if (target := columns.target) is not None:
        gaps = columns.values[target].isna() & ~columns.cells[target].isin(columns.strays(target))
        if gaps.all():
            raise Question(f"No row has a value for {target!r}, so there is nothing to learn.")
        if gaps.any():
            notes.append(
                f"Left out {gaps.sum():,} of {len(gaps):,} rows, which have no {target!r}."
            )
            columns.keep(~gaps.to_numpy())
    drop = columns.arguments.get("drop_near_totals")
    may_drop = columns.is_new and (drop or drop is None)
    if may_drop and (texts := leave_out("near totals", suspect_rows.near_totals)) and not drop:
        rows = count(len(texts), "row")
        raise Question(
            f"{rows} may be a total that does not quite add up: {listed(texts)}.",
            {
                "leave out such totals": {"drop_near_totals": True},
                "keep such rows as data": {"drop_near_totals": False},
            },
        )
