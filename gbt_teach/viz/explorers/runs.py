"""A booster's rounds on the learner's rows, at whichever settings the sliders ask for."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.replay import Round
from gbt_teach.viz.explorers.explorer import cached
from gbt_teach.viz.explorers.models import (
    check_booster,
    familiar_loss,
    first_rounds,
    is_fitted,
    stop_note,
    unfitted,
)
from gbt_teach.viz.explorers.rows import Rows, joined

MOST_ROWS = 1000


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
        rows = Rows.read(X, y, model)
        place = rows.find(keep)
        self.rows = rows.sample(MOST_ROWS, None if keep is None else place)
        self.opening_row = self.rows.label(0) if keep is None else rows.label(place)
        self.model, self._is_fitted = copy(model), is_fitted(model)
        planned = max(model.n_estimators_, 1) if self._is_fitted else model.n_estimators
        self.n_rounds, self._cut = first_rounds(planned, most_rounds)
        self.run = cached(self._run)

    def _run(self, **changes: Any) -> Run:
        model, rows, notes = self.model, self.rows, [self.rows.note, self._cut]
        changed = any(getattr(model, name) != value for name, value in changes.items())
        if changed or not self._is_fitted:
            if absent := set(getattr(model, "classes_", ())) - set(rows.y):
                raise ValueError(
                    f"This setting needs a refit, but no row here is of the class {min(absent)}. "
                    "Pass rows of every class that the model knows."
                )
            model = unfitted(model, self.n_rounds).set_params(**changes)
            model.fit(rows.X, rows.y)
            notes.append("A copy of your model, refitted to these rows." * self._is_fitted)
        model = model.after_rounds(self.n_rounds)
        rounds = list(model.trace(rows.X, rows.y))
        notes.append(stop_note(len(rounds), self.n_rounds))
        name, scale = familiar_loss(model)
        losses = scale * model.staged_loss(rows.X, rows.y)
        return Run(model, rounds, losses, name, joined(*notes))
