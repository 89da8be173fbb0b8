"""What is known about each decision, before anyone checks it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices, Longs
from stwtools.base.parallel import lazy
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.learners.knn import Neighbours, shares_of, sharpened, similar_documents
from stwtools.learners.thresholds import NEVER, Rule
from stwtools.native.sparse import Sparse


@dataclass(frozen=True, eq=False)
class Evidence:
    """One row per document."""

    margins: Floats  # by category: the score less the cut
    assigned: Flags
    familiarity: Floats  # how common the decision is, and how long the document
    neighbourhood: Floats  # no columns unless neighbours are used
    ceiling: Floats  # the most reliability that the decision can have

    def __len__(self) -> int:
        return len(self.margins)

    @property
    def predicted(self) -> Longs:
        return predicted_classes(self.margins, self.assigned)

    def subset(self, rows: Indices) -> "Evidence":
        return Evidence(*(getattr(self, field.name)[rows] for field in fields(self)))

    @staticmethod
    def stack(parts: Sequence["Evidence"]) -> "Evidence":
        return Evidence(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(Evidence)))


def predicted_classes(margins: Floats, assigned: Flags) -> Longs:
    """The best assigned category; the number after the last stands for none."""
    return np.where(assigned.any(axis=1), np.where(assigned, margins, -np.inf).argmax(axis=1), margins.shape[1])


def finite_margins(rule: Rule, scores: Floats) -> Floats:
    """A category that is never or always assigned leaves no doubt, so it counts as the document's clearest refusal."""
    margins, settled = rule.margins(scores), np.abs(rule.cuts) == NEVER
    margins[:, settled] = margins[:, ~settled].min(axis=1, initial=-1, keepdims=True)
    return margins


def _occurrences(wanted: Longs, among: Longs) -> Longs:
    ordered = np.sort(among)
    return np.searchsorted(ordered, wanted, side="right") - np.searchsorted(ordered, wanted)


def familiarity(known: Sparse, margins: Floats, assigned: Flags) -> Floats:
    """How often the decision's best category, its rarest one and its whole set occur among `known` sets."""
    sizes = np.append(known.column_counts(), np.count_nonzero(known.lengths == 0))
    best = sizes[predicted_classes(margins, assigned)]
    rarest = np.where(assigned, sizes[:-1], best[:, None]).min(axis=1)
    whole = _occurrences(Sparse.of_dense(assigned).row_hashes(), known.row_hashes())
    return np.log((np.column_stack([best, rarest, whole]) + 0.5) / len(known)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Witness:
    """The training documents, as far as they bear on a decision."""

    labels: Sparse
    neighbours: Neighbours | None
    disputed: Sparse | None = None  # the counts of the documents whose copies have other labels
    disputed_labels: Sparse | None = None

    @staticmethod
    def fit(recipe: Recipe, train: Collection) -> "Witness":
        neighbours = similar_documents(train) if recipe.representation in ("neighbours", "all") else None
        answers = train.labels.row_hashes()
        rows = np.flatnonzero(np.isin(train.twins, train.twins[answers != answers[train.twins]]))
        return Witness(train.labels, neighbours, train.counts.select(rows), train.labels.select(rows))

    @lazy
    def _answer_hashes(self) -> Longs:
        return self.labels.row_hashes()

    def evidence(self, rule: Rule, scores: Floats, counts: Sparse, recognised: Flags) -> Evidence:
        margins, assigned = finite_margins(rule, scores), rule.assign(scores)
        common = np.column_stack([familiarity(self.labels, margins, assigned), np.log1p(counts.lengths)])
        nearby = self._neighbourhood(self.neighbours.nearest(counts), assigned) if self.neighbours else margins[:, :0]
        ceiling = self._agreement_of_copies(counts, assigned) * recognised
        return Evidence(margins, assigned, common.astype(np.float32), nearby, ceiling)

    def _agreement_of_copies(self, counts: Sparse, assigned: Flags) -> Floats:
        """A text that was labelled in several ways will be again, however sure the classifier is of it."""
        if not self.disputed or not self.disputed_labels:
            return np.ones(len(counts), np.float32)
        known_texts, texts = self.disputed.row_hashes(), counts.row_hashes()
        copies = _occurrences(texts, known_texts)
        agreeing = _occurrences(
            3 * texts + Sparse.of_dense(assigned).row_hashes(), 3 * known_texts + self.disputed_labels.row_hashes()
        )
        return ((agreeing + 1) / (copies + 1)).astype(np.float32)

    def _neighbourhood(self, found: Sparse, assigned: Flags) -> Floats:
        """A neighbour is like the decision if its categories are exactly those assigned."""
        found = found.sorted_by(-found.values)
        rows, documents = found.entry_rows, len(found)
        like = self._answer_hashes[found.columns] == Sparse.of_dense(assigned).row_hashes()[rows]
        nearest = np.zeros((2, documents))
        np.maximum.at(nearest, (like.astype(int), rows), found.values)
        shares, sharp = shares_of(found), sharpened(found)
        agreement = [np.bincount(rows, own.values * like, documents) for own in (shares, sharp)]
        votes = shares.times(self.labels).dense()
        weakest, rival = np.where(assigned, votes, 1).min(axis=1), np.where(assigned, 0, votes).max(axis=1)
        density = np.bincount(rows, found.values, documents) / np.maximum(found.lengths, 1)
        columns = [*nearest, nearest[1] - nearest[0], *agreement, weakest, rival, votes.sum(axis=1), density]
        return np.column_stack(columns).astype(np.float32)
