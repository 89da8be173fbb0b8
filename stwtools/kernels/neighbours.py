"""Nearest neighbours through an inverted index, one query at a time. All who tie for the last place are kept."""

from stwtools.native.declare import Floats, Ints, Longs, kernel
from stwtools.native.lanes import any_set, larger, load, smaller, spread, store


@kernel
def find_nearest(
    starts: Longs, terms: Ints, values: Floats, queries: int,
    posting_starts: Longs, posting_rows: Ints, posting_values: Floats, candidates: int, k: int,
    similarities: Floats, best: Floats, out_starts: Longs, out_rows: Ints, out_similarities: Floats,
) -> int:  # fmt: skip
    """Lists each query's k most similar rows among those with a positive similarity."""
    filled = 0
    for query in range(queries):
        for j in range(starts[query], starts[query + 1]):
            value = values[j]
            for p in range(posting_starts[terms[j]], posting_starts[terms[j] + 1]):
                similarities[posting_rows[p]] += value * posting_values[p]
        for rank in range(k):
            best[rank] = 1e-30
        first = filled
        for row in range(candidates):
            similarity = similarities[row]
            similarities[row] = 0
            if similarity >= best[k - 1]:
                rank = k - 1
                while rank > 0 and best[rank - 1] < similarity:
                    best[rank] = best[rank - 1]
                    rank -= 1
                best[rank] = similarity
                out_rows[filled], out_similarities[filled] = row, similarity
                filled += 1
        contenders, filled = filled, first
        for j in range(first, contenders):
            out_rows[filled], out_similarities[filled] = out_rows[j], out_similarities[j]
            filled += out_similarities[j] >= best[k - 1]
        out_starts[query + 1] = filled
    return filled


@kernel
def vote_locally(
    starts: Longs, terms: Ints, values: Floats, queries: int,
    posting_starts: Longs, posting_rows: Ints, posting_values: Floats, candidates: int, k: int,
    squared_factors: Floats, scales: Floats, members: Floats, similarities: Floats, best: Floats,
    contenders: Ints, votes: Floats,
) -> int:  # fmt: skip
    """Each lane's category finds its own neighbours and gets its members' share of their similarity.

    A query's own length is left out, as it changes neither the order nor the share.
    """
    for query in range(queries):
        for j in range(starts[query], starts[query + 1]):
            weight = load(squared_factors, terms[j]) * values[j]
            if any_set(weight):
                for p in range(posting_starts[terms[j]], posting_starts[terms[j] + 1]):
                    row = posting_rows[p]
                    store(similarities, row, load(similarities, row) + weight * posting_values[p])
        for rank in range(k):
            store(best, rank, spread(1e-30))
        found = 0
        for row in range(candidates):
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
        store(votes, query, in_favour / larger(total, 1e-30))
    return 0
