"""What is known about each decision, before anyone checks it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices, Longs
from stwtools.base.parallel import lazy
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.features import Dimensions, Features, TermOrder
from stwtools.data.scores import Scores
from stwtools.data.state import State, StateReader
from stwtools.learners.dense_neighbours import DenseNeighbours
from stwtools.learners.knn import Neighbours, shares_of, sharpened, similar_documents
from stwtools.learners.tables import FeatureTable
from stwtools.learners.thresholds import NEVER, Rule
from stwtools.native.sparse import Sparse


@dataclass(frozen=True, eq=False)
class Evidence:
    """One row per document."""

    margins: Floats  # by category: the score less the threshold
    assigned: Flags
    familiarity: FeatureTable  # how common the decision is, and how long the document
    neighbourhood: FeatureTable  # no columns unless neighbours are used
    ceiling: Floats  # the most reliability that the decision can have

    def __len__(self) -> int:
        return len(self.margins)

    @property
    def predicted(self) -> Longs:
        """Each decision's class, for the local scope."""
        return predicted_classes(self.margins, self.assigned)

    def subset(self, rows: Indices) -> "Evidence":
        """These documents, in this order."""
        familiarity, neighbourhood = self.familiarity.subset(rows), self.neighbourhood.subset(rows)
        return Evidence(self.margins[rows], self.assigned[rows], familiarity, neighbourhood, self.ceiling[rows])

    @staticmethod
    def stack(parts: Sequence["Evidence"]) -> "Evidence":
        """The documents of one part after those of another."""
        return Evidence(
            np.concatenate([part.margins for part in parts]),
            np.concatenate([part.assigned for part in parts]),
            FeatureTable.stack([part.familiarity for part in parts]),
            FeatureTable.stack([part.neighbourhood for part in parts]),
            np.concatenate([part.ceiling for part in parts]),
        )


def predicted_classes(margins: Floats, assigned: Flags) -> Longs:
    """The best assigned category; the number after the last stands for none."""
    best_assigned = np.where(assigned, margins, -np.inf).argmax(axis=1)
    return np.where(assigned.any(axis=1), best_assigned, margins.shape[1])


def _finite_margins(rule: Rule, scores: Scores) -> Floats:
    """A category that is never or always assigned leaves no doubt, so it counts as the document's clearest refusal."""
    margins, settled = scores.dense() - rule.thresholds, np.abs(rule.thresholds) == NEVER
    margins[:, settled] = margins[:, ~settled].min(axis=1, initial=-1, keepdims=True)
    return margins


def _occurrences(wanted: Longs, among: Longs) -> Longs:
    ordered = np.sort(among)
    return np.searchsorted(ordered, wanted, side="right") - np.searchsorted(ordered, wanted)


def decision_priors(label_sets: Sparse, margins: Floats, assigned: Flags) -> dict[str, np.ndarray]:
    """How often the decision's best category, its rarest one and its whole set occur among these label sets."""
    sizes = np.append(label_sets.column_counts(), np.count_nonzero(label_sets.lengths == 0))
    best = sizes[predicted_classes(margins, assigned)]
    counts = {
        "log_prior_of_best": best,
        "log_prior_of_rarest": np.where(assigned, sizes[:-1], best[:, None]).min(axis=1),
        "log_prior_of_set": _occurrences(Sparse.of_dense(assigned).row_hashes(), label_sets.row_hashes()),
    }
    return {name: np.log((count + 0.5) / len(label_sets)) for name, count in counts.items()}


@dataclass(frozen=True, eq=False)
class ReferenceSet:
    """The training documents, as far as they bear on a decision."""

    labels: Sparse
    neighbours: Neighbours | None
    disputed_counts: Sparse  # of the documents whose copies have other labels
    disputed_labels: Sparse
    dense_neighbours: DenseNeighbours | None = None

    @staticmethod
    def fit(recipe: Recipe, train: Collection) -> "ReferenceSet":
        """With neighbours only if the recipe's representation has them."""
        neighbours = similar_documents(train) if recipe.representation in ("neighbours", "all") else None
        answers, groups = train.labels.row_hashes(), train.duplicate_groups
        disputed = np.flatnonzero(np.isin(groups, groups[answers != answers[groups]]))
        dense = DenseNeighbours.fit(train) if neighbours and train.vocabulary.dense else None
        return ReferenceSet(
            train.labels, neighbours, train.counts.select(disputed), train.labels.select(disputed), dense
        )

    @lazy
    def _answer_hashes(self) -> Longs:
        return self.labels.row_hashes()

    def evidence(self, rule: Rule, scores: Scores, features: Features, recognised: Flags) -> Evidence:
        """For the decisions that the rule makes of these scores. Only a `recognised` document can be reliable."""
        margins, assigned, documents = _finite_margins(rule, scores), rule.assign(scores).pattern(), len(features)
        familiarity = decision_priors(self.labels, margins, assigned)
        familiarity["log_length"] = np.log1p(features.counts.lengths)
        neighbourhood = self._neighbourhood(self.neighbours.nearest(features), assigned) if self.neighbours else {}
        if self.dense_neighbours:
            dense = self._neighbourhood(self.dense_neighbours.nearest(features), assigned)
            neighbourhood |= {f"dense_{name}": values for name, values in dense.items()}
        return Evidence(
            margins,
            assigned,
            FeatureTable.of(familiarity, documents),
            FeatureTable.of(neighbourhood, documents),
            self._agreement_of_copies(features.counts, assigned) * recognised,
        )

    def _agreement_of_copies(self, counts: Sparse, assigned: Flags) -> Floats:
        """A text that was labelled in several ways will be again, however sure the classifier is of it."""
        if not len(self.disputed_counts):
            return np.ones(len(counts), np.float32)
        texts, disputed_texts = counts.row_hashes(), self.disputed_counts.row_hashes()
        # One hash for a text with its labels. The factor keeps a term apart from the category of the same number.
        decisions = 3 * texts + Sparse.of_dense(assigned).row_hashes()
        agreeing = _occurrences(decisions, 3 * disputed_texts + self.disputed_labels.row_hashes())
        return ((agreeing + 1) / (_occurrences(texts, disputed_texts) + 1)).astype(np.float32)

    def _neighbourhood(self, nearest: Sparse, assigned: Flags) -> dict[str, np.ndarray]:
        """A neighbour is like the decision if its categories are exactly those assigned."""
        nearest = nearest.sorted_by(-nearest.values)
        rows, documents = nearest.entry_rows, len(nearest)
        is_like = self._answer_hashes[nearest.columns] == Sparse.of_dense(assigned).row_hashes()[rows]
        nearest_unlike, nearest_like = best_similarities = np.zeros((2, documents))
        np.maximum.at(best_similarities, (is_like.astype(int), rows), nearest.values)
        shares = shares_of(nearest)
        votes = shares.times(self.labels).dense()
        return {
            "nearest_unlike": nearest_unlike,
            "nearest_like": nearest_like,
            "like_lead": nearest_like - nearest_unlike,
            "like_vote": np.bincount(rows, shares.values * is_like, documents),
            "sharp_like_vote": np.bincount(rows, sharpened(nearest).values * is_like, documents),
            "weakest_assigned_vote": np.where(assigned, votes, 1).min(axis=1),
            "best_rival_vote": np.where(assigned, 0, votes).max(axis=1),
            "labels_per_neighbour": votes.sum(axis=1),
            "mean_similarity": np.bincount(rows, nearest.values, documents) / np.maximum(nearest.lengths, 1),
        }

    def state(self, order: TermOrder) -> State:
        """What a model stores."""
        return {
            "labels": self.labels,
            "neighbours": self.neighbours.state(order) if self.neighbours else None,
            "disputed_counts": order.of_columns(self.disputed_counts),
            "disputed_labels": self.disputed_labels,
            "dense_vectors": self.dense_neighbours.vectors if self.dense_neighbours else None,
        }

    @staticmethod
    def from_state(state: StateReader, size: Dimensions) -> "ReferenceSet":
        """The checked inverse of `state`."""
        neighbours = Neighbours.from_state(state.part("neighbours"), size) if state.has("neighbours") else None
        labels = state.sparse("labels", len(neighbours.labels) if neighbours else None, size.categories)
        state.require(len(labels), "labels", "is empty")
        counts = state.sparse("disputed_counts", None, size.terms)
        disputed_labels = state.sparse("disputed_labels", len(counts), size.categories)
        return ReferenceSet(labels, neighbours, counts, disputed_labels, DenseNeighbours.beside(labels, state, size))
