"""Dense vectors in a vector file: a line of whole numbers for each."""

import io
from collections.abc import Iterator

import numpy as np

from stwtools.base.arrays import Shorts
from stwtools.data.dense import UNIT, are_dense
from stwtools.data.state import DamagedState
from stwtools.storage.sections import Sections, section

ROWS_AT_ONCE = 1024


def dense_section(name: str, vectors: Shorts) -> Iterator[bytes]:
    """The head gives the number of columns."""
    # Looking the numerals up is several times as fast as formatting each. Those of negative numbers count from the end.
    numerals = np.array([*map(str, range(2 * UNIT + 1)), *map(str, range(-2 * UNIT, 0))], object)
    body = (
        "".join(" ".join(row) + "\n" for row in numerals[vectors[first : first + ROWS_AT_ONCE]].tolist()).encode()
        for first in range(0, len(vectors), ROWS_AT_ONCE)
    )
    return section(name, len(vectors), body, vectors.shape[1])


def read_dense_section(sections: Sections, name: str, rows: int, columns: int) -> Shorts:
    """The checked inverse of `dense_section`."""
    text = sections.text(name)
    if not text.strip():
        raise DamagedState(f"{name} is empty")
    vectors = np.loadtxt(io.StringIO(text), np.int16, comments=None, ndmin=2)
    if vectors.shape != (rows, columns) or not are_dense(vectors):
        raise DamagedState(f"{name} does not hold {rows} vectors of {columns} small whole numbers")
    return vectors
