"""A loss says how wrong a score is, and its gradient says which way to move it.

Every method takes the truth `y` and the raw `score` F of each row. A loss that is to be used as
`GradientBoostingRegressor(loss=...)` needs only `loss` and `gradient`.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from gbt_teach.engine.splits import leaf_value


def sigmoid(score: Any) -> Any:
    """Turn log-odds into a probability."""
    return 1 / (1 + np.exp(-np.maximum(score, -700)))  # exp(710) overflows


def softmax(score: Any) -> np.ndarray:
    """Turn each row of K scores into K probabilities."""
    odds = np.exp(score - np.max(score, axis=-1, keepdims=True))  # the shift prevents overflow
    return odds / odds.sum(axis=-1, keepdims=True)


def low_quantile(values: np.ndarray, alpha: float, weight: np.ndarray | None) -> float:
    """The smallest value that has a share `alpha` of the weight at or below it. Shuffles them."""
    if weight is None:
        place = math.ceil(alpha * len(values)) - 1
        values = np.require(values, requirements=["WRITEABLE", "ENSUREARRAY"])
        values.partition(place)
        return float(values[place])
    order = np.argsort(values)
    running = np.cumsum(weight[order])
    return float(values[order[np.searchsorted(running, alpha * running[-1])]])


def start_quantile(y: np.ndarray, alpha: float, weight: np.ndarray | None) -> float:
    """Like scikit-learn, interpolate between neighbours unless there are weights."""
    return float(np.quantile(y, alpha)) if weight is None else low_quantile(y, alpha, weight)


class Loss:
    """What the booster asks of a loss."""

    residuals_suffice = False  # does a leaf's value depend on nothing but y - score?

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """How wrong each row's score is."""
        raise NotImplementedError

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """The slope of each row's loss with respect to its score. Minus this is the residual."""
        raise NotImplementedError

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> Any:
        """The best constant score."""
        raise NotImplementedError

    def leaf_value(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> Any:
        """The best amount to add to these rows' scores."""
        raise NotImplementedError

    def for_round(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None) -> Self:
        """The loss to use in a round that starts from these scores."""
        return self

    def prediction(self, score: np.ndarray) -> np.ndarray:
        """A regressor's scores in the units of y."""
        return score


class SmoothLoss(Loss):
    """A loss with curvature, whose leaves take one Newton step: -Σ gradient / Σ hessian."""

    # What each method multiplies the hessian by. Only K classes need this.
    hessian_factor = {"gradient": 1.0, "newton": 1.0}
    # If a unit of score changes the hessian by a factor of e at most, a Newton step of up to 1.79
    # cannot raise the loss. Longer ones are checked.
    safe_step = 1.5
    unit_hessian = False  # is it 1 in every row, and so not worth working out?

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's gradient and hessian, together because they share their work."""
        raise NotImplementedError

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return self.derivatives(y, score)[0]

    def hessian(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """How fast each row's gradient changes with its score."""
        return self.derivatives(y, score)[1]

    def leaf_value(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> Any:
        g, h = (np.average(part, axis=0, weights=weight) for part in self.derivatives(y, score))
        return np.vectorize(leaf_value)(g, h * self.hessian_factor["gradient"], 0.0)[()]


@dataclass(frozen=True)
class SquaredError(SmoothLoss):
    """½(y - F)². The ½ cancels on differentiating, so minus the gradient is exactly y - F."""

    safe_step = np.inf  # on a parabola, Newton's step is exact
    unit_hessian = True

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return (y - score) ** 2 / 2

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return score - y

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gradient = SquaredError.gradient(self, y, score)
        return gradient, np.ones(np.shape(gradient))

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        return float(np.average(y, weights=weight))


@dataclass(frozen=True)
class Quantile(Loss):
    """Guessing too low costs `alpha` a unit, and too high 1 - `alpha`.

    The slope tells a tree only which side a row is on. If y has a few common values, rows that sit
    on one, or close in on it, then hide those that are far off, and the fit stalls. So where many
    guesses are exact, those get no slope, and misses well beyond `near` count up to twice.
    """

    alpha: float = 0.9
    near: float | None = field(default=None, repr=False)
    residuals_suffice = True

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return replace(self, near=None).gradient(y, score) * (score - y)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        slope = np.less(y, score) - self.alpha  # as in scikit-learn, an exact guess is too low
        if self.near is None:
            return slope
        miss = abs(y - score)
        return slope * ((miss > 0) + miss / (miss + self.near))

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        return start_quantile(y, self.alpha, weight)

    def leaf_value(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> Any:
        return low_quantile(y - score, self.alpha, weight)

    def for_round(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None) -> Self:
        exact = y == score
        if self.near is not None or not 1 < np.count_nonzero(exact) < len(y):
            return self
        # A leaf of rows with one slope never moves if a share `alpha` of them is exact.
        if np.average(exact, weights=weight) <= self.alpha * (1 - self.alpha) / 2:
            return self
        off = None if weight is None else weight[~exact]
        return replace(self, near=low_quantile(abs(y - score)[~exact], 0.5, off) / 5)


@dataclass(frozen=True)
class AbsoluteError(Quantile):
    """|y - F|: twice the loss of the quantile ½, so starts and leaves are medians."""

    alpha: float = field(default=0.5, init=False, repr=False)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return 2 * super().gradient(y, score)


@dataclass(frozen=True)
class Huber(Loss):
    """Squared error for residuals up to `delta`, and absolute error beyond.

    Unless you give `delta`, each round sets it so that a share `alpha` of the residuals lie within
    it. Following Friedman, the start is the median and a leaf takes one step from its median: both
    are close to the best value, and need no search.
    """

    alpha: float = 0.9
    delta: float = np.inf
    automatic: bool = field(default=False, repr=False)  # did a round set delta?
    residuals_suffice = True

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        clipped = self.gradient(y, score)
        return clipped * (score - y - clipped / 2)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.clip(score - y, -self.delta, self.delta)

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        return start_quantile(y, 0.5, weight)

    def leaf_value(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None = None) -> Any:
        residuals = y - score
        median = low_quantile(residuals, 0.5, weight)
        clipped = residuals.clip(median - self.delta, median + self.delta)
        return float(np.average(clipped, weights=weight))

    def for_round(self, y: np.ndarray, score: np.ndarray, weight: np.ndarray | None) -> Self:
        if self.delta < np.inf and not self.automatic:
            return self
        sizes = abs(y - score)
        delta = low_quantile(sizes, self.alpha, weight)
        if delta == 0 and (off := sizes > 0).any():  # a δ of 0 would clip every gradient to nothing
            delta = low_quantile(sizes[off], self.alpha, None if weight is None else weight[off])
        return replace(self, delta=delta, automatic=True)


@dataclass(frozen=True)
class Poisson(SmoothLoss):
    """Counts: half the Poisson deviance. A score is the log of the expected count."""

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        if np.min(y) < 0:
            raise ValueError(
                f"loss='poisson' needs counts, but y holds {np.min(y):g}. Mend that row."
            )
        return np.exp(score) - y + y * (np.log(np.where(y > 0, y, 1)) - score)

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        expected = np.exp(score)
        return expected - y, expected

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        if np.min(y) < 0 or np.max(y) == 0:
            raise ValueError(
                f"loss='poisson' needs counts: none negative, and not all 0. But y runs from "
                f"{np.min(y):g} to {np.max(y):g}. Mend those rows, or use loss='squared_error'."
            )
        return float(np.log(np.average(y, weights=weight)))

    def prediction(self, score: np.ndarray) -> np.ndarray:
        return np.exp(score)


@dataclass(frozen=True)
class LogLoss(SmoothLoss):
    """Two classes: -log of the probability given to the true one. Scores are log-odds of y = 1."""

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, (1 - 2 * y) * score)

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p = sigmoid(score)
        return p - y, p * (1 - p)

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> float:
        return float(np.log(np.average(y, weights=weight) / np.average(1 - y, weights=weight)))


@dataclass(frozen=True)
class Softmax(SmoothLoss):
    """K classes: cross-entropy. `y` holds class numbers, and each row has K scores."""

    n_classes: int

    @property
    def hessian_factor(self) -> dict[str, float]:  # type: ignore[override]
        """K trees step at once, blind to each other. Friedman and XGBoost both allow for it."""
        return {"gradient": self.n_classes / (self.n_classes - 1), "newton": 2.0}

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(score, axis=1) - score[np.arange(len(y)), y]

    def derivatives(self, y: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        p = softmax(score)
        return p - np.equal.outer(range(self.n_classes), y).T, p * (1 - p)

    def start(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        log_counts = np.log(np.bincount(y, weight, self.n_classes))
        return log_counts - log_counts.mean()
