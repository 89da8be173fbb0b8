"""How well a reliability score puts right decisions before wrong ones. Tied documents are accepted together."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Doubles, Flags, Longs


@dataclass(frozen=True)
class Curve:
    """At each distinct cut, from the strictest down."""

    accepted: Longs
    right: Longs

    @staticmethod
    def of(reliability: np.ndarray, right: Flags) -> "Curve":
        _, places = np.unique(-reliability, return_inverse=True)
        return Curve(np.cumsum(np.bincount(places)), np.cumsum(np.bincount(places, right)).astype(np.int64))

    @property
    def coverage(self) -> Doubles:
        return self.accepted / self.accepted[-1]

    @property
    def accuracy(self) -> Doubles:
        return self.right / self.accepted

    @property
    def auroc(self) -> float | None:
        """None if all decisions are right, or all wrong."""
        right, wrong = np.append(0, self.right), np.append(0, self.accepted - self.right)
        return float(np.trapezoid(right, wrong) / (right[-1] * wrong[-1])) if right[-1] and wrong[-1] else None

    @property
    def risk_area(self) -> float:
        """The area under the risk-coverage curve."""
        return float(np.diff(self.coverage, prepend=0) @ (1 - self.accuracy))

    def coverage_at(self, accuracy: float) -> float:
        """With the best cut in hindsight."""
        return float(self.coverage[self.accuracy >= accuracy].max(initial=0))
