"""Learning a base classifier together with its meta-classifier."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from stwtools.base.arrays import Doubles
from stwtools.base.parallel import parallel_map
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.scores import Scores
from stwtools.learners.catalogue import NOTHING_PRECOMPUTED, Precomputed
from stwtools.training.fitting import fit
from stwtools.training.folds import document_order, folds_of, on_folds
from stwtools.training.meta.verdicts import Verdicts, observe, verdicts_of
from stwtools.training.model import Model
from stwtools.training.reliability.classifier import Examples, MetaClassifier, fit_meta_classifier
from stwtools.training.reliability.evidence import Evidence, ReferenceSet
from stwtools.training.reliability.target import Sample, candidate_cuts, certified_cut, set_aside

CALIBRATION_SHARE = 0.25


def certified(recipe: Recipe, meta: MetaClassifier, learned: Examples, samples: Sequence[Examples]) -> MetaClassifier:
    """With the loosest threshold that meets the recipe's target on every sample."""
    cuts = candidate_cuts(meta.reliability_of(learned))
    judged = [Sample(meta.reliability_of(sample), sample.right) for sample in samples]
    return replace(meta, threshold=certified_cut(cuts, judged, recipe.target, recipe.confidence))


def _examples(evidence: Evidence, documents: Collection) -> Examples:
    truth = documents.labels.pattern()
    return Examples(evidence, truth, (evidence.assigned == truth).all(axis=1), documents)


def _out_of_fold(recipe: Recipe, documents: Collection) -> tuple[Scores, Examples]:
    def observe_fold(rest: Collection, fold: Collection) -> tuple[Scores, Evidence]:
        return observe(fit(recipe, rest), ReferenceSet.fit(recipe, rest), fold.features)

    by_fold, order = on_folds(documents, recipe.inner_folds, recipe.seed, observe_fold)
    evidence = Evidence.stack([evidence for _, evidence in by_fold]).subset(order)
    return Scores.stack([scores for scores, _ in by_fold]).subset(order), _examples(evidence, documents)


def _cross_validated_reliability(recipe: Recipe, examples: Examples, documents: Collection) -> Doubles:
    folds = folds_of(documents, recipe.inner_folds, recipe.seed)

    def on_fold(fold: int) -> Doubles:
        meta = fit_meta_classifier(recipe, examples.subset(np.flatnonzero(folds != fold)), documents.single_label)
        return meta.reliability_of(examples.subset(np.flatnonzero(folds == fold)))

    return np.concatenate(parallel_map(on_fold, np.unique(folds).tolist(), "estimating"))[document_order(folds)]


def fit_meta(
    recipe: Recipe, train: Collection, precomputed: Precomputed = NOTHING_PRECOMPUTED
) -> tuple[Model, Callable[[], Verdicts]]:
    """The model, and a function that gives out-of-sample verdicts for the training set.

    With a target, the calibration documents stay out of all learning, so the bound covers the very model delivered.
    """
    division = set_aside(train.duplicate_groups, CALIBRATION_SHARE if recipe.target else 0, recipe.seed)
    aside = np.setdiff1d(np.arange(len(train)), division.learning)
    documents = train
    if len(aside):
        documents, precomputed = train.subset(division.learning), NOTHING_PRECOMPUTED

    fold_scores, examples = _out_of_fold(recipe, documents)
    base, reference = fit(recipe, documents, precomputed), ReferenceSet.fit(recipe, documents)
    meta = replace(fit_meta_classifier(recipe, examples, train.single_label), reference=reference)
    if len(aside):
        calibration = train.subset(aside)
        aside_scores, aside_evidence = observe(base, reference, calibration.features)
        unlearned = _examples(aside_evidence, calibration)
        samples = [unlearned.subset(np.searchsorted(aside, rows)) for rows in (division.drawn, division.distinct)]
        meta = certified(recipe, meta, examples, samples)
    model = replace(base, meta=meta)

    def estimates() -> Verdicts:
        scores, evidence = fold_scores, examples.evidence
        reliability = _cross_validated_reliability(recipe, examples, documents)
        if len(aside):
            order = np.argsort(np.concatenate([division.learning, aside]))
            scores = Scores.stack([scores, aside_scores]).subset(order)
            evidence = Evidence.stack([evidence, aside_evidence]).subset(order)
            reliability = np.concatenate([reliability, meta.reliability_of(unlearned)])[order]
        return verdicts_of(model, train, scores, evidence, reliability)

    return model, estimates
