"""Cross-validation: stratified folds that keep duplicates together, and work done on each."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from stwtools.base.arrays import Floats, Longs
from stwtools.base.errors import DataError
from stwtools.base.parallel import parallel_map
from stwtools.base.randomness import random_stream
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.learners.catalogue import fit_scorer

Outcome = TypeVar("Outcome")
SHARED_ENTRIES = 20_000_000  # the folds of a larger collection are made again, rather than kept


def _assign(train: Collection, count: int, seed: int) -> Longs:
    """Documents with the rarest categories go first, each to the fold that has fewest of its rarest category."""
    twins = train.twins
    leaders, weights = np.unique(twins, return_counts=True)
    sizes = train.members.lengths
    labels = train.labels.select(leaders)
    labels = labels.sorted_by(sizes[labels.columns])
    label_lists = [row or [len(sizes)] for row in labels.split_by_row(labels.columns.tolist())]
    rarest = np.array([row[0] for row in label_lists])
    shuffled = random_stream(seed, "folds").permutation(len(leaders))

    held, filled = [[0] * count for _ in range(len(sizes) + 1)], [0] * count
    folds, weight_of = np.zeros(len(train), np.int64), weights.tolist()
    for group in np.lexsort((shuffled, rarest, np.append(sizes, len(train))[rarest])).tolist():
        _, _, fold = min(zip(held[label_lists[group][0]], filled, range(count), strict=True))
        for category in label_lists[group]:
            held[category][fold] += weight_of[group]
        filled[fold] += weight_of[group]
        folds[leaders[group]] = fold
    return folds[twins]


def folds_of(train: Collection, count: int, seed: int) -> Longs:
    """Each document's fold."""
    folds = train.shared(("folds", count, seed), lambda: _assign(train, min(count, len(train)), seed))
    if not folds.any():
        raise DataError("--folds, SCut, --auto and meta cross-validate, and need two different training documents")
    return folds


def on_folds(
    train: Collection, count: int, seed: int, work: Callable[[Collection, Collection], Outcome]
) -> list[tuple[Longs, Outcome]]:
    """Each fold's rows, with `work(the other folds, the fold)`."""
    folds = folds_of(train, count, seed)

    def on_fold(fold: int) -> tuple[Longs, Outcome]:
        rows = np.flatnonzero(folds == fold)

        def parts() -> tuple[Collection, Collection]:
            return train.subset(np.flatnonzero(folds != fold)), train.subset(rows)

        small = count * len(train.counts.values) <= SHARED_ENTRIES
        return rows, work(*(train.shared(("fold", count, seed, fold), parts) if small else parts()))

    return parallel_map(on_fold, np.unique(folds).tolist(), "folds")


def in_document_order(outcomes: list[tuple[Longs, np.ndarray]]) -> np.ndarray:
    example = outcomes[0][1]
    whole = np.empty((sum(len(rows) for rows, _ in outcomes), *example.shape[1:]), example.dtype)
    for rows, part in outcomes:
        whole[rows] = part
    return whole


def held_out_scores(recipe: Recipe, train: Collection, centred: bool = False) -> Floats:
    """Each document's scores from a refit without its fold; if `centred`, less the learner's boundary."""

    def scores(rest: Collection, fold: Collection) -> Floats:
        scorer = fit_scorer(recipe, rest)
        return scorer.scores(fold.counts) - np.float32(scorer.boundary * centred)

    return in_document_order(on_folds(train, recipe.inner_folds, recipe.seed, scores))
