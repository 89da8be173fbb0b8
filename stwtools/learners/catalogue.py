"""The learners by name. A new one is a function that returns a `Scorer`."""

from collections.abc import Callable
from typing import Protocol

from stwtools.base.arrays import Flags, Floats, Longs
from stwtools.base.registry import Registry
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.features.vectors import Vectors, Weighting
from stwtools.learners.centroids import fit_bayes, fit_rocchio
from stwtools.learners.knn import fit_knn
from stwtools.learners.svm import fit_svm
from stwtools.native.sparse import Sparse


class Scorer(Protocol):
    @property
    def boundary(self) -> float:
        """The score at which the learner itself is undecided."""

    @property
    def used_terms(self) -> Flags:
        """The terms that can bear on a score."""

    def scores(self, counts: Sparse) -> Floats:
        """Documents x categories. A document's scores never depend on the other documents."""

    def contributions(self, counts: Sparse, categories: Longs) -> Sparse:
        """Documents x terms: what each term of row i adds to the score of categories[i]."""


LEARNERS: Registry[Callable[[Recipe, Collection, Vectors], Scorer]] = Registry()
LEARNERS.add(
    "svm", "A linear SVM per category, by dual coordinate descent. The score is w·x + b.", "Hsieh et al. (2008)"
)(fit_svm)
LEARNERS.add(
    "knn",
    "The score is the category's share of the similarity (dot product) of the `--k` nearest training documents. "
    "All who tie for the last place vote.",
    "Yang and Liu (1999)",
)(fit_knn)
LEARNERS.add(
    "rocchio",
    "The prototype is `--beta` × the positives' mean − `--gamma` × the negatives' mean, with negative weights of "
    "words set to 0, at unit length. The score is its dot product with the document.",
    "Rocchio (1971)",
)(fit_rocchio)
LEARNERS.add(
    "nb",
    "Multinomial naive Bayes on the weighted vectors. The score is the log odds of the category against the rest; "
    "on single-label data under the global policy it is one model over all categories.",
    "McCallum and Nigam (1998)",
)(fit_bayes)


def fit_scorer(recipe: Recipe, train: Collection) -> Scorer:
    """Selection, weighting, virtual examples and the learner: all that a fold must refit."""
    return LEARNERS[recipe.learner].function(recipe, train, Weighting.fit(recipe, train).vectors(train.counts))
