"""The learner's rows, checked and encoded once, so that a slider's refit pays for neither."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from gbt_teach import checks
from gbt_teach.boosting import (
    GradientBoosting,
    GradientBoostingClassifier,
    GradientBoostingRegressor,
)
from gbt_teach.estimator import clone
from gbt_teach.features import NUMBER_KINDS, Encoded, Features
from gbt_teach.tree_sum import TreeSum, constant_score
from gbt_teach.viz import style
from gbt_teach.viz.explorer import Control, sample_rows, slider

MOST_ROWS_TO_FIT = 2000


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows and their y. `note` tells the learner about any that were left out."""

    features: Features
    numbers: np.ndarray
    y: np.ndarray
    y_name: str
    note: str = ""

    @classmethod
    def read(cls, X: Any, y: Any, features: Features | None = None) -> Self:
        if X is None or y is None:
            raise TypeError("Pass both X and y: the table of columns, and the values to predict.")
        features = features or Features.learn(X)
        numbers = features.encode(X)
        name = str(getattr(y, "name", None) or "y")
        return cls(features, numbers, checks.one_value_a_row(y, len(numbers)), name)

    @property
    def X(self) -> Encoded:
        return Encoded(self.features, self.numbers)

    def take(self, rows: np.ndarray, note: str = "") -> Self:
        """A copy of some rows, which later changes to the learner's table cannot reach."""
        numbers = np.array(self.numbers[rows], dtype=float)
        return replace(self, numbers=numbers, y=self.y[rows], note=joined(self.note, note))

    def sample(self, limit: int) -> Self:
        return self.take(*sample_rows(len(self.y), limit))

    def hold_out(self, share: float) -> tuple[Self, Self]:
        """Training rows and held-out rows, the same each time."""
        if len(self.y) < 6:
            raise ValueError(f"{len(self.y)} rows are too few to hold some out. Pass 6 or more.")
        held = np.random.default_rng(0).permutation(len(self.y)) < share * len(self.y)
        firsts = ~pd.Series(self.y).duplicated().to_numpy()
        if firsts.sum() <= min(checks.MAX_CLASSES, len(self.y) / 3):
            held &= ~firsts  # these may be classes, and the model must meet each, however rare
        return self.take(~held), self.take(held)

    def position(self, column: Any) -> int:
        """Where a column is, given its name."""
        names = self.features.names
        if str(column) not in names:
            raise ValueError(f"X has no column {column!r}. Choose from {names!s:.400}.")
        return names.index(str(column))

    def axes(self, count: int, columns: Sequence[Any] | None) -> Self:
        """Only `count` numeric columns, by default the first, and the rows with no gap in them."""
        numeric = [place for place, kinds in enumerate(self.features.categories) if kinds is None]
        places = numeric[:count] if columns is None else list(map(self.position, columns))
        if len(set(places)) != count or len(places) != count or not set(places) <= set(numeric):
            known = [self.features.names[place] for place in numeric]
            raise ValueError(
                f"This explorer draws {count} column{'s' * (count > 1)} of numbers. "
                f"Those of X are {known!s:.400}."
            )
        names = tuple(self.features.names[place] for place in places)
        kept = replace(
            self, features=Features(names, (None,) * count, True), numbers=self.numbers[:, places]
        )
        whole = ~np.isnan(kept.numbers).any(axis=1)
        if not whole.any():
            raise ValueError(f"Every row has a gap in {' or '.join(names)}. Choose other columns.")
        only = f"Fitted on {' and '.join(names)} alone." * (len(self.features.names) > count)
        gaps = f"Rows left out for gaps: {(~whole).sum():,}." * (not whole.all())
        return kept.take(whole, joined(only, gaps))


def joined(*notes: str) -> str:
    return " ".join(filter(None, notes))


def check_booster(model: Any) -> None:
    if not isinstance(model, GradientBoosting):
        raise TypeError(
            "model must be a GradientBoostingRegressor or GradientBoostingClassifier from "
            f"gbt_teach, but it is a {type(model).__name__}."
        )
    checks.check_parameters(model)


def slider_with(label: str, usual: Sequence[Any], value: Any, width: int = style.THIRD) -> Control:
    """A slider over the usual values and this one. A slider cannot hold None, so that is `inf`."""
    value = np.inf if value is None else value
    options = sorted({value, *usual})
    labels = ("no limit" if each == np.inf else f"{each:.10g}" for each in options)
    return slider(label, dict(zip(labels, options, strict=True)), value, width)


def limit_of(position: float) -> int | None:
    """A slider's depth or number of bins, as a model takes it."""
    return None if position == np.inf else int(position)


def booster_for(y: Any) -> Any:
    """A classifier if y holds labels, or only 0 and 1; otherwise a regressor."""
    values = np.ravel(y)
    is_numbers = infer_dtype(values) in NUMBER_KINDS
    classifies = not is_numbers or set(pd.unique(values).tolist()) == {0, 1}
    return GradientBoostingClassifier() if classifies else GradientBoostingRegressor()


def score_after(model: Any, X: Encoded, trees: int) -> np.ndarray:
    """A booster's scores after so many rounds, or after all if it has fewer."""
    score, rounds = constant_score(model.start_, len(X.numbers)), model.trees_[:trees]
    flat = [tree for round_trees in rounds for tree in round_trees]
    steps = [model.learning_rate_ * tree.value for tree in flat]
    outputs = list(range(np.size(model.start_))) * len(rounds)
    TreeSum(flat, steps, outputs).add_to(score.reshape(len(score), -1), X.numbers)
    return score


def fitted(model: Any, rows: Rows) -> tuple[Any, str]:
    """The model as it is now if it is fitted; otherwise a copy fitted to the rows, and a note."""
    check_booster(model)
    if model.__sklearn_is_fitted__():
        return copy(model), ""
    sample = rows.sample(MOST_ROWS_TO_FIT)
    model = clone(model, early_stopping_rounds=None).fit(sample.X, sample.y)
    return model, f"The model was fitted here, to {len(sample.y):,} of these same rows."
