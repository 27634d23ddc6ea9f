"""Say how wrong answers relate to the right ones: by a sign, a factor, an offset or an order."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from gbt_teach.exercises.answers import Parts, first_part, plain, same
from gbt_teach.exercises.attempts import Attempt
from gbt_teach.exercises.catalogue import Exercise

_FEWEST_THAT_SHOW_A_PATTERN = 3


def relation(exercise: Exercise, attempts: list[Attempt]) -> str | None:
    """What all the wrong answers are, in terms of the right ones."""
    wrong = [each for each in attempts if each.complaint and each.answer is not None]
    if len(wrong) < _FEWEST_THAT_SHOW_A_PATTERN or exercise.is_random:
        return None
    if isinstance(wrong[0].expected, bool) and len(wrong) < len(attempts):
        return None  # any wrong yes or no is the opposite of the right one
    with np.errstate(all="ignore"):
        truths = [list(_truths(exercise, each)) for each in wrong]
    words = next((words for words in truths[0] if all(words in each for each in truths)), None)
    if isinstance(wrong[0].answer, Parts):
        return words and f"There, yours is {words}."
    where = "What you give" if len(wrong) == len(attempts) else "Where it is wrong, yours"
    return words and f"{where} is {words}."


def _truths(exercise: Exercise, case: Attempt) -> Iterator[str]:
    part = first_part(case.answer, case.expected, exercise.tolerance)
    try:
        yours, right = (
            np.array(plain(whole if part is None else whole[part])).astype(float, casting="safe")
            for whole in (case.answer, case.expected)
        )
    except (TypeError, ValueError, LookupError):
        return
    given = dict(zip(exercise.argument_names, case.arguments, strict=False))
    for words, value in _relatives(yours, right, given):
        if same(yours, value, exercise.tolerance):
            yield words


def _relatives(yours: np.ndarray, right: np.ndarray, given: dict) -> Iterator[tuple[str, Any]]:
    """What the right answer is often mistaken for, likeliest first."""
    if right.size == 0 or np.isnan(right).any():
        return
    yield "the right answer with its sign flipped", -right
    yield "the opposite of the right answer: 1 minus it, or True for False", 1 - right
    yield "the right answer with its fraction cut off", np.trunc(right)
    for digits in range(5):
        yield "the right answer, rounded. Keep all the digits", right.round(digits)
    for name, value in given.items():
        if isinstance(value, np.ndarray) and value.ndim:
            rows, n = f"the number of rows in `{name}`", len(value)
            yield f"the right answer times {rows}, like a sum in place of a mean", right * n
            yield f"the right answer over {rows}, like a mean in place of a sum", right / n
    if right.ndim:
        yield "the right answer in reverse order", right[::-1]
        yield "one short: the right answer without its first entry", right[1:]
        yield "one short: the right answer without its last entry", right[:-1]
        yield "only the first entry of the right answer", right[0]
        yield "only the last entry of the right answer", right[-1]
    if right.ndim and yours.ndim == right.ndim and yours.shape[1:] == right.shape[1:]:
        yield "the right answer with one entry too many at the end", [*right, *yours[-1:]]
        yield "the right answer with one entry too many at the start", [*yours[:1], *right]
    if yours.shape == right.shape and np.isfinite(yours).all():
        if same(np.sort(yours, axis=None), np.sort(right, axis=None), 1e-6):
            yield "the right values in the wrong order", yours
        factor, offset = (yours * right).sum() / (right**2).sum(), (yours - right).mean()
        if factor:
            yield f"{factor:.4g} times the right answer", right * factor
        yield f"too {'high' if offset > 0 else 'low'} by {abs(offset):.4g}", right + offset
