"""Ask the processor for a number that will be needed soon, and carry on without waiting for it.

Python has no word for this, so numba is shown the instruction. It never changes a result.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import lower_builtin, type_callable


def prefetch(array: np.ndarray, place: int | np.integer) -> None:
    """Start to draw `array.flat[place]` into the cache. As plain Python, this does nothing."""


@type_callable(prefetch)
def _types(context: Any) -> Any:
    return lambda array, place: numba.void


@lower_builtin(prefetch, numba.types.Array, numba.types.Integer)
def _instruction(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    place = context.cast(builder, arguments[1], signature.args[1], numba.intp)
    address = builder.bitcast(builder.gep(array.data, [place]), ir.IntType(8).as_pointer())
    # In LLVM's terms: for reading, into the nearest cache, and data rather than code.
    operands = [address, *map(ir.IntType(32), (0, 3, 1))]
    kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
    builder.call(builder.module.declare_intrinsic("llvm.prefetch", fnty=kind), operands)
    return context.get_dummy_value()
