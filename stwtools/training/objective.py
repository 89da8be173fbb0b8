"""The F1 that --auto aims at, measured on shortlists of out-of-fold scores."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Floats, Longs
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.scores import Scores
from stwtools.learners.ensemble import LONGEST_SHORTLIST, shortlist_of
from stwtools.learners.thresholds import Rule, needs_a_category

MACRO_SHARES = {"micro": 0.0, "both": 0.3, "macro": 1.0}  # macro-F1 swings more, so it counts for less than half
SHIFTS, TILTS = np.linspace(-0.6, 0.3, 13), (0.0, 0.03, 0.06, 0.1, -0.03)  # in the units of an SVM's margin


def shortlist_length_for(train: Collection) -> int:
    """Room for nearly any document's categories, and for their rivals."""
    usual_labels = int(np.quantile(train.labels.lengths, 0.99))
    return min(len(train.categories), 2 * usual_labels + 3, LONGEST_SHORTLIST)


def shortlisted(scores: Scores, shortlist: Longs) -> Floats:
    """Documents x shortlist, less the scale's boundary."""
    return np.take_along_axis(scores.dense(), shortlist, axis=1) - np.float32(scores.scale.boundary)


def margin_of(scores: Scores, shortlist_length: int) -> float:
    """Where a learner has no margin, the spread of its best scores stands in for one."""
    if scores.scale.margin:
        return scores.scale.margin
    return float(shortlisted(scores, shortlist_of(scores.centred(), shortlist_length)).std()) or 1.0


@dataclass(frozen=True)
class Rating:
    """The F1 of some scores, with the thresholds that reach it."""

    merit: float
    micro: float
    macro: float
    shift: float  # a category's cut is shift + tilt x ln(its size / the mean size)
    tilt: float


class Objective:
    """Two numbers set all the cuts, as a cut of its own would overfit each rare category."""

    def __init__(self, recipe: Recipe, train: Collection, shortlist: Longs, rows: Longs | None = None) -> None:
        """`rows` are the documents of the shortlists, if not all have one."""
        labels = train.labels if rows is None else train.labels.select(rows)
        self.shortlist, self.sizes, self.single_label = shortlist, labels.column_counts(), train.single_label
        places = np.repeat(np.arange(len(labels)), shortlist.shape[1])
        self.truth = labels.values_at(places, shortlist.ravel()).reshape(shortlist.shape) > 0
        self.macro_share, self.at_least_one = MACRO_SHARES[recipe.optimize], needs_a_category(recipe, train)
        whole_sizes = train.members.lengths
        self.commonness = np.log((whole_sizes + 0.5) / (whole_sizes.mean() + 0.5))

    def _rating(self, margins: Floats, best: Longs, shift: float, tilt: float) -> Rating:
        assigned = margins > (np.inf if self.single_label else shift)
        assigned[np.arange(len(best)), best] |= self.at_least_one
        categories = self.shortlist[assigned]
        hits = np.bincount(categories, self.truth[assigned], len(self.sizes))
        totals = np.bincount(categories, minlength=len(self.sizes)) + self.sizes
        micro, macro = 2 * hits.sum() / max(totals.sum(), 1), np.mean(2 * hits / np.maximum(totals, 1))
        return Rating(float(micro + self.macro_share * (macro - micro)), float(micro), float(macro), shift, tilt)

    def rate(self, listed: Floats, unit: float) -> Rating:
        """With the best cuts; the plainest win ties. `unit` is how much of these scores makes one margin."""
        ratings = []
        for tilt in TILTS:
            margins = listed - np.float32(unit * tilt) * self.commonness.astype(np.float32)[self.shortlist]
            best, shifts = margins.argmax(axis=1), [0.0] if self.single_label else sorted(SHIFTS.tolist(), key=abs)
            ratings += [self._rating(margins, best, unit * shift, unit * tilt) for shift in shifts]
        return max(ratings, key=lambda rating: rating.merit)

    def rule(self, rating: Rating) -> Rule:
        """With the rating's thresholds."""
        return Rule((rating.shift + rating.tilt * self.commonness).astype(np.float32), ranks_only=self.single_label)
