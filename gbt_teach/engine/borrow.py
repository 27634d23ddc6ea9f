"""Arrays that compiled code uses without counting its references to them.

numba counts a reference each time an array is passed or sliced. In a small node, that takes longer
than the search. A view made by `numba.carray` has no owner, and so no count.
"""

from typing import Any

from numba import carray, types
from numba.extending import intrinsic, overload


def borrow(value: Any) -> Any:
    """Views of the C-ordered arrays in a nest of tuples. Python must hold the arrays meanwhile."""
    return value


@overload(borrow, jit_options={"forceinline": True})
def _borrow(value):  # type: ignore[no-untyped-def]  # numba compares it with the lambdas
    if isinstance(value, types.Array):
        return lambda value: carray(_pointer(value.ctypes.data), value.shape, value.dtype)
    if isinstance(value, types.NamedTuple):
        return lambda value: type(value)(*borrow(value[:]))
    if isinstance(value, types.BaseTuple) and len(value):
        return lambda value: (borrow(value[0]),) + borrow(value[1:])
    return lambda value: value


@intrinsic
def _pointer(typing_context: Any, address: Any) -> Any:
    """An address as a pointer: the example of an intrinsic in numba's manual."""

    def cast(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.voidptr(types.uintp), cast
