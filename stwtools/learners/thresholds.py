"""Rules that turn scores into decisions."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from stwtools.base.arrays import Flags, Floats, Longs
from stwtools.base.errors import notes
from stwtools.base.registry import Registry
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection

NEVER, ALWAYS = np.float32(1e30), np.float32(-1e30)  # the cuts of categories with no positive, or no negative


@dataclass(frozen=True, eq=False)
class Rule:
    cuts: Floats
    fewest: int = 0  # a document gets this many of its best categories, whatever their scores
    ranks_only: bool = False  # and no others
    shares: Floats | None = None  # PCut: the part of a batch that each category takes

    def margins(self, scores: Floats) -> Floats:
        return scores - self.cuts

    def assign(self, scores: Floats) -> Flags:
        margins = self.margins(scores)
        assigned = margins > (NEVER / 2 if self.ranks_only else 0)
        if self.shares is not None:
            for category, places in enumerate(np.rint(self.shares * len(scores)).astype(int)):
                assigned[np.argsort(-scores[:, category], kind="stable")[:places], category] = True
        rows = np.flatnonzero(np.count_nonzero(assigned, axis=1) < self.fewest)
        ranked = margins[rows]
        for _ in range(min(self.fewest, len(self.cuts))):
            best = ranked.argmax(axis=1)
            assigned[rows, best] = True
            ranked[np.arange(len(rows)), best] = -np.inf
        return assigned & (self.cuts != NEVER)


HeldOut = Callable[[], Floats]  # computes the training part's out-of-fold scores
RULES: Registry[Callable[[Recipe, Collection, Floats, HeldOut], Rule]] = Registry()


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
    cuts, hits, total = boundaries.copy(), 0, 0
    for rank, category in enumerate(np.argsort(-members.lengths, kind="stable").tolist(), 1):
        positives = members.columns[members.starts[category] : members.starts[category + 1]]
        if len(positives):
            candidates, assigned, right = _possible_cuts(scores[:, category], positives)
            both = assigned + len(positives)
            best = np.argmax((hits + right) / (total + both) + right / both / rank)
            cuts[category], hits, total = candidates[best], hits + right[best], total + both[best]
    return Rule(cuts)


def _possible_cuts(scores: Floats, positives: np.ndarray) -> tuple[Floats, Longs, Longs]:
    """The cut above all scores and those just below each positive, with the documents and positives above each."""
    ordered, wanted = np.sort(scores), np.sort(scores[positives])
    below = np.searchsorted(ordered, wanted[::-1])
    below = below[below > 0]
    cuts = np.concatenate([ordered[-1:], (ordered[below] + ordered[below - 1]) / 2])
    return cuts, *(len(side) - np.searchsorted(side, cuts, side="right") for side in (ordered, wanted))  # type: ignore[return-value]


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
    always = recipe.at_least_one == "auto" and bool(train.labels.lengths.all())
    return train.single_label or always or recipe.at_least_one == "yes"


def completed(rule: Rule, recipe: Recipe, train: Collection) -> Rule:
    """With what holds under every rule."""
    sizes = train.members.lengths
    cuts = np.select([sizes == 0, sizes == len(train)], [NEVER, ALWAYS], rule.cuts)
    return replace(rule, cuts=cuts, fewest=max(rule.fewest, int(needs_a_category(recipe, train))))


def fit_rule(recipe: Recipe, train: Collection, boundary: float, held_out: HeldOut) -> Rule:
    boundaries = np.full(len(train.categories), boundary, np.float32)
    if train.single_label:
        if recipe.threshold != "own":
            notes.warning("single-label documents get their best category; --threshold needs --labels multi")
        return completed(Rule(boundaries, ranks_only=True), recipe, train)
    own = "zero" if recipe.learner == "svm" else "scut"
    rule = RULES[own if recipe.threshold == "own" else recipe.threshold]
    return completed(rule.function(recipe, train, boundaries, held_out), recipe, train)
