"""The derivatives of many rows, on threads.

NumPy works through a formula a step at a time, on one core. For log loss and shallow trees, that
would take a third of a large fit.
"""

from typing import Any

import numpy as np
from numba import prange

from gbt_teach.engine.compiler import compiled, shared, threaded
from gbt_teach.engine.threads import Pace
from gbt_teach.losses import LogLoss, SmoothLoss

MANY_ROWS = 50_000

# The very lines that NumPy runs on whole arrays. They do not use `self`.
_log_loss_of_one_row: Any = shared(LogLoss.derivatives)


def derivatives(
    loss: SmoothLoss, y: np.ndarray, score: np.ndarray, pace: Pace
) -> tuple[np.ndarray, np.ndarray]:
    """`loss.derivatives(y, score)`, on threads for two-class log loss only."""
    if len(y) < MANY_ROWS or type(loss) is not LogLoss:
        return loss.derivatives(y, score)
    g, h = np.empty(len(y)), np.empty(len(y))
    pace.follow(lambda use_threads: _fill(y, score, g, h, use_threads))
    return g, h


@compiled
def _fill(
    y: np.ndarray, score: np.ndarray, g: np.ndarray, h: np.ndarray, use_threads: bool
) -> None:
    if use_threads:
        _fill_on_threads(y, score, g, h)
    else:
        for row in range(len(y)):
            g[row], h[row] = _log_loss_of_one_row(None, y[row], score[row])


@threaded
def _fill_on_threads(y: np.ndarray, score: np.ndarray, g: np.ndarray, h: np.ndarray) -> None:
    for row in prange(len(y)):
        g[row], h[row] = _log_loss_of_one_row(None, y[row], score[row])
