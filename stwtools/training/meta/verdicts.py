"""A meta model's decisions on documents, each with its reliability and its verdict."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Doubles, Flags
from stwtools.data.collection import Collection
from stwtools.data.features import Features
from stwtools.data.results import Results
from stwtools.data.scores import Scores, results_of
from stwtools.evaluation.curves import Curve
from stwtools.training.model import Model
from stwtools.training.reliability.evidence import Evidence, ReferenceSet
from stwtools.training.reliability.representations import plain_scores

USUAL_TARGET = 0.98  # summaries give the coverage at this accuracy when the user names none


@dataclass(frozen=True)
class Verdicts:
    """One for each document."""

    results: Results  # the base decisions, rejected or not
    scores: Scores
    reliability: Doubles
    accepted: Flags
    plain: dict[str, np.ndarray]  # what a user could threshold without a meta-classifier

    @property
    def right(self) -> Flags:
        """Whether each base decision is the whole answer."""
        return exactly_right(self.results)

    def curves(self) -> dict[str, Curve]:
        """Accuracy against coverage, for the meta-classifier and then for each plain score."""
        right, rankings = self.right, {"meta-classifier": self.reliability, **self.plain}
        return {name: Curve.of(ranking, right) for name, ranking in rankings.items()}


def exactly_right(results: Results) -> Flags:
    """Whether each output is the whole answer and no more."""
    pairs = zip(results.outputs, results.answers, strict=True)
    return np.array([set(output) == set(answer) for output, answer in pairs])


def observe(model: Model, reference: ReferenceSet, features: Features) -> tuple[Scores, Evidence]:
    """The base classifier's scores, and all that bears on its decisions."""
    scores = model.scorer.scores(features)
    return scores, reference.evidence(model.rule, scores, features, model.recognises(features))


def verdicts_of(
    model: Model, documents: Collection, scores: Scores, evidence: Evidence, reliability: Doubles
) -> Verdicts:
    """Puts together what has been worked out for these documents."""
    assert model.meta
    decisions = Scores.of_all(scores.dense(), scores.scale).where(evidence.assigned)
    results = results_of(decisions, model.categories, documents.ids, documents.answers)
    plain = plain_scores(evidence, model.single_label)
    return Verdicts(results, scores, reliability, model.meta.accepts(reliability), plain)


def judge_documents(model: Model, documents: Collection) -> Verdicts:
    """Classifies new documents with a meta model."""
    assert model.meta and model.meta.reference
    scores, evidence = observe(model, model.meta.reference, documents.features)
    return verdicts_of(model, documents, scores, evidence, model.meta.reliability(evidence, documents.features))
