"""Rules that turn scores into decisions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from stwtools.base.arrays import Floats, Longs
from stwtools.base.errors import notes
from stwtools.base.registry import Registry
from stwtools.config.choices import RULE_NAMES
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.features import Dimensions
from stwtools.data.scores import Scale, Scores
from stwtools.data.state import State, StateReader
from stwtools.native.sparse import Sparse

NEVER, ALWAYS = np.float32(1e30), np.float32(-1e30)  # the thresholds of categories with no positive, or no negative


@dataclass(frozen=True, eq=False)
class Rule:
    """Turns scores into decisions."""

    thresholds: Floats
    fewest: int = 0  # a document gets this many of its best categories, whatever their scores
    ranks_only: bool = False  # and no others
    shares: Floats | None = None  # PCut: the part of a batch that each category takes

    def _may_assign_unlisted(self, scores: Scores) -> bool:
        more_than_listed = self.fewest > scores.values.shape[1]
        return self.shares is not None or more_than_listed or bool((self.thresholds < scores.scale.lowest).any())

    def assign(self, scores: Scores) -> Sparse:
        """Documents x categories, with the scores of those that are assigned."""
        if self._may_assign_unlisted(scores):
            scores = Scores.of_all(scores.dense(), scores.scale)
        thresholds = scores.spread(self.thresholds)
        margins = scores.values - thresholds
        assigned = margins > (NEVER / 2 if self.ranks_only else 0)
        if self.shares is not None:
            for category, places in enumerate(np.rint(self.shares * len(scores)).astype(int)):
                assigned[np.argsort(-scores.values[:, category], kind="stable")[:places], category] = True
        short_rows = np.flatnonzero(np.count_nonzero(assigned, axis=1) < self.fewest)
        remaining = margins[short_rows]
        for _ in range(min(self.fewest, len(self.thresholds))):
            best = remaining.argmax(axis=1)
            assigned[short_rows, best] = True
            remaining[np.arange(len(short_rows)), best] = -np.inf
        return scores.where(assigned & (thresholds != NEVER))

    def state(self) -> State:
        """What a model stores."""
        return {
            "thresholds": self.thresholds,
            "fewest": self.fewest,
            "ranks_only": self.ranks_only,
            "shares": self.shares,
        }

    @staticmethod
    def from_state(state: StateReader, size: Dimensions) -> "Rule":
        """The checked inverse of `state`."""
        return Rule(
            thresholds=state.floats("thresholds", (size.categories,)),
            fewest=state.integer("fewest", 0, 10**9),
            ranks_only=state.flag("ranks_only"),
            shares=state.floats("shares", (size.categories,), 0, 1) if state.has("shares") else None,
        )


HeldOut = Callable[[], Floats]  # computes the training part's out-of-fold scores
RULES: Registry[Callable[[Recipe, Collection, Floats, HeldOut], Rule]] = Registry(RULE_NAMES)


@RULES.add("zero", "Assigns the categories that score above 0; for kNN, above half the vote. The SVM's default.")
def zero(recipe: Recipe, train: Collection, boundaries: Floats, held_out: HeldOut) -> Rule:
    return Rule(boundaries)


@RULES.add(
    "scut",
    "A cut per category, tuned on out-of-fold scores. From the largest category down, each cut maximises the running "
    "micro-F1 plus the category's own F1 over its rank, so that a rare category's cut cannot collapse. The default "
    "of the other learners.",
    "Yang (2001); Lin and Lin (2023)",
)
def scut(recipe: Recipe, train: Collection, boundaries: Floats, held_out: HeldOut) -> Rule:
    scores, members = held_out(), train.members
    thresholds = boundaries.copy()
    hits_so_far = total_so_far = 0  # micro-F1 is twice their ratio
    for rank, category in enumerate(np.argsort(-members.lengths, kind="stable").tolist(), 1):
        positives = members.columns[members.starts[category] : members.starts[category + 1]]
        if len(positives):
            candidates, assigned, hits = _candidate_thresholds(scores[:, category], positives)
            totals = assigned + len(positives)
            best = np.argmax((hits_so_far + hits) / (total_so_far + totals) + hits / totals / rank)
            thresholds[category] = candidates[best]
            hits_so_far += hits[best]
            total_so_far += totals[best]
    return Rule(thresholds)


def _candidate_thresholds(scores: Floats, positives: np.ndarray) -> tuple[Floats, Longs, Longs]:
    """One above all scores and one just below each positive, with the documents and the positives above each."""
    all_scores, positive_scores = np.sort(scores), np.sort(scores[positives])
    below = np.searchsorted(all_scores, positive_scores[::-1])
    below = below[below > 0]
    candidates = np.concatenate([all_scores[-1:], (all_scores[below] + all_scores[below - 1]) / 2])
    assigned = len(all_scores) - np.searchsorted(all_scores, candidates, side="right")
    hits = len(positive_scores) - np.searchsorted(positive_scores, candidates, side="right")
    return candidates, assigned, hits


@RULES.add("rcut", "Assigns each document its `--rank` best categories.", "Yang (2001)")
def rcut(recipe: Recipe, train: Collection, boundaries: Floats, held_out: HeldOut) -> Rule:
    return Rule(boundaries, recipe.rank or max(1, round(train.labels.lengths.mean())), ranks_only=True)


@RULES.add(
    "pcut",
    "Gives each category its best test documents, in the proportion that it has in training. A batch rule: a "
    "document's result depends on the others, and ties go to the earlier one.",
    "Yang (2001)",
)
def pcut(recipe: Recipe, train: Collection, boundaries: Floats, held_out: HeldOut) -> Rule:
    return Rule(boundaries, ranks_only=True, shares=(train.members.lengths / len(train)).astype(np.float32))


def needs_a_category(recipe: Recipe, train: Collection) -> bool:
    """Whether no document may be left without one."""
    all_have_one = recipe.at_least_one == "auto" and bool(train.labels.lengths.all())
    return train.single_label or all_have_one or recipe.at_least_one == "yes"


def completed(rule: Rule, recipe: Recipe, train: Collection) -> Rule:
    """With what holds under every rule."""
    sizes = train.members.lengths
    thresholds = np.select([sizes == 0, sizes == len(train)], [NEVER, ALWAYS], rule.thresholds)
    return replace(rule, thresholds=thresholds, fewest=max(rule.fewest, int(needs_a_category(recipe, train))))


def fit_rule(recipe: Recipe, train: Collection, scale: Scale, held_out: HeldOut) -> Rule:
    """The recipe's rule, for scores on this scale."""
    boundaries = np.full(len(train.categories), scale.boundary, np.float32)
    if train.single_label:
        if recipe.threshold != "own":
            notes.warning("single-label documents get their best category; --threshold needs --labels multi")
        return completed(Rule(boundaries, ranks_only=True), recipe, train)
    name = recipe.threshold
    if name == "own":
        name = "scut" if scale.margin is None else "zero"
    return completed(RULES[name].function(recipe, train, boundaries, held_out), recipe, train)
