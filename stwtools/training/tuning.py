"""--auto: settings, an average of models, a second stage and the cuts, all chosen by cross-validation."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stwtools.base.arrays import Floats
from stwtools.base.errors import notes
from stwtools.base.parallel import parallel_map, progress
from stwtools.config.defaults import for_counting
from stwtools.config.recipe import Recipe
from stwtools.config.settings import option_name
from stwtools.data.collection import Collection
from stwtools.evaluation.tables import percent
from stwtools.features.counting import usable_terms
from stwtools.learners.boosting import Booster, Growth, fit_booster
from stwtools.learners.catalogue import Scorer, fit_scorer
from stwtools.learners.ensemble import (
    Background,
    Ensemble,
    SecondStage,
    pair_table,
    shortlist_of,
    spread_out,
    weighted_mean,
)
from stwtools.learners.thresholds import Rule, completed, fit_rule
from stwtools.native.lanes import LANES
from stwtools.training.folds import folds_of, held_out_scores, in_document_order, on_folds
from stwtools.training.objective import Objective, Rating

GROWTH = Growth(trees=120, depth=5, rate=0.08, ridge=10, linear_ridge=10, feature_share=0.2)
MOST_AVERAGED = 4
FEWEST_FOR_STAGE = 100  # on a handful of documents it learns that a fold's categories are those missing from the rest
LOGITS_PER_MARGIN = 4.0
FOLD_TOLERANCE = 0.2  # rates the recipes as the default tolerance does, in two thirds of the time
# The average is picked on the folds that rate it, which flatters it; so the second stage may trail it by this much.
STAGE_ALLOWANCE = 0.01
# The budget counts work, not the clock, so that a run stays repeatable. These turn work into seconds on two cores.
SECONDS_PER_ENTRY_AND_BLOCK, SECONDS_PER_PAIR, SECONDS_PER_COMPARISON = 2e-8, 5e-6, 1e-8


@dataclass(frozen=True)
class Trial:
    recipe: Recipe
    listed: Floats  # out-of-fold scores on the shortlists
    rating: Rating


def _variations(base: Recipe) -> list[dict[str, Any]]:
    """Changes to try, the likeliest to pay first. Models that differ in several ways make the better average."""
    c = base.c if isinstance(base.c, float) else 1.0
    return [
        {"supervision": 0.0, "c": 2 * c, "class_weight": "none", "k": 10, "gamma": 1.0, "smoothing": 0.1},
        {"ngrams": 1, "lead": 0, "chars": 0, "supervision": min(0.5, base.supervision + 0.1)},
        {"chars": 0 if base.chars else for_counting(base).chars, "ngrams": base.ngrams if base.chars else 1},
        {"name_boost": 1.0, "char_weight": 0.8, "c": 2 * c, "supervision": base.supervision / 2}
        | {"k": 60, "gamma": 16.0, "smoothing": 0.001},
        {"name_boost": 4.0, "c": c / 3, "class_weight": "balanced", "lead": 0},
    ]


class Search:
    def __init__(self, recipe: Recipe, train: Collection) -> None:
        self.recipe, self.train, self.left = recipe, train, recipe.budget or np.inf
        usual = int(np.quantile(train.labels.lengths, 0.99))
        self.length = min(len(train.categories), 2 * usual + 3, 32)

    def affords(self, seconds: float) -> bool:
        if seconds <= self.left:
            self.left -= seconds
            return True
        return False

    def cost_of(self, recipe: Recipe) -> float:
        frequencies = self.train.document_counts
        entries = frequencies[usable_terms(recipe, self.train.terms, frequencies)].sum()
        return SECONDS_PER_ENTRY_AND_BLOCK * entries * -(-len(self.train.categories) // LANES) * recipe.inner_folds

    def second_stage_cost(self) -> float:
        documents = len(self.train)
        return (
            SECONDS_PER_PAIR * documents * self.length * self.recipe.inner_folds + SECONDS_PER_COMPARISON * documents**2
        )

    def trials(self) -> list[Trial]:
        base = self.recipe
        scores = self._held_out(base)
        self.objective = Objective(base, self.train, shortlist_of(scores, self.length))
        # An SVM's scores are in margins already; another learner's spread stands in for one.
        self.unit = 1.0 if base.learner == "svm" else float(self._listed(scores).std()) or 1.0
        trials = [self._trial(base, scores)]
        for change in progress(_variations(base), "trying settings"):
            recipe = base.with_defaults(**{name: value for name, value in change.items() if base.uses(name)})
            if all(recipe != trial.recipe for trial in trials) and self.affords(self.cost_of(recipe)):
                trials.append(self._trial(recipe, self._held_out(recipe)))
        return trials

    def _held_out(self, recipe: Recipe) -> Floats:
        return held_out_scores(recipe.with_defaults(tolerance=FOLD_TOLERANCE), self.train, centred=True)

    def _listed(self, scores: Floats) -> Floats:
        return np.take_along_axis(scores, self.objective.shortlist, axis=1)

    def _trial(self, recipe: Recipe, scores: Floats) -> Trial:
        return Trial(recipe, self._listed(scores), self.objective.rate(self._listed(scores), self.unit))

    def average(self, trials: list[Trial]) -> tuple[list[float], Rating]:
        """Each trial's share, by forward selection with repeats (Caruana et al., 2004)."""
        chosen: list[int] = []
        steps = []
        for _ in range(MOST_AVERAGED):
            means = [np.mean([trials[n].listed for n in (*chosen, more)], axis=0) for more in range(len(trials))]
            ratings = parallel_map(lambda mean: self.objective.rate(mean, self.unit), means)
            chosen.append(max(range(len(trials)), key=lambda n: ratings[n].merit))
            steps.append(([chosen.count(n) / len(chosen) for n in range(len(trials))], ratings[chosen[-1]]))
        return max(steps, key=lambda step: step[1].merit)

    def second_stage(self, listed: list[Floats], shares: list[float]) -> tuple[Booster, Floats]:
        """The booster, and its own out-of-fold scores."""
        recipe, train, shortlist = self.recipe, self.train, self.objective.shortlist
        folds = folds_of(train, recipe.inner_folds, recipe.seed)
        backgrounds = on_folds(train, recipe.inner_folds, recipe.seed, lambda rest, _: Background.fit(recipe, rest))
        features = parallel_map(
            lambda own: (own[0], own[1].features(train.counts.select(own[0]), shortlist[own[0]])), backgrounds
        )
        table = pair_table(listed, weighted_mean(listed, shares), in_document_order(features))
        truth, pair_folds = self.objective.truth.ravel(), np.repeat(folds, self.length)

        def without(fold: int) -> Booster:
            return fit_booster(table[pair_folds != fold], truth[pair_folds != fold], GROWTH, recipe.seed)

        whole, *by_fold = parallel_map(without, [-1, *np.unique(folds).tolist()], "second stage")
        scores = np.empty(len(table), np.float32)
        for fold, booster in zip(np.unique(folds), by_fold, strict=True):
            scores[pair_folds == fold] = booster.logits(table[pair_folds == fold])
        return whole, scores.reshape(shortlist.shape)


def _f1(rating: Rating) -> str:
    return f"{percent(rating.micro)} micro-F1, {percent(rating.macro)} macro-F1"


def _described(recipe: Recipe) -> str:
    varied = {name for change in _variations(recipe) for name in change if recipe.uses(name)}
    values = {name: f"{own:.3g}" if isinstance(own, float) else own for name, own in recipe.values().items()}
    return " ".join(f"{option_name(name)} {value}" for name, value in values.items() if name in varied)


def tune(recipe: Recipe, train: Collection) -> tuple[Scorer, Rule] | None:
    """None if not even the first cross-validation fits the budget."""
    search = Search(recipe, train)
    if not search.affords(search.cost_of(recipe)):
        notes.warning(
            f"--auto needs a --budget of about {search.cost_of(recipe):.1f} to try anything; using the default"
        )
        return None
    staged = len(train) >= FEWEST_FOR_STAGE and search.affords(search.second_stage_cost())
    trials = search.trials()
    shares, rating = search.average(trials)
    kept = [n for n, share in enumerate(shares) if share or n == 0]
    listed, shares, stage = [trials[n].listed for n in kept], [shares[n] for n in kept], None
    held_out = weighted_mean(listed, shares)
    if staged:
        booster, rescored = search.second_stage(listed, shares)
        staged_rating = search.objective.rate(rescored, LOGITS_PER_MARGIN)
        if staged_rating.merit > rating.merit - STAGE_ALLOWANCE:
            stage = SecondStage(Background.fit(recipe, train), booster, search.length)
            held_out, rating = rescored, staged_rating
    used = [(trials[n].recipe, share) for n, share in zip(kept, shares, strict=True) if share or stage]
    scorer = Ensemble(tuple(fit_scorer(own, train) for own, _ in used), [share for _, share in used], stage)

    lines = [f"--auto tried {len(trials)} recipes on {recipe.inner_folds} folds of {len(train)} documents, and chose:"]
    lines += [f"  share {share:.2f}: {_described(own)}" for own, share in used]
    lines += [f"  second stage: {'yes' if stage else 'no' if staged else 'too few documents, or over the budget'}"]
    if recipe.threshold == "own" or train.single_label:
        rule = completed(search.objective.rule(rating), recipe, train)
        lines += [f"  cuts: {rating.shift:.2f} {rating.tilt:+.2f} ln(category size / mean size)"]
    else:
        rule = fit_rule(
            recipe, train, 0, lambda: spread_out(held_out, search.objective.shortlist, len(train.categories))
        )
    lines += [
        f"  cross-validated estimate, with tuned cuts: {_f1(rating)} (the first recipe alone: {_f1(trials[0].rating)})"
    ]
    notes.info("\n".join(lines))
    return scorer, rule
