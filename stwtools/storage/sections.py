"""The plain-text body of a vector file: sections, each a head `@NAME LINES [DETAILS...]` and that many lines."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from stwtools.data.state import DamagedState
from stwtools.formats.pairs import pair_lines, parse_pairs
from stwtools.native.sparse import Sparse
from stwtools.storage.envelope import Envelope

_ARRAY_TYPES = ("float32", "int32", "int64")
MOST_CELLS = 2**28  # in an array, whose zeros take no room in the file


def section(name: str, lines: int, body: Iterable[bytes], *details: object) -> Iterator[bytes]:
    """The head, and the body of so many lines."""
    yield " ".join(map(str, [f"@{name}", lines, *details])).encode() + b"\n"
    yield from body


def value_section(name: str, value: Any) -> Iterator[bytes]:
    """For a sparse matrix, an array, or anything that JSON can hold."""
    if isinstance(value, Sparse):
        return section(name, len(value), pair_lines(value), "sparse", value.width)
    if isinstance(value, np.ndarray):
        rows = Sparse.of_dense(np.atleast_2d(value))
        return section(name, len(rows), pair_lines(rows), value.dtype.name, *value.shape)
    return section(name, 1, [json.dumps(value, ensure_ascii=False).encode(errors="replace") + b"\n"], "json")


class Sections:
    """The sections of a file, by name."""

    def __init__(self, envelope: Envelope) -> None:
        data = memoryview(envelope.data)[: envelope.stop]
        line_starts = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n")) + 1
        self.details: dict[str, list[str]] = {}
        self._bodies: dict[str, memoryview] = {}
        line = 0
        while line + 1 < len(line_starts):
            name, lines, *details = str(data[line_starts[line] : line_starts[line + 1]], "utf-8").split()
            following = line + 1 + abs(int(lines))
            self.details[name[1:]] = details
            self._bodies[name[1:]] = data[line_starts[line + 1] : line_starts[following]]
            line = following

    def __contains__(self, name: str) -> bool:
        return name in self._bodies

    def text(self, name: str) -> str:
        """A section's body."""
        return str(self._bodies[name], "utf-8")

    def rows(self, name: str) -> list[str]:
        """A section's lines, without their ends."""
        return self.text(name).split("\n")[:-1]

    def value(self, name: str) -> Any:
        """The inverse of `value_section`."""
        kind, *sizes = self.details[name]
        if kind != "sparse" and kind not in _ARRAY_TYPES:
            return json.loads(self.text(name))
        matrix = parse_pairs(self._bodies[name], int(sizes[-1]))
        if kind == "sparse":
            return matrix
        if len(matrix) * matrix.width > MOST_CELLS:
            raise DamagedState(f"{name} is too large")
        with np.errstate(invalid="ignore"):  # a value that does not fit is found when the state is checked
            return matrix.dense().astype(kind).reshape([*map(int, sizes)])
