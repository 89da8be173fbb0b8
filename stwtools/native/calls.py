"""The one place where a kernel is called, after its arguments are checked against its declaration."""

import functools
from collections.abc import Callable, Mapping, Sequence
from operator import attrgetter
from types import SimpleNamespace
from typing import Any, ParamSpec

import numpy as np
from numpy.typing import NDArray

from stwtools.native.declare import KERNELS, AtLeast, Conditions, Kernel, Runner, Sizes

Arguments = ParamSpec("Arguments")


class CheckedCall(Kernel):
    """Calling it checks the arguments and runs the compiled code."""

    @functools.cached_property
    def _getters(self) -> list[Callable[[Any], Any]]:
        return [attrgetter(parameter.name) for parameter in self.parameters]

    def __call__(self, **arguments: Any) -> int:
        if arguments.keys() != self.arguments.keys():
            raise TypeError(f"{self.name} takes the keywords {', '.join(self.arguments)}")
        call = SimpleNamespace(**arguments)
        values = [getter(call) for getter in self._getters]
        arrays = self._checked_arrays(values)
        for name in self.records:
            self._check_sizes(arguments[name].array_sizes(), arrays, prefix=f"{name}.")
        if self.requires:
            for wording, holds in self.requires(call).items():
                if not holds:
                    raise ValueError(f"{self.name} requires that {wording}")
        sizes = self.sizes(call)
        if undeclared := (arrays.keys() & arguments.keys()) - sizes.keys():
            raise TypeError(f"{self.name} declares no size for {', '.join(sorted(undeclared))}")
        self._check_sizes(sizes, arrays)
        return self._runner(values)

    def _checked_arrays(self, values: Sequence[Any]) -> dict[str, NDArray[Any]]:
        arrays = {}
        for (name, dtype, is_array), value in zip(self.parameters, values, strict=True):
            if is_array:
                if not isinstance(value, np.ndarray) or value.dtype != dtype or not value.flags.c_contiguous:
                    raise TypeError(f"{self.name}: {name} must be a contiguous {dtype} array")
                arrays[name] = value
        return arrays

    def _check_sizes(self, sizes: Sizes, arrays: Mapping[str, NDArray[Any]], prefix: str = "") -> None:
        for name, needed in sizes.items():
            size = arrays[prefix + name].size
            if isinstance(needed, AtLeast):
                if size < needed.size:
                    raise ValueError(
                        f"{self.name}: {prefix}{name} has {size} elements, but needs {needed.size} or more"
                    )
            elif size != needed:
                raise ValueError(f"{self.name}: {prefix}{name} has {size} elements, but needs {needed}")

    @functools.cached_property
    def _runner(self) -> Runner:
        from stwtools.native.builds import runner_of  # not before a kernel runs, as it imports LLVM

        return runner_of(self)


def kernel(
    sizes: Callable[[Any], Sizes], requires: Callable[[Any], Conditions] | None = None
) -> Callable[[Callable[Arguments, int]], Callable[Arguments, int]]:
    """Replaces a function by a checked call of its machine code, which takes keywords only.

    `sizes` and `requires` get the call, with the arguments as attributes. `sizes` must name every array that is an
    argument, and may name those in records. `requires` gives whatever else keeps the kernel inside its arrays.
    """

    def declare(function: Callable[Arguments, int]) -> Callable[Arguments, int]:
        KERNELS.append(CheckedCall(function, sizes, requires))
        return KERNELS[-1]  # type: ignore[return-value]

    return declare
