"""Every operation of the sparse container, against SciPy. The values are small integers, so sums are exact."""

import numpy as np
import pytest
from scipy import sparse

from stwtools.native.lanes import LANES, as_block, new_block
from stwtools.native.sparse import Sparse, renumbering, starts_of


@pytest.fixture(params=range(20))
def random(request):
    return np.random.default_rng(request.param)


def random_matrix(random, rows=None, width=None):
    """With empty rows, stored zeros and columns in any order; sometimes without any rows or columns."""
    rows = int(random.choice([0, 1, 5, 23])) if rows is None else rows
    width = int(random.choice([0, 1, 7, 19, 40])) if width is None else width
    density = random.choice([0, 0.2, 0.5, 1])
    columns = [random.permutation(width)[: random.binomial(width, density)] for _ in range(rows)]
    flat = np.concatenate([[], *columns]).astype(np.int32)
    values = random.integers(-3, 4, len(flat)).astype(np.float32)
    return Sparse(starts_of([len(row) for row in columns]), flat, values, width)


@pytest.fixture
def matrix(random):
    return random_matrix(random)


def to_scipy(matrix):
    converted = sparse.csr_array((matrix.values, matrix.columns, matrix.starts), (len(matrix), matrix.width), copy=True)
    converted.check_format(full_check=True)
    return converted


def assert_same(found, expected):
    assert (found.starts.dtype, found.columns.dtype, found.values.dtype) == (np.int64, np.int32, np.float32)
    assert found.starts[-1] == len(found.columns) == len(found.values)
    merged = to_scipy(found)
    merged.sum_duplicates()
    assert merged.nnz == len(found.values), "a cell has two entries"
    np.testing.assert_array_equal(merged.toarray(), sparse.csr_array(expected).toarray().astype("f4"), strict=True)


def random_block(random, rows):
    return as_block(random.integers(-2, 3, (rows, LANES)) * random.integers(2, size=(rows, 1)))


def test_constructors(matrix):
    expected = to_scipy(matrix)
    entries = expected.tocoo()
    assert_same(Sparse.of_entries(entries.row, entries.col, entries.data, expected.shape), expected)
    assert_same(Sparse.of_dense(expected.toarray()), expected)
    expected.data[:] = 1
    assert_same(Sparse.of_lists(expected.tolil().rows, matrix.width), expected)


def test_views_of_the_entries(matrix):
    expected = to_scipy(matrix)
    entries = expected.tocoo()
    np.testing.assert_array_equal(matrix.dense(), expected.toarray(), strict=True)
    assert matrix.lengths.tolist() == sparse.csr_matrix(expected).getnnz(axis=1).tolist()
    assert matrix.column_counts().tolist() == np.diff(expected.tocsc().indptr).tolist()
    assert matrix.entry_rows.tolist() == entries.row.tolist()
    assert [sorted(row) for row in matrix.split_by_row(matrix.columns.tolist())] == expected.tolil().rows.tolist()
    assert_same(matrix.with_values(matrix.values.astype(float) * 2), expected * 2)
    assert_same(Sparse(*matrix.arrays, matrix.width), expected)


def test_values_at(matrix, random):
    expected = to_scipy(matrix).toarray()
    rows, columns = np.nonzero(random.random(expected.shape) < 0.5)
    assert matrix.values_at(rows[::-1], columns[::-1]).tolist() == expected[rows, columns][::-1].tolist()


def test_stack(matrix, random):
    parts = [matrix, *(random_matrix(random) for _ in range(random.integers(3)))]
    widened = [to_scipy(part) for part in parts]
    for part in widened:
        part.resize(part.shape[0], max(other.width for other in parts))
    assert_same(Sparse.stack(parts), sparse.vstack(widened))


def test_sum(matrix, random):
    others = [random_matrix(random, len(matrix), matrix.width) for _ in range(random.integers(3))]
    total = Sparse.sum_of([matrix, *others])
    assert_same(total, sum(map(to_scipy, others), to_scipy(matrix)))
    assert total.values.all()


def test_span(matrix, random):
    first, stop = sorted(random.integers(len(matrix) + 1, size=2).tolist())
    assert_same(matrix.span(first, stop), to_scipy(matrix)[first:stop])
    assert_same(matrix.span(first, len(matrix) + 5), to_scipy(matrix)[first:])


def test_select(matrix, random):
    expected = to_scipy(matrix)
    rows = random.integers(max(len(matrix), 1), size=2 * len(matrix))
    columns = random.permutation(matrix.width)[: random.integers(matrix.width + 1)]
    assert_same(matrix.select(rows), expected[rows])
    assert_same(matrix.select(columns=columns), expected[:, columns])
    assert_same(matrix.select(rows, columns), expected[rows][:, columns])
    expected.eliminate_zeros()
    assert matrix.select().columns.tolist() == expected.indices.tolist(), "the entries keep their order"


def test_sorted_by(matrix):
    found, expected = matrix.sorted_by(matrix.columns), to_scipy(matrix).sorted_indices()
    assert (found.columns.tolist(), found.values.tolist()) == (expected.indices.tolist(), expected.data.tolist())
    assert matrix.sorted_by(np.zeros(len(matrix.values))).columns.tolist() == matrix.columns.tolist()


def test_row_hashes_are_equal_just_for_equal_rows(matrix):
    twice = Sparse.stack([matrix, matrix.sorted_by(matrix.columns)]).select()
    hashes, rows = twice.row_hashes(), to_scipy(twice).toarray()
    np.testing.assert_array_equal(hashes[:, None] == hashes, (rows[:, None] == rows).all(axis=2))


def test_transposed(matrix):
    assert_same(matrix.transposed(), to_scipy(matrix).T)


def test_times(matrix, random):
    right = random_matrix(random, rows=matrix.width)
    expected = to_scipy(right)
    assert_same(matrix.times(right), to_scipy(matrix) @ expected)
    expected.data[:] = 1
    assert_same(matrix.times(right, presence=True), to_scipy(matrix) @ expected)


def test_weighed(matrix, random):
    factors = random.integers(3, size=matrix.width).astype(np.float32)
    expected = to_scipy(matrix).toarray().astype(float) * factors
    squared_lengths = (expected**2).sum(axis=1)
    weighed, found_lengths = matrix.weighed(factors, normalise=False)
    assert_same(weighed, expected)
    normalised, lengths_before = matrix.weighed(factors, normalise=True)
    unit_rows = expected / np.sqrt(np.maximum(squared_lengths, 1))[:, None]
    np.testing.assert_allclose(to_scipy(normalised).toarray(), unit_rows, rtol=1e-6)
    assert found_lengths.tolist() == lengths_before.tolist() == squared_lengths.tolist()


def test_products_with_a_block(matrix, random):
    block, amounts = random_block(random, matrix.width), random_block(random, len(matrix))
    np.testing.assert_array_equal(matrix.times_block(block), to_scipy(matrix) @ block, strict=True)
    np.testing.assert_array_equal(matrix.sum_into_block(amounts), to_scipy(matrix).T @ amounts, strict=True)


def test_rows_to_a_block_and_back(random):
    matrix = random_matrix(random, rows=20)
    rows = random.integers(20, size=random.integers(1, LANES + 1))
    expected = to_scipy(matrix)[rows]
    block = matrix.write_into_block(rows, new_block(matrix.width))
    np.testing.assert_array_equal(block, as_block(expected.T.toarray()))
    assert_same(Sparse.of_block(block, len(rows)), expected)

    kept = random.permutation(matrix.width)[::2]
    block = matrix.write_into_block(rows, new_block(len(kept)), renumbering(kept, matrix.width))
    np.testing.assert_array_equal(block, as_block(expected[:, kept].T.toarray()))


def test_room_is_trimmed_to_what_was_filled(matrix):
    entries = len(matrix.values)
    out = Sparse.allocate(len(matrix), entries + 9, matrix.width)
    out.starts[:], out.columns[:entries], out.values[:entries] = matrix.arrays
    assert_same(out.trimmed(), to_scipy(matrix))
