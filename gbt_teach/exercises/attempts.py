"""Run a function on one input, and record all that happened."""

import contextlib
import copy
import inspect
import io
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.exercises.answers import form, plain, same, settled
from gbt_teach.exercises.catalogue import Arguments, Exercise, Function

_EDITABLE = np.ndarray | pd.Series | pd.DataFrame | list | dict


@dataclass
class Attempt:
    arguments: Arguments
    expected: Any
    answer: Any = None
    error: Exception | None = None
    printed: str = ""
    edited: str | None = None  # the name of an argument that the function changed
    complaint: str | None = None  # what is wrong with the answer

    @property
    def wrong(self) -> bool:
        return bool(self.error is not None or self.edited or self.complaint)


def attempt(exercise: Exercise, function: Function, arguments: Arguments, expected: Any) -> Attempt:
    """Call the function on a copy of the arguments, and mark its answer."""
    result, copies = Attempt(arguments, expected), copy.deepcopy(arguments)
    # Dozens of calls would flood the notebook with the learner's prints and NumPy's warnings.
    with contextlib.redirect_stdout(io.StringIO()) as printed, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            result.answer = settled(exercise.answer(function, copies))
        except Exception as error:
            result.error = error
        else:
            result.complaint = _complaint(exercise, result)
    result.printed = printed.getvalue()
    for name, before, after in zip(exercise.argument_names, arguments, copies, strict=False):
        if isinstance(before, _EDITABLE) and _data(before) != _data(after):
            result.edited = name
    return result


def unusable(exercise: Exercise) -> str:
    task = " ".join((inspect.getdoc(exercise.solution) or "").split())
    return f"What your code gives back is missing, or is not in the form asked for. {task}"


def _data(value: Any) -> str:
    """The numbers and text in a value. Other objects, such as models, count by their type."""
    if isinstance(value, _EDITABLE | tuple):
        value = plain(value)
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list):
        return f"[{','.join(map(_data, value))}]"
    return repr(value) if isinstance(value, int | float | str) else type(value).__name__


def _complaint(exercise: Exercise, result: Attempt) -> str | None:
    if result.answer is None and result.expected is not None:
        if exercise.use is None:
            return "Your function gave back None. Every way through it needs to end in `return`."
        return unusable(exercise)
    try:
        if exercise.judge:
            return exercise.judge(result.answer, *copy.deepcopy(result.arguments))
        if same(result.answer, result.expected, exercise.tolerance):
            return None
        if form(result.answer) != form(result.expected):
            return f"The answer should be {form(result.expected)}, not {form(result.answer)}."
    except Exception:  # a judge is written for well-formed answers
        return unusable(exercise)
    return "Your answer differs from the expected one."
