"""Honest scores: folds, cross-validation, and a score for the whole search."""

from typing import Any

import numpy as np

from gbt_teach.baselines import DecisionTreeClassifier
from gbt_teach.boosting import GradientBoostingClassifier
from gbt_teach.exercises.catalogue import Arguments, exercise
from gbt_teach.selection import Fold, make_folds

_OVERLAP = (
    "There are training rows in the test fold, so the model would be scored on rows that it has "
    "seen. Train only on the rows that the fold does not hold out."
)
_NOT_ONCE_EACH = (
    "Some rows are held out twice, or never. Shuffle once, before the loop, and cut that one order "
    "into `k` parts, left-over rows included."
)
_SWAPPED = "The pairs are the wrong way round. Each is `(training rows, held-out rows)`."
_UNEVEN = "The held-out parts differ in size by more than one row. Share out the left-over rows."
_UNSHUFFLED = (
    "The rows are not shuffled, so a table that is sorted would give lopsided folds. Begin with "
    "`rng.permutation(n_rows)`."
)
_ROWS_THAT_SHOW_A_SHUFFLE = 24  # with fewer, an orderly fold could be chance


def _judge_folds(folds: Any, n_rows: int, k: int, rng: np.random.Generator) -> str | None:
    pairs = [(sorted(train), sorted(held)) for train, held in folds]
    if len(pairs) != k:
        return f"There should be {k} pairs, one for each fold."
    if any(set(train) & set(held) for train, held in pairs):
        return _OVERLAP
    every_row = list(range(n_rows))
    trained_on, held_out = (sorted(row for pair in pairs for row in pair[side]) for side in (0, 1))
    if held_out != every_row:
        return _SWAPPED if trained_on == every_row else _NOT_ONCE_EACH
    if any(sorted(train + held) != every_row for train, held in pairs):
        return "Some rows are on neither side of a fold. Train on all that it does not hold out."
    if np.ptp([len(held) for _, held in pairs]) > 1:
        return _UNEVEN
    orderly = all(len(set(np.diff(held))) == 1 for _, held in pairs)
    return _UNSHUFFLED if orderly and n_rows >= _ROWS_THAT_SHOW_A_SHUFFLE else None


@exercise(
    judge=_judge_folds,
    example=lambda: (10, 3, np.random.default_rng(0)),
    inputs=lambda rng, n: (n + 4, int(rng.integers(3, 6)), np.random.default_rng(n)),
    hints=[
        "Shuffle the row numbers once. Cut them into `k` parts, and hold out each part in turn.",
        "`np.array_split(order, k)` cuts nearly equal parts, and `np.setdiff1d(order, part)` "
        "gives the rows that are not in a part.",
    ],
    reasoning="""
        One shuffle, cut into parts, holds out every row exactly once. Training on all the rest
        wastes nothing, and no row is ever on both sides of the same fold.
    """,
)
def k_folds(n_rows: int, k: int, rng: np.random.Generator) -> list[Fold]:
    """Return `k` pairs of row numbers: (training rows, held-out rows)."""
    order = rng.permutation(n_rows)
    return [(np.setdiff1d(order, part), part) for part in np.array_split(order, k)]


def _four_rows() -> Arguments:
    folds = [(np.array([0, 2]), np.array([1, 3])), (np.array([1, 3]), np.array([0, 2]))]
    X, y = np.array([[1], [2], [3], [8]]), np.array([0, 0, 1, 1])
    return DecisionTreeClassifier(max_depth=1), X, y, folds


def _model_and_folds(rng: np.random.Generator, n: int) -> Arguments:
    y = rng.permutation(n + 10) % 2
    X = (y + rng.normal(size=len(y))).round(2)[:, np.newaxis]
    model = GradientBoostingClassifier(n_estimators=2, learning_rate=1)
    return model, X, y, make_folds(y, 3, stratify=True)


@exercise(
    example=_four_rows,
    inputs=_model_and_folds,
    hints=[
        "Loop with `for train, held in folds`. Both fitting and scoring go inside the loop.",
        "Fit on `X[train], y[train]`, then append `model.score(X[held], y[held])` to a list.",
    ],
    reasoning="""
        `fit` starts afresh each time, so each score comes from a model that has never seen the
        rows on which it is scored.
    """,
    mistakes={
        "The model is fitted on every row, so there are training rows in the test fold. Fit it "
        "inside the loop, on that fold's training rows only.": lambda model, X, y, folds: (
            fold_scores(model, X, y, [(np.arange(len(y)), held) for _, held in folds])
        ),
        "Those are training scores. Score each model on its held-out rows.": (
            lambda model, X, y, folds: fold_scores(model, X, y, [(a, a) for a, _ in folds])
        ),
        "Each model is scored on the whole table, which is mostly its own training rows.": (
            lambda model, X, y, folds: [model.fit(X[a], y[a]).score(X, y) for a, _ in folds]
        ),
    },
)
def fold_scores(model: Any, X: np.ndarray, y: np.ndarray, folds: list[Fold]) -> list[float]:
    """Return the model's held-out score in each fold."""
    scores = []
    for train, held in folds:
        model.fit(X[train], y[train])
        scores.append(model.score(X[held], y[held]))
    return scores


def _score_tables(rng: np.random.Generator, n: int) -> Arguments:
    shape = (2 + n // 6, 3 + n // 12)
    # No score repeats, so no two settings tie.
    return tuple(rng.choice(np.arange(55, 96), shape, replace=False) / 100 for _ in range(2))


@exercise(
    example=lambda: (np.array([[0.9, 0.8], [0.7, 0.8]]), np.array([[0.6, 0.9], [0.7, 0.8]])),
    inputs=_score_tables,
    hints=[
        "In each row, one table does the choosing and the other does the scoring.",
        "Fold `f` chooses the setting `inner[f].argmax()`. Look that column up in `outer[f]`.",
    ],
    reasoning="""
        Each fold's choice is made without its held-out rows, so their score owes nothing to
        lucky picking. The folds may choose different settings: what is scored is the search.
    """,
    mistakes={
        "That is the tuned score: the numbers that chose the winners are also reported. Choose "
        "with `inner`, and report `outer`.": lambda inner, outer: inner.max(axis=1).mean(),
        "The held-out rows choose the setting, so they flatter it. Choose with `inner`.": (
            lambda inner, outer: outer.max(axis=1).mean()
        ),
        "That is the best score of an ordinary grid search, chosen on the rows that score it.": (
            lambda inner, outer: outer.mean(axis=0).max()
        ),
        "One setting is chosen for all folds. But each fold's held-out rows are training rows in "
        "the others, so they had a say. Let each fold choose for itself.": (
            lambda inner, outer: outer[:, inner.mean(axis=0).argmax()].mean()
        ),
    },
)
def nested_score(inner: np.ndarray, outer: np.ndarray) -> float:
    """Return the honest score of a search, from two tables of [fold, setting]."""
    chosen = inner.argmax(axis=1)
    return np.mean([outer[fold, setting] for fold, setting in enumerate(chosen)])
