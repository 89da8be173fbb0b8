"""What the two ways of running a model have in common."""

from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from stwtools.base.arrays import Floats


class Encoded(NamedTuple):
    """A model's output for one text."""

    pooled: Floats
    tokens: Floats  # tokens x width, from the last layer


class Runtime(Protocol):
    """Runs a model on one text at a time, as batches would make a vector depend on the other texts."""

    def encode(self, text: str) -> Encoded:
        """Several threads may call this at once."""

    def running(self) -> AbstractContextManager[object]:
        """Holds the library's global settings while texts are encoded."""
