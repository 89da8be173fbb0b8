"""Teaches numba the operations of `lanes.py` as LLVM vector instructions, which its own vectoriser rarely finds."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

from stwtools.native import lanes
from stwtools.native.pointers import address_of

VECTOR = ir.VectorType(ir.FloatType(), lanes.LANES)
INT32 = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    """LANES float32 values in one vector."""


LANES_TYPE = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _declare_types(function: Any, returns: Any, signatures: list[tuple[Any, ...]]) -> None:
    def infer(*given: Any) -> Any:
        fits = (len(given) == len(kinds) and all(map(isinstance, given, kinds)) for kinds in signatures)
        return returns if any(fits) else None

    # numba reads the number of arguments from the typer's own signature.
    typers = [lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c)]
    type_callable(function)(lambda _: typers[len(signatures[0]) - 1])


def _define(function: Any, returns: Any, signatures: list[tuple[Any, ...]], emit: Callable[..., Any]) -> None:
    """An operation on lanes. `emit` gets the builder and the arguments, with each number spread over the lanes."""

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = []
        for value, kind in zip(arguments, signature.args, strict=True):
            if isinstance(kind, types.Number):
                value = _spread(builder, context.cast(builder, value, kind, types.float32))
            vectors.append(value)
        return emit(builder, *vectors)

    _declare_types(function, returns, signatures)
    for kinds in signatures:
        lower_builtin(function, *kinds)(lower)


def _define_access(function: Any, returns: Any, further_kinds: tuple[Any, ...], lower: Callable[..., Any]) -> None:
    """An operation whose first arguments are an array, as a pointer or as numba's own type, and an index."""
    signatures = [(array, types.Integer, *further_kinds) for array in (types.CPointer, types.Array)]
    _declare_types(function, returns, signatures)
    for kinds in signatures:
        lower_builtin(function, *kinds)(lower)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(VECTOR(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, lanes.LANES)(None))


def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = address_of(context, builder, signature, arguments, row_length=lanes.LANES)
    return builder.load(builder.bitcast(row, VECTOR.as_pointer()), align=4)


def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    row = address_of(context, builder, signature, arguments, row_length=lanes.LANES)
    builder.store(arguments[2], builder.bitcast(row, VECTOR.as_pointer()), align=4)
    return context.get_dummy_value()


def _any_set(builder: Any, value: Any) -> Any:
    mask = ir.IntType(lanes.LANES)
    return builder.icmp_unsigned("!=", builder.bitcast(builder.fcmp_ordered("!=", value, VECTOR(None)), mask), mask(0))


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    # A prefetch is only a hint and touches no memory, so it may point past the end.
    element = address_of(context, builder, signature, arguments, check=False)
    address = builder.bitcast(element, ir.IntType(8).as_pointer())
    kind = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    read, keep_in_cache, data = INT32(0), INT32(3), INT32(1)
    builder.call(get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, read, keep_in_cache, data])
    return context.get_dummy_value()


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), VECTOR)


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


_define_access(lanes.load, LANES_TYPE, (), _load)
_define_access(lanes.store, types.none, (LanesType,), _store)
_define_access(lanes.prefetch, types.none, (), _prefetch)
_define(lanes.spread, LANES_TYPE, [(types.Number,)], lambda builder, value: value)
_define(lanes.any_set, types.boolean, [(LanesType,)], _any_set)
for _function, _emit in {
    operator.add: _arithmetic("fadd"),
    operator.sub: _arithmetic("fsub"),
    operator.mul: _arithmetic("fmul"),
    operator.truediv: _arithmetic("fdiv"),
    operator.lt: _comparison("<"),
    operator.le: _comparison("<="),
    operator.gt: _comparison(">"),
    operator.ge: _comparison(">="),
    lanes.larger: _choice(">"),
    lanes.smaller: _choice("<"),
}.items():
    _define(
        _function, LANES_TYPE, [(LanesType, LanesType), (LanesType, types.Number), (types.Number, LanesType)], _emit
    )
