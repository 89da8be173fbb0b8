"""Products of sparse rows with a block: a dense terms x LANES array that holds one category in each lane."""

from stwtools.native.declare import Floats, Ints, Longs, helper, kernel
from stwtools.native.lanes import LANES, Lanes, any_set, load, spread, store


@helper
def row_dot(start: int, stop: int, columns: Ints, values: Floats, block: Floats) -> Lanes:
    # Two sums, so that each addition need not wait for the one before.
    even, odd = spread(0), spread(0)
    j = start
    while j + 1 < stop:
        even = even + load(block, columns[j]) * values[j]
        odd = odd + load(block, columns[j + 1]) * values[j + 1]
        j += 2
    if j < stop:
        even = even + load(block, columns[j]) * values[j]
    return even + odd


@helper
def row_add(start: int, stop: int, columns: Ints, values: Floats, amounts: Lanes, block: Floats) -> None:
    for j in range(start, stop):
        store(block, columns[j], load(block, columns[j]) + amounts * values[j])


@kernel
def rows_times_block(starts: Longs, columns: Ints, values: Floats, row_count: int, block: Floats, out: Floats) -> int:
    for i in range(row_count):
        store(out, i, row_dot(starts[i], starts[i + 1], columns, values, block))
    return 0


@kernel
def sum_rows_into_block(
    starts: Longs, columns: Ints, values: Floats, row_count: int, amounts: Floats, block: Floats
) -> int:
    for i in range(row_count):
        if any_set(load(amounts, i)):
            row_add(starts[i], starts[i + 1], columns, values, load(amounts, i), block)
    return 0


@kernel
def scatter_into_block(
    starts: Longs, columns: Ints, values: Floats, rows: Longs, row_count: int, block_row: Ints, block: Floats
) -> int:
    """Writes each given row down one lane, leaving out the columns whose `block_row` is -1."""
    for lane in range(row_count):
        for j in range(starts[rows[lane]], starts[rows[lane] + 1]):
            if block_row[columns[j]] >= 0:
                block[block_row[columns[j]] * LANES + lane] = values[j]
    return 0


@kernel
def gather_from_block(
    block: Floats, block_rows: int, lane_count: int, ends: Longs, out_columns: Ints, out_values: Floats
) -> int:
    """Appends each lane's non-zero values at `ends[lane]`, which needs one spare place."""
    for row in range(block_rows):
        if any_set(load(block, row)):
            for lane in range(lane_count):
                value = block[row * LANES + lane]
                out_columns[ends[lane]] = row
                out_values[ends[lane]] = value
                ends[lane] += value != 0
    return 0
