"""Turn the inner loops into machine code with numba, and keep the result for next time.

Set ``NUMBA_DISABLE_JIT=1`` before importing, and the same loops run as plain Python.
"""

import pickle
import zlib
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeVar

import numba
import numpy as np
from numba.extending import register_jitable

from gbt_teach.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])
Rest = ParamSpec("Rest")
Result = TypeVar("Result")

WAIT = "Compiling the tree code. This takes about half a minute; the result is kept for next time."

# numba notices an edit to a function's own file, but not to the functions that it calls. It does
# keep code apart by the types of the arguments, so one of those types is named after the source.
_source = b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py"))))
EDITION = np.zeros(1, [(f"source_{zlib.crc32(_source)}", bool)])


def compiled(function: Callable[Concatenate[Any, Rest], Result]) -> Callable[Rest, Result]:
    """Compile on the first call, and pass `EDITION` first. Other threads can run during a call."""
    compile_it = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        dispatcher = compile_it(cache=True)
    except RuntimeError:  # there is no folder that it may write to
        dispatcher = compile_it()
    ready = numba.config.DISABLE_JIT

    def call(*arguments: Rest.args, **none: Rest.kwargs) -> Result:
        nonlocal ready
        with nullcontext() if ready else notice(WAIT):
            try:
                result = dispatcher(EDITION, *arguments)
            except (EOFError, pickle.UnpicklingError):  # the saved code was cut short
                dispatcher.recompile()  # which discards it
                result = dispatcher(EDITION, *arguments)
        ready = True
        return result

    return call


def apart(function: Function, parallel: bool = False) -> Function:
    """Compile a large function once, for all the compiled functions that call it."""
    return numba.njit(function, error_model="numpy", parallel=parallel)


def pasted(function: Function) -> Function:
    """Paste into its callers uncompiled. Each compiled layer would optimise all below it again."""
    return numba.njit(function, inline="always")


def inlined(function: Function, **options: Any) -> Function:
    """Compile into the compiled functions that call it; from Python it stays plain Python."""
    return register_jitable(error_model="numpy", forceinline=True, **options)(function)


def in_any_order(function: Function) -> Function:
    """Like `inlined`, for a sum or a maximum that may be taken several numbers at a time."""
    return inlined(function, fastmath={"reassoc", "nnan", "nsz"})
