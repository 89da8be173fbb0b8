"""A probability from a table of numbers: logistic regression, then boosted trees on what that misses.

scikit-learn's boosted trees can be saved only by pickle or through private attributes, and importing them would
double the time of `predict`.
"""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Doubles, Flags, Floats, Ints
from stwtools.base.randomness import random_stream
from stwtools.native.kernels.trees import BINS, apply_trees, grow_tree

NEWTON_STEPS = 30


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)


def fit_logistic(table: np.ndarray, targets: Flags, ridge: float) -> tuple[Doubles, float]:
    """Slopes and intercept, by Newton's method with step halving. The ridge acts on standardised columns."""
    centres, scales = table.mean(axis=0, dtype=float), table.std(axis=0, dtype=float)
    scales[scales < 1e-9] = np.inf
    design = np.column_stack([(table - centres) / scales, np.ones(len(table))])
    penalties = np.append(np.full(table.shape[1], ridge), 0.1)

    def loss(weights: Doubles) -> float:
        logits = design @ weights
        return float(np.sum(np.logaddexp(0, logits) - logits * targets) + penalties @ weights**2 / 2)

    weights = np.zeros(design.shape[1])
    reached = loss(weights)
    for _ in range(NEWTON_STEPS):
        chances = sigmoid(design @ weights)
        gradient = design.T @ (chances - targets) + penalties * weights
        step = np.linalg.solve((design.T * (chances * (1 - chances))) @ design + np.diag(penalties), gradient)
        if gradient @ step < 1e-4:
            break
        while (tried := loss(weights - step)) > reached:
            step /= 2
        weights, reached = weights - step, tried
    slopes = weights[:-1] / scales
    return slopes, float(weights[-1] - slopes @ centres)


@dataclass(frozen=True)
class Growth:
    trees: int
    depth: int
    rate: float
    ridge: float  # on the leaves
    linear_ridge: float
    feature_share: float = 0.3  # of the columns that each level chooses from


@dataclass(frozen=True, eq=False)
class Booster:
    bounds: Floats  # the linear part does not extrapolate beyond these two rows
    slopes: Floats
    intercept: float
    features: Ints  # trees x depth
    cuts: Floats
    leaf_values: Floats  # trees x 2 ** depth

    def __post_init__(self) -> None:
        trees, depth = self.features.shape
        known = ((self.features >= 0) & (self.features < len(self.slopes))).all()
        if not known or self.cuts.shape != (trees, depth) or self.leaf_values.shape != (trees, 2**depth):
            raise ValueError("the trees do not fit together")

    def logits(self, table: Floats) -> Doubles:
        table = np.ascontiguousarray(table, np.float32)
        logits = _linear_part(table, self.bounds, self.slopes, self.intercept)
        trees, depth = self.features.shape
        apply_trees(
            table=table,
            rows=len(table),
            width=len(self.slopes),
            trees=trees,
            depth=depth,
            features=self.features,
            cuts=self.cuts,
            leaf_values=self.leaf_values,
            logits=logits,
        )
        return logits


def _linear_part(table: Floats, bounds: Floats, slopes: Floats, intercept: float) -> Doubles:
    # Column by column, so that a row's sum does not depend on how many rows there are.
    logits = np.full(len(table), intercept)
    for column, low, high, slope in zip(table.T, bounds[0], bounds[1], slopes.astype(float), strict=True):
        logits += slope * column.clip(low, high)
    return logits


def fit_booster(table: Floats, targets: Flags, growth: Growth, seed: int) -> Booster:
    rows, width = table.shape
    ordered = np.sort(table.T.astype(np.float32), axis=1)
    bounds = np.ascontiguousarray(ordered[:, [rows // 500, -1 - rows // 500]].T)
    wide_slopes, intercept = fit_logistic(table.clip(*bounds), targets, growth.linear_ridge)
    slopes = wide_slopes.astype(np.float32)
    logits = _linear_part(table, bounds, slopes, intercept)

    edges = ordered[:, np.arange(1, BINS + 1) * (rows - 1) // BINS]
    bins = np.array([np.searchsorted(own, column) for own, column in zip(edges, table.T, strict=True)], np.uint8)
    random, choices = random_stream(seed, "trees"), max(1, round(growth.feature_share * width))
    candidates = random.random((growth.trees, growth.depth, width)).argsort(axis=2)[:, :, :choices].astype(np.int32)
    features, last_bins = np.zeros((2, growth.trees, growth.depth), np.int32)
    leaf_values, wanted = np.zeros((growth.trees, 2**growth.depth), np.float32), targets.astype(np.float32)
    derivatives, leaf_of, histogram = np.empty(2 * rows), np.empty(rows, np.int32), np.empty(BINS << growth.depth + 1)
    for tree in range(growth.trees):
        grow_tree(
            bins=bins,
            rows=rows,
            targets=wanted,
            candidates=candidates[tree],
            candidate_count=choices,
            depth=growth.depth,
            ridge=growth.ridge,
            rate=growth.rate,
            derivatives=derivatives,
            leaf_of=leaf_of,
            histogram=histogram,
            gains=np.empty(BINS),
            logits=logits,
            features=features[tree],
            last_bins=last_bins[tree],
            leaf_values=leaf_values[tree],
        )
    return Booster(bounds, slopes, intercept, features, np.ascontiguousarray(edges[features, last_bins]), leaf_values)
