"""Recognise columns that would make a poor model without anyone noticing, and say how to mend them.

Text is taken as categories. That is right for "male" and "female", and wrong for "1,5", for a date
or for a customer's name. Each complaint here ends with lines of pandas that can be pasted.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import pandas as pd

MAX_CATEGORIES = 255
# Up to this many different values are never taken for identifiers, so hand-sized tables pass.
FEW_VALUES = 20
_SAMPLE = 2000  # different values to judge a column by: enough, and quick

_GAP_MARKS = {"", "?", "??", "-", "--", ".", "na", "n/a", "nan", "null", "none", "missing"}
_NUMBER_WITH_UNIT = re.compile(
    r"[-+−]?([$€£¥]?)\s?[-+−]?([.,]?\d(?:[\d.,'’\s]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(\s?[%$€£¥]|\s[^\d\s]{1,8}|[a-z]{2,3}(?<!st|nd|rd|th)|)"
)
_DECIMAL_POINT = re.compile(r"(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d+)?([eE][-+]?\d+)?")
_GROUP_MARKS = re.compile(r"['’\s]")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.](\d{1,2})[-/.](\d{4}|\d{2})\b")
_DATE = re.compile(
    rf"{_YEAR_LAST.pattern}|(19|20)\d\d[-/](0?[1-9]|1[0-2])\b|\d{{4}}\.\d\d\.\d\d\b"
    rf"|([a-z]+,? )?(\d{{1,2}}[- ])?{_MONTH}[- ](\d{{1,2}},? )?\d{{2,4}}\b",
    re.IGNORECASE,
)
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):\d\d(:\d\d)?( ?[ap]m)?", re.IGNORECASE)


def _advice(problem: str, *lines: str) -> str:
    return problem + "".join(f"\n    {line}" for line in lines)


def _examples(values: Sequence[Any]) -> str:
    return ", ".join(repr(str(value)[:40]) for value in values[:3])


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


def _time_of_day_advice(label: Any) -> str:
    return _advice(
        f"Column {label!r} holds times of day, and a tree needs numbers. Keep the hour:",
        f"X[{label!r}] = pd.to_datetime(X[{label!r}].astype(str), format='mixed', "
        "errors='coerce').dt.hour",
    )


def _dates_in_text(label: Any, texts: list[str]) -> str | None:
    if 2 * sum(bool(_TIME_OF_DAY.fullmatch(text)) for text in texts) > len(texts):
        return _time_of_day_advice(label)
    if 2 * sum(bool(_DATE.match(text)) for text in texts) <= len(texts):
        return None
    arguments, note = ", format='mixed', errors='coerce'", ""
    year_last = [match for text in texts if (match := _YEAR_LAST.match(text))]
    if any(int(match[1]) > 12 for match in year_last):
        arguments += ", dayfirst=True"
    elif year_last and all(int(match[2]) <= 12 for match in year_last):
        arguments += ", dayfirst=False"
        note = f" If the day comes first in {year_last[0][0]!r}, write dayfirst=True below."
    return _date_advice(label, f"X[{label!r}]", arguments, note)


def number_spellings(texts: Sequence[str], usual_decimal: str = ".") -> dict[str, list[str]]:
    """For each decimal mark that fits `texts`, the ones that it reads as numbers.

    Empty if most of them are not numbers. Two entries mean that they are ambiguous, as "1,234" is.
    """
    texts = [text.strip() for text in texts[:_SAMPLE] if text.strip().lower() not in _GAP_MARKS]
    matches = [match for text in texts if (match := _NUMBER_WITH_UNIT.fullmatch(text))]
    # 5 kg and 300 g cannot both be read by dropping the unit, so only the commonest unit counts.
    units = Counter((match[1], match[3]) for match in matches).most_common(1)
    digits = {
        match.string: _GROUP_MARKS.sub("", match[2])
        for match in matches
        if (match[1], match[3]) in (units[0][0], ("", ""))
    }
    point = [text for text in digits if _DECIMAL_POINT.fullmatch(digits[text])]
    comma = [text for text in digits if _DECIMAL_COMMA.fullmatch(digits[text])]
    most = max(len(point), len(comma))
    if 2 * most <= len(set(texts)):
        return {}
    if usual_decimal == "," and len(comma) == most:
        return {",": comma}
    if not any("," in text for text in comma) and len(point) == most:
        return {".": point}
    return {mark: read for mark, read in ((".", point), (",", comma)) if len(read) == most}


def _to_numeric_line(cell: str, decimal: str, texts: list[str]) -> str:
    clutter = {"." if decimal == "," else ","} & set("".join(texts))
    units: set[str] = set()
    for match in filter(None, map(_NUMBER_WITH_UNIT.fullmatch, texts)):
        units |= {match[1], match[3]}
        clutter |= set(re.findall(r"['’\s]", match.string.removesuffix(match[3])))
    replacements = [(old, "") for old in [*sorted(units - {""}), *sorted(clutter)]]
    replacements += [(",", ".")] * (decimal == ",") + [("−", "-")] * ("−" in "".join(texts))
    cleaning = "".join(f".str.replace({old!r}, {new!r})" for old, new in replacements)
    source = f"{cell}.astype(str){cleaning}" if cleaning else cell
    return f"{cell} = pd.to_numeric({source}, errors='coerce')"


def numbers_complaint(subject: str, cell: str, texts: list[str]) -> str | None:
    """Object to numbers that are stored as text. `cell` is the code that names the column."""
    spellings = number_spellings(texts)
    if not spellings:
        return None
    read = next(iter(spellings.values()))
    problem = f"{subject} holds numbers stored as text, such as {_examples(read)}."
    if strays := sorted({text.strip() for text in texts[:_SAMPLE]} - set(read)):
        problem += f" Whatever is not a number ({_examples(strays)}) will become a missing value."
    lines = [_to_numeric_line(cell, mark, read) for mark, read in spellings.items()]
    if len(lines) == 1:
        return _advice(f"{problem} Convert it:", *lines)
    return (
        _advice(f"{problem} If the comma separates thousands, convert it with:", lines[0])
        + "\n"
        + _advice("If it is a decimal comma:", lines[1])
    )


def text_complaint(label: Any, values: Sequence[Any], n_filled: int) -> str | None:
    """Object to text that is not categories. `values` are the different ones in `n_filled` rows."""
    texts = [str(value).strip() for value in values[:_SAMPLE]]
    words = [text for text in texts if text.lower() not in _GAP_MARKS]
    complaint = _dates_in_text(label, words) or numbers_complaint(
        f"Column {label!r}", f"X[{label!r}]", texts
    )
    if complaint is None and len(values) > max(FEW_VALUES, n_filled / 2):
        is_prose = sum(text.count(" ") for text in texts) > 3 * len(texts)
        complaint = drop_advice(
            label,
            f"looks like {'free text' if is_prose else 'an identifier'}: it has {len(values):,} "
            f"different values in {n_filled:,} rows ({_examples(texts)}), so a tree could only "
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
