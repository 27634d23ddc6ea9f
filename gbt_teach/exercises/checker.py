"""Mark a learner's function and, when it is wrong, work out why."""

import copy
import inspect
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.exercises.answers import same, settled, show
from gbt_teach.exercises.attempts import Attempt, attempt, unusable
from gbt_teach.exercises.catalogue import Exercise, Function, before, find
from gbt_teach.exercises.display import Result
from gbt_teach.exercises.inspection import failing_line, functions_in, is_stub, outside_names

# Short of all, because two versions of one mistake may treat a tie or an edge case differently.
SHARE_THAT_NAMES_A_MISTAKE = 0.8


def check(function: Function) -> Result:
    """Try your function on the lesson's example and on fresh inputs, and say what went wrong.

    The function's name picks the exercise. The result has `passed` and `message`.
    """
    if not callable(function):
        advice = (
            "Write `check(residuals)`, with no quotes and no brackets after the name. If you did, "
            "the name has since been given to something else: run your `def` cell again."
        )
        return Result("failed", ("`check` needs the function itself.", advice))
    try:
        exercise = find(getattr(function, "__name__", type(function).__name__))
    except ValueError as error:
        return Result("failed", (str(error),))
    return mark(exercise, function)


def mark(exercise: Exercise, function: Function) -> Result:
    """Check the function as an answer to this exercise, whatever its name."""
    name = exercise.name
    if stubs := _unwritten(exercise, function):
        advice = f'Replace the `...` in {stubs} with your code. Stuck? Try `hint("{name}")`.'
        return Result("not attempted", (f"`{name}`: not attempted yet.", advice))
    headline = f"`{name}` is not right yet."
    if advice := _signature_advice(exercise, function):
        return Result("failed", (headline, advice))

    attempts = [
        attempt(exercise, function, case, settled(exercise.right_answer(copy.deepcopy(case))))
        for case in exercise.cases()
    ]
    if not any(each.wrong for each in attempts):
        tried = f"the lesson's example and {len(attempts) - 1} other inputs"
        return Result("passed", (f"`{name}` is right on {tried}.",))
    if advice := _earlier_exercise_advice(exercise, function):
        return Result("failed", (headline, advice))

    smallest = next(each for each in attempts if each.wrong)
    if known := _known_mistake(exercise, attempts):
        advice, smallest = known
        causes = [advice]
    else:
        causes = [
            _symptom(exercise, function, smallest),
            *_likely_causes(exercise, function, smallest),
        ]
    if attempts[-1].wrong:
        lead_in = "The smallest input that shows it:"
    else:
        lead_in = "It works on the lesson's example, but not on this input:"
    return Result("failed", (headline, *causes, lead_in), _evidence(exercise, function, smallest))


def _unwritten(exercise: Exercise, function: Function) -> str:
    parts = functions_in(function)
    if inspect.isclass(function):
        asked = {part.__name__ for part in functions_in(exercise.solution)} - {"__init__"}
        parts = [part for part in parts if part.__name__ in asked]
    return " and ".join(f"`{part.__name__}`" for part in parts if is_stub(part))


def _signature_advice(exercise: Exercise, function: Function) -> str:
    """Arguments go by position, so other names are fine, but the same names reordered are not."""
    wanted = list(inspect.signature(exercise.solution).parameters)
    advice = f"It will be called as `{exercise.name}({', '.join(wanted)})`. "
    try:
        bound = inspect.signature(function).bind(*wanted).arguments
    except (TypeError, ValueError):
        return advice + "Give it just those parameters."
    if any(name in wanted and name != given for name, given in bound.items()):
        return advice + "Put its parameters in that order."
    return ""


def _borrowing(exercise: Exercise) -> str:
    return f"`from {exercise.solution.__module__} import {exercise.name}`"


def _earlier_exercise_advice(exercise: Exercise, function: Function) -> str:
    used = outside_names(function)
    for earlier in before(exercise):
        theirs = used.get(earlier.name)
        if callable(theirs) and theirs is not earlier.solution and not mark(earlier, theirs):
            return (
                f"It relies on your `{earlier.name}`, which does not pass its own check yet. "
                f"Finish that first, or borrow ours: {_borrowing(earlier)}"
            )
    return ""


def _known_mistake(exercise: Exercise, attempts: list[Attempt]) -> tuple[str, Attempt] | None:
    """The wrong version whose wrong answers are most like these, and the first that they share."""
    best, best_share = None, SHARE_THAT_NAMES_A_MISTAKE
    for message, mistake in exercise.mistakes.items():
        shared, either_wrong = [], 0
        for theirs in attempts:
            known = attempt(exercise, mistake, theirs.arguments, theirs.expected)
            if theirs.error is not None and known.error is not None:
                continue  # two crashes say nothing about the cause
            either_wrong += theirs.wrong or known.wrong
            both_wrong = theirs.complaint and known.complaint
            if both_wrong and _same_answer(exercise, theirs, known):
                shared.append(theirs)
            elif either_wrong - len(shared) > (1 - best_share) * len(attempts):
                shared = []  # too unlike to catch up, so spare the learner the wait
                break
        if shared and len(shared) / either_wrong > best_share:
            best, best_share = (message, shared[0]), len(shared) / either_wrong
    return best


def _same_answer(exercise: Exercise, theirs: Attempt, known: Attempt) -> bool:
    try:
        return same(theirs.answer, known.answer, exercise.tolerance)
    except RecursionError:  # a tree that contains itself
        return False


def _symptom(exercise: Exercise, function: Function, failure: Attempt) -> str:
    if isinstance(failure.error, RecursionError):
        return (
            "It calls itself without end. A recursive function needs a case in which it returns "
            "at once, and every call must come closer to that case."
        )
    if failure.error is not None:
        if failing_line(function, failure.error):
            return "Your code raised an error."
        return unusable(exercise)
    if failure.answer is None and failure.printed and failure.complaint:
        return "It prints, but gives back None. `print` only shows a value: `return` it."
    if failure.edited:
        return (
            f"It changes its argument `{failure.edited}`, which the caller still needs. Build a "
            "new array, or work on a `.copy()`: `+=`, `.sort()` and `a[i] = ...` all edit in place."
        )
    return failure.complaint or ""


def _likely_causes(exercise: Exercise, function: Function, failure: Attempt) -> list[str]:
    causes = []
    if isinstance(failure.error, NameError):
        causes += [
            f"`{each.name}` is from lesson {each.lesson}, and this notebook has not defined it. "
            f"Paste yours into a cell and run it, or borrow ours: {_borrowing(each)}"
            for each in before(exercise)
            if each.name == failure.error.name and each.name in outside_names(exercise.solution)
        ]
    data = np.ndarray | pd.Series | pd.DataFrame | list | tuple | dict | Number
    used = [
        f"`{name}`" for name, value in outside_names(function).items() if isinstance(value, data)
    ]
    if used:
        causes.append(
            f"It reads {' and '.join(used)} from the notebook. The check passes in other data, "
            "so work from the function's own arguments."
        )
    as_floats = tuple(map(_as_floats, failure.arguments))
    had_integers = any(
        new is not old for new, old in zip(as_floats, failure.arguments, strict=True)
    )
    retry = attempt(exercise, function, as_floats, failure.expected)
    if had_integers and not retry.wrong and not exercise.judge:
        causes.append(
            "It works on floats, but this input holds integers, and an integer array drops the "
            "fraction of whatever is stored in it. Make your own arrays with `dtype=float`."
        )
    return causes


def _as_floats(value: Any) -> Any:
    is_integers = isinstance(value, np.ndarray) and value.dtype.kind in "iu"
    return value.astype(float) if is_integers else value


def _evidence(
    exercise: Exercise, function: Function, failure: Attempt
) -> tuple[tuple[str, str], ...]:
    rows = list(zip(exercise.argument_names, map(show, failure.arguments), strict=False))
    if exercise.answer_is:
        rows.append(("compared", exercise.answer_is))
    rows.append(("one right answer" if exercise.judge else "expected", show(failure.expected)))
    if failure.error is None:
        rows.append(("yours", show(failure.answer)))
    else:
        if line := failing_line(function, failure.error):
            rows.append(("your code", line))
        rows.append(("error", f"{type(failure.error).__name__}: {failure.error}"))
    if failure.printed:
        rows.append(("it printed", " | ".join(failure.printed.splitlines())))
    return tuple(rows)
