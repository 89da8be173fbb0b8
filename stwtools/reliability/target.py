"""A cut whose accuracy on accepted documents reaches a target, with a stated confidence.

The cuts are fixed before the calibration documents are seen, and tested from the strictest down, each with an exact
binomial test. Every tenth cut brings a tenth of the error allowance, and a cut that passes hands its allowance on.
This is the fallback procedure (Wiens, 2003): the chance that any cut below the target passes is at most 1 - confidence.
"""

import math

import numpy as np

from stwtools.errors import DataError
from stwtools.native.declare import Doubles, Flags

CUTS, CUTS_PER_ALLOWANCE = 100, 10


def candidate_cuts(reliability: Doubles) -> Doubles:
    """The cuts that accept 1%, 2%, ... of documents like these, and at last all."""
    ordered = np.sort(reliability)[::-1]
    return np.append(ordered[np.arange(1, CUTS) * len(ordered) // CUTS], 0.0)


def _binomial_tail(errors: int, accepted: int, error_rate: float) -> float:
    """The chance of so few errors at that rate."""
    counts = np.arange(errors)
    steps = np.log((accepted - counts) / (counts + 1) * error_rate / (1 - error_rate))
    return float(np.exp(accepted * math.log1p(-error_rate) + np.append(0, np.cumsum(steps))).sum())


def loosest_cut(cuts: Doubles, reliability: Doubles, right: Flags, target: float, confidence: float) -> float | None:
    chosen, allowance = None, 0.0
    for place, cut in enumerate(cuts.tolist()):
        if place % CUTS_PER_ALLOWANCE == CUTS_PER_ALLOWANCE // 2 - 1:
            allowance += (1 - confidence) * CUTS_PER_ALLOWANCE / CUTS
        accepted = right[reliability >= cut]
        if allowance and _binomial_tail(int(np.count_nonzero(~accepted)), len(accepted), 1 - target) <= allowance:
            chosen = cut
        else:
            allowance = 0.0
    return chosen


def certified_cut(cuts: Doubles, reliability: Doubles, right: Flags, target: float, confidence: float) -> float:
    cut = loosest_cut(cuts, reliability, right, target, confidence)
    if cut is not None:
        return cut
    low, high = 0, math.ceil(target * 1000)  # in thousandths
    while high - low > 1:
        middle = (low + high) // 2
        met = loosest_cut(cuts, reliability, right, middle / 1000, confidence) is not None
        low, high = (middle, high) if met else (low, middle)
    raise DataError(
        f"no cut meets --target {target:g} at --confidence {confidence:g} on {len(right)} calibration documents; "
        f"the best target that can be met is {low / 1000:g}. Lower the target, or add labelled documents"
    )
