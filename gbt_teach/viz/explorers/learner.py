"""A booster that a learner wrote, put into one of ours so that it can be replayed, faults and all.

It is a function like `scratch.fit_booster` or `scratch.fit_xgboost`, or a `scratch.Booster`.
"""

from copy import copy
from inspect import isfunction, signature
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.tree import Tree
from gbt_teach.viz.drawing import count_of
from gbt_teach.viz.explorers.rows import Rows

SETTINGS = ("n_estimators", "learning_rate", "max_depth", "reg_lambda", "gamma")
UNWRITTEN = "Your function returns nothing yet. Write it, and run this cell again"


def stand_in(model: Any, **defaults: Any) -> Any:
    """One of our boosters with the learner's settings, or None if the model is not a learner's."""
    if isfunction(model):
        if "rules" in signature(model).parameters:
            return GradientBoostingClassifier(method="newton", reg_lambda=1.0, **defaults)
        return GradientBoostingRegressor(**defaults)
    is_like_scratch = all(hasattr(model, name) for name in ("loss", *SETTINGS))
    if not is_like_scratch or hasattr(model, "get_params") or isinstance(model, type):
        return None
    loss, settings = model.loss, {name: getattr(model, name) for name in SETTINGS}
    if not isinstance(loss, str):
        loss = SimpleNamespace(loss=loss.loss, gradient=loss.gradient, hessian=loss.hessian)
    kind = GradientBoostingClassifier if loss == "log_loss" else GradientBoostingRegressor
    return kind(loss=loss, method="newton", **settings)


def with_learners_trees(ours: Any, theirs: Any, rows: Rows, refit: bool) -> tuple[Any, str]:
    """`ours`, holding the start and trees that `theirs` gives under the same settings; a note."""
    planned = ours.n_estimators
    ours.set_params(n_estimators=1).fit(rows.X, rows.y)  # to learn the columns, classes and loss
    if isfunction(theirs):
        name, result = theirs.__name__, _call(theirs, ours, planned, rows)
        if result is None:
            return ours.after_rounds(0), UNWRITTEN
        if not (isinstance(result, tuple | list) and len(result) == 2):
            raise TypeError(f"{name} must return the pair (start, trees), not {result!r:.80}.")
        if not (isinstance(result[0], float | int | np.number) and isinstance(result[1], list)):
            raise TypeError(f"{name} must return a number and a list of trees: {result!r:.80}")
        start, rounds = float(result[0]), [[tree] for tree in result[1]]
    else:
        if refit:
            theirs = copy(theirs)
            vars(theirs).update({name: getattr(ours, name) for name in SETTINGS})
            theirs.n_estimators = planned
            theirs.fit(_table(rows), rows.y.copy())
        name, start, rounds = type(theirs).__name__, theirs.start_, theirs.trees_[:planned]
    trees = [tuple(Tree.from_dict(t, rows.features, rows.numbers) for t in each) for each in rounds]
    note = f"These are the trees of your {name}."
    if len(trees) != planned:
        note = f"Your {name} was asked for {count_of(planned, 'tree')}, and gave {len(trees)}."
    return ours.with_trees(start, trees), note


def _call(fit: Any, ours: Any, n_trees: int, rows: Rows) -> Any:
    if np.isnan(rows.numbers).any():
        raise ValueError(
            f"X has gaps, which {fit.__name__} cannot take. Drop those rows from X and y, "
            "or pass model=scratch.Booster()."
        )
    limits = ours.max_depth
    if ours.method == "newton":
        limits = {"depth": limits, "reg_lambda": ours.reg_lambda, "gamma": 0, "min_child_weight": 0}
    # Copies, since a wrong booster may write to its arguments.
    return fit(rows.numbers.copy(), np.array(rows.truth(ours)), n_trees, ours.learning_rate, limits)


def _table(rows: Rows) -> pd.DataFrame:
    table = pd.DataFrame(rows.numbers.copy(), columns=list(rows.features.names))
    for name, categories in zip(table, rows.features.categories, strict=True):
        if categories is not None:
            table[name] = table[name].map(dict(enumerate(categories))).astype("category")
    return table
