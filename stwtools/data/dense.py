"""Dense vectors, and where they come from.

A vector is kept as whole numbers, scaled to a length of `UNIT`. Every partial sum of a dot product of two of them is
then a whole number below 2**24, which a 32-bit float holds exactly. So BLAS gives the same similarities in whatever
order it adds: for any batch, any number of threads and any processor. Plain text holds them exactly, too.
"""

from dataclasses import asdict, dataclass

import numpy as np

from stwtools.base.arrays import Floats, Shorts
from stwtools.data.state import State, StateReader

UNIT = 2048
MOST_COLUMNS = 16_384
EXACT_IN_FLOAT = 2**24
ONNX, TORCH = "onnx", "sentence-transformers"


def as_dense(vectors: np.ndarray) -> Shorts:
    """Each vector along the last axis, scaled to `UNIT` and rounded. A zero vector stays one."""
    values = np.ascontiguousarray(vectors, np.float64)
    lengths = np.linalg.norm(values, axis=-1, keepdims=True)
    return np.rint(values * (UNIT / np.where(lengths > 0, lengths, 1))).astype(np.int16)


def dot_products(rows: np.ndarray, others: np.ndarray) -> Floats:
    """Rows x others, exactly."""
    return rows.astype(np.float32, copy=False) @ others.astype(np.float32, copy=False).T


def squared_lengths(vectors: np.ndarray) -> Floats:
    """Of each row, exactly."""
    return np.einsum("ij,ij->i", vectors, vectors, dtype=np.float32, casting="same_kind")


def are_dense(vectors: np.ndarray) -> bool:
    """Whether these whole numbers are small enough for exact dot products."""
    return bool((squared_lengths(vectors) < EXACT_IN_FLOAT).all())


def dense_from_state(state: StateReader, name: str, rows: int | None, columns: int) -> Shorts:
    """Stored vectors, checked."""
    state.require(columns, name, "have no place in a model without dense vectors")
    vectors = state.shorts(name, (rows, columns))
    state.require(len(vectors) and are_dense(vectors), name, "are missing or too long")
    return vectors


@dataclass(frozen=True)
class EncoderRecord:
    """Which encoder made some vectors. Vectors of any other are not comparable with them."""

    name: str  # a short name, a name on the Hub, or an absolute path
    runtime: str
    revision: str  # empty for a folder
    checksum: str


@dataclass(frozen=True)
class DenseSpace:
    """The meaning of the dense columns: a vector of the whole text and then, from an encoder, one of its opening."""

    width: int
    opening_width: int = 0
    encoder: EncoderRecord | None = None  # none for the user's own vectors

    @property
    def columns(self) -> int:
        """Of both vectors together."""
        return self.width + self.opening_width

    def state(self) -> State:
        """What vector files and models store."""
        encoder = asdict(self.encoder) if self.encoder else None
        return {"width": self.width, "opening_width": self.opening_width, "encoder": encoder}

    @staticmethod
    def from_state(state: StateReader) -> "DenseSpace":
        """The checked inverse of `state`."""
        encoder = None
        if state.has("encoder"):
            record = state.part("encoder")
            runtime = record.choice("runtime", (ONNX, TORCH))
            encoder = EncoderRecord(record.text("name"), runtime, record.text("revision"), record.text("checksum"))
        widths = state.integer("width", 1, MOST_COLUMNS), state.integer("opening_width", 0, MOST_COLUMNS)
        return DenseSpace(*widths, encoder)
