"""CSV and TSV files, the document table among them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from stwtools.base.errors import DataError, notes
from stwtools.base.limits import LONGEST_TEXT, too_long
from stwtools.base.names import as_text, cell_of, escape_cell, unquoted
from stwtools.config.reading import Reading, Source
from stwtools.data.documents import Document
from stwtools.formats.columns import (
    DOCUMENT_TABLE,
    documents_of,
    find_columns,
    is_label_name,
    is_sure_name,
    is_text_name,
)
from stwtools.formats.lines import refuse_lone_first_label

Rows = Iterator[tuple[int, list[str]]]
DELIMITERS = "\t,;|"
TITLE_LINES = 20  # the most lines that may stand above a header
_OPEN_QUOTE = re.compile(r'"(?:[^"]|"")*+')
_INSIDE_QUOTES = re.compile(r'(?:[^"\t]|"")*+')


def table_lines(documents: Iterable[Document]) -> Iterator[str]:
    yield "\t".join(DOCUMENT_TABLE) + "\n"
    for document in documents:
        text = as_text(" ".join(document.text.split()), " ")
        yield f"{escape_cell(document.id)}\t{document.split}\t{cell_of(document.labels or ())}\t{text}\n"


def cells_of(line: str, delimiter: str) -> list[str]:
    """Of one line, leniently, to judge what kind of file this is."""
    return [
        cell.strip()
        for cell in next(csv.reader([line[:10_000].rstrip()], delimiter=delimiter, skipinitialspace=True), [])
    ]


def is_even_table(head: list[str], delimiter: str) -> bool:
    """Whether all rows have the same several cells, and the first has not the space that prose puts after a comma."""
    lines = [line[:10_000] for line in head if line.strip()]
    rows = list(
        csv.reader(lines, delimiter=delimiter, quoting=csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL)
    )
    widths = {len(row) for row in rows[: max(2, len(rows) - 1)] if row}  # the last row may go on beyond the head
    return len(rows) > 1 and len(widths) == 1 and widths != {1} and f"{delimiter} " not in lines[0]


def find_header(head: list[str], reading: Reading, expected: bool) -> tuple[int, str] | None:
    """The line and delimiter of a header, known by its column names.

    Usual names for both text and labels settle it. One name will do in the first row of its width, if a table is
    `expected` or the rows are even, unless it comes again below, which makes it a label.
    """
    delimiters = {"tsv": "\t", "csv": DELIMITERS[1:]}.get(reading.format_in or "", DELIMITERS)
    candidates = []
    for place, line in enumerate(head[: TITLE_LINES + 1]):
        at_top = not "".join(head[:place]).strip()
        for delimiter in delimiters:
            cells = cells_of(line, delimiter)
            kinds = (is_text_name, is_label_name, is_sure_name)
            texts, labels, sure = ([is_name(cell, reading) for cell in cells] for is_name in kinds)
            if not any(texts + labels + sure):
                continue
            maybe_prose = not (expected or at_top or reading.for_training or is_even_table(head[place:], delimiter))
            if len(cells) > 1 and any(texts) and any(labels) and not maybe_prose:
                return place, delimiter
            below = [cells_of(other, delimiter) for other in head[place + 1 :]]
            column = [*map(any, zip(texts, labels, sure, strict=True))].index(True)
            recurs = any(row != cells and row[column : column + 1] == [cells[column]] for row in below)
            first = not any(sum(map(bool, cells_of(other, delimiter))) >= len(cells) for other in head[:place])
            tabular = expected or (at_top and ((any(sure) and bool(below)) or is_even_table(head, delimiter)))
            if first and tabular and not recurs and all(len(cell.split()) <= 3 for cell in cells):
                candidates.append((-len(cells), place, delimiter == "\t", delimiter))
    return min(candidates)[1::2] if candidates else None


def guess_delimiter(head: list[str], reading: Reading) -> str:
    filled = [line for line in head if line.strip()]
    if reading.format_in == "tsv":
        return "\t"
    delimiters = DELIMITERS[1:] if reading.format_in == "csv" else DELIMITERS
    counts = {delimiter: sum(len(cells_of(line, delimiter)) > 1 for line in filled) for delimiter in delimiters}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else ","


def _csv_rows(lines: Iterator[str], delimiter: str, skipped: int, source: str) -> Rows:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    start = skipped + 1
    try:
        for cells in reader:
            yield start, cells
            start = skipped + reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{source}, line {start}: a quoted field does not end properly ({error}); the file may be cut off, or a "
            'quote mark inside a field must be doubled ("")'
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


def table_rows(lines: Iterator[str], delimiter: str, skipped: int, source: str) -> Rows:
    """Each row's cells, with the number of its first line."""
    return _tsv_rows(lines, skipped, source) if delimiter == "\t" else _csv_rows(lines, delimiter, skipped, source)


def _checked(rows: Rows, header: list[str], needed: int, source: str) -> Rows:
    for line, cells in rows:
        if cells == header or not any(map(str.strip, cells)):
            continue
        if len(cells) != len(header):
            if len(cells) < needed or any(map(str.strip, cells[len(header) :])):
                raise DataError(
                    f"{source}, line {line}: {len(cells)} field{'s' * (len(cells) > 1)}, where the table has "
                    f"{len(header)} columns; the row may be cut off, or a text with a separator may lack its quotes"
                )
            cells = (cells + [""] * len(header))[: len(header)]
        yield line, cells


def _without_hidden_header(documents: Iterator[Document], source: str, form: str) -> Iterator[Document]:
    found = list(documents)
    if found and len(found[0].text.split()) <= 3:
        refuse_lone_first_label(found[0], Counter(label for own in found for label in own.labels or ()), form, source)
    yield from found


def read_table(lines: Iterator[str], source: str, reading: Reading, delimiter: str, header_line: int | None) -> Source:
    """Without a header line, the columns are known by their numbers."""
    skipped = header_line or 0
    if any(title.strip(" \t\r\n,;") for title in list(islice(lines, skipped))):
        notes.info(f"{source}: the header is on line {skipped + 1}; what stands above it is left out")
    rows = table_rows(lines, delimiter, skipped, source)
    first = next((row for row in rows if any(map(str.strip, row[1]))), (0, [""]))
    header = first[1]
    if header_line is None:
        rows, header = chain([first], rows), [f"column {number}" for number in range(1, len(header) + 1)]
    columns = find_columns([name.strip() for name in header], reading, source)
    needed = 1 + max(*columns.texts, columns.label or 0, columns.id or 0, columns.split or 0)
    documents = documents_of(_checked(rows, header, needed, source), columns, reading, source)
    if header_line is None and reading.for_training and not reading.format_in:
        documents = _without_hidden_header(documents, source, "tsv" if delimiter == "\t" else "csv")
    return Source(source, documents, header=header, layout=() if header_line is None else columns.unusual)
