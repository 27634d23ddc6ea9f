"""The derivatives of many rows, on threads.

NumPy works through a formula a step at a time, on one core. For log loss and shallow trees, that
would take a third of a large fit.
"""

from typing import Any

import numpy as np
from numba import prange

from gbt_teach.compiler import compiled, shared, threaded
from gbt_teach.losses import LogLoss, SmoothLoss
from gbt_teach.threads import Pace

MANY_ROWS = 50_000
BATCH = 4096

# The very lines that NumPy runs on whole arrays. They do not use `self`.
_log_loss_of_one_row: Any = shared(LogLoss.derivatives)


def derivatives(
    loss: SmoothLoss, y: np.ndarray, score: np.ndarray, pace: Pace
) -> tuple[np.ndarray, np.ndarray]:
    """`loss.derivatives(y, score)`, on threads for two-class log loss only."""
    if len(y) < MANY_ROWS or type(loss) is not LogLoss:
        return loss.derivatives(y, score)
    answers = np.empty((2, len(y)))
    pace.follow(lambda use_threads: _fill(y, score, answers, use_threads))
    return answers[0], answers[1]


@compiled
def _fill(y: np.ndarray, score: np.ndarray, answers: np.ndarray, use_threads: bool) -> None:
    if use_threads:
        _fill_on_threads(y, score, answers)
    else:
        _fill_rows(y, score, answers, np.int64(0), len(y))


@threaded
def _fill_on_threads(y: np.ndarray, score: np.ndarray, answers: np.ndarray) -> None:
    for batch in prange(len(y) // BATCH + 1):
        _fill_rows(y, score, answers, np.int64(batch) * BATCH, BATCH)


@shared
def _fill_rows(
    y: np.ndarray, score: np.ndarray, answers: np.ndarray, start: Any, n_rows: int
) -> None:
    for row in range(start, min(start + n_rows, len(y))):
        answers[0, row], answers[1, row] = _log_loss_of_one_row(None, y[row], score[row])
