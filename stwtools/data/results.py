"""A system's decisions beside the true labels. Plain Python, so that `prf` starts at once."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

Names = tuple[str, ...]


@dataclass(frozen=True)
class Results:
    ids: Sequence[str]
    outputs: Sequence[Names]
    answers: Sequence[Names]
    scores: Sequence[Sequence[float]] | None = None  # one for each output category

    @cached_property
    def decisions(self) -> Counter[tuple[Names, Names]]:
        """The number of documents with each output and answer."""
        return Counter(zip(self.outputs, self.answers, strict=True))

    def where(self, kept: Sequence[bool]) -> "Results":
        columns = self.ids, self.outputs, self.answers, self.scores
        return Results(*(column and list(compress(column, kept)) for column in columns))  # type: ignore[arg-type]

    def rejecting(self, accepted: Sequence[bool]) -> "Results":
        outputs = [output if kept else () for output, kept in zip(self.outputs, accepted, strict=True)]
        return Results(self.ids, outputs, self.answers, self.scores)
