"""Ask the processor for a number that will be needed soon, and carry on without waiting for it."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload


def prefetch(array: np.ndarray, place: Any) -> None:
    """Start to draw `array.flat[place]` into the cache. It never changes a result."""


@overload(prefetch, jit_options={"forceinline": True})
def _prefetch(array, place):  # type: ignore[no-untyped-def]  # numba compares it with the lambda
    return lambda array, place: _instruction(array.ctypes.data + np.uintp(place * array.itemsize))


@intrinsic
def _instruction(typing_context: Any, address: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.inttoptr(arguments[0], context.get_value_type(types.voidptr))
        # In LLVM's terms: for reading, into the nearest cache, and data rather than code.
        operands = [pointer, *map(ir.IntType(32), (0, 3, 1))]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", fnty=kind), operands)

    return types.void(types.uintp), emit
