"""Turn the inner loops into machine code with numba.

Set ``NUMBA_DISABLE_JIT=1`` before importing, and the same loops run as plain Python.
"""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# numba notices edits to a function's own file only, though it builds in whatever that function
# calls. Naming the saved code after all these files makes an edit to any of them count.
COMPILED_FILES = "compiler bins grow search splits tally tree tree_sum workspace"


@cache
def _source_stamp() -> str:
    folder = Path(__file__).parent
    source = b"".join((folder / f"{name}.py").read_bytes() for name in COMPILED_FILES.split())
    return hashlib.sha256(source).hexdigest()[:8]


def compiled(function: Function, **options: Any) -> Function:
    """Compile on first use and save the result. Other threads can run while it does."""
    function.__qualname__ += "_" + _source_stamp()
    jit = numba.njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)
    return jit(function)


def inner(function: Function) -> Function:
    """Compile into the compiled functions that call it; from Python it stays plain Python.

    It may make no new array. In return, threads do not queue to count references to shared ones.
    """
    return register_jitable(_nrt=False, error_model="numpy", no_cfunc_wrapper=True)(function)


def inlined(function: Function) -> Function:
    """Paste into its compiled callers."""
    return numba.njit(inline="always")(function)


def threaded(function: Function) -> Function:
    """Like `inner`, and its `prange` loop is shared among threads."""
    return register_jitable(parallel=True, no_cfunc_wrapper=True)(function)
