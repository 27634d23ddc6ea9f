"""Your own table: a baseline, a leak check, a tuned setting and a verdict."""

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
)(share_removed)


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
)(pick_setting)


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
)(saving_range)
