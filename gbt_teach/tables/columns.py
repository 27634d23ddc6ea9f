"""From a table's cells to its values: settle each column's spelling, or ask about it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.tables.advice import Arguments, Question, count, listed
from gbt_teach.tables.spelling import (
    GAP_MARKS,
    SAMPLE,
    Spelling,
    as_text,
    category_key,
    likely_spellings,
    spellings_like,
    split_number,
)

# These arguments of pandas say how values are written. They are applied here, column by column.
VALUE_ARGUMENTS = {"na_values", "keep_default_na", "decimal", "thousands", "dayfirst", "dtype"}
FEW_LABELS = 12  # up to so many values such as "1", "2" and "3+" are categories
YES_OR_NO = {"yes": "yes", "y": "yes", "no": "no", "n": "no"}


class Columns:
    """The `cells` as they were written, and their `values` under the likeliest `spellings`."""

    def __init__(
        self, cells: pd.DataFrame, target: Any, arguments: Arguments, known: dict | None
    ) -> None:
        self.cells, self.target, self.arguments, self.is_new = cells, target, arguments, not known
        self.types = self._by_column("dtype")
        self.marks = {
            name: list(marks) if pd.api.types.is_list_like(marks) else [marks]
            for name, marks in self._by_column("na_values").items()
        }
        self.options = self._options(known or {})
        self.spellings = {name: self._completed(name, self.options[name][0]) for name in cells}
        self.values = pd.DataFrame({name: self.spellings[name].read(cells[name]) for name in cells})

    def of_kind(self, kind: str) -> list[Any]:
        return [name for name in self.cells if self.spellings[name].kind == kind]

    def strays(self, name: Any) -> list[str]:
        return self.spellings[name].strays(self.cells[name], self.values[name])

    def keep(self, rows: np.ndarray) -> None:
        self.cells, self.values = self.cells[rows], self.values[rows].copy()

    def settle(self, notes: list[str]) -> list[Question]:
        """Add a note for what was done to each column, and return the questions that are left."""
        needed = [self.target, self.arguments.get("time")]
        unused = [name for name in self.arguments.get("leave_out", ()) if name not in needed]
        questions = []
        for name in self.cells:
            strays = self.strays(name)
            if strays and self.is_new and (name in unused or self._are_labels(name, strays)):
                self.spellings[name] = self._completed(name, Spelling("text"))
                self.values[name] = self.spellings[name].read(self.cells[name])
                notes.append(f"Read {name!r} as text, since it holds {listed(strays)}.")
            elif strays:
                questions.append(self._ask_about_strays(name, strays))
            elif len(self.options[name]) > 1 and name not in unused:
                questions.append(self._ask_about_spelling(name))
            elif self.is_new and name not in unused:
                notes += self._mend_words(name) if name in self.of_kind("text") else self._say(name)
        if self.is_new:
            typed = [name for each in questions for name in each.likeliest.get("dtype", ())]
            questions += self._ask_about_gap_codes([*unused, *self.types, *typed])
        return questions

    def finished(self) -> pd.DataFrame:
        """The values, with the declared types, and with whole numbers as whole numbers."""
        table = self.values.infer_objects()
        floats = table.select_dtypes("float")
        whole = floats.columns[((floats % 1 == 0) & (floats.abs() < 2**53)).all()]
        # Text is text already, and older pandas would turn its gaps into "nan".
        declared = {name: kind for name, kind in self.types.items() if kind not in (str, "str")}
        return table.astype(dict.fromkeys(whole, "int64") | declared)

    def _by_column(self, argument: str) -> dict[Any, Any]:
        """pandas takes some arguments either for all the columns, or as a dict by column."""
        value = self.arguments.get(argument)
        if isinstance(value, dict):
            return {name: each for name, each in value.items() if name in self.cells}
        return {} if value is None else dict.fromkeys(self.cells, value)

    def _options(self, known: dict[Any, Spelling]) -> dict[Any, list[Spelling]]:
        """Each column's possible spellings. A doubt is settled by the call, the old rows
        or the other columns, in that order."""
        options = {
            name: spellings_like(known[name], column) if known else likely_spellings(column)
            for name, column in self.cells.items()
        }
        for name, declared in self.types.items():
            if not known and pd.api.types.pandas_dtype(declared).kind in "OU":
                options[name] = [Spelling("text")]
        told = dict(self.arguments)
        if told.get("thousands") in (".", ","):
            told["decimal"] = "," if told["thousands"] == "." else "."
        for kind, (key, telling) in _DOUBTS.items():
            names = [name for name in options if options[name][0].kind == kind]
            doubtful = [name for name in names if len(options[name]) > 1]
            sure = [name for name in names if doubtful and name not in doubtful]
            shown = {getattr(options[name][0], key) for name in sure if self._first(name, telling)}
            for name in doubtful:
                habits = {getattr(known[name], key)} if known and known[name].shown else shown
                habit = told.get(key, min(habits) if len(habits) == 1 else None)
                if fitting := [each for each in options[name] if getattr(each, key) == habit]:
                    options[name] = fitting
                elif kind == "number" and not self._first(name, r",|^\D*\d+\D*$|\.000"):
                    # Three decimals throughout is how machines write.
                    options[name] = [replace(options[name][0], decimal=".")]
        return options

    def _first(self, name: Any, pattern: str, most: int | None = None) -> str | None:
        """The column's first cell that is text, holds a digit and matches the pattern."""
        texts = (cell for cell in self.cells[name].iloc[:most].tolist() if isinstance(cell, str))
        return next(filter(re.compile(rf"^(?=.*\d).*?(?:{pattern})").match, texts), None)

    def _completed(self, name: Any, spelling: Spelling) -> Spelling:
        """The spelling, with all else that is needed to read new rows alike."""
        shown = spelling.kind in _DOUBTS and self._first(name, _DOUBTS[spelling.kind][1], SAMPLE)
        usual: tuple[str, ...] = ()
        if self.is_new and spelling.kind == "text" and self.arguments.get("keep_default_na", True):
            words = set(map(str, self.cells[name].dropna().unique())) - set(GAP_MARKS)
            codes = words and all(re.fullmatch("[A-Z]{2}", word) for word in words)  # NA, EU
            usual = tuple(mark for mark in GAP_MARKS if not (codes and mark == "NA"))
        gaps = (*spelling.gaps, *usual, *self.marks.get(name, ()))
        return replace(spelling, gaps=gaps, shown=bool(shown))

    def _are_labels(self, name: Any, strays: list[str]) -> bool:
        """Few values, such as 1, 2 and 3+; or codes, such as 113803 beside many like PC 17599."""
        n_values, n_odd = self.cells[name].nunique(), len(_with_digits(strays))
        are_codes = n_odd > max(n_values / 10, 3) and name != self.target
        return n_odd > 0 and (n_values <= FEW_LABELS or are_codes)

    def _mend_words(self, name: Any) -> Iterator[str]:
        words, usual = self.values[name], dict[Any, Any]()
        if name not in self.types and words.dtype != "category":
            keys = {word: category_key(word) for word in words.value_counts().index}
            replies = {w: YES_OR_NO[str(w).lower()] for w in keys if str(w).lower() in YES_OR_NO}
            if name == self.target and len(set(replies.values())) == 2:
                keys |= replies
            meant = {word: usual.setdefault(key, word) for word, key in keys.items()}
            if slips := [word for word in meant if meant[word] != word]:
                self.values[name] = words.map(meant)
                examples = ", ".join(f"{slip!r} is {meant[slip]!r}" for slip in slips[:4])
                yield f"Read {name!r} so that {examples}."
        if "NA" in self.spellings[name].gaps and (self.cells[name] == "NA").any():
            yield f"Read 'NA' in {name!r} as a gap. If it is a value, pass keep_default_na=False."

    def _say(self, name: Any) -> Iterator[str]:
        """Show by an example how a column was read, unless it is written as Python would."""
        spelling = self.spellings[name]
        odd = {"number": r"[^-+\d.eE]", "date": _DOUBTS["date"][1], "clock": ".", "truth": "$^"}
        text = self._first(
            name, r"[^-+\d]" if spelling.decimal == "," else odd[spelling.kind], SAMPLE
        )
        if text and (meaning := spelling.in_words(text)):
            yield f"Read {name!r} so that {text!r} is {meaning}."

    def _ask_about_spelling(self, name: Any) -> Question:
        options, cells = self.options[name], self.cells[name]
        first, second = (option.read(cells) for option in options)
        text, key = cells[first.notna() & (first != second)].iloc[0], _DOUBTS[options[0].kind][0]
        if key == "decimal" and "," not in text:  # before three digits, a mark is likelier to group
            options = options[::-1]
        meanings = {option.in_words(text): {key: getattr(option, key)} for option in options}
        return Question(
            f"In {name!r}, {text!r} could be {' or '.join(meanings)}, and nothing settles it.",
            {f"read {text!r} as {meaning}": answer for meaning, answer in meanings.items()},
        )

    def _ask_about_strays(self, name: Any, strays: list[str]) -> Question:
        kind = self.spellings[name].kind
        kind = {"truth": "true and false", "clock": "times"}.get(kind, f"{kind}s")
        cells, is_feature = self.cells[name], name != self.target
        rows = count(cells.map(as_text).isin(strays).sum(), "row")
        problem = f"{name!r} should hold {kind}, but has {listed(strays)}, in {rows}."
        answers, deed = {}, f"read {listed(strays)} as a gap"
        if valued := _with_digits(strays):
            problem += " To keep what that says, correct it in the table and call again."
            deed = f"give up {listed(strays)} as a gap"
        # A feature can spare a vague "about 12", but "300 g" is an exact value in another unit.
        if not valued or (self.is_new and is_feature and not any(map(split_number, valued))):
            answers[deed] = self._as_gaps([name], strays)
        # As categories, many different numbers would lose their order.
        are_few = cells.nunique() <= min(FEW_LABELS, cells.count() / 2)
        if self.is_new and is_feature and (are_few or not answers):
            answers = {f"keep {name!r} as categories": {"dtype": {name: "category"}}} | answers
        return Question(problem, answers)

    def _ask_about_gap_codes(self, settled: list[Any]) -> Iterator[Question]:
        columns_of: dict[int, list[Any]] = {}
        for name in self.of_kind("number"):
            for code in [] if name in settled else gap_codes(self.values[name].astype(float)):
                columns_of.setdefault(code, []).append(name)
        for code, names in columns_of.items():
            rows = count((self.values[names] == code).any(axis=1).sum(), "row")
            yield Question(
                f"{code} lies far outside the other values of {listed(names)}, in {rows}. "
                "It may be a code for a gap.",
                {
                    f"read {code} as a gap": self._as_gaps(names, [code]),
                    f"keep {code} as a real value": {"dtype": dict.fromkeys(names, "float")},
                },
            )

    def _as_gaps(self, names: list[Any], marks: list[Any]) -> Arguments:
        """By column, since -200 may be real in another. The marks that were passed are kept."""
        added = {name: [*self.marks.get(name, ()), *marks] for name in names}
        return {"na_values": self.marks | added}


# For each kind: what may be in doubt, and a cell that shows it.
_DOUBTS = {"number": ("decimal", r"\d[.,]\d"), "date": ("dayfirst", r"^\d\d?\W\d")}


def _with_digits(texts: list[str]) -> list[str]:
    """The texts that hold a value, as "<5" does and a spreadsheet's "#DIV/0!" does not."""
    return [text for text in texts if re.search(r"\d", text) and text != "#DIV/0!"]


def gap_codes(column: pd.Series) -> list[int]:
    """Whole numbers that pile up beyond an end of the column's range, as -999 does."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    for end, rest in ((0, values[1:]), (-1, values[:-1])):
        if len(rest) < 2 or values[end] % 1 or values[end] == 0:  # zero is too often real
            continue
        code, step = int(values[end]), np.median(np.diff(rest))
        # Codes come in families, such as 97, 98 and 99, which must not hide one another.
        low, high = np.quantile(rest, [0.1, 0.9], method="nearest")
        distance = np.abs(rest[np.abs(rest - code) > 2] - code).min(initial=np.inf)
        far = max(high - low, 2 * step) < distance < np.inf
        only_negative = code < 0 <= rest[0] and rest[0] - code > 3 * step
        spike = len(rest) >= 8 and counts[end] >= 3
        nines = re.fullmatch(r"-?9+[789]|-9", str(code)) and len(column) >= 20
        if (nines and far) or (spike and (far or only_negative)):
            return [code, *gap_codes(column[column != code])]
    return []
