"""The user's own dense vectors: a NumPy file with a row for each document of one input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from stwtools.base.arrays import Shorts
from stwtools.base.errors import DataError, SettingError
from stwtools.data.dense import MOST_COLUMNS, as_dense
from stwtools.data.documents import Document
from stwtools.formats.documents.sources import Source

ROWS_AT_ONCE = 4096


def checked_embeddings(values: Any, name: str) -> Shorts:
    """Dense vectors from any array of documents x numbers."""
    try:
        array = np.asarray(values)
    except ValueError:
        raise DataError(f"{name} has rows of different lengths") from None
    if array.ndim != 2 or array.dtype.kind not in "fiub" or not 0 < array.shape[1] <= MOST_COLUMNS:
        raise DataError(
            f"{name} must have a row of 1 to {MOST_COLUMNS:,} numbers for each document, "
            f"but has the shape {array.shape} and the type {array.dtype}"
        )
    vectors = np.empty(array.shape, np.int16)
    for first in range(0, len(array), ROWS_AT_ONCE):
        rows = array[first : first + ROWS_AT_ONCE].astype(np.float64)
        largest = np.abs(rows).max(axis=1, keepdims=True)
        if not np.isfinite(largest).all():
            raise DataError(f"{name}: row {first + np.isfinite(largest).argmin() + 1} has a value that is not finite")
        vectors[first : first + ROWS_AT_ONCE] = as_dense(rows / np.where(largest > 0, largest, 1))  # cannot overflow
    return vectors


def read_embeddings(path: str) -> Shorts:
    """Mapping the file never unpickles, and cannot take more memory than the file has bytes."""
    try:
        array = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError, OverflowError, SyntaxError):
        raise DataError(f"{path} is no whole .npy file of numbers; write it with numpy.save") from None
    return checked_embeddings(array, path)


def with_vectors(documents: Iterable[Document], vectors: Shorts, name: str, source: str) -> Iterator[Document]:
    """Each document with its row, which stays with it whatever is left out later."""
    count = 0
    for count, document in enumerate(documents, 1):
        if count <= len(vectors):
            yield document._replace(vector=vectors[count - 1])
    if count != len(vectors):
        raise DataError(
            f"{name} has {len(vectors)} rows, but {source} has {count} documents; give one row for each document, "
            "in their order, labelled or not"
        )


def with_embeddings(sources: Sequence[Source], paths: Sequence[str]) -> list[Source]:
    """Each input, with a row of its own file in each document."""
    if len(paths) != len(sources):
        raise SettingError(
            f"give --embeddings once for each input, the training inputs first: {len(sources)} here, not {len(paths)}"
        )
    return [
        replace(source, documents=with_vectors(source.documents, read_embeddings(path), path, source.name))
        for source, path in zip(sources, paths, strict=True)
    ]
