"""The stages that write vector files: `weight` and `augment-vsv`."""

from dataclasses import replace

from stwtools.base.errors import notes
from stwtools.features.vectors import Weighting
from stwtools.learners.catalogue import fit_weighting
from stwtools.learners.svm import find_supports, make_virtual
from stwtools.training.split import Split


def weighting_of(split: Split) -> Weighting:
    """Of the whole training set."""
    return fit_weighting(split.recipe, split.train, split.precomputed)


def weigh(split: Split) -> Split:
    """With its factors computed."""
    return replace(split, precomputed=replace(split.precomputed, factors=weighting_of(split).factors))


def augment(split: Split) -> Split:
    """With its factors computed, and with virtual examples."""
    split = weigh(split)
    if split.precomputed.virtual is not None:
        notes.warning("the vector file has its virtual examples already; none is added")
        return split
    supports = find_supports(split.recipe, split.train, weighting_of(split).vectors(split.train.counts))
    virtual = make_virtual(split.recipe, split.train, supports)
    made, found = sum(len(edits.sources) for edits in virtual), sum(len(support.rows) for support in supports)
    notes.info(f"{made} virtual examples from {found} support vectors in {len(supports)} categories")
    return replace(split, precomputed=replace(split.precomputed, virtual=virtual))
