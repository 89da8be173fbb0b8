"""An average of several models, and a second stage that rescores each document's likeliest categories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from stwtools.base.arrays import Flags, Floats, Longs
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.features.fitting import terms_in_names
from stwtools.learners.boosting import Booster, sigmoid
from stwtools.learners.catalogue import Scorer
from stwtools.learners.knn import Neighbours, shares_of, sharpened, similar_documents
from stwtools.native.sparse import Sparse

UNLISTED = -20.0  # the log odds given to a category that is not on the shortlist


def shortlist_of(scores: Floats, length: int) -> Longs:
    return np.argsort(-scores, axis=1, kind="stable")[:, :length]


def weighted_mean(scores: Sequence[Floats], shares: Sequence[float]) -> Floats:
    return sum(np.float32(share) * own for share, own in zip(shares, scores, strict=True))  # type: ignore[return-value]


def spread_out(listed: np.ndarray, shortlist: Longs, categories: int) -> Floats:
    scores = np.full((len(shortlist), categories), UNLISTED, np.float32)
    np.put_along_axis(scores, shortlist, np.maximum(listed, UNLISTED), axis=1)
    return scores


@dataclass(frozen=True, eq=False)
class Background:
    """What the training part says about a document and a category, apart from any model's score."""

    neighbours: Neighbours
    names: Sparse  # categories x the words of their names

    @staticmethod
    def fit(recipe: Recipe, train: Collection) -> "Background":
        names = terms_in_names(replace(recipe, ngrams=1, lead=0, chars=0), train)
        return Background(similar_documents(train), names.with_values(1 / names.lengths[names.entry_rows]))

    def features(self, counts: Sparse, shortlist: Longs) -> Floats:
        """Documents x shortlist x features. Then one more feature per rank: P(category | the one at that rank)."""
        labels, found = self.neighbours.labels, self.neighbours.nearest(counts)
        members, rows = labels.transposed(), np.repeat(np.arange(len(counts)), shortlist.shape[1])
        sizes = members.lengths[shortlist]

        def listed(matrix: Sparse) -> Floats:
            return matrix.values_at(rows, shortlist.ravel()).reshape(shortlist.shape)

        closeness = listed(found.with_values(found.values**8).times(labels)) ** (1 / 8)  # nearly the nearest member's
        named = listed(counts.with_values(np.ones(len(counts.values))).times(self.names.transposed()))
        votes = [np.sqrt(listed(own.times(labels))) for own in (shares_of(found), sharpened(found))]
        company = np.bincount(members.entry_rows, labels.lengths[members.columns], len(members))[shortlist]
        length = np.broadcast_to(np.log1p(counts.lengths)[:, None], shortlist.shape)
        columns = [*votes, closeness, closeness - closeness.max(axis=1, keepdims=True), named, length]
        columns += [np.log((sizes + 0.5) / len(labels)), (company + 1) / (sizes + 1)]
        pairs = np.broadcast_arrays(shortlist[:, :, None], shortlist[:, None, :])
        together = members.times(labels).values_at(pairs[0].ravel(), pairs[1].ravel()).reshape(pairs[0].shape)
        given = together * (pairs[0] != pairs[1]) / (sizes[:, None, :] + 1)
        return np.concatenate([np.stack(columns, axis=2), given], axis=2, dtype=np.float32)


def pair_table(listed: Sequence[Floats], mean: Floats, background: Floats) -> Floats:
    """A row for each document and shortlisted category."""
    length = mean.shape[1]
    ordered = -np.sort(-mean, axis=1)
    best, second = ordered[:, :1], ordered[:, 1:2] if length > 1 else ordered
    rival = np.where(mean == best, second, best)
    rank = (mean[:, None, :] > mean[:, :, None]).sum(axis=2)
    belief, given = sigmoid(5 * mean), background[:, :, -length:]
    support = given * belief[:, None, :]
    others = belief.sum(axis=1, keepdims=True) - belief
    columns = [mean, *listed, mean - rival, np.maximum(mean - rival, 0), rival, np.log1p(rank), others]
    columns += [support.max(axis=2), np.log(support.sum(axis=2) + 0.003), support.sum(axis=2) / (others + 0.1)]
    table = np.concatenate([np.stack(columns, axis=2), background[:, :, :-length]], axis=2, dtype=np.float32)
    return table.reshape(-1, table.shape[2])


@dataclass(frozen=True, eq=False)
class SecondStage:
    background: Background
    booster: Booster
    shortlist_length: int


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: tuple[Scorer, ...]  # the first makes the shortlist
    shares: list[float]
    second_stage: SecondStage | None
    boundary: ClassVar[float] = 0.0

    @property
    def used_terms(self) -> Flags:
        return np.any([member.used_terms for member in self.members], axis=0)

    def scores(self, counts: Sparse) -> Floats:
        scores = [member.scores(counts) - np.float32(member.boundary) for member in self.members]
        if (stage := self.second_stage) is None:
            return weighted_mean(scores, self.shares)
        shortlist = shortlist_of(scores[0], stage.shortlist_length)
        listed = [np.take_along_axis(own, shortlist, axis=1) for own in scores]
        table = pair_table(listed, weighted_mean(listed, self.shares), stage.background.features(counts, shortlist))
        return spread_out(stage.booster.logits(table).reshape(shortlist.shape), shortlist, scores[0].shape[1])

    def contributions(self, counts: Sparse, categories: Longs) -> Sparse:
        """To the average, which is the second stage's main input."""
        parts = [member.contributions(counts, categories) for member in self.members]
        return Sparse.sum_of(
            [part.with_values(part.values * share) for part, share in zip(parts, self.shares, strict=True)]
        )
