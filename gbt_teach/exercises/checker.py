"""Mark a learner's function and, when it is wrong, work out why."""

import contextlib
import inspect
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.exercises.answers import DIFFERS, Parts, same, show
from gbt_teach.exercises.attempts import Attempt, Stopped, attempt, unusable
from gbt_teach.exercises.catalogue import Exercise, Function, before, find
from gbt_teach.exercises.display import Result
from gbt_teach.exercises.inspection import (
    failing_line,
    functions_in,
    is_stub,
    outside_names,
    unused_parameters,
)
from gbt_teach.exercises.isolation import isolated
from gbt_teach.exercises.mending import Mend, mend
from gbt_teach.exercises.parting import parting
from gbt_teach.exercises.relations import relation
from gbt_teach.exercises.rewriting import Code

Explained = tuple[list[str], Attempt]  # paragraphs, and the input that they speak of

SECONDS_FOR_A_SEARCH, _SECONDS_FOR_A_TRACE = 2.0, 2.0

_EDITED = (
    "It changes its argument `{}`, which the caller still needs. Build a new array, or work on a "
    "`.copy()`: `+=`, `.sort()` and `a[i] = ...` all edit in place."
)


def check(function: Function) -> Result:
    """Try your `function` on the lesson's example and on fresh inputs, and say what went wrong.

    The function's name picks the exercise. The result has `passed` and `message`.
    """
    if not callable(function):
        advice = (
            "Write `check(residuals)`, with no quotes and no brackets after the name. If you did, "
            "the name has since been given to something else: run your `def` cell again."
        )
        return Result("failed", ("`check` needs the function itself.", advice)).shown()
    try:
        exercise = find(getattr(function, "__name__", type(function).__name__))
    except ValueError as error:
        return Result("failed", (str(error),)).shown()
    return mark(exercise, function).shown()


def mark(exercise: Exercise, function: Function, explain: bool = True) -> Result:
    """Check the function as an answer to this exercise, and say why it fails if `explain`."""
    name = exercise.name
    if stubs := _unwritten(exercise, function):
        advice = f'Replace the `...` in {stubs} with your code. Stuck? Try `hint("{name}")`.'
        return Result("not attempted", (f"`{name}`: not attempted yet.", advice))
    headline = f"`{name}` is not right yet."
    if advice := _signature_advice(exercise, function):
        return Result("failed", (headline, advice))

    attempts = []
    for arguments, expected in exercise.cases:
        attempts.append(latest := attempt(exercise, function, arguments, expected))
        if latest.wrong and not explain:
            return Result("failed", (headline,), _evidence(exercise, function, latest))
        if isinstance(latest.error, Stopped | RecursionError):
            break  # every further input could take as long
    if not any(each.wrong for each in attempts):
        tried = f"the lesson's example and {len(attempts) - 1} other inputs"
        return Result("passed", (f"`{name}` is right on {tried}.",))
    if advice := _earlier_exercise_advice(exercise, function):
        return Result("failed", (headline, advice))

    causes, failure = _known_mistake(exercise, attempts) or _causes(exercise, function, attempts)
    if failure is attempts[0]:
        lead_in = "On the lesson's example:"
    elif attempts[0].wrong:
        lead_in = "A small input that shows it:"
    else:
        lead_in = "It works on the lesson's example, but not on this input:"
    return Result("failed", (headline, *causes, lead_in), _evidence(exercise, function, failure))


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


def _earlier_exercise_advice(exercise: Exercise, function: Function) -> str:
    used = outside_names(function)
    for earlier in before(exercise):
        theirs = used.get(earlier.name)
        if callable(theirs) and theirs is not earlier.solution and not mark(earlier, theirs, False):
            return (
                f"It relies on your `{earlier.name}`, which does not pass its own check yet. "
                "Finish that first, or borrow ours: "
                f"`from {earlier.solution.__module__} import {earlier.name}`"
            )
    return ""


def _known_mistake(exercise: Exercise, attempts: list[Attempt]) -> Explained | None:
    """The listed wrong version that gives just the same answers, wherever both give one."""
    for message, mistake in exercise.mistakes.items():
        pairs = [(a, attempt(exercise, mistake, a.arguments, a.expected)) for a in attempts]
        wrong = [
            (a, b) for a, b in pairs if (a.complaint or b.complaint) and not (a.error or b.error)
        ]
        with contextlib.suppress(RecursionError):  # a tree that contains itself
            if wrong and all(same(a.answer, b.answer, exercise.tolerance) for a, b in wrong):
                return [message], wrong[0][0]
    return None


def _causes(exercise: Exercise, function: Function, attempts: list[Attempt]) -> Explained:
    """What is seen, then what can be proved about it, and guesses only if no edit passes."""
    failure = next(each for each in attempts if each.wrong)
    if isinstance(failure.error, Stopped):
        return [str(failure.error)], failure
    causes = _likely_causes(exercise, function, failure)
    related = None if causes else relation(exercise, attempts)
    # There may be no source to read, or code that cannot be rewritten. The verdict stands anyway.
    with contextlib.suppress(Exception):
        trusted, ours = {each.name for each in before(exercise)}, Code(exercise.solution)
        code = Code(function, trusted, wanted={"np", *ours.notebook})
        untried = [Attempt(*case) for case in exercise.cases[len(attempts) :]]
        is_traceable = not (causes or failure.error or exercise.is_random)
        search = exercise, code, ours, attempts + untried, SECONDS_FOR_A_SEARCH
        mended = isolated(SECONDS_FOR_A_SEARCH + 1, mend, *search) or Mend()
        causes += [mended.words] if mended.words else []
        if is_traceable and not mended.passes:
            parted = isolated(_SECONDS_FOR_A_TRACE, parting, exercise, code, ours, attempts)
            if parted and not (mended.where and mended.where in parted[0]):
                causes, failure = [parted[0], *causes], attempts[parted[1]]
    if related:
        causes.insert(0, related)
    if unused := unused_parameters(function):
        causes.append(f"It never uses {' or '.join(f'`{name}`' for name in unused)}.")
    symptom = _symptom(exercise, function, failure)
    return causes if causes and symptom == DIFFERS else [symptom, *causes], failure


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
        return _EDITED.format(failure.edited)
    return failure.complaint or ""


def _likely_causes(exercise: Exercise, function: Function, failure: Attempt) -> list[str]:
    causes = []
    if isinstance(failure.error, NameError):
        causes += [
            f"`{each.name}` is from lesson {each.lesson}, and this notebook has not defined it. "
            f'Run `{each.name} = yours_or_ours("{each.name}")`, after '
            "`from gbt_teach import yours_or_ours`."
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
    if had_integers and retry.edited and not failure.edited:
        causes.append(_EDITED.format(retry.edited))
    elif had_integers and not (retry.error or retry.complaint or failure.edited or exercise.judge):
        causes.append(
            "It works on floats, but this input holds integers, and an integer array cannot keep "
            "a fraction. Make your own arrays with `dtype=float`."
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
    if not isinstance(failure.expected, Parts):
        rows.append(("one right answer" if exercise.judge else "expected", show(failure.expected)))
        rows += [("yours", show(failure.answer))] if failure.error is None else []
    if failure.error is not None:
        if where := failing_line(function, failure.error):
            rows.append(("your code", where[0]))
            there = [(name, show(value)) for name, value in where[1].items()]
            rows += [(f"there, {name}", text) for name, text in there if (name, text) not in rows]
        if not isinstance(failure.error, Stopped):
            rows.append(("error", f"{type(failure.error).__name__}: {failure.error}"))
    if failure.printed:
        rows.append(("it printed", " | ".join(failure.printed.splitlines()[:12])))
    return tuple(rows)
