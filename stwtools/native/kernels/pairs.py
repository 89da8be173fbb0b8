"""Lines of `column:value` pairs, written and read so that every float32 survives the trip exactly."""

from stwtools.base.arrays import Bytes, Doubles
from stwtools.native.calls import kernel
from stwtools.native.declare import AtLeast, helper
from stwtools.native.kernels.records import Rows

LINE_FEED, SPACE, COLON, POINT, PLUS, MINUS, ZERO, SMALL_E = b"\n :.+-0e"
POWER_RANGE = 90  # powers[POWER_RANGE + n] is 10 ** n
SHORTEST_PAIR, LONGEST_PAIR = 4, 28  # in bytes, with the space or line feed that follows
LARGEST_FLOAT = 3.4028235e38


@helper
def write_digits(number: int, text: Bytes, end: int) -> int:
    """Writes a whole number at `end`, and returns the new end."""
    length, rest = 1, number
    while rest >= 10:
        rest //= 10
        length += 1
    place = end + length
    while place > end:
        place -= 1
        text[place] = ZERO + number % 10
        number //= 10
    return end + length


def text_capacity(rows: Rows) -> int:
    """The most bytes that `write_pairs` may write."""
    return LONGEST_PAIR * len(rows.values) + rows.row_count


@kernel(sizes=lambda call: {"powers": 2 * POWER_RANGE + 1, "text": AtLeast(text_capacity(call.rows))})
def write_pairs(rows: Rows, first_column: int, powers: Doubles, text: Bytes) -> int:
    """Writes a line for each row of finite values, and returns the length of the text."""
    starts, columns, values = rows.starts, rows.columns, rows.values
    end = 0
    for i in range(rows.row_count):
        for j in range(starts[i], starts[i + 1]):
            end = write_digits(columns[j] + first_column, text, end)
            text[end], text[end + 1] = COLON, MINUS
            end += 2 if values[j] < 0 else 1
            size = abs(1.0 * values[j])
            if size < 1e9 and size == int(size):
                end = write_digits(int(size), text, end)
            else:
                exponent = 0
                while exponent < 40 and size >= powers[POWER_RANGE + exponent + 1]:
                    exponent += 1
                while size < powers[POWER_RANGE + exponent]:
                    exponent -= 1
                digits = min(int(size * powers[POWER_RANGE + 8 - exponent] + 0.5), 999_999_999)
                point = end + 1
                end = write_digits(digits, text, point)
                text[point - 1], text[point] = text[point], POINT
                if exponent != 0:
                    text[end], text[end + 1] = SMALL_E, MINUS
                    end = write_digits(abs(exponent), text, end + (2 if exponent < 0 else 1))
            text[end] = SPACE
            end += 1
        end -= starts[i + 1] > starts[i]
        text[end] = LINE_FEED
        end += 1
    return end


@helper
def read_digits(text: Bytes, place: int, number: float) -> tuple[int, float]:
    """The place after the digits, and `number` with those digits appended."""
    while ZERO <= text[place] <= ZERO + 9:
        number = number * 10 + (text[place] - ZERO)
        place += 1
    return place, number


@helper
def read_sign(text: Bytes, place: int) -> tuple[int, int]:
    """The place after the sign, if there is one, and 1 or -1."""
    return place + (text[place] == MINUS) + (text[place] == PLUS), -1 if text[place] == MINUS else 1


@kernel(
    sizes=lambda call: {
        "text": call.length,
        "powers": 2 * POWER_RANGE + 1,
        "out.columns": AtLeast(call.length // SHORTEST_PAIR),
    },
    requires=lambda call: {"the text ends with a line feed": call.text.size == 0 or call.text[-1] == LINE_FEED},
)
def read_pairs(text: Bytes, length: int, powers: Doubles, out: Rows) -> int:
    """Reads a line into each row of `out`, and returns the number of good rows before the first bad or missing one."""
    place = filled = 0
    for i in range(out.row_count):
        if place == length:
            return i
        while text[place] != LINE_FEED:
            if text[place] <= SPACE:
                place += 1
                continue
            colon, column = read_digits(text, place, 0.0)
            if colon == place or text[colon] != COLON or column >= out.width:
                return i
            first_digit, sign = read_sign(text, colon + 1)
            place, mantissa = read_digits(text, first_digit, 0.0)
            digits, exponent = place - first_digit, 0.0
            if text[place] == POINT:
                point = place
                place, mantissa = read_digits(text, point + 1, mantissa)
                digits += place - point - 1
                exponent -= place - point - 1
            if text[place] | 32 == SMALL_E:
                first_digit, exponent_sign = read_sign(text, place + 1)
                place, written = read_digits(text, first_digit, 0.0)
                exponent += exponent_sign * written
                digits *= place > first_digit
            value = mantissa * powers[POWER_RANGE + int(min(max(exponent, -POWER_RANGE), POWER_RANGE))]
            if not 0 < digits < 40 or text[place] > SPACE or value > LARGEST_FLOAT:
                return i
            out.columns[filled], out.values[filled] = int(column), sign * value
            filled += 1
        place += 1
        out.starts[i + 1] = filled
    return out.row_count
