"""Learning a base classifier together with its meta-classifier, and judging decisions with them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stwtools.base.arrays import Doubles, Flags, Floats, Longs
from stwtools.base.errors import DataError
from stwtools.base.parallel import parallel_map
from stwtools.base.randomness import random_stream
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.results import Results
from stwtools.evaluation.curves import Curve
from stwtools.native.sparse import Sparse
from stwtools.training.folds import folds_of, in_document_order, on_folds
from stwtools.training.meta.evidence import Evidence, Witness
from stwtools.training.meta.judge import Examples, Judge, fit_judge
from stwtools.training.meta.representations import plain_scores
from stwtools.training.meta.target import Sample, candidate_cuts, certified_cut
from stwtools.training.model import Model, fit, results_of

CALIBRATION_SHARE = 0.25
USUAL_TARGET = 0.98  # summaries give the coverage at this accuracy when the user names none
FEWEST_DOCUMENTS = 8


@dataclass(frozen=True)
class Verdicts:
    results: Results  # the base decisions, rejected or not
    reliability: Doubles
    accepted: Flags
    plain: dict[str, np.ndarray]
    scores: Floats

    @property
    def right(self) -> Flags:
        return exactly_right(self.results)

    def curves(self) -> dict[str, Curve]:
        right = self.right
        return {name: Curve.of(own, right) for name, own in {"meta-classifier": self.reliability, **self.plain}.items()}


def exactly_right(results: Results) -> Flags:
    return np.array(
        [set(output) == set(answer) for output, answer in zip(results.outputs, results.answers, strict=True)]
    )


class Division(NamedTuple):
    """The rows that a model learns from, and those that certify its cut.

    Copies of a text may be real traffic, where each row is a fresh draw, or an artefact such as upsampling, where
    only distinct texts are. The rows cannot tell which, so there is a fair sample for either case.
    """

    learning: Longs
    drawn: Longs  # rows, each with the same chance
    distinct: Longs  # of those, one for each text that is kept from learning with all its copies


def set_aside(duplicate_groups: Longs, share: float, seed: int) -> Division:
    """Keeps this share of the rows, and of the distinct texts, from learning."""
    groups = np.unique(duplicate_groups)
    if len(groups) < FEWEST_DOCUMENTS:
        raise DataError(f"meta needs at least {FEWEST_DOCUMENTS} different labelled documents, and works with hundreds")
    random = random_stream(seed, "calibration")
    unseen = np.isin(duplicate_groups, random.permutation(groups)[: round(share * len(groups))])
    # A random row stands for each text, and is drawn if the text is. Its copies are drawn by themselves.
    shuffled = random.permutation(len(duplicate_groups))
    representative = np.zeros(len(shuffled), bool)
    representative[shuffled[np.unique(duplicate_groups[shuffled], return_index=True)[1]]] = True
    drawn = np.where(representative, unseen, random.random(len(shuffled)) < share)
    return Division(np.flatnonzero(~unseen & ~drawn), np.flatnonzero(drawn), np.flatnonzero(unseen & representative))


def with_certified_cut(recipe: Recipe, judge: Judge, learned: Examples, samples: Sequence[Examples]) -> Judge:
    """The judge with the loosest cut that meets the recipe's target on every sample."""
    cuts = candidate_cuts(judge.reliability_of(learned))
    judged = [Sample(judge.reliability_of(sample), sample.right) for sample in samples]
    return replace(judge, cut=certified_cut(cuts, judged, recipe.target, recipe.confidence))


def _examples(evidence: Evidence, documents: Collection) -> Examples:
    truth = documents.labels.dense() > 0
    return Examples(evidence, truth, (evidence.assigned == truth).all(axis=1), documents)


def _observe(model: Model, witness: Witness, counts: Sparse) -> tuple[Floats, Evidence]:
    scores = model.scorer.scores(counts)
    return scores, witness.evidence(model.rule, scores, counts, model.recognises(counts))


def _verdicts(
    model: Model, scores: Floats, evidence: Evidence, reliability: Doubles, documents: Collection
) -> Verdicts:
    assert model.judge
    results = results_of(scores, evidence.assigned, model.categories, documents.ids, documents.answers)
    plain = plain_scores(evidence, model.single_label)
    return Verdicts(results, reliability, model.judge.accepts(reliability), plain, scores)


def judge_documents(model: Model, documents: Collection) -> Verdicts:
    assert model.judge and model.judge.witness
    scores, evidence = _observe(model, model.judge.witness, documents.counts)
    return _verdicts(model, scores, evidence, model.judge.reliability(evidence, documents.counts), documents)


def _cross_validated(recipe: Recipe, examples: Examples, documents: Collection) -> Doubles:
    folds = folds_of(documents, recipe.inner_folds, recipe.seed)

    def on_fold(fold: int) -> tuple[Longs, Doubles]:
        rows, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        judge = fit_judge(recipe, examples.subset(rest), documents.single_label)
        return rows, judge.reliability_of(examples.subset(rows))

    return in_document_order(parallel_map(on_fold, np.unique(folds).tolist(), "estimating"))


def fit_meta(recipe: Recipe, train: Collection) -> tuple[Model, Callable[[], Verdicts]]:
    """The model, and a function that gives out-of-sample verdicts for the training part.

    With a target, the calibration documents stay out of all learning, so the bound covers the very model delivered.
    """
    learning, drawn, distinct = set_aside(train.twins, CALIBRATION_SHARE if recipe.target else 0, recipe.seed)
    aside = np.setdiff1d(np.arange(len(train)), learning)
    documents = train.subset(learning) if len(aside) else train

    def observe_fold(rest: Collection, fold: Collection) -> tuple[Floats, Evidence]:
        return _observe(fit(recipe, rest), Witness.fit(recipe, rest), fold.counts)

    observed = on_folds(documents, recipe.inner_folds, recipe.seed, observe_fold)
    order = np.argsort(np.concatenate([rows for rows, _ in observed]))
    examples = _examples(Evidence.stack([evidence for _, (_, evidence) in observed]).subset(order), documents)
    witness = Witness.fit(recipe, documents)
    model, judge = fit(recipe, documents), replace(fit_judge(recipe, examples, train.single_label), witness=witness)
    if len(aside):
        calibration = train.subset(aside)
        aside_scores, aside_evidence = _observe(model, witness, calibration.counts)
        unlearned = _examples(aside_evidence, calibration)
        samples = [unlearned.subset(np.searchsorted(aside, rows)) for rows in (drawn, distinct)]
        judge = with_certified_cut(recipe, judge, examples, samples)
    model = replace(model, judge=judge)

    def estimates() -> Verdicts:
        scores = in_document_order([(rows, own) for rows, (own, _) in observed])
        evidence, reliability = examples.evidence, _cross_validated(recipe, examples, documents)
        if len(aside):
            places = np.argsort(np.concatenate([learning, aside]))
            scores = np.concatenate([scores, aside_scores])[places]
            reliability = np.concatenate([reliability, judge.reliability(aside_evidence, calibration.counts)])[places]
            evidence = Evidence.stack([evidence, aside_evidence]).subset(places)
        return _verdicts(model, scores, evidence, reliability, train)

    return model, estimates
