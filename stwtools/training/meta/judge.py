"""The meta-classifier: the probability that a decision is right."""

from dataclasses import dataclass, replace

import numpy as np

from stwtools.base.arrays import Doubles, Flags, Floats, Indices
from stwtools.base.parallel import parallel_map
from stwtools.config.defaults import plain_tfidf
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.learners.boosting import Booster, Growth, fit_booster, sigmoid
from stwtools.learners.catalogue import Scorer, fit_scorer
from stwtools.native.sparse import Sparse
from stwtools.training.folds import held_out_scores
from stwtools.training.meta.evidence import Evidence, Witness
from stwtools.training.meta.representations import Posteriors, feature_table

GROWTH = Growth(trees=120, depth=4, rate=0.05, ridge=20, linear_ridge=30)
FEWEST_OF_EACH = 15  # right and wrong decisions that a class needs for a meta-classifier of its own


@dataclass(frozen=True, eq=False)
class Examples:
    """Decisions that were made out of sample, with the truth."""

    evidence: Evidence
    truth: Flags  # documents x categories
    right: Flags
    documents: Collection | None  # not known for an outside classifier

    def subset(self, rows: Indices) -> "Examples":
        documents = None if self.documents is None else self.documents.subset(rows)
        return Examples(self.evidence.subset(rows), self.truth[rows], self.right[rows], documents)


@dataclass(frozen=True, eq=False)
class Head:
    booster: Booster
    instances: Scorer | None  # tells right from wrong by the document's terms

    def logits(self, table: Floats, counts: Sparse | None) -> Doubles:
        if self.instances and counts is not None:
            table = np.column_stack([table, self.instances.scores(counts)])
        return self.booster.logits(table)


def _fit_head(recipe: Recipe, table: Floats, examples: Examples) -> Head:
    instances = None
    if examples.documents is not None and recipe.representation in ("instances", "all"):
        answers: list[tuple[str, ...]] = [() if right else ("wrong",) for right in examples.right.tolist()]
        judged = replace(examples.documents.afresh(), answers=answers, categories=["wrong"], single_label=False)
        learner = plain_tfidf(judged.numeric).with_defaults(c=0.1, class_weight="balanced", seed=recipe.seed)
        instances = fit_scorer(learner, judged)
        held_out = held_out_scores(learner, judged) if judged.twins.any() else np.zeros(len(judged))
        table = np.column_stack([table, held_out]).astype(np.float32)
    return Head(fit_booster(table, examples.right, GROWTH, recipe.seed), instances)


@dataclass(frozen=True, eq=False)
class Judge:
    representation: str
    posteriors: Posteriors
    heads: tuple[Head, ...]  # the global one first
    head_of_class: list[int]
    witness: Witness | None = None
    cut: float = 0.5  # decisions this reliable are accepted

    def reliability(self, evidence: Evidence, counts: Sparse | None) -> Doubles:
        """To six decimals, so that a verdict follows from the figure that is printed."""
        table = feature_table(self.representation, evidence, self.posteriors)
        heads, logits = np.array(self.head_of_class)[evidence.predicted], np.empty(len(table))
        for head in np.unique(heads).tolist():
            rows = np.flatnonzero(heads == head)
            logits[rows] = self.heads[head].logits(table[rows], None if counts is None else counts.select(rows))
        return np.minimum(sigmoid(logits), evidence.ceiling).round(6)

    def accepts(self, reliability: Doubles) -> Flags:
        return (reliability >= self.cut) & (reliability > 0)

    def reliability_of(self, examples: Examples) -> Doubles:
        return self.reliability(examples.evidence, None if examples.documents is None else examples.documents.counts)


def fit_judge(recipe: Recipe, examples: Examples, single_label: bool) -> Judge:
    posteriors = Posteriors.fit(examples.evidence.margins, examples.truth, single_label)
    table = feature_table(recipe.representation, examples.evidence, posteriors)
    predicted, head_of_class = examples.evidence.predicted, [0] * (examples.truth.shape[1] + 1)
    groups = [np.arange(len(table))]
    for own in np.unique(predicted).tolist() if recipe.scope == "local" else []:
        rows = np.flatnonzero(predicted == own)
        if np.bincount(examples.right[rows], minlength=2).min() >= FEWEST_OF_EACH:
            head_of_class[own] = len(groups)
            groups.append(rows)
    heads = parallel_map(lambda rows: _fit_head(recipe, table[rows], examples.subset(rows)), groups)
    return Judge(recipe.representation, posteriors, tuple(heads), head_of_class)
