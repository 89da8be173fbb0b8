"""The decorators and argument types with which kernels are written.

A kernel is a plain function over flat arrays and numbers that returns an int and allocates nothing. It sees each
array as a bare pointer, so the caller passes the sizes and answers for them.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.integer[Any]]

ARRAY_TYPES: dict[object, str] = {Bytes: "uint8", Ints: "int32", Longs: "int64", Floats: "float32", Doubles: "float64"}
NUMBER_TYPES: dict[object, str] = {int: "int64", bool: "int64", float: "float32"}

Arguments = ParamSpec("Arguments")
Function = TypeVar("Function", bound=Callable[..., Any])

KERNELS: list[Callable[..., int]] = []
HELPERS: list[Callable[..., Any]] = []


def helper(function: Function) -> Function:
    """Marks a function that kernels call."""
    HELPERS.append(function)
    return function


def argument_types(function: Callable[..., int]) -> dict[str, object]:
    return {name: kind for name, kind in function.__annotations__.items() if name != "return"}


def kernel(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
    """Replaces a function by a call of its machine code."""
    KERNELS.append(function)
    declared = argument_types(function)
    dtypes = [np.dtype(ARRAY_TYPES[kind]) if kind in ARRAY_TYPES else None for kind in declared.values()]

    @functools.cache
    def machine_code() -> Callable[..., int]:
        from stwtools.native.loader import address_of

        c_types = [
            ctypes.c_void_p if kind in ARRAY_TYPES else ctypes.c_float if kind is float else ctypes.c_int64
            for kind in declared.values()
        ]
        return ctypes.CFUNCTYPE(ctypes.c_int64, *c_types)(address_of(function.__name__))

    @functools.wraps(function)
    def call(*arguments: Any) -> int:
        passed = []
        for name, dtype, argument in zip(declared, dtypes, arguments, strict=True):
            if dtype is not None and (argument.dtype != dtype or not argument.flags.c_contiguous):
                raise TypeError(f"{function.__name__}: {name} must be a contiguous {dtype} array")
            passed.append(argument if dtype is None else argument.ctypes.data)
        return machine_code()(*passed)

    return call  # type: ignore[return-value]
