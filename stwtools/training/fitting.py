"""The one function that fits a model, and cross-validation with it."""

from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.scores import Scores, results_of
from stwtools.learners.catalogue import NOTHING_PRECOMPUTED, Precomputed, fit_scorer
from stwtools.learners.thresholds import fit_rule
from stwtools.native.sparse import Sparse
from stwtools.training.blending import fit_blend
from stwtools.training.folds import held_out_scores, on_folds
from stwtools.training.model import Classified, Model
from stwtools.training.tuning import tune


def fit(recipe: Recipe, train: Collection, precomputed: Precomputed = NOTHING_PRECOMPUTED) -> Model:
    """Learns all that the recipe asks for from these documents alone."""
    if recipe.auto and (tuned := tune(recipe, train, precomputed)):
        scorer, rule = tuned
    elif recipe.views != "terms":
        scorer, rule = fit_blend(recipe, train, precomputed)
    else:
        scorer = fit_scorer(recipe, train, precomputed)
        rule = fit_rule(recipe, train, scorer.scale, lambda: held_out_scores(recipe, train).dense())
    return Model(recipe, train.categories, train.vocabulary, train.single_label, scorer, rule)


def cross_validate(recipe: Recipe, train: Collection, folds: int) -> Classified:
    """Out-of-fold scores and results. Each fold refits everything, thresholds and --auto's choices included."""

    def decide(rest: Collection, fold: Collection) -> tuple[Scores, Sparse]:
        model = fit(recipe, rest)
        scores = model.scorer.scores(fold.features)
        return scores, model.rule.assign(scores)

    by_fold, order = on_folds(train, folds, recipe.seed, decide)
    scores = Scores.stack([scores for scores, _ in by_fold]).subset(order)
    decisions = Sparse.stack([decisions for _, decisions in by_fold])
    results = results_of(decisions, train.categories, train.ids, train.answers)
    return Classified(scores, results.with_outputs_in(order.tolist()))
