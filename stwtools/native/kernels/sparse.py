"""Operations on sparse rows."""

import math

import numpy as np

from stwtools.base.arrays import Doubles, Floats, Ints, Longs
from stwtools.native.calls import kernel
from stwtools.native.declare import AtLeast, all_below
from stwtools.native.kernels.records import Rows, output_sizes


def selection_capacity(rows: Rows, chosen: Longs) -> int:
    """The entries that `select_entries` may write: those of the chosen rows, and a dropped one behind them."""
    return int(rows.starts[1:][chosen].sum() - rows.starts[chosen].sum()) + 1


@kernel(
    sizes=lambda call: {
        "chosen": call.out.row_count,
        "new_column": call.rows.width,
        "out.columns": AtLeast(selection_capacity(call.rows, call.chosen)),
    },
    requires=lambda call: {"the chosen rows exist": all_below(call.chosen, call.rows.row_count)},
)
def select_entries(rows: Rows, chosen: Longs, new_column: Ints, out: Rows) -> int:
    """Copies the chosen rows with their columns renumbered. Zeros and columns mapped to -1 are dropped."""
    filled = 0
    for i in range(out.row_count):
        for j in range(rows.starts[chosen[i]], rows.starts[chosen[i] + 1]):
            column, value = new_column[rows.columns[j]], rows.values[j]
            out.columns[filled], out.values[filled] = column, value
            filled += (column >= 0) & (value != 0)
        out.starts[i + 1] = filled
    return filled


@kernel(sizes=lambda call: {"counts": call.rows.width})
def count_columns(rows: Rows, counts: Longs) -> int:
    """Adds the number of entries in each column to `counts`."""
    for j in range(rows.starts[rows.row_count]):
        counts[rows.columns[j]] += 1
    return 0


@kernel(sizes=lambda call: {"next_free": call.rows.width, **output_sizes(call.rows.width, call.rows.starts[-1])})
def transpose_entries(rows: Rows, next_free: Longs, out: Rows) -> int:
    """Fills in the entries of the transpose. `next_free` begins as a copy of its rows' starts."""
    for i in range(rows.row_count):
        for j in range(rows.starts[i], rows.starts[i + 1]):
            column = rows.columns[j]
            place = next_free[column]
            next_free[column] = place + 1
            out.columns[place], out.values[place] = i, rows.values[j]
    return 0


def product_capacity(left: Rows, right: Rows) -> int:
    """The most entries that the product can have."""
    multiplications = int(np.diff(right.starts).take(left.columns).sum())
    return min(multiplications, left.row_count * right.width)


@kernel(
    sizes=lambda call: {
        "right.starts": call.left.width + 1,
        "places": call.right.width,
        **output_sizes(call.left.row_count, product_capacity(call.left, call.right)),
    }
)
def multiply_rows(left: Rows, right: Rows, presence: bool, places: Longs, out: Rows) -> int:
    """Gustavson's product. With `presence`, every entry on the right counts as 1. `places` starts at -1."""
    filled = 0
    for i in range(left.row_count):
        row_start = filled
        for j in range(left.starts[i], left.starts[i + 1]):
            inner, value = left.columns[j], left.values[j]
            for r in range(right.starts[inner], right.starts[inner + 1]):
                column = right.columns[r]
                if places[column] < row_start:
                    places[column] = filled
                    out.columns[filled] = column
                    out.values[filled] = 0
                    filled += 1
                out.values[places[column]] += value if presence else value * right.values[r]
        out.starts[i + 1] = filled
    return filled


@kernel(
    sizes=lambda call: {
        "factors": call.rows.width,
        "out_values": call.rows.values.size,
        "squared_lengths": call.rows.row_count,
    }
)
def weigh_rows(rows: Rows, factors: Floats, normalise: bool, out_values: Floats, squared_lengths: Doubles) -> int:
    """Multiplies each value by its column's factor; `squared_lengths` are those before normalising."""
    for i in range(rows.row_count):
        start, stop = rows.starts[i], rows.starts[i + 1]
        total = 0.0
        for j in range(start, stop):
            out_values[j] = rows.values[j] * factors[rows.columns[j]]
            total += (1.0 * out_values[j]) * out_values[j]
        squared_lengths[i] = total
        if normalise and total > 0:
            scale = 1 / math.sqrt(total)
            for j in range(start, stop):
                out_values[j] *= scale
    return 0
