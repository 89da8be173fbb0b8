"""Teaches numba the pointer of the checked build, which knows its array's size and ends the kernel at a bad index."""

import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model

from stwtools.native.bounds import FAILED, INDEX


class CheckedPointer(types.CPointer):  # type: ignore[misc]
    """The address and size of an array, and the address of its row in the table that `bounds.py` describes."""

    def __init__(self, dtype: Any) -> None:
        super().__init__(dtype)
        self.name = f"checked({dtype})"


def _checked_model(manager: Any, kind: CheckedPointer) -> Any:
    members = [("data", types.CPointer(kind.dtype)), ("size", types.int64), ("bounds", types.CPointer(types.int64))]
    return models.StructModel(manager, kind, members)


def address_of(
    context: Any, builder: Any, signature: Any, arguments: Any, row_length: int = 1, check: bool = True
) -> Any:
    """Emits the address of a row of an array, which are the first two arguments. Only a `CheckedPointer` is checked."""
    kind, array = signature.args[0], arguments[0]
    row = context.cast(builder, arguments[1], signature.args[1], types.int64)
    index = builder.mul(row, row.type(row_length))
    if isinstance(kind, CheckedPointer):
        pointer = context.make_helper(builder, kind, array)
        data = pointer.data
        if check:
            row_count = builder.udiv(pointer.size, row.type(row_length))
            # Read without its sign, a negative row is larger than any size.
            with cgutils.if_unlikely(builder, builder.icmp_unsigned(">=", row, row_count)):
                builder.store(row.type(1), builder.gep(pointer.bounds, [row.type(FAILED)]))
                builder.store(index, builder.gep(pointer.bounds, [row.type(INDEX)]))
                context.call_conv.return_exc(builder)  # numba passes this status up through the helpers
    elif isinstance(kind, types.Array):
        data = context.make_array(kind)(context, builder, array).data
    else:
        data = array
    return builder.gep(data, [index])


def _get(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return builder.load(address_of(context, builder, signature, arguments))


def _set(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    builder.store(arguments[2], address_of(context, builder, signature, arguments))


register_model(CheckedPointer)(_checked_model)
lower_builtin(operator.getitem, CheckedPointer, types.Integer)(_get)
lower_builtin(operator.setitem, CheckedPointer, types.Integer, types.Any)(_set)
