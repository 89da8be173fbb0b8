"""Cross-validation: stratified folds that keep duplicates together, and work done on each."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from stwtools.base.arrays import Longs
from stwtools.base.errors import DataError
from stwtools.base.parallel import parallel_map
from stwtools.base.randomness import random_stream
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.scores import Scores
from stwtools.learners.catalogue import fit_scorer

Outcome = TypeVar("Outcome")
SHARED_ENTRIES = 20_000_000  # the folds of a larger collection are made again, rather than kept

# The recipes of a sweep or of --auto share a collection's folds, for as long as the collection lives.
_made: WeakKeyDictionary[Collection, dict[Hashable, Any]] = WeakKeyDictionary()


def _once(train: Collection, key: Hashable, make: Callable[[], Outcome]) -> Outcome:
    made = _made.setdefault(train, {})
    if key not in made:
        made[key] = make()
    return made[key]


def _assign(train: Collection, count: int, seed: int) -> Longs:
    """Documents with the rarest categories go first, each to the fold that has fewest of its rarest category."""
    first_rows, group_sizes = np.unique(train.duplicate_groups, return_counts=True)
    category_sizes = train.members.lengths
    no_category = len(category_sizes)
    labels = train.labels.select(first_rows)
    labels = labels.sorted_by(category_sizes[labels.columns])
    label_lists = [row or [no_category] for row in labels.split_by_row(labels.columns.tolist())]
    rarest = np.array([row[0] for row in label_lists])
    shuffled = random_stream(seed, "folds").permutation(len(first_rows))

    members_in_fold = [[0] * count for _ in range(no_category + 1)]
    documents_in_fold = [0] * count
    folds, sizes = np.zeros(len(train), np.int64), group_sizes.tolist()
    for group in np.lexsort((shuffled, rarest, np.append(category_sizes, len(train))[rarest])).tolist():
        _, _, fold = min(zip(members_in_fold[label_lists[group][0]], documents_in_fold, range(count), strict=True))
        for category in label_lists[group]:
            members_in_fold[category][fold] += sizes[group]
        documents_in_fold[fold] += sizes[group]
        folds[first_rows[group]] = fold
    return folds[train.duplicate_groups]


def folds_of(train: Collection, count: int, seed: int) -> Longs:
    """Each document's fold."""
    folds = _once(train, ("folds", count, seed), lambda: _assign(train, min(count, len(train)), seed))
    if not folds.any():
        raise DataError("--folds, SCut, --auto and meta cross-validate, and need two different training documents")
    return folds


def document_order(folds: Longs) -> Longs:
    """Where each document stands among the rows of all folds, laid end to end."""
    return np.argsort(np.argsort(folds, kind="stable"))


def on_folds(
    train: Collection,
    count: int,
    seed: int,
    work: Callable[[Collection, Collection], Outcome],
    first: int | None = None,
) -> tuple[list[Outcome], Longs]:
    """`work(the other folds, the fold)` for each fold or the `first` few, and the `document_order` of their rows."""
    folds = folds_of(train, count, seed)
    is_small = count * len(train.counts.values) <= SHARED_ENTRIES

    def on_fold(fold: int) -> Outcome:
        def parts() -> tuple[Collection, Collection]:
            return train.subset(np.flatnonzero(folds != fold)), train.subset(np.flatnonzero(folds == fold))

        return work(*(_once(train, ("fold", count, seed, fold), parts) if is_small else parts()))

    held_out = folds if first is None else folds[folds < first]
    return parallel_map(on_fold, np.unique(held_out).tolist(), "folds"), document_order(held_out)


def held_out_scores(recipe: Recipe, train: Collection, first: int | None = None) -> Scores:
    """Each document's scores from a refit without its fold; with `first`, only of the documents in so many folds."""
    fold_scores, order = on_folds(
        train, recipe.inner_folds, recipe.seed, lambda rest, fold: fit_scorer(recipe, rest).scores(fold.features), first
    )
    stacked = Scores.stack(fold_scores)
    del fold_scores
    return stacked.subset(order)
