"""Yang and Liu's tests and Holm's correction. Every p-value is two-sided, and 1 where nothing differs."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import bdtr, stdtr

from stwtools.native.declare import Doubles


def sign_test(wins: int, losses: int) -> float:
    return 1.0 if wins == losses else min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))


def paired_t_test(first: Doubles, second: Doubles) -> float:
    differences = first - second
    if len(differences) < 2 or not differences.any():
        return 1.0
    error = differences.std(ddof=1) / math.sqrt(len(differences))
    return 2 * float(stdtr(len(differences) - 1, -abs(differences.mean()) / error)) if error else 0.0


def rank_t_test(first: Doubles, second: Doubles) -> float:
    """The t-test on the ranks of both systems' values together; ties share their mean rank."""
    _, places, counts = np.unique(np.concatenate([first, second]), return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - (counts - 1) / 2)[places]
    return paired_t_test(ranks[: len(first)], ranks[len(first) :])


def proportion_test(first: float, first_trials: float, second: float, second_trials: float) -> float:
    """The two-proportion z-test on counts."""
    if not first_trials or not second_trials:
        return 1.0
    pooled = (first + second) / (first_trials + second_trials)
    error = math.sqrt(pooled * (1 - pooled) * (1 / first_trials + 1 / second_trials))
    return math.erfc(abs(first / first_trials - second / second_trials) / error / math.sqrt(2)) if error else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted.tolist()
