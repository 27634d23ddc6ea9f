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
    split_number,
)

# These arguments of pandas say how values are written. They are applied here, column by column.
VALUE_ARGUMENTS = {"na_values", "keep_default_na", "decimal", "thousands", "dayfirst", "dtype"}
FEW_LABELS = 12  # up to so many values such as "1", "2" and "3+" are categories
REPLIES = {"yes": 1, "y": 1, "true": 1, "1": 1, "no": 0, "n": 0, "false": 0, "0": 0}
DOUBTS = {"number": "decimal", "date": "dayfirst"}  # the argument that settles each kind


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
        self.spellings = {name: self._with_gaps(name, self.options[name][0]) for name in cells}
        self.values = pd.DataFrame({name: self.spellings[name].read(cells[name]) for name in cells})

    def numbers(self) -> pd.DataFrame:
        return self.values[[name for name in self.cells if self.spellings[name].kind == "number"]]

    def strays(self, name: Any) -> list[str]:
        """The cells that are not of the column's kind: words among numbers, or among yes and no."""
        is_declared = name in self.types or self.cells[name].dtype == "category"
        if not is_declared and (replies := self._replies(name)):
            return [word for word in self.values[name].dropna().unique() if word not in replies]
        return self.spellings[name].strays(self.cells[name], self.values[name])

    def keep(self, rows: Any) -> None:
        self.cells, self.values = self.cells[rows], self.values[rows].copy()

    def settle(self, notes: list[str]) -> list[Question]:
        """Add a note for what was done to each column, and return the questions that are left."""
        needed = [self.target, self.arguments.get("time")]
        unused = [name for name in self.arguments.get("leave_out", ()) if name not in needed]
        questions = []
        for name in self.cells:
            strays = self.strays(name)
            if strays and self.is_new and (name in unused or self._are_labels(name, strays)):
                self.spellings[name] = self._with_gaps(name, Spelling("text"))
                self.values[name] = self.spellings[name].read(self.cells[name])
                notes.append(f"Read {name!r} as text, since it holds {listed(strays)}.")
            elif strays:
                questions.append(self._ask_about_strays(name, strays))
            elif len(self.options[name]) > 1 and name not in unused:
                questions.append(self._ask_about_spelling(name))
            elif self.is_new and name not in unused:
                is_text = self.spellings[name].kind == "text"
                notes += self._mend_words(name) if is_text else self._say(name)
        if self.is_new:
            typed = [name for each in questions for name in each.likeliest.get("dtype", ())]
            questions += self._ask_about_gap_codes([*unused, *self.types, *typed], notes)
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
        options = {name: likely_spellings(self.cells[name], known.get(name)) for name in self.cells}
        for name, declared in self.types.items():
            if not known and pd.api.types.pandas_dtype(declared).kind in "OU":
                options[name] = [Spelling("text")]
        told = dict(self.arguments)
        if told.get("thousands") in (".", ","):
            told["decimal"] = "," if told["thousands"] == "." else "."
        sure = [each[0] for each in options.values() if len(each) == 1 and each[0].shown]
        for name in [name for name in options if len(options[name]) > 1]:
            kind, key = options[name][0].kind, DOUBTS[options[name][0].kind]
            examples = [known[name]] if known and known[name].shown else sure
            habits = {getattr(each, key) for each in examples if each.kind == kind}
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

    def _with_gaps(self, name: Any, spelling: Spelling) -> Spelling:
        """The spelling with its marks for a gap, so that new rows are read alike."""
        usual: tuple[str, ...] = ()
        if self.is_new and spelling.kind == "text" and self.arguments.get("keep_default_na", True):
            words = set(map(str, self.cells[name].dropna().unique())) - set(GAP_MARKS)
            codes = words and all(re.fullmatch("[A-Z]{2}", word) for word in words)  # NA, EU
            usual = tuple(mark for mark in GAP_MARKS if not (codes and mark == "NA"))
        return replace(spelling, gaps=(*spelling.gaps, *usual, *self.marks.get(name, ())))

    def _replies(self, name: Any) -> dict[str, int]:
        """If this is a target that mostly says yes or no: what each such word in it means."""
        if name != self.target or self.spellings[name].kind != "text":
            return {}
        words = self.values[name].dropna()
        replies = {w: REPLIES[str(w).lower()] for w in words.unique() if str(w).lower() in REPLIES}
        return replies if len({*replies.values()}) == 2 and words.isin(replies).mean() > 0.5 else {}

    def _are_labels(self, name: Any, strays: list[str]) -> bool:
        """Few values, such as 1, 2 and 3+; or codes, such as 113803 beside many like PC 17599."""
        n_values, n_odd = self.cells[name].nunique(), len(_with_digits(strays))
        are_codes = n_odd > max(n_values / 10, 3) and name != self.target
        return n_odd > 0 and (n_values <= FEW_LABELS or are_codes)

    def _mend_words(self, name: Any) -> Iterator[str]:
        words, usual, replies = self.values[name], dict[Any, Any](), self._replies(name)
        if words.dtype != "category" and (replies or name not in self.types):
            keys = {word: category_key(word) for word in words.value_counts().index} | replies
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
        unusual = r"[^-+\d]" if spelling.decimal == "," else r"[^-+\d.eE]"
        odd = {"number": unusual, "date": r"^\d\d?\W\d", "clock": ".", "truth": "$^"}
        text = self._first(name, odd[spelling.kind], SAMPLE)
        if text and (meaning := spelling.in_words(text)):
            yield f"Read {name!r} so that {text!r} is {meaning}."

    def _ask_about_spelling(self, name: Any) -> Question:
        options, cells = self.options[name], self.cells[name]
        first, second = (option.read(cells) for option in options)
        text, key = cells[first.notna() & (first != second)].iloc[0], DOUBTS[options[0].kind]
        if key == "decimal" and "," not in text:  # before three digits, a mark is likelier to group
            options = options[::-1]
        meanings = {option.in_words(text): {key: getattr(option, key)} for option in options}
        return Question(
            f"In {name!r}, {text!r} could be {' or '.join(meanings)}, and nothing settles it.",
            {f"read {text!r} as {meaning}": answer for meaning, answer in meanings.items()},
        )

    def _ask_about_strays(self, name: Any, strays: list[str]) -> Question:
        kind = self.spellings[name].kind
        held = {"number": "numbers", "date": "dates", "clock": "times"}.get(kind, "yes and no")
        cells, is_feature = self.cells[name], name != self.target
        rows = count(cells.map(as_text).isin(strays).sum(), "row")
        problem = f"{name!r} should hold {held}, but has {listed(strays)}, in {rows}."
        answers, deed = {}, f"read {listed(strays)} as a gap"
        if valued := _with_digits(strays):
            problem += " To keep what that says, correct it in the table and call again."
            deed = f"give up {listed(strays)} as a gap"
        # A feature can spare a vague "about 12", but "300 g" is an exact value in another unit.
        if not valued or (self.is_new and is_feature and not any(map(split_number, valued))):
            answers[deed] = self._as_gaps([name], strays)
        # As categories, many different numbers would lose their order.
        are_few = cells.nunique() <= min(FEW_LABELS, cells.count() / 2)
        keep = {f"keep {name!r} as categories": {"dtype": {name: "category"}}}
        if self.is_new and is_feature and (are_few or not answers):
            answers = keep | answers
        return Question(problem, answers | keep if kind == "text" else answers)

    def _ask_about_gap_codes(self, settled: list[Any], notes: list[str]) -> Iterator[Question]:
        columns_of: dict[int, list[Any]] = {}
        for name, column in self.numbers().items():
            for code in [] if name in settled else gap_codes(column.astype(float)):
                columns_of.setdefault(code, []).append(name)
        for code, names in columns_of.items():
            rows = count((self.values[names] == code).any(axis=1).sum(), "row")
            problem = f"{code} lies far outside the other values of {listed(names)}, in {rows}."
            as_gaps, as_values = self._as_gaps(names, [code]), dict.fromkeys(names, "float")
            # A zero is often real, and in a feature a tree splits it off just as it would a gap.
            if code == 0 and self.target not in names:
                notes.append(f"{problem} If it means a gap, pass na_values={as_gaps['na_values']}.")
            else:
                keep = {f"keep {code} as a real value": {"dtype": as_values}}
                answers = {f"read {code} as a gap": as_gaps} | keep
                yield Question(f"{problem} It may be a code for a gap.", answers)

    def _as_gaps(self, names: list[Any], marks: list[Any]) -> Arguments:
        """By column, since -200 may be real in another. The marks that were passed are kept."""
        added = {name: [*self.marks.get(name, ()), *marks] for name in names}
        return {"na_values": self.marks | added}


def _with_digits(texts: list[str]) -> list[str]:
    """The texts that hold a value, as "<5" does and a spreadsheet's "#DIV/0!" does not."""
    return [text for text in texts if re.search(r"\d", text) and text != "#DIV/0!"]


def gap_codes(column: pd.Series) -> list[int]:
    """Whole numbers that pile up beyond an end of the column's range, as -999 does."""
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    for end, rest in ((0, values[1:]), (-1, values[:-1])):
        if len(rest) < 2 or values[end] % 1:
            continue
        code, step = int(values[end]), np.median(np.diff(rest))
        # Codes come in families, such as 97, 98 and 99, which must not hide one another.
        low, high = np.quantile(rest, [0.1, 0.9], method="nearest")
        distance = np.abs(rest[np.abs(rest - code) > 2] - code).min(initial=np.inf)
        far = max(high - low, 2 * step) < distance < np.inf
        below_all = code <= 0 <= rest[0] and rest[0] - code > 3 * step
        spike = counts[end] >= 3 and (len(rest) >= 8 or code == 9)
        nines = re.fullmatch(r"-?9+[789]|-9", str(code)) and len(column) >= 20
        # A zero is real if it fills most rows, or if the other values come down towards it.
        is_real = not code and (2 * counts[end] > len(column) or 4 * min(abs(rest)) < high - low)
        if not is_real and ((nines and far) or (spike and (far or below_all))):
            return [code, *gap_codes(column[column != code])]
    return []
