"""Nearest neighbours through an inverted index, one query at a time. All who tie for the last place are kept."""

from typing import Any

from stwtools.base.arrays import Floats, Ints
from stwtools.native.calls import kernel
from stwtools.native.declare import Conditions
from stwtools.native.kernels.records import Rows, output_sizes
from stwtools.native.lanes import LANES, any_set, larger, load, smaller, spread, store

LEAST_SIMILARITY = 1e-30


def _search_conditions(call: Any) -> Conditions:
    return {"k is 1 or more": call.k >= 1, "each term has postings": call.postings.row_count == call.queries.width}


@kernel(
    sizes=lambda call: {
        "similarities": call.postings.width,
        "best": call.k,
        **output_sizes(call.queries.row_count, call.queries.row_count * call.postings.width),  # everything may tie
    },
    requires=_search_conditions,
)
def find_nearest(queries: Rows, postings: Rows, k: int, similarities: Floats, best: Floats, out: Rows) -> int:
    """Lists each query's k most similar rows among those with a positive similarity."""
    filled = 0
    for query in range(queries.row_count):
        for j in range(queries.starts[query], queries.starts[query + 1]):
            term, value = queries.columns[j], queries.values[j]
            for p in range(postings.starts[term], postings.starts[term + 1]):
                similarities[postings.columns[p]] += value * postings.values[p]
        for rank in range(k):
            best[rank] = LEAST_SIMILARITY
        first = filled
        for row in range(postings.width):
            similarity = similarities[row]
            similarities[row] = 0
            if similarity >= best[k - 1]:
                rank = k - 1
                while rank > 0 and best[rank - 1] < similarity:
                    best[rank] = best[rank - 1]
                    rank -= 1
                best[rank] = similarity
                out.columns[filled], out.values[filled] = row, similarity
                filled += 1
        contenders, filled = filled, first
        for j in range(first, contenders):
            out.columns[filled], out.values[filled] = out.columns[j], out.values[j]
            filled += out.values[j] >= best[k - 1]
        out.starts[query + 1] = filled
    return filled


@kernel(
    sizes=lambda call: {
        "squared_factors": call.queries.width * LANES,
        **dict.fromkeys(["scales", "members", "similarities"], call.postings.width * LANES),
        "best": call.k * LANES,
        "contenders": call.postings.width,
        "votes": call.queries.row_count * LANES,
    },
    requires=_search_conditions,
)
def vote_locally(
    queries: Rows,
    postings: Rows,
    k: int,
    squared_factors: Floats,
    scales: Floats,
    members: Floats,
    similarities: Floats,
    best: Floats,
    contenders: Ints,
    votes: Floats,
) -> int:
    """Each lane's category finds its own neighbours and gets its members' share of their similarity.

    A query's own length is left out, as it changes neither the order nor the share.
    """
    for query in range(queries.row_count):
        for j in range(queries.starts[query], queries.starts[query + 1]):
            term = queries.columns[j]
            weight = load(squared_factors, term) * queries.values[j]
            if any_set(weight):
                for p in range(postings.starts[term], postings.starts[term + 1]):
                    row = postings.columns[p]
                    store(similarities, row, load(similarities, row) + weight * postings.values[p])
        for rank in range(k):
            store(best, rank, spread(LEAST_SIMILARITY))
        found = 0
        for row in range(postings.width):
            similarity = load(similarities, row) * load(scales, row)
            if any_set(similarity >= load(best, k - 1)):
                contenders[found] = row
                found += 1
                for rank in range(k):
                    held = load(best, rank)
                    store(best, rank, larger(held, similarity))
                    similarity = smaller(held, similarity)
            else:
                store(similarities, row, spread(0))
        in_favour, total = spread(0), spread(0)
        for j in range(found):
            row = contenders[j]
            similarity = load(similarities, row) * load(scales, row)
            store(similarities, row, spread(0))
            counted = similarity * (similarity >= load(best, k - 1))
            in_favour = in_favour + counted * load(members, row)
            total = total + counted
        store(votes, query, in_favour / larger(total, LEAST_SIMILARITY))
    return 0
