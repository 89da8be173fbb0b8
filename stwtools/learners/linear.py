"""The linear model that the SVM, Rocchio and naive Bayes share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from stwtools.base.arrays import Flags, Floats, Longs
from stwtools.base.parallel import parallel_map
from stwtools.data.collection import Collection
from stwtools.features.factors import in_blocks
from stwtools.features.vectors import Vectors, Weighting
from stwtools.native.lanes import new_block
from stwtools.native.sparse import Sparse


@dataclass(frozen=True, eq=False)
class Linear:
    weighting: Weighting
    weights: Sparse  # categories x terms, times the local factors
    intercepts: Floats
    boundary: ClassVar[float] = 0.0

    @property
    def used_terms(self) -> Flags:
        return self.weighting.factors.used

    def _blocks(self, vectors: Vectors, categories: Longs) -> tuple[Floats, Floats]:
        weights = self.weights.write_into_block(categories, new_block(len(vectors.terms)), vectors.column_of_term)
        return weights, vectors.block(categories).scales

    def scores(self, counts: Sparse) -> Floats:
        vectors = self.weighting.vectors(counts)
        scores = np.empty((len(counts), len(self.weights)), np.float32)

        def score_block(categories: Longs) -> None:
            weights, scales = self._blocks(vectors, categories)
            sums = (vectors.rows.times_block(weights) * scales)[:, : len(categories)]
            scores[:, categories[0] : categories[-1] + 1] = sums + self.intercepts[categories]

        parallel_map(score_block, in_blocks(np.arange(len(self.weights))))
        return scores

    def contributions(self, counts: Sparse, categories: Longs) -> Sparse:
        """What each term of row i adds to the score of categories[i]."""
        vectors = self.weighting.vectors(counts)
        rows, entry_rows = vectors.rows, vectors.rows.entry_rows
        entry_categories, amounts = categories[entry_rows], rows.values.copy()
        for block in in_blocks(np.unique(categories)):
            weights, scales = self._blocks(vectors, block)
            entries = np.flatnonzero((block[0] <= entry_categories) & (entry_categories <= block[-1]))
            lanes = np.searchsorted(block, entry_categories[entries])
            amounts[entries] *= weights[rows.columns[entries], lanes] * scales[entry_rows[entries], lanes]
        return vectors.over_all_terms(rows.with_values(amounts))


def membership(train: Collection, categories: Longs) -> Floats:
    """Documents x LANES: 1 where the document is in the lane's category."""
    return train.members.write_into_block(categories, new_block(len(train)))


def blocks_by_size(train: Collection) -> list[Longs]:
    """Categories of like size share a block, as they need like numbers of passes. The slowest start first."""
    return in_blocks(np.argsort(-train.members.lengths, kind="stable"))


def fit_linear(vectors: Vectors, blocks: list[Longs], learn: Callable[[Longs], tuple[Floats, Floats]]) -> Linear:
    """`learn` gives a block's folded weights and its intercepts."""

    def learn_sparse(categories: Longs) -> tuple[Sparse, Floats]:
        weights, intercepts = learn(categories)
        return vectors.over_all_terms(Sparse.of_block(weights, len(categories))), intercepts[: len(categories)]

    learned = parallel_map(learn_sparse, blocks, "training")
    places = np.argsort(np.concatenate(blocks))
    rows = [weights.span(lane, lane + 1) for weights, _ in learned for lane in range(len(weights))]
    intercepts = np.concatenate([intercepts for _, intercepts in learned]).astype(np.float32)
    return Linear(vectors.weighting, Sparse.stack([rows[place] for place in places]), intercepts[places])
