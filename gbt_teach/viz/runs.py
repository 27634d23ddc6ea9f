"""A booster's rounds on the learner's rows, at whichever settings the sliders ask for."""

from copy import copy
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gbt_teach import checks
from gbt_teach.boosting import Round
from gbt_teach.estimator import clone
from gbt_teach.features import as_table
from gbt_teach.losses import SquaredError
from gbt_teach.viz.explorer import Control, cached, sample_rows, slider
from gbt_teach.viz.rows import check_booster, joined
from gbt_teach.viz.trees import count_of

MOST_ROWS = 1000
RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0)


def rate_slider(rate: float, width: int) -> Control:
    """The usual learning rates, with the model's own among them."""
    rates = [*(each for each in RATES if rate_text(each) != rate_text(rate)), rate]
    return slider("learning rate", {rate_text(each): each for each in sorted(rates)}, rate, width)


def rate_text(rate: float) -> str:
    """1.0 keeps its point, so that it reads as a rate in a sum."""
    return str(float(f"{rate:.6g}"))


class Run(NamedTuple):
    """A fitted model, its rounds on the rows shown, and the loss after 0, 1, 2, ... of them."""

    model: Any
    rounds: list[Round]
    losses: np.ndarray
    loss_name: str
    note: str


class Runs:
    """Up to `MOST_ROWS` rows of X and y, and `run(**changes)`, which traces the model on them.

    A fitted model is shown as it is until a parameter changes. Then, as with an unfitted model, a
    copy is fitted to these rows. The learner's model is never changed. `keep` is the label of a
    row that must survive sampling.
    """

    def __init__(self, X: Any, y: Any, model: Any, most_rounds: int, keep: Any = None) -> None:
        check_booster(model)
        table = as_table(X)
        target = checks.one_value_a_row(y, len(table))
        named_rows = isinstance(table, pd.DataFrame) and table.index.is_unique
        index = table.index if named_rows else pd.RangeIndex(len(table))  # type: ignore[union-attr]
        rows, self._sampled = sample_rows(len(table), MOST_ROWS)
        if self._sampled and keep in index and keep not in index[rows]:
            rows = np.sort([index.get_loc(keep), *rows[1:]])
        # Both are copies, so later changes to the learner's table do not reach the sliders.
        self.X = table.iloc[rows].copy() if isinstance(table, pd.DataFrame) else table[rows]
        self.y, self.labels = target[rows], index[rows].tolist()
        self.row_name = str(index.name or "row")
        self.y_name = str(getattr(y, "name", None) or "y")
        self.model, self._is_fitted = copy(model), model.__sklearn_is_fitted__()
        planned = max(model.n_estimators_, 1) if self._is_fitted else model.n_estimators
        self.n_rounds = min(planned, most_rounds)
        self._cut = f"The first {most_rounds:,} of {planned:,} rounds." * (planned > most_rounds)
        self.run = cached(self._run)

    def _run(self, **changes: Any) -> Run:
        model, notes = self.model, [self._sampled, self._cut]
        changed = any(getattr(model, name) != value for name, value in changes.items())
        if changed or not self._is_fitted:
            model = clone(model, n_estimators=self.n_rounds, early_stopping_rounds=None, **changes)
            model.fit(self.X, self.y)
            notes.append("A copy of your model, refitted to these rows." * self._is_fitted)
        rounds = list(islice(model.trace(self.X, self.y), self.n_rounds))
        if len(rounds) < self.n_rounds:
            notes.append(f"No tree helps after {count_of(len(rounds), 'round')}.")
        truth = self.truth(model)
        start = np.broadcast_to(model.start_, (len(truth), *np.shape(model.start_)))
        losses = np.array([model.loss_.loss(truth, start).mean(), *(step.loss for step in rounds)])
        name = "log loss" if hasattr(model, "classes_") else "mean loss"
        if isinstance(model.loss_, SquaredError):
            losses, name = 2 * losses, "mean squared error"  # the loss itself is half of it
        return Run(model, rounds, losses, name, joined(*notes))

    def truth(self, model: Any) -> np.ndarray:
        """y as the model sees it: numbers, or positions among its classes."""
        return model._encode_target(self.y, len(self.y))
