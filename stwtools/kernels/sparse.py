"""Operations on sparse rows."""

import math

from stwtools.native.declare import Doubles, Floats, Ints, Longs, kernel


@kernel
def select_entries(
    starts: Longs, columns: Ints, values: Floats, rows: Longs, row_count: int, new_column: Ints,
    out_starts: Longs, out_columns: Ints, out_values: Floats,
) -> int:  # fmt: skip
    """Copies the given rows with their columns renumbered. Zeros and columns mapped to -1 are dropped."""
    filled = 0
    for i in range(row_count):
        for j in range(starts[rows[i]], starts[rows[i] + 1]):
            out_columns[filled] = new_column[columns[j]]
            out_values[filled] = values[j]
            filled += (out_columns[filled] >= 0) & (values[j] != 0)
        out_starts[i + 1] = filled
    return filled


@kernel
def count_columns(columns: Ints, entries: int, counts: Longs) -> int:
    for j in range(entries):
        counts[columns[j]] += 1
    return 0


@kernel
def transpose_entries(
    starts: Longs,
    columns: Ints,
    values: Floats,
    row_count: int,
    next_free: Longs,
    out_columns: Ints,
    out_values: Floats,
) -> int:
    for i in range(row_count):
        for j in range(starts[i], starts[i + 1]):
            place = next_free[columns[j]]
            next_free[columns[j]] += 1
            out_columns[place] = i
            out_values[place] = values[j]
    return 0


@kernel
def multiply_rows(
    starts: Longs, columns: Ints, values: Floats, row_count: int,
    right_starts: Longs, right_columns: Ints, right_values: Floats, presence: bool,
    places: Longs, out_starts: Longs, out_columns: Ints, out_values: Floats,
) -> int:  # fmt: skip
    """Gustavson's product. With `presence`, every entry on the right counts as 1. `places` starts at -1."""
    filled = 0
    for i in range(row_count):
        row_start = filled
        for j in range(starts[i], starts[i + 1]):
            for r in range(right_starts[columns[j]], right_starts[columns[j] + 1]):
                column = right_columns[r]
                if places[column] < row_start:
                    places[column] = filled
                    out_columns[filled] = column
                    out_values[filled] = 0
                    filled += 1
                out_values[places[column]] += values[j] if presence else values[j] * right_values[r]
        out_starts[i + 1] = filled
    return filled


@kernel
def weigh_rows(
    starts: Longs, columns: Ints, values: Floats, row_count: int, factors: Floats, normalise: bool,
    out_values: Floats, squared_lengths: Doubles,
) -> int:  # fmt: skip
    """Multiplies each value by its column's factor; `squared_lengths` are those before normalising."""
    for i in range(row_count):
        total = 0.0
        for j in range(starts[i], starts[i + 1]):
            out_values[j] = values[j] * factors[columns[j]]
            total += (1.0 * out_values[j]) * out_values[j]
        squared_lengths[i] = total
        if normalise and total > 0:
            scale = 1 / math.sqrt(total)
            for j in range(starts[i], starts[i + 1]):
                out_values[j] *= scale
    return 0
