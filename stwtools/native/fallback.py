"""Runs the kernels through plain numba, on its own arrays and with its own cache: slower to start, the same results."""

import contextlib
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np

from stwtools.native.cache import cache_path
from stwtools.native.declare import Kernel, Runner
from stwtools.native.jit import OPTIONS, argument_types, compiling, grouped


def numba_runner(kernel: Kernel) -> Runner:
    """Compiles one kernel, or takes it from numba's cache."""
    # numba's cache misses edits to helpers in other files, so it gets a folder that is named after all the sources.
    with compiling(CACHE_DIR=str(cache_path("numba"))):
        dispatcher = numba.njit(nogil=True, **OPTIONS)(kernel.function)
        with contextlib.suppress(RuntimeError):  # no folder is writable
            dispatcher.enable_caching()
        signature = argument_types(kernel, lambda element: element[::1])
        with contextlib.suppress(OSError):  # the code is ready before numba tries to save it
            dispatcher.compile(signature)
        compiled = dispatcher.get_overload(signature)

    def run(values: Sequence[Any]) -> int:
        # To numba a read-only array has another type. Such an array is an input, so a copy will do.
        flat = [
            np.require(value, requirements="W").reshape(-1) if parameter.is_array else parameter.dtype.type(value)
            for parameter, value in zip(kernel.parameters, values, strict=True)
        ]
        return compiled(*grouped(kernel, flat, lambda items, members: members(*items)))

    return run
