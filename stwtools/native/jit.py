"""What the compiler and the fallback both ask of numba: its options, the helpers, and records as named tuples."""

import contextlib
import functools
from collections import namedtuple
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

import stwtools.native.simd  # noqa: F401 (importing it extends numba)
from stwtools.native.declare import HELPERS, Kernel, members_of

# With NumPy's error model nothing can raise, so the code keeps no call into numba's run-time library.
# Nothing calls numba's C wrappers, which would take a good part of the time to compile.
OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


@contextlib.contextmanager
def compiling(**settings: object) -> Iterator[None]:
    """Readies numba for the kernels, with these of its settings changed only inside the block."""
    # NUMBA_DISABLE_JIT is meant for the user's own functions. Kernels index flat memory, and cannot run as Python.
    settings["DISABLE_JIT"] = False
    with global_compiler_lock:
        numba.config.reload_config()  # now, or a changed environment would undo the settings halfway
        before = {name: getattr(numba.config, name) for name in settings}
        vars(numba.config).update(settings)
        try:
            for function in HELPERS:
                _register(function)
            yield
        finally:
            vars(numba.config).update(before)


@functools.cache
def _register(helper: Callable[..., Any]) -> None:
    register_jitable(forceinline=True, **OPTIONS)(helper)


@functools.cache
def tuple_class(record: type) -> Any:
    """The named tuple as which numba sees a record."""
    members: Any = namedtuple(record.__name__, members_of(record), module=record.__module__)  # type: ignore[misc]
    # numba's cache pickles the class, and knows it again only if it can be found by name.
    members.__qualname__ = f"{record.__qualname__}.as_tuple"
    record.as_tuple = members  # type: ignore[attr-defined]
    return members


def grouped(kernel: Kernel, per_parameter: Iterable[Any], join: Callable[[list[Any], Any], Any]) -> tuple[Any, ...]:
    """One item for each argument, from one for each parameter. `join` gets a record's items and its tuple class."""
    items, arguments = iter(per_parameter), []
    for name in kernel.arguments:
        if name in kernel.records:
            members = tuple_class(kernel.records[name])
            arguments.append(join([next(items) for _ in members._fields], members))
        else:
            arguments.append(next(items))
    return tuple(arguments)


def argument_types(kernel: Kernel, array_type: Callable[[Any], Any]) -> tuple[Any, ...]:
    """numba's types for the arguments. `array_type` makes an array's type from that of its elements."""
    kinds = []
    for parameter in kernel.parameters:
        element = numba.from_dtype(parameter.dtype)
        kinds.append(array_type(element) if parameter.is_array else element)
    return grouped(kernel, kinds, numba.types.BaseTuple.from_types)
