"""Decide whether an answer earns its mark: it must be right, and the learner's own."""

import contextlib
import io
import sys
from types import FrameType
from typing import Any
from unittest import mock

from gbt_teach.exercises.attempts import guarded
from gbt_teach.exercises.catalogue import Exercise, Function, exercises, find, own_exercises
from gbt_teach.exercises.checker import mark
from gbt_teach.exercises.display import Result
from gbt_teach.exercises.inspection import functions_in


def grade(name: str, function: Function) -> None:
    """Raise an AssertionError that says why, unless `function` answers the exercise `name`.

    This is the test of an nbgrader cell. An answer that fails is tried again on the worked
    solutions of the lesson's other exercises, so that one slip costs one mark.
    """
    exercise = find(name)
    every = [*exercises(), *own_exercises()]
    others = [each for each in every if each.lesson == exercise.lesson and each.name != name]
    notebook = next((each.__globals__ for each in functions_in(function)), {})
    with contextlib.redirect_stderr(io.StringIO()):  # nbgrader takes any text there for a failure
        result = mark_own_work(exercise, function)
        if not result.passed:
            with mock.patch.dict(notebook, {each.name: each.solution for each in others}):
                result = mark_own_work(exercise, function)
    if not result.passed:
        raise AssertionError(result.message)


def mark_own_work(exercise: Exercise, function: Function) -> Result:
    """Like `mark`, but an answer that is the worked solution, or calls it, fails."""
    result = mark(exercise, function)
    if result.passed and calls_the_solution(exercise, function):
        cause = "It hands the work to the course's own code. Write the steps yourself."
        return Result("failed", (f"`{exercise.name}` is not yours yet.", cause))
    return result


def calls_the_solution(exercise: Exercise, function: Function) -> bool:
    """Watch a call, since the solution can be reached under any name."""
    solution = [part.__code__ for part in functions_in(exercise.solution)]
    example, calls = exercise.example(), []

    def watch(frame: FrameType, event: str, argument: Any) -> None:
        in_package = frame.f_globals.get("__name__", "").startswith("gbt_teach.")
        is_namesake = in_package and frame.f_code.co_qualname == exercise.name
        if is_namesake or any(frame.f_code is code for code in solution):
            calls.append(frame.f_code)

    previous = sys.getprofile()
    with guarded(seconds=60):  # It has passed in time, but watching slows it.
        sys.setprofile(watch)
        try:
            exercise.answer(function, example)
        finally:
            sys.setprofile(previous)
    return bool(calls)
