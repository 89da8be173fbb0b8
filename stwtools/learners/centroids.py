"""Rocchio and multinomial naive Bayes, which both need only the sum of the vectors on each side."""

import numpy as np

from stwtools.base.arrays import Floats, Longs
from stwtools.base.errors import DataError
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.scores import UNCALIBRATED
from stwtools.features.vectors import Vectors
from stwtools.learners.linear import Linear, blocks_by_size, fit_linear, membership
from stwtools.native.lanes import LANES


def fit_rocchio(recipe: Recipe, train: Collection, vectors: Vectors) -> Linear:
    """A prototype of unit length for each category."""

    def learn(categories: Longs) -> tuple[Floats, Floats]:
        block, members = vectors.block(categories), membership(train, categories)
        positives = members.sum(axis=0)
        negatives = len(train) - positives
        amounts = np.where(members, recipe.beta / np.maximum(positives, 1), -recipe.gamma / np.maximum(negatives, 1))
        prototypes = block.sum_of(amounts)
        if train.vocabulary.from_text:  # a word's absence is no evidence; a negative feature value is
            np.maximum(prototypes, 0, out=prototypes)
        lengths = np.sqrt(np.square(prototypes).sum(axis=0, dtype=float)).astype(np.float32)
        prototypes /= np.where(lengths > 0, lengths, 1)
        return block.folded(prototypes), np.zeros(LANES, np.float32)

    return fit_linear(vectors, blocks_by_size(train), learn, UNCALIBRATED)


def fit_bayes(recipe: Recipe, train: Collection, vectors: Vectors) -> Linear:
    """The log odds of each category against the rest."""
    # With one vector per document and one category each, all categories can share one multinomial model. Setting
    # each against the whole collection then changes no ranking, and centres the scores.
    against_all = train.single_label and not vectors.local

    def learn(categories: Longs) -> tuple[Floats, Floats]:
        block, members = vectors.block(categories), membership(train, categories)
        selected = np.ones((1, 1), bool) if block.factors is None else block.factors != 0
        if block.rows.values.min(initial=0) < 0 or (block.factors is not None and block.factors.min(initial=0) < 0):
            raise DataError("naive Bayes needs weights of 0 or more, and some are negative; choose another --learner")

        def log_shares(side: Floats) -> Floats:
            totals = block.sum_of(side) + np.float32(recipe.smoothing)
            return np.log(totals / np.maximum((totals * selected).sum(axis=0, dtype=float), 1e-20).astype(np.float32))

        others = np.ones_like(members) if against_all else 1 - members
        intercepts = np.log(np.maximum(members.sum(axis=0), 0.5) / np.maximum(others.sum(axis=0), 0.5))
        return block.folded(log_shares(members) - log_shares(others)), intercepts

    return fit_linear(vectors, blocks_by_size(train), learn, UNCALIBRATED)
