"""Too many trees: the held-out curve, early stopping, and subsampling."""

from typing import Any

import numpy as np

from gbt_teach.exercises.catalogue import Arguments, exercise


def _small_model(rng: np.random.Generator, n: int) -> Arguments:
    outputs = list(rng.integers(-8, 9, (2 + n // 8, n)).astype(float))
    return rng.integers(5, 20, n), float(rng.integers(8, 16)), outputs, 0.5 if n % 2 else 0.1


def _misses(y: np.ndarray, start: float, outputs: list[np.ndarray], rate: float) -> np.ndarray:
    """Each row's residual after 0, 1, 2, ... trees."""
    return y - start - rate * np.cumsum([np.zeros(len(y)), *outputs], axis=0)


@exercise(
    example=lambda: (np.array([12, 8]), 10, [np.array([2, -2]), np.array([2, 0])], 0.5),
    inputs=_small_model,
    hints=[
        "Keep one array of predictions. Measure it before the loop, and again after each tree.",
        "Each tree adds `learning_rate * output`. The error is `np.mean((y - prediction) ** 2)`.",
    ],
    reasoning="""
        The model with three trees is the model with two, plus one step. So one pass through the
        trees scores every smaller model too, and choosing the number of trees needs no refitting.
    """,
    mistakes={
        "You squared the mean residual, in which misses cancel. Square first, then average.": (
            lambda *arguments: _misses(*arguments).mean(axis=1) ** 2
        ),
    },
)
def error_by_round(
    y: np.ndarray, start: float, tree_outputs: list[np.ndarray], learning_rate: float
) -> list[float]:
    """Return the mean squared error after 0, 1, 2, ... trees."""
    prediction = np.full(len(y), start)
    errors = [np.mean((y - prediction) ** 2)]
    for output in tree_outputs:
        prediction = prediction + learning_rate * output
        errors.append(np.mean((y - prediction) ** 2))
    return errors


def _bumpy_curve(rng: np.random.Generator, n: int) -> Arguments:
    changes = rng.choice([-5, -3, -1, 0, 1, 2], n + 4)
    return (100 + np.cumsum(changes)).tolist(), int(rng.integers(2, 4))


def _last_round_seen(errors: list[float], patience: int) -> int:
    return min(rounds_to_keep(errors, patience) + patience, len(errors) - 1)


def _never_resetting(errors: list[float], patience: int) -> int:
    failures = np.cumsum(np.diff(np.minimum.accumulate(errors)) == 0)
    return int(np.argmin(errors[: np.searchsorted(failures, patience) + 2]))


@exercise(
    example=lambda: ([9, 6, 4, 5, 3, 4, 5, 2], 2),
    inputs=_bumpy_curve,
    hints=[
        "Walk through the rounds in order, and remember the number of the best one so far.",
        "At each round, first see whether it beats the best. Then stop if "
        "`number - best >= patience`. However the loop ends, return `best`.",
    ],
    reasoning="""
        Only the best round needs remembering: the wait is the distance from it to the current
        round, so a new best restarts the wait by itself. The trees grown while waiting did not
        help, and are thrown away.
    """,
    mistakes={
        "That is the round at which you stop. Keep the best round, which came earlier.": (
            _last_round_seen
        ),
        "That is the lowest error of the whole list. Once patience runs out, the later trees are "
        "never grown, so you cannot look at them.": lambda errors, patience: np.argmin(errors),
        "That is the error itself. Return the number of its round.": (
            lambda errors, patience: errors[rounds_to_keep(errors, patience)]
        ),
        "The wait never restarts. A new lowest error sets the count back to 0.": _never_resetting,
    },
)
def rounds_to_keep(errors: list[float], patience: int) -> int:
    """Return how many trees early stopping keeps."""
    best = 0
    for number, error in enumerate(errors):
        if error < errors[best]:
            best = number
        if number - best >= patience:
            break
    return best


_ALWAYS_THE_SAME = "Every round gets the same rows. Each of the `n_rows` rows needs its chance."
_ROUNDS_DRAWN = 20


def _judge_samples(samples: Any, n_rows: int, share: float, rng: np.random.Generator) -> str | None:
    samples = [list(rows) for rows in samples]
    if any(len(rows) != int(share * n_rows) for rows in samples):
        return "The sample is the wrong size. It should hold `int(share * n_rows)` rows."
    if not set().union(*samples) <= set(range(n_rows)):
        return "Return row numbers, from 0 to `n_rows - 1`."
    if any(len(set(rows)) < len(rows) for rows in samples):
        return "A row is drawn twice. Subsampling draws without replacement: pass `replace=False`."
    return _ALWAYS_THE_SAME if len(set(map(frozenset, samples))) == 1 else None


@exercise(
    use=lambda draw, n_rows, share, rng: [draw(n_rows, share, rng) for _ in range(_ROUNDS_DRAWN)],
    answer_is=f"the rows drawn in each of {_ROUNDS_DRAWN} rounds",
    judge=_judge_samples,
    example=lambda: (10, 0.5, np.random.default_rng(0)),
    inputs=lambda rng, n: (4 * n, float(rng.choice([0.25, 0.75])), np.random.default_rng(n)),
    hints=[
        "Think of shuffling a pack of row numbers and taking some off the top.",
        "`rng.permutation(n_rows)` is the shuffled pack. Slice it.",
    ],
    reasoning="""
        A shuffle holds each row once, so any slice of it is a fair sample with no repeats. The
        generator moves on with each call, which gives every tree different rows.
    """,
)
def draw_rows(n_rows: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """Return the numbers of the rows that one tree may see."""
    return rng.permutation(n_rows)[: int(share * n_rows)]
