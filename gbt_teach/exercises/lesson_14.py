"""Your own table: a baseline, a leak check, a tuned setting and a verdict."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.tables.judging import baseline_guess, saving_range
from gbt_teach.tables.tuning import pick_setting, share_removed


def _target(rng: np.random.Generator, n: int) -> Arguments:
    """Numbers, or labels of which one is the commonest."""
    classes = bool(rng.integers(2))
    y = pd.Series(rng.choice(["cat", "dog", "fox"], n) if classes else rng.integers(1, 30, n))
    return pd.Series([*y, y.mode()[0]]), classes


exercise(
    example=lambda: (pd.Series(["no", "yes", "yes"]), True),
    inputs=_target,
    hints=[
        "There are two cases, and neither looks at any column.",
        "`y.value_counts()` counts each label, and `.idxmax()` gives the label with most.",
    ],
    reasoning="""
        The commonest class is the constant that is right most often, and the mean is the
        constant with the least squared error. A model has to beat these to be of any use.
    """,
    mistakes={
        "For numbers you took the median. The mean has the lower squared error.": (
            lambda y, classes: y.mode()[0] if classes else y.median()
        ),
        "That is how many rows the commonest class has. Return its label: `idxmax`, not `max`.": (
            lambda y, classes: y.value_counts().max() if classes else y.mean()
        ),
        "`mode()` gives a Series, since labels can tie. Take its first entry, with `[0]`.": (
            lambda y, classes: y.mode() if classes else y.mean()
        ),
        "For numbers you took the commonest value. When `classes` is False, return the mean.": (
            lambda y, classes: y.mode()[0]
        ),
    },
)(baseline_guess)


def _loss_curve(rng: np.random.Generator, n: int) -> np.ndarray:
    """It falls to a lowest point, and then rises a little."""
    falling = 40 - np.cumsum([0, *rng.uniform(0.5, 4, rng.integers(1, 2 + min(n, 6)))])
    return np.append(falling, falling[-1] + rng.uniform(0.1, 9, rng.integers(1, 4))).round(2)


exercise(
    example=lambda: (np.array([8.0, 4, 2, 3]),),
    inputs=lambda rng, n: (_loss_curve(rng, n),),
    hints=[
        "Only two of the losses matter: the first and the lowest.",
        "The lowest divided by the first is the share that is *left*.",
    ],
    reasoning="""
        The loss before any tree is the baseline's. Dividing by it gives one scale for every table
        and every loss: 0 for a model that adds nothing, and 1 for a perfect one.
    """,
    mistakes={
        "That is the share that is left. Subtract it from 1.": (
            lambda losses: losses.min() / losses[0]
        ),
        "You took the last loss. Early stopping keeps the round with the lowest.": (
            lambda losses: 1 - losses[-1] / losses[0]
        ),
        "That is the fall in the loss's own units. Divide it by the first loss.": (
            lambda losses: losses[0] - losses.min()
        ),
    },
)(share_removed)


def _picking(
    merit: Callable = np.min, rounds: Callable = np.argmin, middle: Callable = np.median
) -> Callable:
    """The choice with one part changed."""

    def pick(curves: dict[int, list[np.ndarray]]) -> tuple[int, int]:
        depth = min(curves, key=lambda depth: np.mean([merit(each) for each in curves[depth]]))
        return depth, int(middle([rounds(each) for each in curves[depth]]))

    return pick


exercise(
    example=lambda: ({2: [np.array([9, 6, 5, 7])], 4: [np.array([9, 4, 8])]},),
    inputs=lambda rng, n: ({depth: [_loss_curve(rng, n) for _ in range(3)] for depth in (2, 4)},),
    hints=[
        "First give each depth one number: the mean of `curve.min()` over its curves.",
        "With those in a dict called `merit`, `min(merit, key=merit.get)` is the best depth.",
        "A curve begins at round 0, so `curve.argmin()` is its best number of rounds.",
    ],
    reasoning="""
        Each depth is judged at its own best round, since deep trees need fewer rounds than
        shallow ones. The median keeps one odd fold from deciding the number of rounds.
    """,
    mistakes={
        "That depth has the highest loss. Lower is better.": (
            _picking(merit=lambda curve: -curve.min())
        ),
        "The depths are compared at their last round. Compare each curve's lowest loss.": (
            _picking(merit=lambda curve: curve[-1])
        ),
        "That is one round too many. A curve begins at round 0, before any tree.": (
            _picking(rounds=lambda curve: curve.argmin() + 1)
        ),
        "That is the mean of the best rounds. Take their median.": _picking(middle=np.mean),
        "That is where the fits stopped, some rounds after their best. Use `argmin`.": (
            _picking(rounds=lambda curve: len(curve) - 1)
        ),
    },
)(pick_setting)


def _around(centre: float, standard_error: float) -> tuple[float, float]:
    return centre - 2 * standard_error, centre + 2 * standard_error


exercise(
    example=lambda: (np.array([5.0, 9]), np.array([4.0, 6])),
    inputs=lambda rng, n: (rng.integers(4, 20, n) / 2, rng.integers(0, 12, n) / 2),
    hints=[
        "Subtract first, row by row. After that there is only one array to think about.",
        "The standard error is `saved.std(ddof=1) / np.sqrt(len(saved))`.",
    ],
    reasoning="""
        A row that is hard for the baseline is often hard for the model too. Subtracting row by
        row takes that out, as subtracting fold by fold did in lesson 10. If the whole range is
        above zero, luck is an unlikely explanation of the win.
    """,
    mistakes={
        "The sign is flipped. The saving is the baseline's loss minus the model's.": (
            lambda baseline, model: saving_range(model, baseline)
        ),
        "That is the spread of single rows. For the spread of their mean, divide by the square "
        "root of their number.": lambda a, b: _around((a - b).mean(), (a - b).std(ddof=1)),
        "The range reaches one standard error each way. Make it two.": (
            lambda a, b: _around((a - b).mean(), (a - b).std(ddof=1) / np.sqrt(len(a)) / 2)
        ),
    },
)(saving_range)
