"""The learner's booster: choosing one, checking it, copying it, and naming its loss."""

from copy import copy
from typing import Any

import numpy as np

from gbt_teach import checks
from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.estimator import clone
from gbt_teach.losses import Poisson, SquaredError
from gbt_teach.tree import Tree
from gbt_teach.viz.drawing import count_of
from gbt_teach.viz.explorers.rows import Rows

MOST_ROWS_TO_FIT = 2000


def booster_for(y: Any, **parameters: Any) -> Any:
    """A classifier if y holds classes; otherwise a regressor."""
    classifies = checks.holds_classes(y) and len(set(np.ravel(y))) > 1
    return (GradientBoostingClassifier if classifies else GradientBoostingRegressor)(**parameters)


def check_booster(model: Any, only: type | None = None) -> None:
    """Refuse anything but one of our boosters, or `only` that kind, with sound parameters."""
    kinds = (only,) if only else (GradientBoostingRegressor, GradientBoostingClassifier)
    if isinstance(model, type):
        raise TypeError(f"model must be an object, not a class: write model={model.__name__}().")
    if not isinstance(model, kinds):
        raise TypeError(
            f"model must be a {' or '.join(kind.__name__ for kind in kinds)} from gbt_teach, "
            f"but it is a {type(model).__name__}."
        )
    checks.check_parameters(model)


def is_fitted(model: Any) -> bool:
    return hasattr(model, "trees_")


def unfitted(model: Any, rounds: int) -> Any:
    """A copy to fit for so many rounds. It gets no `eval_set`, so it cannot stop early."""
    return clone(model, n_estimators=rounds, early_stopping_rounds=None)


def fitted(model: Any, rows: Rows) -> tuple[Any, str]:
    """The model as it is now if it is fitted; otherwise a copy fitted to the rows, and a note."""
    if is_fitted(model):
        return copy(model), ""
    sample = rows.sample(MOST_ROWS_TO_FIT)
    model = unfitted(model, model.n_estimators).fit(sample.X, sample.y)
    return model, f"The model was fitted here, to {len(sample.y):,} of these same rows."


def first_rounds(rounds: int, limit: int) -> tuple[int, str]:
    """How many of the rounds to show, and a note if that is not all."""
    return min(rounds, limit), f"The first {limit:,} of {rounds:,} rounds." * (rounds > limit)


def with_rounds(model: Any, rounds: int, rows: Rows) -> tuple[Any, str]:
    """The model with just so many rounds, and a note if it had stopped sooner.

    Boosting stops where the next tree would add 0, so here it goes on with such trees.
    """
    kept = model.trees_[:rounds]
    if len(kept) == rounds:
        return model.after_rounds(rounds), ""
    idle = (Tree.from_dict(0.0, rows.features, rows.numbers),) * np.size(model.start_)
    note = f"No tree helps after {count_of(len(kept), 'round')}. The later ones add 0."
    return model.with_trees(model.start_, kept + [idle] * (rounds - len(kept))), note


def familiar_losses(model: Any, rows: Rows) -> tuple[str, np.ndarray]:
    """What a learner calls a fitted model's mean loss, and that after 0, 1, 2, ... rounds."""
    losses = model.staged_loss(rows.X, rows.y)
    if isinstance(model.loss_, SquaredError):
        return "mean squared error", 2 * losses
    return "log loss" if hasattr(model, "classes_") else "mean loss", losses


def has_log_scores(loss: Any) -> bool:
    """Whether the trees add up the logarithm of the prediction."""
    return loss == "poisson" or isinstance(loss, Poisson)


def refuse_counts(loss: Any) -> None:
    if has_log_scores(loss):
        raise ValueError(
            "This explorer shows steps in the units of y, but under the Poisson loss the trees add "
            "up its logarithm. Use viz.waterfall or viz.playground for such a model."
        )
