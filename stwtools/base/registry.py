"""Named alternatives (schemes, learners, threshold rules) with the text that `--help` and the manual show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, TypeVar

Function = TypeVar("Function")


@dataclass(frozen=True)
class Entry(Generic[Function]):
    function: Function
    description: str
    citation: str


class Registry(dict[str, Entry[Function]]):
    def add(self, name: str, description: str, citation: str = "") -> Callable[[Function], Function]:
        def register(function: Function) -> Function:
            self[name] = Entry(function, description, citation)
            return function

        return register
