"""Compile a large function once, and let its compiled callers find it by name.

numba builds a function anew into each caller, and into four layers around a threaded loop. For
`search_block`, that would be a fifth of the wait for compiling.
"""

import hashlib
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

import llvmlite.binding
import numba
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from gbt_teach.engine.compiler import Function, compiled

_dispatchers: dict[Callable[..., None], Any] = {}


def linked(function: Function) -> Function:
    """Mark a function that returns nothing. Call `link` before any compiled caller of it."""
    _dispatchers[function] = compiled(function, no_cpython_wrapper=True)

    @type_callable(function)
    def _types(context: Any) -> Any:
        @wraps(function)  # numba reads the list of parameters from it
        def accept(*types: Any) -> Any:
            return numba.void(*map(numba.types.unliteral, types))

        return accept

    @lower_builtin(function, numba.types.VarArg(numba.types.Any))
    def _call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        convention, types = context.call_conv, tuple(signature.args)
        kind = convention.get_function_type(numba.void, types)
        callee = cgutils.get_or_insert_function(builder.module, kind, _name(function, types))
        status, nothing = convention.call_function(builder, callee, numba.void, types, arguments)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return nothing

    return function


def link(function: Callable[..., None], *examples: Any) -> None:
    """Compile the function, or load it, for arguments of the same types as these."""
    if not numba.config.DISABLE_JIT:
        _link(function, tuple(map(numba.typeof, examples)))


@cache
def _link(function: Callable[..., None], types: tuple[Any, ...]) -> None:
    _dispatchers[function].compile(types)
    result = _dispatchers[function].overloads[types]
    address = result.library.get_pointer_to_function(result.fndesc.llvm_func_name)
    llvmlite.binding.add_symbol(_name(function, types), address)


def _name(function: Callable[..., None], types: tuple[Any, ...]) -> str:
    """The types are in the name, so a caller cannot reach code that was made for other types."""
    return f"gbt_teach_{function.__name__}_{hashlib.sha256(str(types).encode()).hexdigest()[:16]}"
