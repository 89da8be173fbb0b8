"""factor(term, category), held so that it never takes terms x categories of memory."""

from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Flags, Floats, Indices, Ints, Longs
from stwtools.native.lanes import LANES, as_block, new_block
from stwtools.native.sparse import Sparse, renumbering


@dataclass(frozen=True, eq=False)
class GlobalFactors:
    values: Floats  # 0 for a term that is not used

    @property
    def used(self) -> Flags:
        return self.values != 0


@dataclass(frozen=True, eq=False)
class LocalFactors:
    """Most terms never occur in a category, and there the factor depends on the term's document count alone."""

    groups: Ints  # each term's row of `absent`; -1 for a term that is not used
    absent: Floats  # groups x categories
    listed: Sparse  # categories x terms; these replace the values in `absent`

    @property
    def used(self) -> Flags:
        return self.groups >= 0

    def block(self, categories: Indices, terms: Indices) -> Floats:
        """These terms x these categories, dense."""
        block = new_block(len(terms))
        np.take(as_block(self.absent[:, categories]), self.groups[terms], axis=0, out=block, mode="clip")
        return self.listed.write_into_block(categories, block, renumbering(terms, len(self.groups)))


Factors = GlobalFactors | LocalFactors


def in_blocks(categories: Indices) -> list[Longs]:
    return [categories[first : first + LANES].astype(np.int64) for first in range(0, len(categories), LANES)]
