"""The three reasons to stop before the last round: held-out loss, no change, and blowing up."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gbt_teach import checks
from gbt_teach.engine.predict import as_floats
from gbt_teach.estimator import Training
from gbt_teach.losses import Loss
from gbt_teach.tree import Tree
from gbt_teach.tree_sum import constant_score, look_up

LARGEST_STEP = 1e200


def resolution_of(y: np.ndarray) -> float:
    """The step that rounds away in scores the size of y. A few huge values must not set it."""
    sizes = np.abs(y, dtype=float)
    return float(np.spacing(min(sizes.max(), 1e6 * sizes.min(initial=np.inf, where=sizes > 0))))


def changes_nothing(trees: Sequence[Tree], learning_rate: float, resolution: float) -> bool:
    """Is every step of a round smaller than the `resolution` of the scores?"""
    largest = 0.0
    for tree in trees:
        largest = max(largest, learning_rate * float(np.fmax.reduce(np.abs(tree.value))))
    if not largest < LARGEST_STEP:
        raise ValueError(
            f"The scores blew up: with learning_rate={learning_rate} each round overshoots by "
            "more than the last. Use a smaller learning_rate; 0.1 is usual."
        )
    return largest <= resolution


class EarlyStopping:
    """Follows the loss on held-out rows, if there are any, and remembers the best round."""

    def __init__(
        self, eval_set: Any, data: Training, loss: Loss, start: Any, patience: int | None
    ) -> None:
        self.loss, self.patience, self.best_round = loss, patience, 0
        self.losses: list[float] = []
        if eval_set is None:
            if patience is not None:
                raise ValueError(
                    "early_stopping_rounds needs held-out rows to watch. Call "
                    "fit(X, y, eval_set=(X_held_out, y_held_out)), or leave it out."
                )
            return
        if isinstance(eval_set, list) and len(eval_set) == 1:  # as XGBoost writes it
            eval_set = eval_set[0]
        has_parts = isinstance(eval_set, tuple | list) and len(eval_set) in (2, 3)
        if not has_parts or all(isinstance(part, tuple) for part in eval_set):
            raise TypeError(
                "eval_set must be one pair, (X_held_out, y_held_out), or that and their weights."
            )
        weight = eval_set[2] if len(eval_set) == 3 else None
        if weight is None and patience is not None and np.ptp(data.weight) > 0:
            raise ValueError(
                "The training rows have weights and the held-out rows have none, so early stopping "
                "would watch another loss than the one being lowered. Weigh both by the same rule: "
                "eval_set=(X_held_out, y_held_out, weight_held_out). If the held-out rows really "
                "count equally, pass np.ones(len(y_held_out)) as their weights."
            )
        try:
            self.numbers = as_floats(data.features.encode(eval_set[0]))
            if data.classes is None:
                self.y = checks.numeric_target(eval_set[1], len(self.numbers))
            else:
                self.y = checks.known_class_codes(eval_set[1], data.classes, len(self.numbers))
            self.weight = None if weight is None else checks.row_weights(weight, len(self.y))
        except (TypeError, ValueError) as error:
            raise type(error)(f"In eval_set: {error}") from None
        self.score = constant_score(start, len(self.y))
        self.at_best = loss.loss(self.y, self.score)
        self.losses.append(self._mean(self.at_best))

    def _mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weight))

    def says_stop(self, trees: Sequence[Tree], learning_rate: float) -> bool:
        """Add a round. Have `patience` rounds now passed without a new lowest loss?"""
        if not self.losses:
            return False
        self.score += learning_rate * look_up(trees, self.numbers)[1]
        row_losses, newest = self.loss.loss(self.y, self.score), len(self.losses)
        self.losses.append(self._mean(row_losses))
        if self._mean(row_losses - self.at_best) < 0:  # row by row, or one huge loss hides the rest
            self.best_round, self.at_best = newest, row_losses
        return self.patience is not None and newest - self.best_round >= self.patience

    @property
    def rounds_to_keep(self) -> int | None:
        return None if self.patience is None else self.best_round

    @property
    def history(self) -> np.ndarray | None:
        return np.array(self.losses) if self.losses else None
