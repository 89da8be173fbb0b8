"""The limits on the size of inputs. `InputFile` applies them to every reader, as the bytes arrive."""

import re
from collections.abc import Callable, Iterator

from stwtools.base.errors import DataError

LONGEST_TEXT = 50_000_000  # bytes in one line, field or document
MOST_BLANK_LINES = 1_000_000  # in a row
LARGEST_HELD = 2 * 2**30  # bytes of a pipe or an archive, which have to be held in memory as they come
FREE_EXPANSION, MOST_EXPANSION = 256 * 2**20, 50  # text packs to a third or a tenth, and never to a fiftieth
BYTES_PER_ROW = 100  # what a row of a packed table counts for, besides its cells

Pieces = Iterator[bytes]
_LINE_END = re.compile(rb"[\r\n]")


def too_long(name: str, what: str) -> DataError:
    """The error for a line, field or document past the limit."""
    return DataError(f"{name}: {what} is longer than the limit of {LONGEST_TEXT // 10**6} MB; split it")


def too_large(name: str, remedy: str) -> DataError:
    """The error for a pipe or an archive past the limit."""
    return DataError(f"{name}: larger than the limit of {LARGEST_HELD // 2**30} GiB; {remedy}")


def within_size(pieces: Pieces, most: int, error: DataError) -> Pieces:
    """Stops with the error once there are more bytes than `most`."""
    size = 0
    for piece in pieces:
        size += len(piece)
        if size > most:
            raise error
        yield piece


def check_expansion(size: int, packed_size: int, name: str) -> None:
    """Stops a small compressed file from filling the memory."""
    if size > max(FREE_EXPANSION, MOST_EXPANSION * packed_size):
        raise DataError(
            f"{name}: expands past the limit of {FREE_EXPANSION // 2**20} MiB and {MOST_EXPANSION} times its own "
            "size; if it is meant to, unpack it first"
        )


def within_expansion(pieces: Pieces, packed_size: Callable[[], int], name: str) -> Pieces:
    """`packed_size` gives the bytes of the compressed file that have been read so far."""
    size = 0
    for piece in pieces:
        size += len(piece)
        check_expansion(size, packed_size(), name)
        yield piece


def within_line_limits(pieces: Pieces, name: str) -> Pieces:
    """Stops at an endless line, and at endless blank lines."""
    line_length = blank_lines = 0
    for piece in pieces:
        last_end = max(piece.rfind(b"\n"), piece.rfind(b"\r"))
        first_end = _LINE_END.search(piece) if last_end >= 0 else None
        line_length += first_end.start() if first_end else len(piece)
        if line_length > LONGEST_TEXT:
            raise too_long(name, "a line")
        if first_end:
            line_length = len(piece) - last_end - 1

        blank_lines = blank_lines + max(piece.count(b"\n"), piece.count(b"\r")) if piece.isspace() else 0
        if blank_lines > MOST_BLANK_LINES:
            raise DataError(f"{name}: more blank lines in a row than the limit of {MOST_BLANK_LINES:,}; remove them")
        yield piece
