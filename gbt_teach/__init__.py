"""Gradient boosted trees from scratch, written to be read."""

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.exercises import check, hint, solution, yours_or_ours

__all__ = [
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "check",
    "datasets",
    "hint",
    "solution",
    "yours_or_ours",
]
