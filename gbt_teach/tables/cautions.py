"""Reasons to doubt a verdict. Each check yields a sentence, or nothing."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from gbt_teach.tables.advice import count, listed
from gbt_teach.tables.entities import number_entities
from gbt_teach.tables.judging import removed_alone
from gbt_teach.tables.report import Report
from gbt_teach.tables.spelling import as_text
from gbt_teach.tables.splitting import FEWEST_MOMENTS

LEAK = 0.8  # a column that removes this share of the loss alone may give the answer away


def find_cautions(report: Report) -> list[str]:
    """Every caution that applies. Only a win can be too good to be true."""
    checks = [_leaks, _memory] if report.verdict == "win" else []
    return [caution for check in [*checks, _the_test] for caution in check(report)]


def _leaks(report: Report) -> Iterator[str]:
    features, y = report.preparation.features, report.problem.y
    alone = [
        name
        for name in report.importance.index[:3]
        if removed_alone(report.problem, report.trial, features[name]) > LEAK
    ]
    ask = (
        "Would you know it at the moment of predicting? If not, it is a leak: add it to leave_out."
    )
    if alone:
        yield f"{listed(alone)} alone can do nearly the whole job. {ask}"
    elif report.removed > 0.98:
        yield "The model is nearly perfect. Do some columns add up to the answer?"
    for name in report.importance.index[:10].difference(alone, sort=False):
        for sign in _signs_of_one_outcome(report.table.values[name], y):
            yield f"Where {name!r} is {sign}. {ask}"


def _signs_of_one_outcome(column: pd.Series, y: pd.Series) -> Iterator[str]:
    """A column that is written after the outcome is filled in, or left empty, for just one."""
    usual = column.mode()[0]
    parts = {"filled in": column.notna(), "empty": column.isna()}
    if (column == usual).mean() > 0.5:  # then a 0 or a "No" may stand for an empty cell
        parts[f"not {listed([as_text(usual)])}"] = column.notna() & (column != usual)
    for words, rows in parts.items():
        if len(there := y[rows.to_numpy()]):
            outcome = there.mode()[0]
            expected, found = len(there) * (y != outcome).mean(), (there != outcome).sum()
            if expected >= 10 and found < 0.05 * expected:
                share = f"{len(there) - found:,} of {count(len(there), 'row')}"
                yield f"{words}, {y.name!r} is {listed([as_text(outcome)])} in {share}"


def _memory(report: Report) -> Iterator[str]:
    rows = number_entities(report.problem.X.assign(**{str(report.table.target): report.problem.y}))
    copies = np.isin(rows[report.trial.test], rows[report.trial.train]).mean()
    # Copies are natural where the columns have few values between them.
    if copies > 0.1 and np.log(report.problem.X.nunique() + 1).sum() > np.log(10 * len(rows)):
        yield f"{copies:.0%} of the test rows are copies of training rows, so memory is rewarded."
    top = report.importance.index[0]
    is_random = not report.keys and report.time is None
    if is_random and len(report.preparation.categories.get(top, ())) > 20:
        yield f"If new rows will bring new values of {top!r}, pass group={top!r}."


def _the_test(report: Report) -> Iterator[str]:
    if report.score.is_flat:
        yield "The baseline is poor here. Look for an extreme target value, or a drift in time."
    size, unit = (report.score.n_blocks, "group") if report.keys else (len(report.y_test), "row")
    if report.time is not None:
        moments = report.table.values[report.time].iloc[report.trial.test].nunique()
        size, unit = (moments, "moment") if moments < FEWEST_MOMENTS else (size, unit)
    if size < 30:
        yield f"The test set has only {count(size, unit)}, so the range is rough."
    dates = [name for name, spelling in report.table.spellings.items() if spelling.kind == "date"]
    if dates and report.time is None:
        yield (
            f"The test rows lie between the training rows in {dates[0]!r}. If you will predict "
            f"the future, pass time={dates[0]!r}."
        )
    if report.problem.classes and (new := set(report.y_test) - set(report.y_train)):
        yield f"The model cannot predict {listed(sorted(new))}, which only the test rows have."
