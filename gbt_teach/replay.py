"""Replay a fitted booster round by round. Every table, plot and explorer reads from here."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gbt_teach import checks
from gbt_teach.engine.predict import as_floats, read_only
from gbt_teach.estimator import Estimator
from gbt_teach.losses import Loss
from gbt_teach.tree import Tree
from gbt_teach.tree_sum import TreeSum, constant_score, look_up, sum_of_rounds


@dataclass(frozen=True, eq=False)
class Round:
    """One round of boosting. Each array has an entry for each row, or K entries for K classes."""

    number: int  # from 1
    before: np.ndarray  # the scores going in
    residuals: np.ndarray  # minus the gradient of the loss at those scores
    trees: tuple[Tree, ...]  # one tree, or one for each class
    leaves: np.ndarray  # the node that the row lands in
    leaf_values: np.ndarray  # that node's value, before the learning rate
    after: np.ndarray  # before + learning rate × leaf value
    loss: float  # the mean loss of `after`

    @property
    def tree(self) -> Tree:
        """The round's tree, if it has just one."""
        if len(self.trees) > 1:
            raise ValueError("This round has a tree for each class. Pick one from `trees`.")
        return self.trees[0]


class Replayable(Estimator):
    """The methods of a booster that go through its rounds one by one."""

    start_: Any
    loss_: Loss
    learning_rate_: float
    n_estimators_: int
    trees_: list[tuple[Tree, ...]]
    _round_losses: list[Loss]  # Huber's changes from round to round
    _sum: TreeSum

    def raw_score(self, X: Any) -> np.ndarray:
        """The start plus every step, before it is turned into a probability or a count."""
        numbers = self._encode(X)
        score = constant_score(self.start_, len(numbers))
        self._sum.add_to(score.reshape(len(score), -1), numbers)
        return score

    def after_rounds(self, n_rounds: int) -> Self:
        """The model as it stood after so many rounds, or after all if it has fewer. No refit."""
        self._check_fitted()
        checks.whole_number(0).check("n_rounds", n_rounds)
        return self.with_trees(self.start_, self.trees_[:n_rounds])

    def with_trees(self, start: Any, rounds: Sequence[tuple[Tree, ...]]) -> Self:
        """A copy with another `start` and other `rounds` of trees, such as those grown by hand."""
        other, losses = copy(self), self._round_losses or [self.loss_]
        other.start_, other.trees_, other.n_estimators_ = start, list(rounds), len(rounds)
        other._round_losses = losses + losses[-1:] * (len(rounds) - len(losses))
        if other.trees_ != self.trees_:
            other._sum = sum_of_rounds(rounds, self.learning_rate_)
        return other

    def _replay(self, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For each round: every row's leaf, its value, and the score so far."""
        numbers, score = as_floats(numbers), constant_score(self.start_, len(numbers))
        for trees in self.trees_:
            leaves, values = look_up(trees, numbers)
            score = score + self.learning_rate_ * values
            yield read_only(leaves), read_only(values), read_only(score)

    def _staged_scores(self, X: Any) -> Iterator[np.ndarray]:
        return (score.copy() for _, _, score in self._replay(self._encode(X)))

    def trace(self, X: Any, y: Any) -> Iterator[Round]:
        """Replay the fit on these rows, which may be new ones, one `Round` at a time."""
        numbers = self._encode(X)
        return self._trace(numbers, self._encode_target(y, len(numbers)))

    def _trace(self, numbers: np.ndarray, y: np.ndarray) -> Iterator[Round]:
        before = read_only(constant_score(self.start_, len(y)))
        for index, (leaves, values, after) in enumerate(self._replay(numbers)):
            residuals = read_only(0.0 - self._round_losses[index].gradient(y, before))
            loss = float(self.loss_.loss(y, after).mean())
            yield Round(
                index + 1, before, residuals, self.trees_[index], leaves, values, after, loss
            )
            before = after

    def staged_loss(self, X: Any, y: Any) -> np.ndarray:
        """The mean loss on these rows after 0, 1, 2, ... rounds."""
        numbers = self._encode(X)
        y = self._encode_target(y, len(numbers))
        at_start = self.loss_.loss(y, constant_score(self.start_, len(y))).mean()
        later = (self.loss_.loss(y, score).mean() for _, _, score in self._replay(numbers))
        return np.array([at_start, *later])
