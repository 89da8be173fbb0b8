"""The table of terms and their factors that `weight --table` lists."""

from collections.abc import Iterator

import numpy as np

from stwtools.base.names import as_text, escape_cell
from stwtools.data.collection import Collection
from stwtools.features.factors import Factors, GlobalFactors, in_blocks
from stwtools.native.sparse import Sparse

LINES_AT_ONCE = 50_000


def weight_lines(train: Collection, factors: Factors) -> Iterator[str]:
    """Best first; ties by category, then by term. Terms whose factor is 0 are in no vector, and are left out."""
    terms = np.argsort(train.vocabulary.terms.alphabetical_ranks)
    terms = terms[factors.used[terms]]
    if isinstance(factors, GlobalFactors):
        categories, table = ["*"], Sparse.of_dense(factors.values[None, terms])
    else:
        categories, blocks = [*map(escape_cell, train.categories)], in_blocks(np.arange(len(train.categories)))
        table = Sparse.stack([Sparse.of_block(factors.block(block, terms), len(block)) for block in blocks])
    names = [as_text(train.vocabulary.terms.names[term]) for term in terms.tolist()]
    order = np.argsort(-table.values, kind="stable")
    yield "term\tcategory\tweight\n"
    for first in range(0, len(order), LINES_AT_ONCE):
        entries = order[first : first + LINES_AT_ONCE]
        rows = np.searchsorted(table.starts, entries, side="right") - 1
        cells = zip(table.columns[entries].tolist(), rows.tolist(), table.values[entries].tolist(), strict=True)
        yield "".join([f"{names[term]}\t{categories[row]}\t{weight:.7g}\n" for term, row, weight in cells])
