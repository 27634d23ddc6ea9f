"""What a study found: as values, as sentences, and as one display."""

import warnings
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.explain import partial_dependence
from gbt_teach.tables.advice import Call, count, listed
from gbt_teach.tables.columns import VALUE_ARGUMENTS
from gbt_teach.tables.judging import Trial, baseline_guess
from gbt_teach.tables.loading import is_workbook
from gbt_teach.tables.preparing import Preparation, positions
from gbt_teach.tables.reading import STUDY_ARGUMENTS, Table, read
from gbt_teach.tables.tuning import Problem

RARE = 0.2  # a class with a smaller share of the rows hides behind accuracy
# These pick rows and columns of one file. In another, they would lose rows in silence.
_OF_ONE_FILE = {"skiprows", "skipfooter", "nrows", "usecols", "sheet_name", "header", "parse_dates"}


@dataclass(repr=False, eq=False)
class Report:
    """The result of `study`. Show it, or `print` it. The manual lists its attributes."""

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
        if isinstance(call.source, str | Path) and is_workbook(call.source) == is_workbook(
            old.source
        ):
            skipped = STUDY_ARGUMENTS | VALUE_ARGUMENTS | _OF_ONE_FILE
            if "names" in old.arguments:  # with no header to go by, the layout has to be the same
                skipped -= {"header", "skiprows", "usecols"}
            replayed = {name: old.arguments[name] for name in old.arguments if name not in skipped}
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
        title, verdict, *findings = self._sentences()
        cautions = [f"Caution: {caution}" for caution in self.cautions]
        return "\n".join([title, verdict, *findings, *cautions, *self.notes])

    def _repr_html_(self) -> str:
        title, verdict, *findings = map(escape, self._sentences())
        parts = [f"<p><b>{title}</b></p><p style='font-size:1.2em'><b>{verdict}</b></p>"]
        parts += [f"<p>{finding}</p>" for finding in findings]
        edge = "border-left:4px solid #e69f00;padding-left:8px"
        parts += [f"<p style='{edge}'><b>Caution.</b> {escape(c)}</p>" for c in self.cautions]
        if self.notes:
            parts += ["<ul>", *(f"<li>{escape(note)}</li>" for note in self.notes), "</ul>"]
        parts += [picture.html() for picture in self.figures()]
        # Two dollar signs in a user's text must not turn into mathematics.
        box = "<div class='tex2jax_ignore mathjax_ignore' style='max-width:840px'>"
        return f"{box}{''.join(parts)}</div>"

    def _sentences(self) -> list[str]:
        source, target, score = self.call.source, self.table.target, self.score
        name = Path(source).name if isinstance(source, str | Path) else "Your table"
        verdict = {
            "win": "The model beats the baseline, by more than luck is likely to explain.",
            "unclear": "No clear win over the baseline: it needs more rows, or better columns.",
            "worse": "The model is worse than the baseline. Do not use it.",
        }[self.verdict]
        sentences = [
            f"{name}: predicting {target} from {count(len(self.importance), 'column')}, "
            f"in {count(len(self.problem.y), 'row')}",
            verdict,
            f"It removes {_percent(self.removed)} of the baseline's {self._loss} (likely range "
            f"{_percent(max(score.low, -9.99))} to {_percent(score.high)}). {self._in_practice()}",
        ]
        held = f"The test is {count(len(self.trial.test), 'row')}"
        if self.time is not None:
            first = self.table.values[self.time].iloc[self.trial.test].min()
            held += f": the latest by {self.time}, from {str(first).removesuffix(' 00:00:00')} on."
        else:
            held += "." if self.keys else ", drawn at random."
        if self.removed_on_known is not None:
            who = " and ".join(map(str, self.keys[:3])) + " and so on" * (len(self.keys) > 3)
            held += (
                f" Rows with the same {who} were held out together, so the verdict is for new "
                f"ones. On new rows of known ones, it removes {_percent(self.removed_on_known)}."
            )
        return [*sentences, held]

    @property
    def _loss(self) -> str:
        return "log loss" if self.problem.classes else "squared error"

    def _in_practice(self) -> str:
        """The result in terms that need no explaining."""
        truth, guess = self.y_test, baseline_guess(self.y_train, self.problem.classes)
        predicted = self.model.predict(self.X_test)
        if not self.problem.classes:
            miss, baseline_miss = (abs(truth - each).mean() for each in (predicted, guess))
            return (
                f"Its mean miss is {_amount(miss)}, against {_amount(baseline_miss)} for always "
                f"saying {_amount(guess)}."
            )
        right, baseline_right = (_percent((truth == each).mean(), 1) for each in (predicted, guess))
        text = f"Its accuracy is {right}, against {baseline_right} for always saying {guess}."
        shares = self.y_train.value_counts(normalize=True).reindex(self.model.classes_)
        rare, is_rare = shares.idxmin(), truth == shares.idxmin()
        if shares.min() >= min(RARE, 0.4 / len(shares)) or not is_rare.any():
            return text
        text += (
            f" That accuracy says nothing about {rare}, which is only {_percent(shares.min(), 1)} "
            "of the rows and costs little to ignore."
        )
        chance = self.model.predict_proba(self.X_test)[:, shares.argmin()]
        flags = {f"Where it says {rare}": predicted == rare}
        if self.verdict == "win":
            flags["Flagging rows at twice the usual risk"] = chance >= 2 * shares.min()
        for rule, flagged in flags.items():
            caught = (flagged & is_rare).sum()
            text += f" {rule}, it catches {caught:,} of the {is_rare.sum():,}"
            if n_flagged := flagged.sum():
                text += f" with {n_flagged:,} flags, a precision of {_percent(caught / n_flagged)}"
            text += "."
        return text

    def figures(self) -> list[Any]:
        """Where the model misses and, after a win, what it relies on. Noise is not explained."""
        from gbt_teach import viz

        target, truth = self.table.target, self.y_test.to_numpy()
        predicted = self.model.predict(self.X_test)
        if self.problem.classes:
            found = pd.Series(predicted == truth).groupby(truth).agg(["mean", "size"])
            found = found.sort_values("mean", kind="stable")
            right = {f"{name} ({n:,})": round(100 * share) for name, share, n in found.itertuples()}
            axes: dict[str, Any] = {
                "x_label": "test rows predicted rightly (%)",
                "y_label": f"true {target}",
            }
            misses = viz.bars(right, title="Each class, hardest first", **axes, width=410)
        else:
            axes = {"x_label": f"predicted {target}", "y_label": f"true {target}"}
            line, title = {"perfect": predicted}, "The nearer the line, the better"
            misses = viz.points(predicted, truth, curves=line, title=title, **axes, width=410)
        if self.verdict != "win":
            return [misses]
        top = self.importance.index[0]
        relies = viz.bars(
            (100 * self.importance.head(8) / self.score.baseline_loss).round(1),
            title=f"Shuffling {top} costs most",
            x_label=f"rise in {self._loss} (% of baseline's)",
            y_label="column",
            width=410,
        )
        return [viz.beside(relies, *self._effect_of(top, viz)), misses]

    def _effect_of(self, name: Any, viz: Any) -> list[Any]:
        if str(name) not in self.model.features_.names:
            return []  # a date is several features, which cannot vary one at a time
        rows = self.X_train.sample(min(len(self.trial.train), 1000), random_state=0)
        effect, measure = partial_dependence(self.model, rows, str(name)), "mean prediction"
        if self.problem.classes and effect.ndim == 1:
            measure = f"mean probability of {self.model.classes_[1]}"
        elif self.problem.classes:
            effect, measure = effect[self.y_train.value_counts().index[:4]], "mean probability"
        title = f"What the model makes of {name}"
        if name not in self.preparation.categories:
            axes = {"x_label": str(name), "y_label": measure}
            return [viz.lines(effect, dots=True, title=title, **axes, width=410)]
        commonest = effect.index.isin(rows[str(name)].value_counts().index[:8])
        axes = {"x_label": measure, "y_label": str(name)}
        return [viz.bars(effect[commonest], title=title, **axes, width=410)]


def _percent(share: float, decimals: int = 0) -> str:
    if 0.994 < share < 1:  # "100%" would claim perfection
        share, decimals = min(share, 0.999), 1
    return f"{round(100 * share, decimals) + 0:,.{decimals}f}%".replace("-", "−")


def _amount(value: float) -> str:
    """Three digits or a whole number, and never an exponent: 0.0123, 4.57, 1,234,568."""
    small = np.format_float_positional(value, 3, fractional=False, trim="-")
    return (f"{value:,.0f}" if abs(value) >= 100 else small).replace("-", "−")
