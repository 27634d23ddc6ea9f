"""Start here: a first checked function."""

import numpy as np

from gbt_teach.exercises.catalogue import exercise


@exercise(
    example=lambda: (np.array([10, 20]), np.array([13, 19])),
    inputs=lambda rng, n: (rng.integers(40, 100, n), rng.integers(80, 200, n) / 2),
    hints=[
        "Find how far off each prediction is, then take the average of those distances.",
        "`y - prediction` subtracts row by row. `np.abs` drops the signs and `np.mean` averages.",
    ],
    reasoning="""
        A guess that is 10 too high is as bad as one that is 10 too low. So the signs go before
        the average is taken: otherwise the two would cancel, and the model would look perfect.
    """,
    mistakes={
        "Misses above and below cancel out. Drop the signs with `np.abs` before you average.": (
            lambda y, prediction: np.mean(y - prediction)
        ),
        "The signs are dropped too late, after the misses have cancelled. Put `np.abs` inside.": (
            lambda y, prediction: abs(np.mean(y - prediction))
        ),
    },
)
def mean_miss(y: np.ndarray, prediction: np.ndarray) -> float:
    """Return one number: the average distance between truth and prediction."""
    return np.mean(np.abs(y - prediction))
