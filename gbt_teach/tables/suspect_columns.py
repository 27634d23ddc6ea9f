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
_LENIENT = ", format='mixed', errors='coerce'"


def _advice(problem: str, *lines: str) -> str:
    return problem + "".join(f"\n    {line}" for line in lines)


def drop_advice(label: Any, problem: str) -> str:
    """The complaint about a column that is best left out."""
    return _advice(f"Column {label!r} {problem}. Leave it out:", f"X = X.drop(columns=[{label!r}])")


def time_complaint(label: Any, kind: str, arguments: str = "", note: str = "") -> str | None:
    """Object to dates, times and durations. `kind` is what pandas infers the values to be."""
    cell, kind = f"X[{label!r}]", kind.removesuffix("64")
    if kind in ("datetime", "date", "period"):
        what, deed = "dates", "Take the month or the weekday, or count the days since 1970"
        source = cell + ".dt.to_timestamp()" * (kind == "period") + arguments
        line = f"(pd.to_datetime({source}, utc=True) - pd.Timestamp(0, tz='UTC')).dt.days"
    elif kind == "time":
        what, deed = "times of day", "Keep the hour"
        line = f"pd.to_datetime({cell}.astype(str){arguments}{_LENIENT}).dt.hour"
    elif kind == "timedelta":
        what, deed = "durations", "Turn them into seconds"
        line = f"pd.to_timedelta({cell}).dt.total_seconds()"
    else:
        return None
    problem = f"Column {label!r} holds {what}, and a tree needs numbers.{note} {deed}:"
    return _advice(problem, f"{cell} = {line}")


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


def spelling_complaint(texts: list[str], label: Any = None, variable: str = "") -> str | None:
    """Object to numbers, dates or times in text, in X's column `label` or in a `variable`."""
    cells = pd.Series([text.strip() for text in texts[:SAMPLE]], dtype=object)
    spelling, *others = likely_spellings(cells)
    if spelling.kind == "date" and not variable:
        note = f" If the day comes first in {texts[0]!r}, write dayfirst=True below."
        order = f", dayfirst={spelling.dayfirst}" * bool(spelling.dayfirst or others)
        return time_complaint(label, "date", _LENIENT + order, note if others else "")
    if spelling.kind == "clock" and not variable:
        return time_complaint(label, "time", ".str.replace('.', ':')" * (":" not in texts[0]))
    if spelling.kind != "number" or not texts:
        return None
    subject, cell = variable or f"Column {label!r}", variable or f"X[{label!r}]"
    numbers = cells[spelling.read(cells).notna()]
    problem = f"{subject} holds numbers stored as text, such as {listed(list(numbers[:3]))}."
    if strays := sorted(set(cells) - set(numbers)):
        problem += f" Whatever is not a number ({listed(strays)}) will become a missing value."
    first, *second = (_to_numeric_line(cell, each, numbers) for each in (spelling, *others))
    if not (second and "," in "".join(cells)):
        return _advice(f"{problem} Convert it:", first)
    thousands = _advice(f"{problem} If the comma separates thousands, convert it with:", first)
    return _advice(f"{thousands}\nIf it is a decimal comma:", *second)


def text_complaint(label: Any, values: Sequence[Any], n_filled: int) -> str | None:
    """Object to text that is not categories. `values` are the different ones in `n_filled` rows."""
    texts = [str(value).strip() for value in values[:SAMPLE]]
    complaint = spelling_complaint(texts, label) if may_hold_values(texts) else None
    if complaint is None and len(values) > max(FEW_VALUES, n_filled / 2):
        complaint = drop_advice(
            label,
            f"looks like an identifier or free text: it has {len(values):,} different values in "
            f"{n_filled:,} rows ({listed(texts[:3])}), so a tree could only memorise it",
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
