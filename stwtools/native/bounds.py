"""The table through which a kernel of the checked build learns its arrays' sizes and reports a bad index.

It has a row for each of the kernel's parameters, and the columns below.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from stwtools.base.arrays import Longs
from stwtools.native.declare import Kernel

COLUMNS = 3
SIZE, FAILED, INDEX = range(COLUMNS)


def new_bounds(values: Sequence[Any]) -> Longs:
    """The table for a call with these values."""
    bounds = np.zeros((len(values), COLUMNS), np.int64)
    bounds[:, SIZE] = [getattr(value, "size", 0) for value in values]
    return bounds


def raise_if_exceeded(kernel: Kernel, bounds: Longs) -> None:
    """Raises IndexError if the kernel stopped at a bad index."""
    for parameter, row in zip(kernel.parameters, bounds.tolist(), strict=True):
        if row[FAILED]:
            raise IndexError(f"{kernel.name}: index {row[INDEX]} is outside {parameter.name}, of size {row[SIZE]}")
