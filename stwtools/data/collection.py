"""Counted documents. The training part and the test part are separate objects; learning gets only the first."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from stwtools.base.arrays import Indices, Longs
from stwtools.base.parallel import lazy
from stwtools.config.recipe import Recipe
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings

if TYPE_CHECKING:
    from stwtools.features.factors import Factors
    from stwtools.learners.virtual import VirtualExamples

Shared = TypeVar("Shared")


@dataclass(frozen=True, eq=False)
class Collection:
    ids: list[str]
    answers: list[tuple[str, ...]]
    counts: Sparse
    terms: Strings
    categories: list[str]  # those of the training part; test answers may name others
    single_label: bool
    numeric: bool = False  # the counts are another tool's feature values
    # What a vector file worked out for exactly these documents. A subset has neither, so folds refit both.
    stored_factors: "Factors | None" = None
    stored_virtual: "VirtualExamples | None" = None
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.ids)

    @lazy
    def labels(self) -> Sparse:
        """Documents x categories."""
        numbers = {name: number for number, name in enumerate(self.categories)}
        rows = {answer: sorted(numbers[name] for name in answer if name in numbers) for answer in set(self.answers)}
        return Sparse.of_lists([rows[answer] for answer in self.answers], len(numbers))

    @lazy
    def members(self) -> Sparse:
        """Categories x documents."""
        return self.labels.transposed()

    @lazy
    def document_counts(self) -> Longs:
        return self.counts.column_counts()

    @lazy
    def counts_by_category(self) -> Sparse:
        """Categories x terms: cell A of every 2x2 table."""
        return self.members.times(self.counts, presence=True)

    @lazy
    def twins(self) -> Longs:
        """For each document, the first one with the same terms and counts, which may be itself."""
        _, firsts, places = np.unique(self.counts.row_hashes(), return_index=True, return_inverse=True)
        return firsts[places]

    def afresh(self) -> "Collection":
        """Without what a vector file stored for its own recipe."""
        return replace(self, stored_factors=None, stored_virtual=None)

    def subset(self, rows: Indices) -> "Collection":
        chosen = rows.tolist()
        ids, answers = [self.ids[row] for row in chosen], [self.answers[row] for row in chosen]
        counts = self.counts.select(rows)
        return Collection(ids, answers, counts, self.terms, self.categories, self.single_label, self.numeric)

    def shared(self, key: Hashable, make: Callable[[], Shared]) -> Shared:
        """Work that several recipes on these documents have in common is done once."""
        if key not in self._shared:
            self._shared[key] = make()
        return self._shared[key]


@dataclass(frozen=True)
class Split:
    recipe: Recipe
    train: Collection
    test: Collection
    first_copies: list[int] | None = None  # for each training document, the first with its text; for --holdout
