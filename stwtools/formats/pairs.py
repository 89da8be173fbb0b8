"""Sparse rows as lines of `column:value` pairs: the body of vector files, models and SVMlight files."""

from collections.abc import Iterable, Iterator

import numpy as np

from stwtools.native.kernels.pairs import LINE_FEED, POWER_RANGE, SHORTEST_PAIR, read_pairs, text_capacity, write_pairs
from stwtools.native.sparse import Sparse

_POWERS = np.array([float(f"1e{n}") for n in range(-POWER_RANGE, POWER_RANGE + 1)])
PAIRS_AT_ONCE = 1_000_000


class BadRow(ValueError):
    """A line that cannot be read; `row` counts from 0."""

    def __init__(self, row: int) -> None:
        super().__init__(f"row {row + 1} is not a list of index:value pairs")
        self.row = row


def pair_lines(matrix: Sparse, first_column: int = 0, heads: Iterable[str] | None = None) -> Iterator[bytes]:
    """The lines, many at a time. Each of the `heads` is written in front of its row."""
    if not np.isfinite(matrix.values).all():
        raise OverflowError("a weight is too large to store")
    remaining_heads = None if heads is None else iter(heads)
    cuts = np.unique([*np.searchsorted(matrix.starts, range(0, len(matrix.values), PAIRS_AT_ONCE)), 0, len(matrix)])
    for first, stop in zip(cuts.tolist(), cuts[1:].tolist(), strict=False):
        span = matrix.span(first, stop)
        buffer = np.empty(text_capacity(span), np.uint8)
        length = write_pairs(rows=span, first_column=first_column, powers=_POWERS, text=buffer)
        text = buffer[:length].tobytes()
        if remaining_heads is not None:
            rows = zip(text.splitlines(keepends=True), remaining_heads, strict=False)
            text = b"".join([head.encode(errors="replace") + row for row, head in rows])
        yield text


def parse_pairs(text: bytes | memoryview, width: int) -> Sparse:
    """One row for each line feed."""
    codes = np.frombuffer(text, np.uint8)
    if len(codes) and codes[-1] != LINE_FEED:
        codes = codes[: bytes(text).rfind(LINE_FEED) + 1]
    rows = int(np.count_nonzero(codes == LINE_FEED))
    matrix = Sparse.allocate(rows, len(codes) // SHORTEST_PAIR, width)
    good_rows = read_pairs(text=codes, length=len(codes), powers=_POWERS, out=matrix)
    if good_rows < rows:
        raise BadRow(good_rows)
    return matrix.trimmed()
