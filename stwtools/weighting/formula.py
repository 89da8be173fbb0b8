"""A user's own function of A, B, C and D."""

from functools import lru_cache
from typing import Any

import numpy as np

from stwtools.errors import DataError, SettingError
from stwtools.native.declare import Doubles
from stwtools.recipe import Recipe
from stwtools.weighting.schemes import Cells, CellScheme

LARGEST_FACTOR = 1e15  # its square must fit a float32


@lru_cache
def _function(name: str, source: str) -> Any:
    path, _, function = name.rpartition(":")
    namespace: dict[str, Any] = {"__file__": path}
    try:
        exec(compile(source, path, "exec"), namespace)
    except Exception as error:
        raise DataError(f"{path}: {type(error).__name__}: {error}") from error
    if not callable(namespace.get(function)):
        raise DataError(f"{path}: there is no function {function!r}; define it as def {function}(a, b, c, d)")
    return namespace[function]


def _evaluate(function: Any, cells: Cells) -> Doubles:
    try:
        with np.errstate(all="ignore"):
            return np.broadcast_to(function(*np.array([cells.a, cells.b, cells.c, cells.d])), cells.a.shape) * 1.0
    except (TypeError, ValueError):  # written for plain numbers, with `math` or `if`
        tables, places = np.unique(np.column_stack([cells.a, cells.b, cells.c, cells.d]), axis=0, return_inverse=True)
        return np.array([float(function(*table)) for table in tables.tolist()])[places.ravel()]


def user_scheme(name: str, recipe: Recipe) -> CellScheme:
    """Code runs only if this call's own options name it; a file's header is not enough."""
    source = dict(recipe.formulas).get(name)
    if source is None:
        option = "--scheme" if name == recipe.scheme else "--select"
        raise SettingError(
            f"this run must refit the weights, and no code is loaded because a file names it; if you trust it, "
            f"give {option} {name} to this stage too"
        )
    function = _function(name, source)

    def scheme(cells: Cells, _: Recipe) -> Doubles:
        try:
            factors = _evaluate(function, cells)
        except Exception as error:
            remedy = "it takes a, b, c and d, any of which can be 0, and returns a number"
            raise DataError(f"{name}: {type(error).__name__}: {error}; {remedy}") from error
        if (bad := np.flatnonzero(~(np.abs(factors) < LARGEST_FACTOR))).size:
            table = ", ".join(f"{letter.upper()}={getattr(cells, letter)[bad[0]]:g}" for letter in "abcd")
            raise DataError(
                f"{name} gives {factors[bad[0]]} at {table}; it must be finite and below {LARGEST_FACTOR:g}"
            )
        return factors

    return scheme
