"""Look at a learner's code without running it. Bytecode is read, as the source may be gone."""

import dis
import inspect
import re
import traceback
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from gbt_teach.exercises.catalogue import Function


def functions_in(work: Any) -> list[FunctionType]:
    """The function itself, or the methods of a class."""
    parts = vars(work).values() if inspect.isclass(work) else [work]
    return [part for part in map(inspect.unwrap, parts) if inspect.isfunction(part)]


def is_stub(function: FunctionType) -> bool:
    """Whether the body is no more than a docstring and `...`, `pass` or nbgrader's `raise`."""
    if function.__code__.co_names == ("NotImplementedError",):
        return True
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or (step.opname in ("LOAD_CONST", "RETURN_CONST") and step.argval in (None, ...))
        for step in dis.get_instructions(function)
    )


def unused_parameters(work: Function) -> list[str]:
    """The parameters that the function never mentions, leaving out any that have a default."""
    if not inspect.isfunction(work):
        return []
    code = work.__code__
    mentioned = {*code.co_cellvars}
    for step in dis.get_instructions(code):
        if "LOAD_FAST" in step.opname:  # from Python 3.13, one instruction can hold two names
            mentioned |= {step.argval} if isinstance(step.argval, str) else {*step.argval}
    needed = code.co_varnames[: code.co_argcount - len(work.__defaults__ or ())]
    return [name for name in needed if name not in mentioned]


def outside_names(work: Function) -> dict[str, Any]:
    """What the code takes from its notebook, directly or through the learner's own helpers."""
    found: dict[str, Any] = {}
    waiting = functions_in(work)
    while waiting:
        function = waiting.pop()
        notebook = function.__globals__
        for name in _global_names(function.__code__):
            if name in notebook and name not in found:
                found[name] = notebook[name]
                if inspect.isfunction(found[name]) and found[name].__globals__ is notebook:
                    waiting.append(found[name])
    return found


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname == "LOAD_GLOBAL":
            yield step.argval
        elif isinstance(step.argval, CodeType):  # a comprehension or an inner function
            yield from _global_names(step.argval)


def failing_line(work: Function, error: BaseException) -> tuple[str, dict[str, Any]] | None:
    """The last of the learner's own lines on the way to the error, and its variables' values."""
    notebooks = [function.__globals__ for function in functions_in(work)]
    theirs = [
        (frame, number)
        for frame, number in traceback.walk_tb(error.__traceback__)
        if any(frame.f_globals is notebook for notebook in notebooks)
    ]
    if not theirs:
        return None
    last, known = traceback.StackSummary.extract(iter(theirs[-1:]))[0], theirs[-1][0].f_locals
    variables = {name: known[name] for name in re.findall(r"\w+", last.line or "") if name in known}
    return f"line {last.lineno}: {last.line}".removesuffix(": "), variables
