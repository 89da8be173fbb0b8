"""Sixteen float32 values side by side, one per category of a block: a cache line, handled by vector instructions.

These definitions say what the operations mean; `simd.py` gives the compiler their instructions. Lanes also take
+ - * / and the comparisons, which give 1 or 0.
"""

from typing import Any

import numpy as np

from stwtools.base.arrays import Floats

LANES = 16
Lanes = Any


def spread(value: float) -> Lanes:
    """The same value in every lane."""
    return np.full(LANES, value, np.float32)


def load(block: Floats, row: int) -> Lanes:
    """One row of a block."""
    return block.reshape(-1, LANES)[row].copy()


def store(block: Floats, row: int, lanes: Lanes) -> None:
    """Overwrites one row of a block."""
    block.reshape(-1, LANES)[row] = lanes


def larger(first: Lanes, second: Lanes) -> Lanes:
    """The maximum, lane by lane."""
    return np.maximum(first, second)


def smaller(first: Lanes, second: Lanes) -> Lanes:
    """The minimum, lane by lane."""
    return np.minimum(first, second)


def any_set(lanes: Lanes) -> bool:
    """Whether any lane is not 0."""
    return bool(np.any(lanes))


def prefetch(array: Any, index: int) -> None:
    """Asks the processor to fetch an element that will be needed soon."""


def new_block(rows: int) -> Floats:
    """Zeros, rows x LANES, placed so that no row straddles two cache lines."""
    padded = np.zeros((rows + 1) * LANES, np.float32)
    skip = -(padded.ctypes.data // 4) % LANES
    return padded[skip : skip + rows * LANES].reshape(rows, LANES)


def as_block(columns: Any) -> Floats:
    """Up to LANES columns as a block, padded with zeros."""
    block = new_block(len(columns))
    block[:, : columns.shape[1]] = columns
    return block
