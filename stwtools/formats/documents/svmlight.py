"""Reading SVMlight and LIBSVM files: `label[,label...] index:value ... # comment`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from stwtools.base.errors import DataError, notes
from stwtools.base.names import NUMBER
from stwtools.data.documents import Document, clean_labels
from stwtools.data.features import Features, Vocabulary
from stwtools.formats.pairs import BadRow, parse_pairs
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings

LARGEST_INDEX, LARGEST_VALUE = 2**31 - 1, 1e15
_ROW = re.compile(r"\s*(?P<labels>[^\s:]+(?:(?<=,)[ \t]+[^\s:]+)*(?!\S))?(?:\s*(?:qid|sid):\S+)*")
_COST = re.compile(r"\s*(?<!\S)cost:\S+")
_SHAPE_LINE = re.compile(r"\s*\d+ \d+ \d+\s*")  # rows, features and labels, as extreme classification sets begin


def plain_label(label: str) -> str:
    """+1, 1 and 1.0 are one label."""
    return f"{float(label) + 0:.15g}" if NUMBER.fullmatch(label) else label


def _may_lack_labels(head: list[str]) -> bool:
    """Whether the first rows are multi-label: some have no label or several."""
    starts = [start for line in head if (row := line.partition("#")[0].rstrip()) and (start := _ROW.match(row))]
    return any(not start["labels"] or "," in start["labels"] for start in starts)


def svmlight_documents(head: list[str], lines: Iterator[str], source: str) -> Iterator[Document]:
    """A row without labels and features is written as one space, or by some tools as an empty line."""
    empty_lines_count, count = _may_lack_labels(head), 0
    empty_lines: list[int] = []
    has_costs = False
    for number, line in enumerate(lines, 1):
        row = line.partition("#")[0].rstrip()
        if not row and line.rstrip("\r\n") != " ":
            if empty_lines_count and count and not line.strip():
                empty_lines.append(number)  # those at the end of the file are no rows
            continue
        if number == 1 and _SHAPE_LINE.fullmatch(row):
            continue
        for empty_line in empty_lines:
            count += 1
            yield Document(str(count), "", (), line=empty_line)
        empty_lines.clear()
        if "cost:" in row:
            has_costs = True
            row = _COST.sub("", row)
        start = _ROW.match(row)
        assert start  # every part of the pattern is optional
        count += 1
        labels = clean_labels(*(plain_label(label.strip()) for label in (start["labels"] or "").split(",")))
        yield Document(str(count), row[start.end() :], labels, line=number)
    if has_costs:
        notes.warning(f"{source}: the rows' cost: factors are not used; every row counts alike")


def _features(documents: Sequence[Document], source: str) -> Sparse:
    def refuse(row: int, cause: str) -> DataError:
        return DataError(f"{source}, line {documents[row].line}: {cause}; a row is 'label index:value index:value ...'")

    try:
        matrix = parse_pairs("".join(document.text + "\n" for document in documents).encode(), LARGEST_INDEX)
    except BadRow as error:
        raise refuse(error.row, "a feature is not a whole index, a colon and a finite number") from None
    rows = matrix.entry_rows
    if (huge := np.flatnonzero(np.abs(matrix.values) > LARGEST_VALUE)).size:
        raise refuse(rows[huge[0]], f"a value is beyond the limit of {LARGEST_VALUE:g}")
    if ((np.diff(matrix.columns) <= 0) & (np.diff(rows) == 0)).any():
        matrix = matrix.sorted_by(matrix.columns)
    if (repeats := np.flatnonzero((np.diff(matrix.columns) == 0) & (np.diff(rows) == 0))).size:
        raise refuse(rows[repeats[0]], f"the index {matrix.columns[repeats[0]]} occurs twice")
    return matrix


def feature_values(documents: Sequence[Document], source: str, vocabulary: Vocabulary | None = None) -> Features:
    """A feature's name is its index as written, so files agree whatever index they start from."""
    matrix = _features(documents, source)
    if vocabulary is None:
        used_indices = np.unique(matrix.columns[matrix.values != 0]).tolist()
        vocabulary = Vocabulary(Strings.of(map(str, used_indices)), from_text=False)
    indices = np.array([*map(int, vocabulary.terms.names), LARGEST_INDEX])
    places = np.searchsorted(indices, matrix.columns)
    known = matrix.with_values(matrix.values * (indices[places] == matrix.columns))
    renumbered = replace(known, columns=places.astype(np.int32), width=len(indices))
    return Features(vocabulary, renumbered.select(columns=np.arange(len(vocabulary))))
