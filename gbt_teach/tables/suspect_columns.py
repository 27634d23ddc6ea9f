"""Recognise columns that would make a poor model without anyone noticing, and say how to mend them.

Text is taken as categories. That is right for "male" and "female", and wrong for "1,5", for a date
or for a customer's name. Each complaint here ends with lines of pandas that can be pasted.
"""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from gbt_teach.tables.advice import listed
from gbt_teach.tables.spelling import SAMPLE, Spelling, likely_spellings, may_hold_values

MAX_CATEGORIES = 255
# Up to this many different values are never taken for identifiers, so hand-sized tables pass.
FEW_VALUES = 20


def _advice(problem: str, *lines: str) -> str:
    return problem + "".join(f"\n    {line}" for line in lines)


def drop_advice(label: Any, problem: str) -> str:
    """The complaint about a column that is best left out."""
    return _advice(f"Column {label!r} {problem}. Leave it out:", f"X = X.drop(columns=[{label!r}])")


def time_complaint(label: Any, kind: str, column: pd.Series) -> str | None:
    """Object to dates, times and durations. `kind` is what pandas infers the values to be."""
    cell = f"X[{label!r}]"
    if kind in ("datetime64", "datetime", "date"):
        return _date_advice(label, cell, "")
    if kind == "period":
        return _date_advice(label, f"{cell}.dt.to_timestamp()", "")
    if kind == "time":
        return _time_of_day_advice(label)
    if kind in ("timedelta64", "timedelta"):
        return _advice(
            f"Column {label!r} holds durations, such as {column.dropna().head(1).tolist()}. "
            "Turn them into seconds:",
            f"{cell} = pd.to_timedelta({cell}).dt.total_seconds()",
        )
    return None


def _date_advice(label: Any, source: str, arguments: str, note: str = "") -> str:
    return _advice(
        f"Column {label!r} holds dates, and a tree needs numbers.{note} Take the month or the "
        "weekday from them, or count the days since 1970:",
        f"X[{label!r}] = (pd.to_datetime({source}{arguments}, utc=True) "
        "- pd.Timestamp(0, tz='UTC')).dt.days",
    )


def _time_of_day_advice(label: Any, dotted: bool = False) -> str:
    source = f"X[{label!r}].astype(str)" + ".str.replace('.', ':')" * dotted
    return _advice(
        f"Column {label!r} holds times of day, and a tree needs numbers. Keep the hour:",
        f"X[{label!r}] = pd.to_datetime({source}, format='mixed', errors='coerce').dt.hour",
    )


def _spellings(texts: Sequence[str]) -> tuple[pd.Series, list[Spelling]]:
    cells = pd.Series([text.strip() for text in texts[:SAMPLE]], dtype=object)
    spellings = likely_spellings(cells)
    if len(spellings) == 2 and spellings[0].kind == "number" and "," not in "".join(cells):
        return cells, spellings[:1]
    return cells, spellings


def _to_numeric_line(cell: str, spelling: Spelling, texts: pd.Series) -> str:
    """Take away only the clutter that was seen, so that 300 g is not read as 300 kg."""
    kept = rf"[-+−(\d{spelling.decimal}]|(?<=\d)[eE](?=[-+\d])"
    pieces = {piece for text in texts for piece in re.split(kept, text) if piece}
    changes = [(piece, "") for piece in sorted(pieces, key=lambda piece: (-len(piece), piece))]
    marks = {"(": "-", "−": "-"} | ({",": "."} if spelling.decimal == "," else {})
    changes += [(old, new) for old, new in marks.items() if old in "".join(texts)]
    cleaning = "".join(f".str.replace({old!r}, {new!r})" for old, new in changes)
    source = f"{cell}.astype(str){cleaning}" if cleaning else cell
    return f"{cell} = pd.to_numeric({source}, errors='coerce')"


def numbers_complaint(subject: str, cell: str, texts: list[str]) -> str | None:
    """Object to numbers that are stored as text. `cell` is the code that names the column."""
    cells, spellings = _spellings(texts)
    if spellings[0].kind != "number" or not texts:
        return None
    is_read = spellings[0].read(cells).notna()
    problem = f"{subject} holds numbers stored as text, such as {listed(list(cells[is_read][:3]))}."
    if strays := sorted(set(cells[~is_read])):
        problem += f" Whatever is not a number ({listed(strays)}) will become a missing value."
    lines = [_to_numeric_line(cell, spelling, cells[is_read]) for spelling in spellings]
    if len(lines) == 1:
        return _advice(f"{problem} Convert it:", *lines)
    thousands = _advice(f"{problem} If the comma separates thousands, convert it with:", lines[0])
    return _advice(f"{thousands}\nIf it is a decimal comma:", lines[1])


def _spelling_complaint(label: Any, texts: list[str]) -> str | None:
    spelling, *others = _spellings(texts)[1]
    if spelling.kind == "date":
        note = f" If the day comes first in {texts[0]!r}, write dayfirst=True below."
        arguments = ", format='mixed', errors='coerce'"
        arguments += f", dayfirst={spelling.dayfirst}" * bool(spelling.dayfirst or others)
        return _date_advice(label, f"X[{label!r}]", arguments, note if others else "")
    if spelling.kind == "clock":
        return _time_of_day_advice(label, dotted=":" not in "".join(texts))
    return numbers_complaint(f"Column {label!r}", f"X[{label!r}]", texts)


def text_complaint(label: Any, values: Sequence[Any], n_filled: int) -> str | None:
    """Object to text that is not categories. `values` are the different ones in `n_filled` rows."""
    texts = [str(value).strip() for value in values[:SAMPLE]]
    complaint = _spelling_complaint(label, texts) if may_hold_values(texts) else None
    if complaint is None and len(values) > max(FEW_VALUES, n_filled / 2):
        is_prose = sum(text.count(" ") for text in texts) > 3 * len(texts)
        complaint = drop_advice(
            label,
            f"looks like {'free text' if is_prose else 'an identifier'}: it has {len(values):,} "
            f"different values in {n_filled:,} rows ({listed(texts[:3])}), so a tree could only "
            "memorise it",
        )
    if complaint is None or len(values) > MAX_CATEGORIES:
        return complaint
    return _advice(
        f"{complaint}\nOr, if these really are categories, say so:",
        f"X[{label!r}] = X[{label!r}].astype('category')",
    )


def size_complaint(label: Any, n_categories: int) -> str | None:
    """Object to more categories than a column may have."""
    if n_categories <= MAX_CATEGORIES:
        return None
    cell = f"X[{label!r}]"
    return _advice(
        f"Column {label!r} has {n_categories:,} categories, and the limit is {MAX_CATEGORIES}. "
        "Keep the commonest, and let the rest count as missing:",
        f"{cell} = {cell}.where({cell}.isin({cell}.value_counts().index[:{MAX_CATEGORIES}]))",
    )
