"""Run a function on one input, and record all that happened."""

import builtins
import contextlib
import copy
import ctypes
import inspect
import io
import threading
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import pandas as pd

from gbt_teach.exercises.answers import difference, plain, settled
from gbt_teach.exercises.catalogue import Arguments, Exercise, Function

SECONDS_FOR_A_CALL = 5
_MOST_PRINTED = 2000
_EDITABLE = np.ndarray | pd.Series | pd.DataFrame | list | dict


class Stopped(Exception):
    """The learner's code may not go on. The message is advice for the learner."""


class _Overtime(BaseException):
    """Not an `Exception`, so that the learner's own `except Exception` cannot swallow it."""


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: _MOST_PRINTED - self.tell()])
        return len(text)


def _no_input(*prompt: Any) -> NoReturn:
    raise Stopped("It asks for `input()`. All that it needs arrives in its arguments: use those.")


class _Watchdog:
    """One thread times all calls, since starting a thread can take longer than a call does."""

    def __init__(self) -> None:
        self.deadlines: set[tuple[int, float]] = set()
        self.lock, self.thread = threading.Lock(), threading.Thread()

    @contextlib.contextmanager
    def timing(self, seconds: float) -> Iterator[None]:
        deadline = threading.get_ident(), time.monotonic() + seconds
        with self.lock:
            self.deadlines.add(deadline)
            if not self.thread.is_alive():
                self.thread = threading.Thread(target=self._watch, daemon=True)
                self.thread.start()
        try:
            yield
        finally:
            self.deadlines.discard(deadline)

    def _watch(self) -> None:
        while True:
            time.sleep(0.2)
            with self.lock:
                if not self.deadlines:
                    self.thread = threading.Thread()
                    return
                for thread, deadline in self.deadlines.copy():
                    if time.monotonic() > deadline:
                        self.deadlines.discard((thread, deadline))
                        # Unlike a signal, this works on Windows and in any thread.
                        target = ctypes.c_ulong(thread), ctypes.py_object(_Overtime)
                        ctypes.pythonapi.PyThreadState_SetAsyncExc(*target)


_WATCHDOG = _Watchdog()


@contextlib.contextmanager
def guarded(seconds: float | None = None) -> Iterator[io.StringIO]:
    """Run a learner's code quietly. An endless loop, `input()` and `sys.exit()` raise `Stopped`."""
    seconds = seconds or SECONDS_FOR_A_CALL
    real_input, builtins.input = builtins.input, _no_input
    try:
        # Dozens of calls would flood the notebook with the learner's prints and NumPy's warnings.
        with contextlib.redirect_stdout(_Printed()) as printed, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with _WATCHDOG.timing(seconds):
                yield printed
    except _Overtime as error:
        advice = f"It was still running after {seconds:g} seconds. Look for a loop that never ends."
        raise Stopped(advice).with_traceback(error.__traceback__) from None
    except SystemExit as error:
        advice = "It calls `sys.exit()`, which ends the program. To leave a function, `return`."
        raise Stopped(advice).with_traceback(error.__traceback__) from None
    finally:
        builtins.input = real_input


@dataclass(eq=False)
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
    try:
        with guarded() as printed:
            result.answer = settled(exercise.answer(function, copies))
    except Exception as error:
        result.error = error
    else:
        result.complaint = _complaint(exercise, result)
    result.printed = printed.getvalue()
    for name, before, after in zip(exercise.argument_names, arguments, copies, strict=False):
        if isinstance(before, _EDITABLE) and _data(before) != _data(after):
            result.edited = name
        is_random = isinstance(before, np.random.Generator) and result.answer is not None
        if is_random and before.bit_generator.state == after.bit_generator.state:
            result.complaint = (
                f"It never draws from `{name}`. Take all its chances from that generator, so that "
                "each call gives a new draw and the caller's seed repeats them all."
            )
    return result


def unusable(exercise: Exercise) -> str:
    task = " ".join((inspect.getdoc(exercise.solution) or "").split())
    return f"What your code gives back is missing, or is not in the form asked for. {task}"


def _data(value: Any) -> str:
    """The numbers and text in a value. Other objects, such as models, count by their type."""
    if isinstance(value, np.ndarray | pd.Series | pd.DataFrame):
        return repr(plain(value))
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_data, value))}]"
    return (
        repr(value) if isinstance(value, int | float | str | np.generic) else type(value).__name__
    )


def _complaint(exercise: Exercise, result: Attempt) -> str | None:
    if result.answer is None and result.expected is not None:
        return "Your function gave back None. Does every way through it `return` an answer?"
    try:
        if exercise.judge:
            return exercise.judge(result.answer, *copy.deepcopy(result.arguments))
        return difference(result.answer, result.expected, exercise.tolerance)
    except Exception:  # a judge is written for well-formed answers
        return unusable(exercise)
