"""Rare events: precision and recall, the area under the ROC curve, and calibration."""

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise


def _ten_customers() -> Arguments:
    y = np.array([1, 0, 1, 1, 0, 0, 1, 0, 0, 0])
    return y, np.array([0.85, 0.65, 0.55, 0.35, 0.3, 0.25, 0.15, 0.1, 0.05, 0.05])


def _customers(rng: np.random.Generator, n: int) -> Arguments:
    """Both classes, with probabilities that often tie, and never lie on the edge of a bin."""
    y = rng.permutation([0, 1, *rng.integers(0, 2, n - 1)])
    return y, rng.choice([0.05, 0.15, 0.3, 0.45, 0.55, 0.7, 0.9], len(y))


def _with_threshold(rng: np.random.Generator, n: int) -> Arguments:
    y, p = _customers(rng, n)
    return y, p, float(rng.choice([0.01, *p[p < p.max()]]))


@exercise(
    example=lambda: (*_ten_customers(), 0.5),
    inputs=_with_threshold,
    hints=[
        "Both are fractions with the same top: the rows that are flagged *and* are 1s.",
        "With `flagged = p > threshold`, that top is `np.sum(flagged & (y == 1))`.",
    ],
    reasoning="""
        Both count the true positives. Precision asks what share of the alarms they are, and
        recall what share of the 1s. The many 0s that were rightly left alone enter neither.
    """,
)
def precision_and_recall(y: np.ndarray, p: np.ndarray, threshold: float) -> tuple[float, float]:
    """Return `(precision, recall)` when the rows with `p > threshold` are flagged."""
    flagged = p > threshold
    caught = np.sum(flagged & (y == 1))
    return caught / np.sum(flagged), caught / np.sum(y == 1)


@exercise(
    example=_ten_customers,
    inputs=_customers,
    hints=[
        "`p[y == 1]` and `p[y == 0]` are the two sides. Compare each of one with all of the other.",
        "For one `risk` among the 1s, `np.sum(risk > zeros)` counts its wins, and "
        "`np.sum(risk == zeros)` its ties. There are `len(ones) * len(zeros)` pairs.",
    ],
    reasoning="""
        Only comparisons enter, so the answer depends on the order of the probabilities and not on
        their size. A model that gives every row the same `p` ties every pair, and scores a half.
    """,
    mistakes={
        "A tie counts as a loss here. It is worth half a win.": (
            lambda y, p: auc_by_pairs(y, p - 1e-9 * y)
        ),
        "A tie counts as a win here. It is worth half of one.": (
            lambda y, p: auc_by_pairs(y, p + 1e-9 * y)
        ),
        "You counted the pairs that are the wrong way round. The 1 should have the higher `p`.": (
            lambda y, p: 1 - auc_by_pairs(y, p)
        ),
    },
)
def auc_by_pairs(y: np.ndarray, p: np.ndarray) -> float:
    """Return the share of the pairs of a 1 and a 0 in which the 1 has the higher `p`."""
    ones, zeros = p[y == 1], p[y == 0]
    wins = sum(np.sum(risk > zeros) + np.sum(risk == zeros) / 2 for risk in ones)
    return wins / (len(ones) * len(zeros))


@exercise(
    example=lambda: (*_ten_customers(), 2),
    inputs=lambda rng, n: (*_customers(rng, n), int(rng.choice([2, 4, 5]))),
    hints=[
        "First give each row a bin number. With 5 bins, `p = 0.45` is in bin 2: 0.45 × 5 = 2.25.",
        "`bins = np.minimum((p * n_bins).astype(int), n_bins - 1)` keeps `p = 1` in the last bin. "
        "For each of `np.unique(bins)`, take the mean of `p` and the mean of `y`.",
    ],
    reasoning="""
        One row cannot show whether 0.3 was right: it is a 1 or it is not. Many rows that were
        given about 0.3 can, and the mean of their 0s and 1s is the share that came true.
    """,
    mistakes={
        "A bin with no rows gave `nan`. Leave it out.": lambda y, p, n_bins: [
            [np.mean(part[p * n_bins // 1 == each]) for each in range(n_bins)] for part in (p, y)
        ],
        "`said` holds the middle of each bin. Use the mean `p` of its rows, which may crowd at "
        "one end.": lambda y, p, n_bins: calibration_table(
            y, (p * n_bins // 1 + 0.5) / n_bins, n_bins
        ),
    },
)
def calibration_table(y: np.ndarray, p: np.ndarray, n_bins: int) -> tuple[list, list]:
    """Return `(said, happened)`: the mean `p` and the share of 1s in each bin that has rows."""
    bins = np.minimum((p * n_bins).astype(int), n_bins - 1)
    said = [p[bins == each].mean() for each in np.unique(bins)]
    happened = [y[bins == each].mean() for each in np.unique(bins)]
    return said, happened
