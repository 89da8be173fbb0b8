"""CSV and TSV files, the document table among them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

from stwtools.base.errors import DataError, notes
from stwtools.base.limits import LONGEST_TEXT, too_long
from stwtools.base.names import as_text, cell_of, escape_cell, unquoted
from stwtools.config.layout import Columns, Layout
from stwtools.config.reading import Reading
from stwtools.data.documents import Document
from stwtools.formats.documents.table import Table, is_blank, sampled

Rows = Iterator[tuple[int, list[str]]]
DOCUMENT_TABLE = ["id", "split", "categories", "text"]
JUDGED_LENGTH = 10_000  # characters of a line, to tell what kind of file this is
ORANGE_TEXT_TYPES = {"s", "string", "text"}
_ORANGE_FLAG = re.compile(r"(?:(?:class|c|meta|m|ignore|i|weight|w|\S+=\S+)(?: +|$))*")
_OPEN_QUOTE = re.compile(r'"(?:[^"]|"")*+')
_INSIDE_QUOTES = re.compile(r'(?:[^"\t]|"")*+')


def table_lines(documents: Iterable[Document]) -> Iterator[str]:
    """The document table that `extract` writes."""
    yield "\t".join(DOCUMENT_TABLE) + "\n"
    for document in documents:
        text = as_text(" ".join(document.text.split()), " ")
        yield f"{escape_cell(document.id)}\t{document.split}\t{cell_of(document.labels or ())}\t{text}\n"


def cells_of(line: str, delimiter: str, quote: str = '"') -> list[str]:
    """Of one line, leniently, to judge what kind of file this is."""
    reader = csv.reader([line[:JUDGED_LENGTH].rstrip()], delimiter=delimiter, quotechar=quote, skipinitialspace=True)
    return [cell.strip() for cell in next(reader, [])]


def _lenient_rows(head: list[str], delimiter: str, quote: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    return list(csv.reader(filter(str.strip, head), delimiter=delimiter, quotechar=quote, quoting=quoting))


def row_widths(head: list[str], delimiter: str, quote: str) -> set[int]:
    """Of the first rows. The last of several may go on beyond the head, and does not count."""
    rows = _lenient_rows(head, delimiter, quote)
    return {len(row) for row in rows[: max(2, len(rows) - 1)] if row}


def is_even_table(head: list[str], delimiter: str, quote: str = '"') -> bool:
    """Whether all rows have the same several cells, and the first has not the space that prose puts after a comma."""
    widths, rows = row_widths(head, delimiter, quote), _lenient_rows(head, delimiter, quote)
    return len(rows) > 1 and len(widths) == 1 and widths != {1} and not any(cell[:1] == " " for cell in rows[0][1:])


def _csv_rows(lines: Iterator[str], delimiter: str, quote: str, skipped: int, source: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    start = skipped + 1
    try:
        for cells in reader:
            yield start, cells
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        if "field limit" in str(error):
            raise too_long(f"{source}, line {start}", "a quoted field") from None
        other = "single" if quote == '"' else "double"
        raise DataError(
            f"{source}, line {start}: a quoted field does not end properly ({error}); the file may be cut off, or a "
            f"quote mark inside a field must be doubled. For texts in {other} quotes, give --quote {other}"
        ) from None


def _tsv_rows(lines: Iterator[str], skipped: int, source: str) -> Rows:
    """Spreadsheets quote fields in TSV and other programs do not, so quotes count only around a whole field."""
    number, width = skipped, 0
    waiting: list[str] = []
    while line := (waiting.pop() if waiting else next(lines, "")):
        number += 1
        start, cells = number, line.rstrip("\r\n").split("\t")
        if '\t"' in line or line[0] == '"':
            while _OPEN_QUOTE.fullmatch(cells[-1]):
                ahead, ending, size = [], "", 0
                while not ending and (following := (waiting.pop() if waiting else next(lines, ""))):
                    ahead.append(following)
                    size += len(following)
                    if size > LONGEST_TEXT:
                        raise too_long(f"{source}, line {start}", "a quoted field")
                    ending = _INSIDE_QUOTES.sub("", following, count=1)
                if ending[:1] != '"' or ending[1:2] not in "\t\r\n":
                    waiting.extend(reversed(ahead))
                    break
                number += len(ahead)
                cells[-1:] = (cells[-1] + "\n" + "".join(ahead).rstrip("\r\n")).split("\t")
            if len(cells) > width > 0:  # perhaps a tab inside quotes
                cells = re.findall(r'(?:^|\t)("(?:[^"]|"")*+"(?=\t|\Z)|[^\t]*)', "\t".join(cells))
            cells = [*map(unquoted, cells)]
        width = width or len(cells)
        yield start, cells


def table_rows(lines: Iterator[str], delimiter: str, skipped: int, source: str, quote: str = '"') -> Rows:
    """Each row's cells, with the number of its first line."""
    if delimiter == "\t":
        return _tsv_rows(lines, skipped, source)
    return _csv_rows(lines, delimiter, quote, skipped, source)


def are_orange_flags(cells: list[str]) -> bool:
    """Whether this is the row that gives each column of an Orange file its role."""
    return "class" in cells or all(_ORANGE_FLAG.fullmatch(cell.strip()) for cell in cells)


def _orange_roles(rows: Rows) -> tuple[Columns, Rows]:
    """From the row of types and any row of flags under the header, with the rows that follow them."""
    rows = (row for row in rows if not is_blank(row[1]))
    (_, types), second = next(rows, (0, [])), next(rows, (0, []))
    flags = second[1] if are_orange_flags(second[1]) else []
    texts = [place for place, kind in enumerate(types) if kind.strip() in ORANGE_TEXT_TYPES]
    labels = [place for place, own in enumerate(flags) if {"class", "c"} & set(own.split())]
    roles = Columns(texts=tuple(texts) if len(texts) == 1 else (), labels=tuple(labels))
    return roles, rows if flags else chain([second], rows)


def _note_title(has_title: bool, source: str, layout: Layout) -> None:
    if has_title:
        notes.info(f"{source}: the header is on line {(layout.header_line or 0) + 1}; what stands above it is left out")


def _table_of(rows: Rows, source: str, layout: Layout, reading: Reading) -> Table:
    """From the rows that start with any header. Blank rows and repeats of the header are left out."""
    header = None if layout.header_line is None else next(rows, (0, [""]))[1]
    declared, rows = _orange_roles(rows) if layout.format == "orange" else (Columns(), rows)
    if header and max((*declared.texts, *declared.labels, 0)) >= len(header):
        raise DataError(f"{source}: the rows of types and flags have more columns than the header; mend them")
    rest = (row for row in rows if row[1] != header and not is_blank(row[1]))
    return Table(source, tuple(name.strip() for name in header or ()), sampled(rest, reading), rest, declared)


def read_delimited(lines: Iterator[str], source: str, layout: Layout, reading: Reading) -> Table:
    """A CSV, TSV or Orange file."""
    skipped = layout.header_line or 0
    _note_title(any(title.strip(" \t\r\n,;") for title in list(islice(lines, skipped))), source, layout)
    return _table_of(table_rows(lines, layout.delimiter, skipped, source, layout.quote), source, layout, reading)


def read_sheet_rows(rows: list[list[str]], source: str, layout: Layout, reading: Reading) -> Table:
    """A spreadsheet's rows, which are laid out as a CSV file's are."""
    skipped = layout.header_line or 0
    _note_title(not all(map(is_blank, rows[:skipped])), source, layout)
    return _table_of(enumerate(rows[skipped:], skipped + 1), source, layout, reading)
