"""How a column writes its values: try each way of reading it, and keep those that read most.

If one way is left, it is the column's spelling. If two are, as for 01/02/2024, we have to ask.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

GAP_MARKS = ("", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
# Among words these may be real answers, as "None" is for a garage. Among numbers they are gaps.
_NO_VALUE = {mark.lower() for mark in GAP_MARKS} | {"none", "missing", "??", "-", "--", "–", "."}
_STORED_KINDS = {  # by what pandas infers cells to be, if they need no reading
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["time", "timedelta", "timedelta64"], "clock"),
    "empty": "number",
}
SAMPLE = 1000  # different values to judge a column by: enough, and quick

_NUMBER = re.compile(
    r"(?P<sign>[-+−(]?)(?P<before>[A-Z]{0,2}[$€£¥₹]|USD|EUR|GBP|CHF|CAD|AUD|(kr|Rs)\.?|) ?"
    r"(?P<late_sign>[-+−(]?)(?P<digits>[.,]?\d(?:[\d.,'’ ]*\d)?\.?(?:[eE][-+]?\d+)?)"
    r"(?P<after> ?[%$€£¥₹]| ?°[CF]?| (sq )?[^\d\s()+][^\s()]{0,7}"
    r"|([a-z]{2,3}|[gkm])[23]?(?<!st|nd|rd|th)|)\)?"
)
_DIGITS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}((,\d{2,3})*,\d{3}|(['’ ]\d{3})+))(\.\d*)?([eE][-+]?\d+)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([.'’ ]\d{3})+)(,\d+)?([eE][-+]?\d+)?"),
}
_SCALES = {"%", "k", "m", "mn", "bn", "thousand", "million", "billion"}
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)(,? \d.*|)")
_PLAIN_DATE = re.compile(
    r"(1[89]|2[01])\d\d([-/](0?[1-9]|1[0-2])\b|\.\d\d\.\d\d\b)"
    rf"|([a-z]+,? )?(\d\d?[- ]{_MONTH}[- ]\d\d|(\d\d?[- ])?{_MONTH}[- ](\d\d?,? )?\d{{4}})",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"(\d\d?)(?::|\.(?=\d\d\.))([0-5]\d)(?:[:.]([0-5]\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE
)


@dataclass(frozen=True)
class Spelling:
    """A way to read a column. `kind` is "number", "date", "clock", "truth" or "text"."""

    kind: str
    decimal: str = "."
    unit: str = ""
    dayfirst: bool = False
    gaps: tuple[Any, ...] = ()
    shown: bool = False  # some cell showed the decimal mark or the order of day and month

    def variants(self) -> list["Spelling"]:
        """This, and the same with the other decimal mark, or with day and month exchanged."""
        if self.kind == "number" and self.unit not in ("$", "£"):
            return [self, replace(self, decimal="." if self.decimal == "," else ",")]
        return [self, replace(self, dayfirst=not self.dayfirst)] if self.kind == "date" else [self]

    def read(self, cells: pd.Series) -> pd.Series:
        """The cells' values, with a gap for each one that cannot be read."""
        if self.kind == "text":
            if infer_dtype(cells).startswith("mixed"):
                cells = cells.map(as_text, na_action="ignore")
            return cells.mask(cells.isin(self.gaps)).infer_objects()
        codes, different = pd.factorize(cells)
        values = self._parse(pd.Series(different)).reindex(codes).set_axis(cells.index)
        return values.mask(self._is_gap(cells, values)) if self.gaps else values

    def strays(self, cells: pd.Series, values: pd.Series) -> list[str]:
        """The cells that `read` could not read, and that are not marked as gaps either."""
        if self.kind == "text":
            return []
        lost = cells[values.isna() & cells.notna()]
        if self.gaps and len(lost):
            lost = lost[~self._is_gap(lost, replace(self, gaps=()).read(lost))]
        return [text for text in map(as_text, lost.unique()) if text.lower() not in _NO_VALUE]

    def in_words(self, text: str) -> str:
        """What a cell is taken to mean, written so that nobody can misread it."""
        value = self.read(pd.Series([text], dtype=object)).iloc[0]
        if pd.isna(value):
            return ""
        if self.kind == "date":
            return f"{value.day} {value.month_name()} {value.year}"
        return f"{value:.4g} hours" if self.kind == "clock" else f"{value:.15g}"

    def _is_gap(self, cells: pd.Series, values: pd.Series) -> pd.Series:
        """A mark such as "-999" matches as text, and also as a number however that is written."""
        codes = [_number(as_text(mark), ".", self.unit) for mark in self.gaps]
        return cells.isin(self.gaps) | (values.notna() & values.isin(codes))

    def _parse(self, cells: pd.Series) -> pd.Series:
        if self.kind == "date":
            if cells.dtype.kind != "M":
                cells = cells.map(lambda cell: _plain_date(as_text(cell), self.dayfirst))
            dates = pd.to_datetime(cells, format="mixed", errors="coerce", utc=True)
            return dates.dt.tz_localize(None)
        if self.kind == "truth":
            truths = {"true": True, "false": False, "1": True, "0": False}
            return cells.map(lambda cell: truths.get(as_text(cell).lower(), np.nan))
        if self.kind == "clock":
            return cells.map(_hours).astype(float)
        if cells.dtype.kind in "biuf":
            return cells.astype(getattr(cells.dtype, "numpy_dtype", cells.dtype))
        cells = cells.astype(object)
        # pandas reads plain numbers far quicker than a pattern does, but knows no decimal comma.
        plain = cells if self.decimal == "." else cells.mask(cells.map(type) == str)  # noqa: E721
        numbers = pd.to_numeric(plain, errors="coerce")
        rest = cells[numbers.isna()].map(lambda x: _number(as_text(x), self.decimal, self.unit))
        return numbers.fillna(rest.astype(float)) if len(rest) else numbers


def likely_spellings(cells: pd.Series, known: Spelling | None = None) -> list[Spelling]:
    """The spellings that read the most cells: "text" if none reads over half, two if in doubt.

    New cells are of the `known` kind, but may come from a program with other habits.
    """
    stored = "number" if cells.dtype.kind in "biuf" else _STORED_KINDS.get(infer_dtype(cells))
    if stored or (cells.dtype == "category" and not known):
        return [known or Spelling(stored or "text")]
    different = cells.dropna().unique()
    spread = different[:: 1 + len(different) // SAMPLE]
    sample = pd.Series([x for x in spread if as_text(x).lower() not in _NO_VALUE], dtype=object)
    if known:
        return _reading_most([known], sample) or [known]
    if len(sample) and all(str(cell).lower() in ("true", "false") for cell in sample):
        return [Spelling("truth")]
    if not may_hold_values(sample):
        return [Spelling("text")]
    kinds = [Spelling("number", unit=_usual_unit(sample)), Spelling("date"), Spelling("clock")]
    return _reading_most(kinds, sample) or [Spelling("text")]


def _reading_most(kinds: list[Spelling], sample: pd.Series) -> list[Spelling]:
    """The variant that reads most, if that is over half; and any that reads as many differently."""
    read = {each: each.read(sample) for kind in kinds for each in kind.variants()}
    best = max(read, key=lambda each: read[each].count())
    is_read = read[best].notna()
    rivals = [each for each in best.variants() if (read[each] != read[best])[is_read].any()]
    tied = [each for each in (best, *rivals) if read[each].count() == is_read.sum()]
    shown = bool(rivals) or best.unit in ("$", "£")
    return [replace(each, shown=shown) for each in tied if is_read.mean() > 0.5]


def may_hold_values(cells: Iterable[Any]) -> bool:
    """Do most cells have the shape of a number, a date or a time? Quicker than reading them."""
    texts = [text for text in map(as_text, cells) if text.lower() not in _NO_VALUE]
    shapes = split_number, _YEAR_LAST.fullmatch, _PLAIN_DATE.match, _CLOCK.fullmatch
    return 2 * sum(any(shape(text) for shape in shapes) for text in texts) > len(texts)


def category_key(value: Any) -> Any:
    """What "Oslo", "oslo" and "Oslo. " share, however their letters are encoded.

    A code of one or two letters keeps its case, which often means something: Aa and aa, mW and MW.
    """
    if not isinstance(value, str):
        return value
    text = unicodedata.normalize("NFKC", " ".join(value.split()))
    return text.casefold().removesuffix(".") if len(text) > 2 else text


def as_text(cell: Any) -> str:
    """A cell as it would be typed, so that 3, 3.0 and "3" are one category."""
    return f"{cell:.15g}" if isinstance(cell, float) else str(cell)


def split_number(text: str) -> tuple[str, str] | None:
    """The digits and the unit of text such as "$1,200", "58 days" or an accountant's "(3.0)"."""
    match = _NUMBER.fullmatch(unicodedata.normalize("NFKC", text))
    if not match or ("(" in text) != (")" in text):
        return None
    sign = "-" if (match["sign"] or match["late_sign"]) in ("-", "−", "(") else ""
    return sign + match["digits"], match["before"] + match["after"].strip()


def _usual_unit(sample: pd.Series) -> str:
    texts = [as_text(cell) for cell in sample]
    units = Counter(parts[1] for text in texts if (parts := split_number(text)) and parts[1])
    unit, times = units.most_common(1)[0] if units else ("", 0)
    # A single "12 approx" is a remark, where a single "$12" is money.
    return unit if 2 * times > len(texts) or not unit[:1].isalpha() else ""


def _number(text: str, decimal: str, unit: str) -> float:
    digits, its_unit = split_number(text) or ("", "")
    # 5 kg and 300 g cannot both be read by dropping the unit, nor can 2 million and 950,000.
    same_unit = its_unit.lower().removesuffix("s") == unit.lower().removesuffix("s")
    fits = same_unit if its_unit else unit.lower() not in _SCALES
    if not (digits and fits and _DIGITS[decimal].fullmatch(digits.lstrip("-"))):
        return np.nan
    return float(re.sub(rf"[^-+\deE{decimal}]", "", digits).replace(",", "."))


def _plain_date(text: str, dayfirst: bool) -> str | None:
    """A date with no doubt left about its order, since pandas would guess anew for each one."""
    if match := _YEAR_LAST.fullmatch(text):
        day, month = map(int, match.group(1, 2) if dayfirst else match.group(2, 1))
        year = match[3] if len(match[3]) == 4 else ("20" if match[3] < "69" else "19") + match[3]
        return f"{year}-{month:02}-{day:02}{match[4].lstrip(',')}" if 0 < month <= 12 else None
    return text if _PLAIN_DATE.match(text) else None


def _hours(cell: Any) -> float:
    if hasattr(cell, "total_seconds"):
        return cell.total_seconds() / 3600
    if not (match := _CLOCK.fullmatch(str(cell).lower())):
        return np.nan
    hour = int(match[1]) % 12 + 12 * (match[4] == "pm") if match[4] else int(match[1])
    return hour + int(match[2]) / 60 + float(match[3] or 0) / 3600
