"""A booster's rounds on the learner's rows, at whichever settings the sliders ask for."""

from copy import copy
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.replay import Round
from gbt_teach.viz.explorers import models
from gbt_teach.viz.explorers.explorer import cached
from gbt_teach.viz.explorers.learner import UNWRITTEN, stand_in, with_learners_trees
from gbt_teach.viz.explorers.rows import Rows, joined

MOST_ROWS = 1000
PLAIN_PYTHON_CELLS = 600  # a learner's booster is about a hundred times slower than ours


class Run(NamedTuple):
    """A fitted model, its rounds on the rows shown, and the loss after 0, 1, 2, ... of them."""

    model: Any
    rounds: list[Round]
    losses: np.ndarray
    loss_name: str
    note: str
    by_learner: bool  # did the learner's code grow these trees, on these very rows?
    warning: str  # takes the place of the title


class Runs:
    """A sample of X and y, and `run(**changes)`, which traces the model on it.

    A fitted model is shown as it is until a parameter changes. Then, as with an unfitted model, a
    copy is fitted to these rows. `keep` is the label of a row that must survive sampling, and
    `defaults` are the settings for a learner's function.
    """

    def __init__(
        self, X: Any, y: Any, model: Any, most_rounds: int, keep: Any = None, **defaults: Any
    ) -> None:
        self._given, self._is_fitted = copy(model), models.is_fitted(model)
        self.model = stand_in(model, **defaults) or self._given
        models.check_booster(self.model)
        models.refuse_counts(self.model.loss)
        rows, limit = Rows.read(X, y, self.model), MOST_ROWS
        if self.model is not self._given:
            limit = max(PLAIN_PYTHON_CELLS // rows.numbers.shape[1], 100)
        place = rows.find(keep)
        self.rows = rows.sample(limit, None if keep is None else place)
        self.opening_row = self.rows.label(0) if keep is None else rows.label(place)
        planned = max(len(model.trees_), 1) if self._is_fitted else self.model.n_estimators
        self.n_rounds, self._cut = models.first_rounds(planned, most_rounds)
        self.run = cached(self._run)

    def _run(self, **changes: Any) -> Run:
        model, rows, own_note = self.model, self.rows, ""
        is_own = model is not self._given
        refit = not self._is_fitted or any(getattr(model, k) != v for k, v in changes.items())
        if refit or is_own:
            if absent := set(getattr(self._given, "classes_", ())) - set(rows.y):
                raise ValueError(
                    f"This setting needs a refit, but no row here is of the class {min(absent)}. "
                    "Pass rows of every class that the model knows."
                )
            model = models.unfitted(model, self.n_rounds).set_params(**changes)
            if is_own:
                model, own_note = with_learners_trees(model, self._given, rows, refit)
            else:
                model.fit(rows.X, rows.y)
        model, stop_note = models.with_rounds(model, self.n_rounds, rows)
        copied = "A copy of your model, refitted to these rows." * (refit and self._is_fitted)
        warning = own_note * (own_note == UNWRITTEN)
        note = "" if warning else joined(rows.note, self._cut, copied, own_note or stop_note)
        name, losses = models.familiar_losses(model, rows)
        rounds = list(model.trace(rows.X, rows.y))
        return Run(model, rounds, losses, name, note, is_own and refit, warning)
