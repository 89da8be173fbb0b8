"""A trained classifier, and what it says of documents."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stwtools.base.arrays import Flags
from stwtools.config.layout import Layout
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.features import Dimensions, Features, Vocabulary
from stwtools.data.results import Results
from stwtools.data.scores import Scores, results_of
from stwtools.data.state import State, StateReader
from stwtools.learners.catalogue import scorer_from_state
from stwtools.learners.ensemble import Ensemble
from stwtools.learners.scorer import Scorer
from stwtools.learners.thresholds import Rule
from stwtools.native.sparse import starts_of
from stwtools.training.reliability.classifier import MetaClassifier


class Classified(NamedTuple):
    """The scores of some documents, and the decisions that follow from them."""

    scores: Scores
    results: Results


@dataclass(frozen=True, eq=False)
class Model:
    """All that `predict` needs."""

    recipe: Recipe
    categories: list[str]
    vocabulary: Vocabulary
    single_label: bool
    scorer: Scorer
    rule: Rule
    meta: MetaClassifier | None = None
    layout: Layout = Layout()  # how the training input was read, so that `predict` reads its own alike

    def classify(self, documents: Collection) -> Classified:
        """The base classifier's decisions, which no meta-classifier has judged."""
        scores = self.scorer.scores(documents.features)
        results = results_of(self.rule.assign(scores), self.categories, documents.ids, documents.answers)
        return Classified(scores, results)

    def recognises(self, features: Features) -> Flags:
        """Whether each document has a known word. Fragments do not count, as any run of letters has some."""
        known_words, counts = self.scorer.used_terms & ~self.vocabulary.fragments, features.counts
        return np.diff(starts_of(known_words[counts.columns])[counts.starts]) > 0

    def state(self) -> State:
        """What a model file stores."""
        order = self.vocabulary.stored_order()
        return {
            "recipe": self.recipe.state(),
            "layout": self.layout.state(),
            "categories": self.categories,
            "single_label": self.single_label,
            "vocabulary": self.vocabulary.state(order),
            "scorer": self.scorer.state(order),
            "rule": self.rule.state(),
            "meta": self.meta.state(order) if self.meta else None,
        }

    @staticmethod
    def from_state(state: StateReader) -> "Model":
        """The checked inverse of `state`."""
        categories, vocabulary = state.names("categories"), Vocabulary.from_state(state.part("vocabulary"))
        size, scorer = Dimensions.of(vocabulary, categories), state.part("scorer")
        return Model(
            recipe=Recipe.from_state(state.part("recipe")),
            categories=categories,
            vocabulary=vocabulary,
            single_label=state.flag("single_label"),
            scorer=(Ensemble.from_state if scorer.text("kind") == "ensemble" else scorer_from_state)(scorer, size),
            rule=Rule.from_state(state.part("rule"), size),
            meta=MetaClassifier.from_state(state.part("meta"), size) if state.has("meta") else None,
            layout=Layout.from_state(state.part("layout")),
        )
