"""factor(term, category), held so that it never takes terms x categories of memory."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices, Ints, Longs
from stwtools.data.features import Dimensions, TermOrder
from stwtools.data.state import State, StateReader
from stwtools.native.lanes import LANES, as_block, new_block
from stwtools.native.sparse import Sparse, renumbering


@dataclass(frozen=True, eq=False)
class GlobalFactors:
    """One factor for each term."""

    values: Floats  # 0 for a term that is not used

    @property
    def used(self) -> Flags:
        """The terms that are in some vector."""
        return self.values != 0

    def state(self, order: TermOrder) -> State:
        """What a file stores."""
        return {"policy": "global", "values": order.of_values(self.values)}


@dataclass(frozen=True, eq=False)
class LocalFactors:
    """Most terms never occur in a category, and there the factor depends on the term's document count alone."""

    groups: Ints  # each term's row of `absent`; -1 for a term that is not used
    absent: Floats  # groups x categories
    listed: Sparse  # categories x terms; these replace the values in `absent`

    @property
    def used(self) -> Flags:
        """The terms that are in some vector."""
        return self.groups >= 0

    def block(self, categories: Indices, terms: Indices) -> Floats:
        """These terms x these categories, dense."""
        block = new_block(len(terms))
        np.take(as_block(self.absent[:, categories]), self.groups[terms], axis=0, out=block, mode="clip")
        return self.listed.write_into_block(categories, block, renumbering(terms, len(self.groups)))

    def state(self, order: TermOrder) -> State:
        """What a file stores."""
        groups, listed = order.of_values(self.groups), order.of_columns(self.listed)
        return {"policy": "local", "groups": groups, "absent": self.absent, "listed": listed}


Factors = GlobalFactors | LocalFactors


def factors_from_state(state: StateReader, size: Dimensions) -> Factors:
    """The checked inverse of either kind's `state`."""
    if state.choice("policy", ["global", "local"]) == "global":
        return GlobalFactors(state.floats("values", (size.terms,)))
    absent = state.floats("absent", (None, size.categories))
    groups = state.indices("groups", (size.terms,), len(absent), lowest=-1)
    return LocalFactors(groups, absent, state.sparse("listed", size.categories, size.terms))


def in_blocks(categories: Indices) -> list[Longs]:
    """As many at a time as the kernels have lanes."""
    return [categories[first : first + LANES].astype(np.int64) for first in range(0, len(categories), LANES)]
