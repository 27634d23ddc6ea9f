"""Where the gradient is: a gradient check, a leaf for absolute error, and a loss of one's own."""

from typing import Any

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.losses import AbsoluteError, Huber, Quantile, SquaredError


def _deliveries() -> Arguments:
    return np.array([10.0, 12, 14, 30, 32, 124]), np.full(6, 22.0)


def _rows(rng: np.random.Generator, n: int) -> Arguments:
    """Truths and scores that are never equal, since absolute error has no slope there."""
    return rng.integers(10, 40, n).astype(float), rng.integers(15, 35, n) + 0.5


def _loss_and_rows(rng: np.random.Generator, n: int) -> Arguments:
    losses = (SquaredError(), AbsoluteError(), Huber(delta=5), Quantile(0.9))
    return losses[rng.integers(len(losses))], *_rows(rng, n)


@exercise(
    reference=lambda loss, y, score: loss.gradient(y, score),
    example=lambda: (SquaredError(), *_deliveries()),
    inputs=_loss_and_rows,
    tolerance=1e-3,  # wide enough for a one-sided nudge too
    hints=[
        "A slope is rise over run. Each row's loss depends on its own score only, so you can "
        "nudge all the scores at once.",
        "The rise is `loss.loss(y, score + nudge) - loss.loss(y, score - nudge)`. How long is the "
        "run between those two scores?",
    ],
    reasoning="""
        The truth stays fixed and the score moves, because the score is what the booster can
        change. Nudging both ways cancels most of the error that comes from the loss being curved.
    """,
    mistakes={
        "The sign is flipped. Return the slope itself, which is minus the pseudo-residual, and "
        "nudge `score`, not `y`.": lambda loss, y, score: -loss.gradient(y, score),
        "That is twice the slope. From `score - nudge` to `score + nudge` is `2 * nudge`.": (
            lambda loss, y, score: 2 * loss.gradient(y, score)
        ),
        "That is half the slope. If you nudge one way only, the run is just `nudge`.": (
            lambda loss, y, score: loss.gradient(y, score) / 2
        ),
        "That is the slope of squared error, whatever the loss. Measure it from `loss.loss`.": (
            lambda loss, y, score: score - y
        ),
        "That is one slope for the whole table. Each row has its own, so do not average.": (
            lambda loss, y, score: loss.gradient(y, score).mean()
        ),
    },
)
def measure_gradient(loss: Any, y: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return the slope of each row's loss with respect to its score."""
    nudge = 1e-5
    rise = loss.loss(y, score + nudge) - loss.loss(y, score - nudge)
    return rise / (2 * nudge)


@exercise(
    reference=AbsoluteError().leaf_value,
    example=lambda: tuple(column[3:] for column in _deliveries()),
    inputs=lambda rng, n: _rows(rng, n // 2 * 2 + 1),  # an odd count has just one median
    hints=[
        "The leaf value is added to the scores, so it should be typical of what is still missing.",
        "What is missing is `y - score`. Which average suits absolute error?",
    ],
    reasoning="""
        At the median, as many rows pull up as pull down, and under absolute error all pull
        equally hard. The signs chose who shares the leaf; the plain residuals say how far to go.
    """,
    mistakes={
        "That is the mean residual, which one outlier can drag away. Take the median.": (
            lambda y, score: np.mean(y - score)
        ),
        "That is the mean of the signs, which has no units and never passes 1. Split on the "
        "signs, but store the median of `y - score`.": lambda y, score: np.sign(y - score).mean(),
        "That is the median of the signs. Take the median of the residuals themselves.": (
            lambda y, score: np.median(np.sign(y - score))
        ),
        "That is the median of `y`. A leaf corrects the scores, so use `y - score`.": (
            lambda y, score: np.median(y)
        ),
        "That is a difference of medians. Subtract row by row first, then take one median.": (
            lambda y, score: np.median(y) - np.median(score)
        ),
        "The sign is flipped. A residual is `y - score`.": lambda y, score: np.median(score - y),
        "The signs are gone, so this leaf could never move a score down. Leave out `np.abs`.": (
            lambda y, score: np.median(np.abs(y - score))
        ),
    },
)
def absolute_leaf(y: np.ndarray, score: np.ndarray) -> float:
    """Return the value that lowers these rows' absolute error most."""
    return np.median(y - score)


def _with_gradient(gradient: Function) -> type:
    """The right loss with a wrong gradient."""

    class Wrong:
        def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
            return Cautious().loss(y, score)

        def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
            return gradient(y, score)

    return Wrong


class _WrongSide:
    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return Cautious().loss(score, y)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return -Cautious().gradient(score, y)


@exercise(
    use=lambda cls, y, score: (cls().loss(y, score), cls().gradient(y, score)),
    answer_is="the loss, then the gradient",
    example=lambda: (np.array([10.0, 30.0]), np.array([22.0, 22.0])),
    inputs=_rows,
    hints=[
        "`np.where(score < y, 4, 1)` gives each row its cost. Both methods need it.",
        "The slope of `(y - score) ** 2 / 2` is `score - y`. A constant factor in a loss is the "
        "same factor in its slope.",
    ],
    reasoning="""
        On each side of the truth this is squared error times a constant, so its slope is
        `score - y` times that constant. Rows that are guessed too low pull four times as hard,
        and the fit settles above the mean.
    """,
    mistakes={
        "The gradient's sign is flipped. Return the slope, which is negative when the score is too "
        "low; the booster adds the minus.": _with_gradient(lambda y, s: -Cautious().gradient(y, s)),
        "The cost is in the loss but not in the gradient, and the trees see only the gradient.": (
            _with_gradient(lambda y, score: score - y)
        ),
        "The gradient is twice too large. The ½ in the loss cancels the 2 from the square.": (
            _with_gradient(lambda y, score: 2 * Cautious().gradient(y, score))
        ),
        "The gradient is divided by the number of rows. Each row's slope is its own.": (
            _with_gradient(lambda y, score: Cautious().gradient(y, score) / len(y))
        ),
        "The cost is on the wrong side. A guess is too low where `score < y`.": _WrongSide,
    },
)
class Cautious:
    """Half the squared error, times 4 where the score is too low."""

    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Return each row's loss."""
        return np.where(score < y, 4, 1) * (y - score) ** 2 / 2

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        """Return the slope of each row's loss with respect to its score."""
        return np.where(score < y, 4, 1) * (score - y)
