"""Start here: a first checked function."""

import numpy as np

from gbt_teach import datasets
from gbt_teach.exercises.catalogue import exercise
from gbt_teach.losses import AbsoluteError


@exercise(
    reference=lambda y, prediction: AbsoluteError().loss(y, prediction).mean(),
    example=lambda: (datasets.load_box_office()[1].to_numpy(), np.full(6, 70.0)),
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
        "That is the total miss. Divide by the number of rows, or use `np.mean`.": (
            lambda y, prediction: np.sum(np.abs(y - prediction))
        ),
        "You squared the misses. That measure comes later; here, just drop their signs.": (
            lambda y, prediction: np.mean((y - prediction) ** 2)
        ),
    },
)
def mean_miss(y: np.ndarray, prediction: np.ndarray) -> float:
    """Return one number: the average distance between truth and prediction."""
    return np.mean(np.abs(y - prediction))
