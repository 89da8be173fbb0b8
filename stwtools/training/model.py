"""A trained classifier, and the one function that fits it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from stwtools.base.arrays import Flags, Floats
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.results import Names, Results
from stwtools.learners.catalogue import Scorer, fit_scorer
from stwtools.learners.thresholds import Rule, fit_rule
from stwtools.native.kernels.text import GRAM_MARK
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings
from stwtools.training.folds import held_out_scores, in_document_order, on_folds

if TYPE_CHECKING:
    from stwtools.training.meta.judge import Judge


@dataclass(frozen=True, eq=False)
class Model:
    recipe: Recipe
    categories: list[str]
    terms: Strings
    single_label: bool
    numeric: bool
    scorer: Scorer
    rule: Rule
    judge: "Judge | None" = None

    def recognises(self, counts: Sparse) -> Flags:
        """Whether each document has a known word. Fragments do not count, as any run of letters has some."""
        words = self.scorer.used_terms & (self.terms.initials != GRAM_MARK)
        return np.bincount(counts.entry_rows, words[counts.columns], len(counts)) > 0


def fit(recipe: Recipe, train: Collection) -> Model:
    tuned = None
    if recipe.auto:
        from stwtools.training.tuning import tune

        tuned = tune(recipe, train)
    if tuned:
        scorer, rule = tuned
    else:
        scorer = fit_scorer(recipe, train)
        rule = fit_rule(recipe, train, scorer.boundary, lambda: held_out_scores(recipe, train))
    return Model(recipe, train.categories, train.terms, train.single_label, train.numeric, scorer, rule)


def results_of(scores: Floats, assigned: Flags, categories: list[str], ids: list[str], answers: list[Names]) -> Results:
    """Each document's categories, best first; ties by name."""
    rows, columns = np.nonzero(assigned)
    chosen = Sparse.of_entries(rows, columns, scores[rows, columns], scores.shape)
    chosen = chosen.sorted_by(-chosen.values)
    outputs = chosen.split_by_row(tuple(categories[column] for column in chosen.columns.tolist()))
    return Results(ids, outputs, answers, chosen.split_by_row(chosen.values.tolist()))


def _decide(model: Model, documents: Collection) -> tuple[Floats, Flags]:
    scores = model.scorer.scores(documents.counts)
    return scores, model.rule.assign(scores)


def classify(model: Model, documents: Collection) -> tuple[Floats, Results]:
    scores, assigned = _decide(model, documents)
    return scores, results_of(scores, assigned, model.categories, documents.ids, documents.answers)


def cross_validate(recipe: Recipe, train: Collection, folds: int) -> tuple[Floats, Results]:
    """Out-of-fold scores and results. Each fold refits everything, thresholds and --auto's choices included."""
    outcomes = on_folds(train, folds, recipe.seed, lambda rest, fold: _decide(fit(recipe, rest), fold))
    scores, assigned = (in_document_order([(rows, parts[n]) for rows, parts in outcomes]) for n in range(2))
    return scores, results_of(scores, assigned, train.categories, train.ids, train.answers)
