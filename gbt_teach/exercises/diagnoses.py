"""Say how wrong answers relate to the right ones, for any exercise and with no list of mistakes."""

from collections.abc import Callable, Iterator
from itertools import combinations
from numbers import Real
from typing import Any

import numpy as np

from gbt_teach.exercises.answers import Parts, first_part, part_of, plain, same
from gbt_teach.exercises.attempts import Attempt, attempt
from gbt_teach.exercises.catalogue import Arguments, Exercise, Function

_FEWEST_THAT_SHOW_A_PATTERN = 3


def relation(exercise: Exercise, attempts: list[Attempt]) -> str | None:
    """What all the wrong answers are, in terms of the right ones or of changed arguments."""
    wrong = [each for each in attempts if each.complaint and each.answer is not None]
    if len(wrong) < _FEWEST_THAT_SHOW_A_PATTERN:
        return None

    def of_the_answer(each: Attempt, wanted: Callable[[str], bool]) -> Iterator[str]:
        part = first_part(each.answer, each.expected, exercise.tolerance)
        try:
            yours, right = (
                np.array(plain(part_of(whole, part))).astype(float, casting="safe")
                for whole in (each.answer, each.expected)
            )
        except (TypeError, ValueError, LookupError):
            return
        given = dict(zip(exercise.argument_names, each.arguments, strict=False))
        for words, value in _relatives(yours, right, given):
            if wanted(words) and same(yours, value, exercise.tolerance):
                yield words

    def of_the_arguments(each: Attempt, wanted: Callable[[str], bool]) -> Iterator[str]:
        for words, changed in _changes(exercise.argument_names, each.arguments):
            if wanted(words):
                ours = attempt(exercise, exercise.solution, changed, None)
                if ours.error is None and same(each.answer, ours.answer, exercise.tolerance):
                    yield words

    # Any wrong yes or no is the opposite of the right one, which says nothing unless all are.
    by_default = isinstance(wrong[0].expected, bool) and len(wrong) < len(attempts)
    if not by_default and (words := _true_of_all(of_the_answer, wrong)):
        if isinstance(wrong[0].answer, Parts):
            return f"There, yours is {words}."
        where = "What you give" if len(wrong) > len(attempts) / 2 else "Where it is wrong, yours"
        return f"{where} is {words}."
    if words := _true_of_all(of_the_arguments, [each for each in attempts if not each.error]):
        return f"Your answer would be right {words}."
    return None


def _true_of_all(truths: Callable[..., Iterator[str]], attempts: list[Attempt]) -> str | None:
    with np.errstate(all="ignore"):
        shared = list(truths(attempts[-1], lambda words: True))
        for each in attempts[:-1]:
            shared = shared and list(truths(each, shared.__contains__))
    return shared[0] if shared else None


def _relatives(yours: np.ndarray, right: np.ndarray, given: dict) -> Iterator[tuple[str, Any]]:
    """What the right answer is often mistaken for, likeliest first."""
    if right.size == 0 or np.isnan(right).any():
        return
    yield "the right answer with its sign flipped", -right
    yield "the right answer with its signs dropped", abs(right)
    yield "the opposite of the right answer: 1 minus it, or True for False", 1 - right
    yield "the right answer upside down: 1 divided by it", 1 / right
    yield "the square of the right answer", right**2
    yield "the square root of the right answer", np.sqrt(right)
    yield "the right answer before its logarithm is taken", np.exp(right)
    yield "the right answer with its fraction cut off, as by `//`", np.floor(right)
    yield "the right answer with its fraction cut off, as by `int`", np.trunc(right)
    for digits in range(5):
        yield "the right answer, rounded. Keep all the digits", right.round(digits)
    for name, value in given.items():
        if isinstance(value, np.ndarray) and value.ndim:
            rows = f"the number of rows in `{name}`"
            yield (
                f"the right answer times {rows}, like a sum in place of a mean",
                right * len(value),
            )
            yield f"the right answer over {rows}, like a mean in place of a sum", right / len(value)
        is_numbers = isinstance(value, Real | np.ndarray) and np.asarray(value).dtype.kind in "iuf"
        if is_numbers and np.shape(value) in ((), right.shape):
            yield f"just `{name}`, as it was given", value + 0 * right
            yield f"short of the right answer by exactly `{name}`", right - value
            yield f"above the right answer by exactly `{name}`", right + value
            yield f"the right answer times `{name}`", right * value
            yield f"the right answer divided by `{name}`", right / value
    if right.ndim:
        yield "the right answer in reverse order", right[::-1]
        yield "the right answer with its rows and columns exchanged", right.T
        yield "one short: the right answer without its first entry", right[1:]
        yield "one short: the right answer without its last entry", right[:-1]
        yield "only the first entry of the right answer", right[0]
        yield "only the last entry of the right answer", right[-1]
        for summary in ("sum", "mean", "max", "min"):
            yield f"the {summary} of the right values. Return them all", getattr(right, summary)()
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


def _changes(names: list[str], arguments: Arguments) -> Iterator[tuple[str, Arguments]]:
    """The arguments, as they are often misread."""
    given = dict(zip(names, arguments, strict=False))
    changes: list[tuple[str, dict]] = []
    for name, value in given.items():
        others: dict[str, Any] = {}
        if isinstance(value, np.ndarray) and value.dtype.kind in "iuf":
            others = {"all 1s": np.ones_like(value), "of the opposite sign": -value}
            others["sorted on its own, so that its rows no longer match"] = np.sort(value, axis=0)
        elif isinstance(value, Real):
            others = {"0": 0, "1": 1, "larger by 1": value + 1, "smaller by 1": value - 1}
        changes += [(f"if `{name}` were {words}", {name: new}) for words, new in others.items()]
    for a, b in combinations(given, 2):
        if type(given[a]) is type(given[b]):
            changes.append((f"if `{a}` and `{b}` changed places", {a: given[b], b: given[a]}))
    return ((words, tuple((given | change).values())) for words, change in changes)


def ignored(exercise: Exercise, function: Function, attempts: list[Attempt]) -> str | None:
    """Name the arguments that change the right answer, and never the learner's."""

    def changes(work: Function, each: Attempt, before: Any, arguments: Arguments) -> bool | None:
        after = attempt(exercise, work, arguments, None)
        return None if after.error else not same(after.answer, before, exercise.tolerance)

    if any(each.error or each.answer is None for each in attempts):
        return None
    names = []
    for place, name in enumerate(exercise.argument_names):
        # Each input borrows this one argument from another input of its size.
        mixed = [
            (each, (*each.arguments[:place], other.arguments[place], *each.arguments[place + 1 :]))
            for each, other in zip(attempts[1:], attempts[2:], strict=False)
            if _size(each.arguments[place]) == _size(other.arguments[place])
        ]
        if all(changes(function, a, a.answer, new) is False for a, new in mixed) and any(
            changes(exercise.solution, a, a.expected, new) for a, new in mixed
        ):
            names.append(f"`{name}`")
    if not names:
        return None
    return f"Changing {' or '.join(names)} makes no difference to your answer, but it should."


def _size(value: Any) -> Any:
    return getattr(value, "shape", len(value) if isinstance(value, list) else ())
