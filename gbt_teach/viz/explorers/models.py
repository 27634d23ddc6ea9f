"""The learner's booster: choosing one, checking it, copying it, and naming its loss."""

from copy import copy
from typing import Any

import numpy as np

from gbt_teach import checks
from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.estimator import clone
from gbt_teach.losses import SquaredError
from gbt_teach.viz.explorers.rows import Rows
from gbt_teach.viz.figures.trees import count_of

MOST_ROWS_TO_FIT = 2000


def booster_for(y: Any, **parameters: Any) -> Any:
    """A classifier if y holds classes; otherwise a regressor."""
    classifies = checks.holds_classes(y) and len(set(np.ravel(y))) > 1
    return (GradientBoostingClassifier if classifies else GradientBoostingRegressor)(**parameters)


def check_booster(model: Any, only: type | None = None) -> None:
    """Refuse anything but one of our boosters, or `only` that kind, with sound parameters."""
    kinds = (only,) if only else (GradientBoostingRegressor, GradientBoostingClassifier)
    if isinstance(model, type) and issubclass(model, kinds):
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


def stop_note(kept: int, planned: int) -> str:
    return f"No tree helps after {count_of(kept, 'round')}." * (kept < planned)


def familiar_loss(model: Any) -> tuple[str, int]:
    """What a learner calls a fitted model's mean loss, and how many times the model's that is."""
    if isinstance(model.loss_, SquaredError):
        return "mean squared error", 2
    return "log loss" if hasattr(model, "classes_") else "mean loss", 1
