"""Named alternatives (schemes, learners, threshold rules) with the text that the manual shows."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

Function = TypeVar("Function")


@dataclass(frozen=True)
class Entry(Generic[Function]):
    """A method, with what the help and the reference say of it."""

    function: Function
    description: str
    citation: str


class Registry(dict[str, Entry[Function]]):
    """The implementations of the names that a setting can take."""

    def __init__(self, names: Collection[str]) -> None:
        self.names = names

    def add(self, name: str, description: str, citation: str = "") -> Callable[[Function], Function]:
        """A decorator that registers a function under this name."""
        if name not in self.names:
            raise LookupError(f"no setting takes the name {name!r}; add it to stwtools/config/choices.py")

        def register(function: Function) -> Function:
            self[name] = Entry(function, description, citation)
            return function

        return register
