"""The usual names of columns, and the header that they mark."""

import re
from typing import NamedTuple

from stwtools.config.layout import DELIMITERS, Columns
from stwtools.config.reading import Reading
from stwtools.formats.documents.delimited import cells_of, is_even_table

# In each group, the first tier with a match decides.
TEXT_NAMES = [
    {"text", "texts"},
    {"body", "content", "contents", "document", "sentence", "message", "review", "article", "abstract", "tweet"}
    | {"utterance", "question", "query", "review_text", "comment_text", "tweet_text", "full_text", "sms"}
    | {"textcontent", "text_content"},
    {"description", "comment", "summary", "post"},
]
TITLE_NAMES = [{"title", "headline", "subject"}]
PLURAL_NAMES = {"labels", "categories", "classes", "tags", "topics", "intents", "targets"}
LABEL_NAMES = [
    {"label", "labels", "category", "categories"},
    {"class", "classes", "intent", "intents", "target", "targets", "sentiment", "topic", "topics", "tag", "tags"},
    {"cats"},
]
ID_NAMES = [{"id"}, {"doc_id", "docid", "document_id"}]
TITLE_LINES = 20  # the most lines that may stand above a header
LONGEST_HEADING = 3  # words


class Header(NamedTuple):
    """Where a table's column names stand."""

    line: int  # from 0
    delimiter: str


def plain(name: str) -> str:
    """A column's name without its letter case and punctuation."""
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def _plain_names(columns: Columns, places: tuple[int, ...]) -> set[str]:
    return {plain(columns.header[place]) for place in places if columns.header} - {""}


class _Vocabulary(NamedTuple):
    """The names that mark a header: the usual ones, those in options, and those of the training input."""

    texts: set[str]
    labels: set[str]
    sure: set[str]  # one of these is enough, as no text would start so

    @staticmethod
    def of(reading: Reading) -> "_Vocabulary":
        known = reading.known.columns
        known_texts, known_labels = (
            _plain_names(known, known.texts),
            _plain_names(known, known.labels + known.indicators),
        )
        known_id = _plain_names(known, () if known.id is None else (known.id,))
        given_texts, given_labels = (
            {plain(name) for name in names if not name.isdigit()}
            for names in (reading.text_column, reading.label_column)
        )
        return _Vocabulary(
            texts=set().union(*TEXT_NAMES, *TITLE_NAMES, given_texts, known_texts),
            labels=set().union(*LABEL_NAMES, given_labels, known_labels),
            sure=set().union(TEXT_NAMES[0], *ID_NAMES, known_texts, known_id, known_labels - LABEL_NAMES[0]),
        )


def delimiters_for(form: str | None) -> str:
    """Those that a table of this format can have."""
    return {"tsv": "\t", "orange": "\t", "csv": DELIMITERS[1:]}.get(form or "", DELIMITERS)


def find_header(head: list[str], reading: Reading, expected: bool, delimiters: str = DELIMITERS) -> Header | None:
    """A header among the first lines, known by its column names.

    Usual names for both text and labels settle it. One name will do in the first row of its width, if a table is
    `expected` or the rows are even, unless it comes again below, which makes it a label.
    """
    usual = _Vocabulary.of(reading)
    widths: dict[Header, int] = {}
    for place, line in enumerate(head[: TITLE_LINES + 1]):
        at_top = not "".join(head[:place]).strip()
        for delimiter in delimiters:
            cells = cells_of(line, delimiter)
            names = [plain(cell) for cell in cells]
            named_columns = [column for column, name in enumerate(names) if any(name in kind for kind in usual)]
            if not named_columns:
                continue
            maybe_prose = not (expected or at_top or reading.for_training or is_even_table(head[place:], delimiter))
            has_both = not usual.texts.isdisjoint(names) and not usual.labels.isdisjoint(names)
            if len(cells) > 1 and has_both and not maybe_prose:
                return Header(place, delimiter)

            column, below = named_columns[0], [cells_of(other, delimiter) for other in head[place + 1 :]]
            recurs = any(row != cells and row[column : column + 1] == [cells[column]] for row in below)
            is_first = not any(sum(map(bool, cells_of(other, delimiter))) >= len(cells) for other in head[:place])
            surely_named = not usual.sure.isdisjoint(names) and bool(below)
            tabular = expected or (at_top and (surely_named or is_even_table(head, delimiter)))
            # The other columns of a wide table may be named after categories, in any number of words.
            short = sum(len(cell.split()) <= LONGEST_HEADING for cell in cells) >= min(len(cells), 1 + len(cells) // 2)
            brief = short if expected else all(len(cell.split()) <= LONGEST_HEADING for cell in cells)
            if is_first and tabular and not recurs and brief:
                widths[Header(place, delimiter)] = len(cells)
    # The widest wins, then the highest. Any line is a one-column table, for which a tab is the last choice.
    return min(widths, key=lambda own: (-widths[own], own.line, own.delimiter == "\t", own.delimiter), default=None)
