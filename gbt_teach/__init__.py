"""Gradient boosted trees from scratch, written to be read."""

from gbt_teach import datasets, scratch
from gbt_teach.baselines import (
    AdaBoostClassifier,
    DecisionTreeClassifier,
    DecisionTreeRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.exercises import check, hint, solution, yours_or_ours
from gbt_teach.explain import (
    explain_prediction,
    partial_dependence,
    permutation_importance,
    split_counts,
)
from gbt_teach.explain.shapley import shapley_values
from gbt_teach.selection import cross_validate, grid_search
from gbt_teach.tables.reading import read_table
from gbt_teach.tables.study import study

__all__ = [
    "AdaBoostClassifier",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "check",
    "cross_validate",
    "datasets",
    "explain_prediction",
    "grid_search",
    "hint",
    "partial_dependence",
    "permutation_importance",
    "read_table",
    "scratch",
    "shapley_values",
    "solution",
    "split_counts",
    "study",
    "yours_or_ours",
]
