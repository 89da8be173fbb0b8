"""The paired bootstrap and approximate randomisation, over documents.

Documents on which all systems and the answer agree with each other's are interchangeable, so each such pattern's
counts are taken once, and a resample only draws how often each pattern occurs.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, hstack

from stwtools.formats.results import Names, Results
from stwtools.native.declare import Doubles, Flags

CELLS_AT_ONCE = 2_000_000
ROUNDING = 1e-12  # differences this close count as equally large


class Patterns:
    def __init__(self, systems: Sequence[Results], categories: Sequence[str], empty: int) -> None:
        found = Counter(zip(systems[0].answers, *(system.outputs for system in systems), strict=True))
        column_of = {name: column for column, name in enumerate(categories)}

        def matrix(lists: Sequence[Names]) -> Any:
            entries = [(row, column_of[name]) for row, names in enumerate(lists) for name in names if name in column_of]
            places = np.array(entries, int).reshape(-1, 2).T
            return csr_array((np.ones(len(entries)), tuple(places)), shape=(len(lists), len(categories)))

        self.weights, self.empty = np.array(list(found.values())), empty
        self.answers, *self.outputs = map(matrix, zip(*found, strict=True))
        # For each category, F1's numerator and then its denominator.
        self.parts = [hstack([2 * own * self.answers, own + self.answers], format="csr") for own in self.outputs]
        self.totals = [self.weights @ part for part in self.parts]

    def category_f1(self, totals: Doubles) -> Doubles:
        top, bottom = np.split(totals, 2, axis=-1)
        return np.where(bottom > 0, top / np.maximum(bottom, 1), self.empty)

    def f1(self, totals: Doubles, counted: Flags | None = None) -> Doubles:
        """Micro and macro F1, along the last axis."""
        by_category = self.category_f1(totals)
        counted = np.ones(by_category.shape, bool) if counted is None else counted | ~counted.any(-1, keepdims=True)
        pooled = np.stack([half.sum(axis=-1) for half in np.split(totals, 2, axis=-1)], axis=-1)
        return np.concatenate([self.category_f1(pooled), by_category.mean(-1, keepdims=True, where=counted)], axis=-1)

    def _chunks(self, resamples: int) -> Iterator[int]:
        step = max(1, CELLS_AT_ONCE // max(self.parts[0].shape))
        return (min(step, resamples - done) for done in range(0, resamples, step))

    def bootstrap(self, resamples: int, random: np.random.Generator) -> Doubles:
        """Systems x resamples x (micro, macro). A category that a resample misses stays out of its macro average."""
        documents, chunks = self.weights.sum(), []
        never_seen = np.split(sum(self.totals), 2)[1] == 0
        for size in self._chunks(resamples):
            draws = random.multinomial(documents, self.weights / documents, size).astype(float)
            totals = [draws @ part for part in self.parts]
            counted = (np.split(sum(totals), 2, axis=1)[1] > 0) | never_seen
            chunks.append([self.f1(own, counted) for own in totals])
        return np.concatenate(chunks, axis=1)

    def shuffled_differences(self, first: int, second: int, resamples: int, random: np.random.Generator) -> Doubles:
        """Resamples x (micro, macro), with each document's two outputs swapped at random."""
        change = self.parts[second] - self.parts[first]
        differing = np.flatnonzero(abs(change).sum(axis=1))
        chunks = []
        for size in self._chunks(resamples):
            moved = (
                random.binomial(self.weights[differing], 0.5, (size, len(differing))).astype(float) @ change[differing]
            )
            chunks.append(self.f1(self.totals[first] + moved) - self.f1(self.totals[second] - moved))
        return np.concatenate(chunks)


def share_as_large(null_differences: Doubles, observed: Doubles) -> list[float]:
    """The p-values. The observed difference counts as one of the resamples, so none is 0."""
    as_large = np.count_nonzero(np.abs(null_differences) >= np.abs(observed) - ROUNDING, axis=0)
    return ((as_large + 1) / (len(null_differences) + 1)).tolist()
