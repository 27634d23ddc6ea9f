"""One call from a table to a verdict: read, prepare, split, tune, judge, explain."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.selection import Fold
from gbt_teach.tables.advice import Call, Question
from gbt_teach.tables.cautions import find_cautions
from gbt_teach.tables.choosing import has_classes, usable_features, usable_rows
from gbt_teach.tables.entities import find_entities, number_entities
from gbt_teach.tables.judging import Trial, importance, judge
from gbt_teach.tables.loading import find_column
from gbt_teach.tables.preparing import Preparation
from gbt_teach.tables.reading import Table, read
from gbt_teach.tables.report import Report
from gbt_teach.tables.splitting import Splitter
from gbt_teach.tables.tuning import Problem, tune


def study(
    table: Any,
    target: Any,
    group: Any = ...,
    time: Any = None,
    leave_out: Any = (),
    classes: bool | None = None,
    **pandas_arguments: Any,
) -> Report:
    """Find out whether boosted trees can predict the column `target` from the rest of `table`.

    `table` is a CSV file, an .xlsx workbook or a DataFrame, and is only read. `pandas_arguments`
    say how it is written, as for `read_table`.

    Rows that share a value of `group` are held out together. That column is found unless given,
    and None turns it off. With `time`, the rows that are latest in that column are held out.
    `leave_out` lists columns that the model must not see. `classes` says whether the target holds
    classes or amounts, where the guess is wrong.
    """
    groups = group if isinstance(group, list) else [group]
    if target is None or not all(map(pd.api.types.is_hashable, [target, time, *groups])):
        raise TypeError("Pass the name of a column as target, group or time, such as 'price'.")
    given = {"target": target, "time": time, "leave_out": _as_list(leave_out) or None}
    given = {name: x for name, x in (given | {"classes": classes}).items() if x is not None}
    call = Call("study", table, given).changed({"group": group}, pandas_arguments)
    try:
        return _study(call)
    except Question as question:
        raise call.ask(question) from None


def _study(call: Call) -> Report:
    # Read.
    table = read(call)
    time = next(iter(_named(call, table, "time")), None)
    classes = has_classes(table, call.arguments.get("classes"))
    table.values = values = usable_rows(table, classes, time)
    keys = _named(call, table, "group")
    if "group" not in call.arguments and time is None:  # in time, entities are expected to recur
        keys = find_entities(values, table.target)

    # Prepare.
    preparation = Preparation.learn(values, usable_features(table, call.arguments, keys, time))
    problem = Problem.of(preparation.apply(values), values[table.target], classes)

    # Split, tune and judge. With entities, do so again as if they were known, for comparison.
    splitter = Splitter(
        entities=number_entities(values[keys]) if keys else None,
        times=None if time is None else values[time].to_numpy(),
        classes=pd.factorize(problem.y)[0] if classes else None,
    )
    trial = _run_trial(problem, splitter)
    known = _run_trial(problem, replace(splitter, entities=None)).score.removed if keys else None

    # Explain.
    rises = importance(problem, trial, preparation.features)
    report = Report(call, table, preparation, problem, trial, keys, time, known, rises)
    report.cautions = find_cautions(report)
    return report


def _run_trial(problem: Problem, splitter: Splitter) -> Trial:
    """Lock away a test, tune on folds of the other rows, and then open the test, once."""
    train, test = _folds(problem, splitter, np.arange(len(problem.y)))[0]
    folds = _folds(problem, splitter, train)
    settings, curves = tune(problem, folds)
    model = problem.fit(train, **settings)
    score = judge(problem, model, (train, test), splitter.blocks(test))
    return Trial(train, test, folds, curves, model, score)


def _folds(problem: Problem, splitter: Splitter, rows: np.ndarray) -> list[Fold]:
    all_ways = {"group": splitter.entities, "time": splitter.times}
    ways = {name: way for name, way in all_ways.items() if way is not None}
    enough = all(len(np.unique(way[rows])) >= 3 for way in ways.values())
    if enough and (folds := list(filter(problem.can_use, splitter.folds(rows)))):
        return folds
    raise Question(
        f"Split by {' and '.join(ways) or 'row'}, too few rows, or too few values of the target, "
        "are left to both learn and test.",
        {f"split without {name}": {name: None} for name in ways},
    )


def _named(call: Call, table: Table, argument: str) -> list[Any]:
    """The columns that an argument names."""
    given = call.arguments.get(argument)
    among = given if isinstance(given, list) else None
    names = [find_column(name, table.values.columns, argument, among) for name in _as_list(given)]
    if table.target in names:
        raise Question(f"{argument} must be another column than the target, {table.target!r}.")
    return names


def _as_list(names: Any) -> list[Any]:
    return list(names) if pd.api.types.is_list_like(names) else [] if names is None else [names]
