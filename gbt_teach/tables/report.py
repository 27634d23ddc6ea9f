"""What a study found, and its predictions for new rows."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from gbt_teach.tables.advice import Call, listed
from gbt_teach.tables.columns import VALUE_ARGUMENTS
from gbt_teach.tables.display import as_html, figures, sentences
from gbt_teach.tables.judging import Trial
from gbt_teach.tables.loading import SEPARATORS, is_workbook
from gbt_teach.tables.preparing import Preparation, positions
from gbt_teach.tables.reading import STUDY_ARGUMENTS, Table, read
from gbt_teach.tables.tuning import Problem

# These pick rows and columns of one file. In another, they would lose rows in silence.
_OF_ONE_FILE = {"skiprows", "skipfooter", "nrows", "usecols", "sheet_name", "header", "parse_dates"}


@dataclass(repr=False, eq=False)
class Report:
    """The result of `study`. Show it in a notebook, or print it.

    The manual's page "Your own table" lists its attributes.
    """

    call: Call
    table: Table
    preparation: Preparation
    problem: Problem
    trial: Trial
    keys: list[Any]
    time: Any
    removed_on_known: float | None
    importance: pd.Series
    cautions: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.model, self.score = self.trial.model, self.trial.score
        self.verdict, self.removed = self.score.verdict, self.score.removed
        self.group = self.keys[0] if len(self.keys) == 1 else self.keys or None
        self.notes = self.table.notes
        X, y = self.problem.X, self.problem.y
        self.X_train, self.y_train = X.iloc[self.trial.train], y.iloc[self.trial.train]
        self.X_test, self.y_test = X.iloc[self.trial.test], y.iloc[self.trial.test]

    def predict(self, table: Any, **pandas_arguments: Any) -> pd.Series:
        """Predict for a file or DataFrame, `table`, read and prepared as the studied one was.

        `pandas_arguments` are needed only if it is laid out differently.
        """
        X = self._prepare(Call("report.predict", table, pandas_arguments))
        return pd.Series(self.model.predict(X), X.index, name=self.table.target)

    def predict_proba(self, table: Any, **pandas_arguments: Any) -> pd.DataFrame:
        """Each class's probability, for `table` and `pandas_arguments` as in `predict`."""
        if not self.problem.classes:
            raise ValueError(f"{self.table.target!r} holds amounts, not classes. Use predict.")
        X = self._prepare(Call("report.predict_proba", table, pandas_arguments))
        return pd.DataFrame(self.model.predict_proba(X), X.index, self.model.classes_)

    def _prepare(self, call: Call) -> pd.DataFrame:
        old, replayed = self.call, {}
        is_file = isinstance(call.source, str | Path)
        if is_file and is_workbook(call.source) == is_workbook(old.source):
            skipped = STUDY_ARGUMENTS | VALUE_ARGUMENTS | _OF_ONE_FILE
            if "names" in old.arguments or old.arguments.get("header", 0) is None:
                # With no header to go by, the layout has to be the same.
                skipped -= {"header", "skiprows", "usecols"}
            replayed = {name: old.arguments[name] for name in old.arguments if name not in skipped}
            if replayed.get("sep") in SEPARATORS:
                del replayed["sep"]  # it is found anew
        spellings = {name: self.table.spellings[name] for name in self.preparation.features}
        new = read(Call(call.function, call.source, replayed | call.arguments), spellings)
        for name in self.preparation.categories:
            column, seen = new.values[name].dropna(), self.table.values[name].dropna().unique()
            if unseen := column[positions(column, seen) < 0].unique().tolist():
                new.notes.append(f"{listed(unseen)} is new in {name!r}, and counts as a gap.")
        for note in new.notes:
            warnings.warn(note, stacklevel=3)
        return self.preparation.apply(new.values)

    def __repr__(self) -> str:
        cautions = [f"Caution: {caution}" for caution in self.cautions]
        return "\n".join([*sentences(self), *cautions, *self.notes])

    def _repr_html_(self) -> str:
        return as_html(self) + "".join(picture.html() for picture in figures(self))

    def _ipython_display_(self) -> None:
        from IPython.display import display

        # As images, the figures also show in a saved notebook that is not trusted.
        display({"text/plain": repr(self), "text/html": as_html(self)}, raw=True)
        display(*figures(self))
