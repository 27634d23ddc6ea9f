"""Turn the inner loops into machine code with numba.

Set ``NUMBA_DISABLE_JIT=1`` before importing, and the same loops run as plain Python.
"""

import gc
import hashlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import register_jitable

from gbt_teach.progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices edits to a function's own file only, though it builds in whatever that function
# calls. Naming the saved code after all these files makes an edit to any of them count.
WAIT = "Compiling the tree code. This takes about 15 seconds; the result is kept for next time."


@cache
def _source_stamp() -> str:
    source = b"".join(file.read_bytes() for file in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(source).hexdigest()[:8]


# These functions make no new array, so need not count references to any (numba's `_nrt`).
# That shortens its code, and threads do not queue to update the counts of the arrays they share.
OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
# Merge neighbouring additions into one. Heavier optimising only lengthens the wait.
SETTINGS = {"SLP_VECTORIZE": 1, "OPT": type(numba.config.OPT)(1)}


def compiled(function: Function, **options: bool) -> Function:
    """Compile on first use and save the result. Other threads can run while it does."""
    function.__qualname__ += "_" + _source_stamp()
    return numba.njit(**{**OPTIONS, "cache": True, "nogil": True, **options})(function)


def brief(function: Function) -> Function:
    """Like `compiled`, for calls so short that handing over to another thread would cost more."""
    return compiled(function, nogil=False)


def inner(function: Function) -> Function:
    """Compile into the compiled functions that call it; from Python it stays plain Python."""
    return register_jitable(**OPTIONS)(function)


def shared(function: Function) -> Function:
    """Compile once for both threaded and unthreaded callers. Python cannot call the result."""
    return numba.njit(**OPTIONS, no_cpython_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """Paste into its compiled callers."""
    return numba.njit(inline="always")(function)


def threaded(function: Function) -> Function:
    """Like `inner`, and its `prange` loop is shared among threads."""
    return register_jitable(parallel=True, no_cfunc_wrapper=True)(function)


class _WhileCompiling(event.Listener):
    """Say what the wait is for, and apply our settings."""

    def __init__(self) -> None:
        self.undo = ExitStack()

    @staticmethod
    def _is_ours(happening: Any) -> bool:
        return happening.data["dispatcher"].py_func.__qualname__.endswith(_source_stamp())

    def on_start(self, happening: Any) -> None:
        if self._is_ours(happening):
            for name, value in SETTINGS.items():  # they are global, so put them back afterwards
                self.undo.callback(setattr, numba.config, name, getattr(numba.config, name))
                setattr(numba.config, name, value)
            if gc.isenabled():  # compiling makes millions of objects, which it would search in vain
                self.undo.callback(gc.enable)
                gc.disable()
            if happening.data["dispatcher"].py_func.__name__ in ("search_block", "grow"):
                self.undo.enter_context(notice(WAIT))

    def on_end(self, happening: Any) -> None:
        if self._is_ours(happening):
            self.undo.close()


event.register("numba:compile", _WhileCompiling())
