"""Where the gradient is: a gradient check, a leaf for absolute error, and a loss of one's own."""

from typing import Any, NoReturn

import numpy as np

from gbt_teach.exercises.answers import Parts
from gbt_teach.exercises.attempts import Stopped
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.losses import AbsoluteError, Huber, Loss, Quantile, SquaredError


def _rows(rng: np.random.Generator, n: int) -> Arguments:
    """Truths and scores that are never equal, since absolute error has no slope there."""
    return rng.integers(10, 40, n).astype(float), rng.integers(15, 35, n) + 0.5


class _Unsloped:
    """A loss whose gradient can only be measured."""

    def __init__(self, whole: Loss) -> None:
        self.loss, self.name = whole.loss, repr(whole)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> NoReturn:
        raise Stopped("It calls `loss.gradient`, the formula under test. Use only `loss.loss`.")

    def __repr__(self) -> str:
        return self.name


def _loss_and_rows(rng: np.random.Generator, n: int) -> Arguments:
    losses = (SquaredError(), AbsoluteError(), Huber(delta=5), Quantile(0.9))
    return _Unsloped(losses[rng.integers(len(losses))]), *_rows(rng, n)


@exercise(
    example=lambda: (_Unsloped(SquaredError()), np.array([10, 30]), np.array([22, 22])),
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
)
def measure_gradient(loss: Any, y: np.ndarray, score: np.ndarray) -> np.ndarray:
    """Return the slope of each row's loss with respect to its score."""
    nudge = 1e-5
    rise = loss.loss(y, score + nudge) - loss.loss(y, score - nudge)
    return rise / (2 * nudge)


@exercise(
    example=lambda: (np.array([30, 32, 124]), np.full(3, 22)),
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
        "That is a difference of medians. Subtract row by row first, then take one median.": (
            lambda y, score: np.median(y) - np.median(score)
        ),
    },
)
def absolute_leaf(y: np.ndarray, score: np.ndarray) -> float:
    """Return the value that lowers these rows' absolute error most."""
    return np.median(y - score)


def _both_methods(cls: Function, y: np.ndarray, score: np.ndarray) -> Parts:
    return Parts({"the loss": cls().loss(y, score), "the gradient": cls().gradient(y, score)})


class _WrongSide:
    def loss(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return Cautious().loss(score, y)

    def gradient(self, y: np.ndarray, score: np.ndarray) -> np.ndarray:
        return -Cautious().gradient(score, y)


@exercise(
    use=_both_methods,
    example=lambda: (np.array([10, 30]), np.array([22, 22])),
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
