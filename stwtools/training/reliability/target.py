"""A cut whose accuracy on accepted documents reaches a target, with a stated confidence.

The cuts are fixed before the calibration documents are seen, and tested from the strictest down, each with an exact
binomial test. Every tenth cut brings a tenth of the error allowance, and a cut that passes hands its allowance on.
This is the fallback procedure (Wiens, 2003): the chance that any cut below the target passes is at most 1 - confidence.

A cut must pass on each of several samples. Then the bound holds if any one of them is a fair sample of new documents.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stwtools.base.arrays import Doubles, Flags, Longs
from stwtools.base.errors import DataError
from stwtools.base.randomness import random_stream

CUTS, CUTS_PER_ALLOWANCE = 100, 10
FEWEST_DOCUMENTS = 8
LOOSEST_CUT = 1e-6  # reliabilities have six decimals, and 0 is never accepted


class Sample(NamedTuple):
    """Decisions on documents that nothing has learned from."""

    reliability: Doubles
    right: Flags

    def chance_at(self, cut: float, accuracy: float) -> float:
        """Of so few errors among the accepted, were their accuracy only this."""
        accepted = self.right[self.reliability >= cut]
        return binomial_tail(int(np.count_nonzero(~accepted)), len(accepted), 1 - accuracy)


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


def candidate_cuts(reliability: Doubles) -> Doubles:
    """The cuts that accept 1%, 2%, ... of documents like these, and at last all that have any reliability."""
    ordered = np.sort(reliability)[::-1]
    return np.append(ordered[np.arange(1, CUTS) * len(ordered) // CUTS], 0.0).clip(LOOSEST_CUT)


def binomial_tail(errors: int, accepted: int, error_rate: float) -> float:
    """The chance of so few errors at that rate."""
    counts = np.arange(errors)
    steps = np.log((accepted - counts) / (counts + 1) * error_rate / (1 - error_rate))
    return float(np.exp(accepted * math.log1p(-error_rate) + np.append(0, np.cumsum(steps))).sum())


def loosest_cut(cuts: Doubles, samples: Sequence[Sample], target: float, confidence: float) -> float | None:
    """The cut that accepts most among those that meet the target, if any does."""
    chosen, allowance = None, 0.0
    for place, cut in enumerate(cuts.tolist()):
        if place % CUTS_PER_ALLOWANCE == CUTS_PER_ALLOWANCE // 2 - 1:
            allowance += (1 - confidence) * CUTS_PER_ALLOWANCE / CUTS
        if allowance and all(sample.chance_at(cut, target) <= allowance for sample in samples):
            chosen = cut
        else:
            allowance = 0.0
    return chosen


def certified_cut(cuts: Doubles, samples: Sequence[Sample], target: float, confidence: float) -> float:
    """As `loosest_cut`, with an error that names the best target within reach if there is none."""
    cut = loosest_cut(cuts, samples, target, confidence)
    if cut is not None:
        return cut
    low, high = 0, math.ceil(target * 1000)  # in thousandths
    while high - low > 1:
        middle = (low + high) // 2
        met = loosest_cut(cuts, samples, middle / 1000, confidence) is not None
        low, high = (middle, high) if met else (low, middle)
    documents = min(len(sample.right) for sample in samples)
    raise DataError(
        f"no cut meets --target {target:g} at --confidence {confidence:g} on {documents} different calibration "
        f"documents; the best target that can be met is {low / 1000:g}. Lower the target, or add labelled documents"
    )


def contradicts(right: Flags, target: float, confidence: float) -> bool:
    """Whether these accepted decisions have too many errors for chance, were their accuracy the target."""
    return binomial_tail(int(right.sum()), len(right), target) < 1 - confidence
