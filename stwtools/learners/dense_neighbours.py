"""The training documents whose dense vectors are nearest to a document's."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Floats, Indices, Shorts
from stwtools.base.parallel import lazy, parallel_map
from stwtools.data.collection import Collection
from stwtools.data.dense import UNIT, dense_from_state, dot_products
from stwtools.data.features import Dimensions, Features
from stwtools.data.state import StateReader
from stwtools.native.sparse import Sparse

NEIGHBOURS = 30
SIMILARITIES_AT_ONCE = 2_000_000
LEAST_SIMILARITY = 1e-3  # votes are shares of a sum, so they need similarities above 0


def cosines(rows: np.ndarray, others: np.ndarray) -> Floats:
    """Rows x others, for vectors of whole texts."""
    return dot_products(rows, others) / np.float32(UNIT**2)


@dataclass(frozen=True, eq=False)
class DenseNeighbours:
    """Compares the vectors of whole texts, each with all."""

    vectors: Shorts
    labels: Sparse

    @staticmethod
    def fit(train: Collection) -> "DenseNeighbours":
        """Keeps the training documents; there is nothing to learn."""
        return DenseNeighbours(train.features.text_vectors, train.labels)

    @lazy
    def _floats(self) -> Floats:
        return self.vectors.astype(np.float32)

    def nearest(self, features: Features) -> Sparse:
        """Documents x training documents: the cosines of the neighbours, among whom are all who tie for last place."""
        queries, count = features.text_vectors, min(NEIGHBOURS, len(self.vectors))
        step = max(1, SIMILARITIES_AT_ONCE // len(self.vectors))

        def for_span(first: int) -> Sparse:
            similarities = cosines(queries[first : first + step], self._floats)
            last_place = np.partition(similarities, -count, axis=1)[:, -count, None]
            rows, columns = np.nonzero(similarities >= np.maximum(last_place, LEAST_SIMILARITY))
            return Sparse.of_entries(rows, columns, similarities[rows, columns], similarities.shape)

        return Sparse.stack(parallel_map(for_span, range(0, max(len(queries), 1), step)))

    def nearest_members(self, features: Features, categories: Indices, count: int) -> list[list[tuple[int, float]]]:
        """For row i, the nearest training documents that are in categories[i], with their cosines."""
        members = self.labels.transposed()
        found: list[list[tuple[int, float]]] = [[] for _ in categories]
        for category in np.unique(categories).tolist():
            candidates = members.span(category, category + 1).columns
            vectors = self._floats[candidates]
            for row in np.flatnonzero(categories == category).tolist():
                similarities = cosines(features.text_vectors[row], vectors)
                best = np.argsort(-similarities, kind="stable")[:count]
                found[row] = list(zip(candidates[best].tolist(), similarities[best].tolist(), strict=True))
        return found

    @staticmethod
    def beside(labels: Sparse, state: StateReader, size: Dimensions) -> "DenseNeighbours | None":
        """From the optional field `dense_vectors` of a component that stores these labels anyway."""
        if not state.has("dense_vectors"):
            return None
        return DenseNeighbours(dense_from_state(state, "dense_vectors", len(labels), size.dense_width), labels)
