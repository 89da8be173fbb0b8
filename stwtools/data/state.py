"""What a component saves, and the checks with which it reads that back.

A state is a tree of dictionaries and lists whose leaves are numbers, strings, arrays and sparse matrices. Each
component writes its own named fields in `state()`, and reads them in `from_state()` through a `StateReader`.
"""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np

from stwtools.base.arrays import Floats, Ints, Shorts
from stwtools.native.sparse import Sparse

State = dict[str, Any]
Shape = tuple[int | None, ...]  # None allows any length
LARGEST_VALUE = 1e31


class DamagedState(ValueError):
    """A stored field is missing, or does not fit the others."""


class StateReader:
    """Hands out the fields of a state, each checked against what the caller expects."""

    def __init__(self, fields: object, path: str) -> None:
        if not isinstance(fields, Mapping):
            raise DamagedState(f"{path} has no named fields")
        self.fields, self.path = fields, path

    def require(self, condition: object, name: str, problem: str) -> None:
        """Refuses the field unless the condition holds."""
        if not condition:
            raise DamagedState(f"{self.path}.{name} {problem}")

    def _field(self, name: str, *kinds: type) -> Any:
        self.require(name in self.fields, name, "is missing")
        self.require(type(self.fields[name]) in kinds, name, f"is no {kinds[0].__name__}")
        return self.fields[name]

    def has(self, name: str) -> bool:
        """Whether an optional field is there."""
        return self.fields.get(name) is not None

    def part(self, name: str) -> "StateReader":
        """The state of a component inside this one."""
        return StateReader(self._field(name, dict), f"{self.path}.{name}")

    def parts(self, name: str) -> list["StateReader"]:
        """The states of one or more components."""
        states = self._field(name, list)
        self.require(states, name, "is empty")
        return [StateReader(state, f"{self.path}.{name}.{place}") for place, state in enumerate(states)]

    def flag(self, name: str) -> bool:
        """True or false."""
        return self._field(name, bool)

    def text(self, name: str) -> str:
        """Any string."""
        return self._field(name, str)

    def choice(self, name: str, choices: Collection[str]) -> str:
        """One of these strings."""
        self.require(self.text(name) in choices, name, f"is none of {', '.join(choices)}")
        return self.text(name)

    def texts(self, name: str) -> list[str]:
        """A list of strings."""
        values = self._field(name, list)
        self.require(all(isinstance(value, str) for value in values), name, "is no list of strings")
        return values

    def names(self, name: str) -> list[str]:
        """One or more different strings, none of them empty."""
        names = self.texts(name)
        self.require(names and all(names) and len(set(names)) == len(names), name, "are missing or repeated")
        return names

    def integer(self, name: str, lowest: int, highest: int) -> int:
        """A whole number in this range, ends included."""
        value = self._field(name, int)
        self.require(lowest <= value <= highest, name, f"is not from {lowest} to {highest}")
        return value

    def integers(self, name: str, limit: int) -> list[int]:
        """A list of whole numbers from 0 to below the limit."""
        values = self._field(name, list)
        self.require(all(type(value) is int and 0 <= value < limit for value in values), name, "are out of range")
        return values

    def number(self, name: str, lowest: float = -LARGEST_VALUE, highest: float = LARGEST_VALUE) -> float:
        """A number in this range, ends included."""
        value = self._field(name, float, int)
        self.require(lowest <= value <= highest, name, f"is not from {lowest:g} to {highest:g}")
        return float(value)

    def _array(self, name: str, kinds: str, shape: Shape) -> Any:
        array = self._field(name, np.ndarray)
        self.require(array.dtype.kind in kinds, name, f"holds numbers of the wrong type, {array.dtype}")
        lengths_fit = (wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True))
        self.require(array.ndim == len(shape) and all(lengths_fit), name, f"has the shape {array.shape}, not {shape}")
        return array

    def _require_between(self, name: str, values: Any, lowest: float, highest: float) -> None:
        inside = not values.size or (values.min() >= lowest and values.max() <= highest)  # false for NaN
        self.require(inside, name, f"has a value that is not from {lowest:g} to {highest:g}")

    def floats(self, name: str, shape: Shape, lowest: float = -LARGEST_VALUE, highest: float = LARGEST_VALUE) -> Floats:
        """An array of this shape, with finite values in this range."""
        array = self._array(name, "f", shape)
        self._require_between(name, array, lowest, highest)
        return np.ascontiguousarray(array, np.float32)

    def indices(self, name: str, shape: Shape, limit: int, lowest: int = 0) -> Ints:
        """An array of this shape, with whole numbers below the limit."""
        array = self._array(name, "iu", shape)
        self._require_between(name, array, lowest, limit - 1)
        return np.ascontiguousarray(array, np.int32)

    def shorts(self, name: str, shape: Shape) -> Shorts:
        """An array of this shape, with whole numbers of 16 bits."""
        array = self._array(name, "iu", shape)
        self._require_between(name, array, -(2**15), 2**15 - 1)
        return np.ascontiguousarray(array, np.int16)

    def sparse(self, name: str, rows: int | None, width: int, lowest: float = -LARGEST_VALUE) -> Sparse:
        """A matrix of this size, whose every entry lies inside it."""
        matrix = self._field(name, Sparse)
        starts = matrix.starts
        in_order = len(starts) and starts[0] == 0 and (np.diff(starts) >= 0).all()
        self.require(in_order and starts[-1] == len(matrix.columns) == len(matrix.values), name, "has broken rows")
        self.require(rows in (None, len(matrix)) and matrix.width == width, name, f"is not {rows} by {width}")
        self._require_between(name, matrix.columns, 0, width - 1)
        self._require_between(name, matrix.values, lowest, LARGEST_VALUE)
        return matrix
