"""Teaches numba the operations of `lanes.py` as LLVM vector instructions, which its own vectoriser rarely finds."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import lower_builtin, models, register_model, type_callable

from stwtools.native import lanes

VECTOR = ir.VectorType(ir.FloatType(), lanes.LANES)
INT32 = ir.IntType(32)


class LanesType(types.Type):  # type: ignore[misc]
    pass


LANES_TYPE = LanesType("Lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _define(function: Any, returns: Any, signatures: list[tuple[Any, ...]], emit: Callable[..., Any]) -> None:
    """`emit` gets the builder and the arguments. Numbers that stand for lanes are spread; indices become int64."""

    def infer(*given: Any) -> Any:
        fits = (len(given) == len(kinds) and all(map(isinstance, given, kinds)) for kinds in signatures)
        return returns if any(fits) else None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        indexes = isinstance(signature.args[0], types.CPointer)
        converted = []
        for value, kind in zip(arguments, signature.args, strict=True):
            if isinstance(kind, types.Number):
                value = context.cast(builder, value, kind, types.int64 if indexes else types.float32)
                value = value if indexes else _spread(builder, value)
            converted.append(value)
        outcome = emit(builder, *converted)
        return context.get_dummy_value() if returns is types.none else outcome

    typers = [lambda a: infer(a), lambda a, b: infer(a, b), lambda a, b, c: infer(a, b, c)]
    type_callable(function)(lambda _: typers[len(signatures[0]) - 1])
    for kinds in signatures:
        lower_builtin(function, *kinds)(lower)


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(VECTOR(ir.Undefined), value, INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, lanes.LANES)(None))


def _row(builder: Any, block: Any, row: Any) -> Any:
    return builder.bitcast(builder.gep(block, [builder.mul(row, row.type(lanes.LANES))]), VECTOR.as_pointer())


def _any_set(builder: Any, value: Any) -> Any:
    mask = ir.IntType(lanes.LANES)
    return builder.icmp_unsigned("!=", builder.bitcast(builder.fcmp_ordered("!=", value, VECTOR(None)), mask), mask(0))


def _prefetch(builder: Any, array: Any, index: Any) -> None:
    address = builder.bitcast(builder.gep(array, [index]), ir.IntType(8).as_pointer())
    signature = ir.FunctionType(ir.VoidType(), [address.type, INT32, INT32, INT32])
    read, keep_in_cache, data = INT32(0), INT32(3), INT32(1)
    builder.call(
        get_or_insert_function(builder.module, signature, "llvm.prefetch.p0"), [address, read, keep_in_cache, data]
    )


def _arithmetic(instruction: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, instruction)(a, b)


def _comparison(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(sign, a, b), VECTOR)


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


_ELEMENT = (types.CPointer, types.Integer)
_define(lanes.spread, LANES_TYPE, [(types.Number,)], lambda builder, value: value)
_define(lanes.load, LANES_TYPE, [_ELEMENT], lambda b, block, row: b.load(_row(b, block, row), align=4))
_define(lanes.store, types.none, [(*_ELEMENT, LanesType)], lambda b, to, row, v: b.store(v, _row(b, to, row), align=4))
_define(lanes.any_set, types.boolean, [(LanesType,)], _any_set)
_define(lanes.prefetch, types.none, [_ELEMENT], _prefetch)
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
