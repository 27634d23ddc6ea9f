"""Which rows and columns a study uses. A note says why any other was left out."""

from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.checks import MAX_CLASSES, holds_classes
from gbt_teach.tables.advice import Arguments, Question, count, listed
from gbt_teach.tables.loading import find_column
from gbt_teach.tables.preparing import feature_names, is_text, named_like_an_id
from gbt_teach.tables.reading import Table
from gbt_teach.tables.suspect_columns import FEW_VALUES, MAX_CATEGORIES

FEWEST_ROWS, FEWEST_IN_A_CLASS = 25, 5


def has_classes(table: Table, told: bool | None) -> bool:
    """Does the target hold classes, and not amounts?"""
    target, y = table.target, table.values[table.target]
    if y.dtype.kind == "M":
        raise Question(f"{target!r} holds dates. Predict an amount, such as the days until then.")
    classes = holds_classes(y) and not table.spellings[target].unit if told is None else bool(told)
    if not classes and is_text(y) and y.dtype != bool:
        problem = f"{target!r} holds labels such as {listed(y.unique())}, which are not amounts."
        raise Question(problem, {"predict them as classes": {"classes": True}})
    if classes and y.nunique() > min(MAX_CLASSES, max(FEW_VALUES, len(y) / 3)):
        raise Question(
            f"{target!r} has {y.nunique():,} different values in {len(y):,} rows, such as "
            f"{listed(y.unique()[:3])}: too many to be classes. Merge them into fewer, or if they "
            "are amounts, write them as plain numbers.",
            {} if is_text(y) else {"predict them as amounts": {"classes": False}},
        )
    return classes


def usable_rows(table: Table, classes: bool, time: Any) -> pd.DataFrame:
    """The rows that can be both learnt from and tested on."""
    target, values = table.target, table.values
    y = values[target].astype(object)
    unusable = {f"whose {target!r} is infinite": y.isin([np.inf, -np.inf])}
    if time is not None:
        if is_text(values[time]):
            examples = listed(values[time].dropna().unique())
            problem = f"time needs dates or numbers, but {time!r} holds {examples}."
            raise Question(f"{problem} Write them as 2024-05-31, or months as 2024-05.")
        unusable[f"with no {time!r}"] = values[time].isna()
    if classes:
        rare = y.map(y.value_counts()) < FEWEST_IN_A_CLASS
        unusable[f"of classes too rare to learn and test ({listed(y[rare].unique())})"] = rare
    for reason, rows in unusable.items():
        table.notes += [f"Left out {count(rows.sum(), 'row')} {reason}."] * bool(rows.any())
    values = values[~np.any(list(unusable.values()), axis=0)]
    if len(values) < FEWEST_ROWS or values[target].nunique() < 2:
        found = f"{count(len(values), 'row')} and {count(values[target].nunique(), 'value')}"
        problem = f"A test needs {FEWEST_ROWS} rows and 2 values of {target!r}, but has {found}."
        fill = ["If an empty cell means no, write that in."] * (y.nunique() == 1)
        raise Question(" ".join([problem, *table.notes, *fill]))
    if classes and len(sizes := values[target].astype(object).value_counts()) > 2:
        each = ", ".join(f"{listed([label])} ({size:,})" for label, size in sizes.head(12).items())
        table.notes.append(
            f"{target!r} has {len(sizes)} classes: {each}{' and more' * (len(sizes) > 12)}. "
            f"If one stands for no answer, name it in na_values={{{target!r}: [...]}}."
        )
    return values


def usable_features(table: Table, arguments: Arguments, keys: list, time: Any) -> dict[Any, list]:
    """For each column that the model may see, the names of the features that are made of it."""
    X = table.values.drop(columns=[table.target])
    parts = {name: feature_names(column) for name, column in X.items()}
    names = pd.Index([*table.values.columns, *(part for made in parts.values() for part in made)])
    given = arguments.get("leave_out", [])
    left_out = [find_column(name, names.unique(), "leave_out", given) for name in given]
    declared = arguments["dtype"] if isinstance(arguments.get("dtype"), dict) else {}

    usable, set_aside = {}, dict[str, list]()
    for name, column in X.items():
        if name in left_out or not (made := [p for p in parts[name] if p not in left_out]):
            continue
        if keys == [name] and (is_text(column) or named_like_an_id(name)):
            set_aside.setdefault("its values in the test are all new", []).append(name)
        elif reason := _objection(column, trusted=name == time or name in declared):
            set_aside.setdefault(reason, []).append(name)
        else:
            usable[name] = made
            table.notes += _changes_to(column)
    table.notes += [f"Set aside {listed(each, 8)}: {why}." for why, each in set_aside.items()]
    if not usable:
        helps = any(name not in left_out for name in keys)
        answers = {"test on new rows of known entities": {"group": None}} if helps else {}
        raise Question(" ".join(["No column is left to learn from.", *table.notes]), answers)
    return usable


def _objection(column: pd.Series, trusted: bool) -> str | None:
    if len(column) - column.value_counts(dropna=False).max() < 3:
        return "it is the same in all the rows, or nearly all"
    values = column.dropna()
    if trusted or values.nunique() <= FEW_VALUES or values.dtype.kind == "M":
        return None
    mostly_different = values.nunique() > len(values) / 2
    if is_text(values):
        kind, names_rows = "category", mostly_different
    else:  # a row number gives the answer away if the file was sorted by the target
        counts_rows = values.is_unique and values.max() - values.min() < 2 * len(values)
        is_id = counts_rows or (mostly_different and named_like_an_id(values.name))
        kind, names_rows = "float", bool(is_id and (values % 1 == 0).all())
    keep = f"To keep it, pass dtype={{{column.name!r}: {kind!r}}}"
    return (
        f"it seems to name rows, so a tree could only memorise it. {keep}" if names_rows else None
    )


def _changes_to(column: pd.Series) -> list[str]:
    if is_text(column) and column.nunique() > MAX_CATEGORIES:
        return [f"Kept the {MAX_CATEGORIES} commonest categories of {column.name!r}."]
    if column.dtype.kind == "M":
        return [f"Turned {column.name!r} into a count of days, a month, a weekday and an hour."]
    if column.dtype.kind == "f" and np.isinf(column).any():
        return [f"Read infinity in {column.name!r} as a gap."]
    return []
