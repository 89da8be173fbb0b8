"""Opens any input of documents, telling its format from its first lines."""

import os
import re
from collections.abc import Iterator
from itertools import chain

from stwtools.base.errors import DataError, notes
from stwtools.base.files import InputFile, display_name, is_container
from stwtools.base.limits import MOST_BLANK_LINES
from stwtools.base.names import NUMBER
from stwtools.config.reading import Reading, Source
from stwtools.data.documents import clean_labels
from stwtools.formats import lines as line_formats
from stwtools.formats import tables
from stwtools.formats.jsonl import read_jsonl
from stwtools.formats.splits import divide, refuse_split
from stwtools.formats.svmlight import svmlight_documents
from stwtools.formats.trees import is_tree

HEAD_LINES, HEAD_CHARACTERS = 60, 2_000_000
_FEATURES = re.compile(
    rf"\s*(?:[^\s:]+(?:, \S+)*\s+)?(?:qid:\S+\s+)?(?:\d+:{NUMBER.pattern}(?:\s+|$)){{1,5}}(?:\d+:|$)"
)
_MARKUP = re.compile(r"\s*<(?:!DOCTYPE lewis|REUTERS)\b", re.IGNORECASE)


def _head(lines: Iterator[str]) -> list[str]:
    head, filled, size = [], 0, 0
    for line in lines:
        head.append(line)
        filled, size = filled + (not line.isspace()), size + len(line)
        if filled >= HEAD_LINES or (filled and size > HEAD_CHARACTERS) or len(head) > 2 * MOST_BLANK_LINES:
            break
    return head


def _most(flags: list[bool]) -> bool:
    return 2 * sum(flags) >= len(flags) > 0


def _self_evident_format(filled: list[str], ending: str) -> str | None:
    if any(map(_MARKUP.match, filled[:5])):
        return "reuters"
    if ending in (".jsonl", ".ndjson", ".json") or _most([bool(re.match(r'\s*\{\s*"', line)) for line in filled]):
        return "jsonl"
    if _most([bool(line_formats.FASTTEXT_LABEL.search(line)) for line in filled]):
        return "fasttext"
    rows = [row for line in filled if len((row := line[:500].partition("#")[0]).split()) > 1 or ":" in row]
    return "svmlight" if _most([bool(_FEATURES.match(row)) for row in rows]) else None


def _starts_with_labels(starts: list[str], form: str, reading: Reading, source: str) -> bool:
    """New text can start with a category's name by chance, so a space ends a label only if it did in training."""
    if reading.known_categories is None or (form == "label-tab" and not reading.predicting):
        return True
    labels = [clean_labels(*start.split(reading.label_sep or "\n")) for start in starts]
    known = [bool(names) and names[0] in reading.known_categories for names in labels]
    as_trained = form in reading.known("format_in")
    labelled = _most(known) and (as_trained or form == "label-tab")
    if form == "label-space" and labelled:
        notes.info(
            f"{source}: each line's first word is read as its label, as in training; if not, give --format-in text"
        )
    elif not labelled and (_most(known) or (as_trained and any(known))):
        notes.info(f"{source} is read as text without labels; if its lines start with them, give --format-in {form}")
    return labelled


def _line_format(filled: list[str], reading: Reading, source: str) -> str:
    if all(line.split()[1:2] == [":"] for line in filled):
        raise DataError(f"{source} looks like a result file or category file; give the documents, or --format-in")
    tabbed = _most(["\t" in line for line in filled])
    starts = [line.split("\t" if tabbed else None, 1)[0] for line in filled]
    form = "label-tab" if tabbed else "label-space"
    if not _starts_with_labels(starts, form, reading, source):
        even = [delimiter for delimiter in tables.DELIMITERS if tables.is_even_table(filled, delimiter)]
        if not even:
            return "text"
        if even[0] != "\t" or form not in reading.known("format_in"):
            raise _unknown_table(source, filled[0], reading)
    if tabbed and all(line.strip().count("\t") > 1 for line in filled):
        raise DataError(
            f"{source} has three or more columns and no header with usual names; choose with --label-column and "
            "--text-column (names, or numbers from 1), or give --format-in label-tab if the texts contain tabs"
        )
    if not tabbed and not reading.label_sep and _most([bool(re.search(r"[,;|]", start)) for start in starts]):
        raise _unknown_table(source, filled[0], reading)
    return form


def _unknown_table(source: str, first_line: str, reading: Reading) -> DataError:
    remedy = ". For a document per line, give --format-in text or label-tab" * reading.predicting
    return DataError(
        f"{source} seems to be a table, but has no header with usual names such as text and label (it starts "
        f"{first_line.strip()[:80]!r}); choose with --text-column{' and --label-column' * (not reading.predicting)}: "
        f"names from its header, or numbers from 1 if it has none{remedy}"
    )


def open_source(path: str, reading: Reading, file: InputFile | None = None) -> Source:
    source = display_name(path)
    if is_tree(path):
        from stwtools.formats.folders import read_folder

        return Source(source, read_folder(path, reading))
    ending = os.path.splitext(path.lower().removesuffix(".gz"))[1]
    if ending in (".xlsx", ".xls", ".ods", ".parquet"):
        raise DataError(f"{source}: {ending} files are not read; save the table as CSV")
    file = file or InputFile.open(path)
    start = file.start()
    if is_container(start):
        raise DataError(f"{source} is a vector file or a model, where documents are expected")
    if reading.format_in == "reuters" or _MARKUP.match(start[:64].decode("latin-1")):
        return _reuters(file.undecoded_text(), source, reading)

    rest = file.lines(reading.encoding, reading.streaming)
    head = _head(rest)
    lines, filled = chain(head, rest), [line for line in head if line.strip()]
    if not filled:
        raise DataError(f"{source} is empty; if it comes from a pipe, an earlier stage has failed")
    wanted = [name for name in (*reading.text_column, reading.label_column, reading.id_column) if name]
    form = reading.format_in or _self_evident_format(filled, ending)
    if form == "reuters":
        return _reuters("".join(lines).encode(reading.encoding or "utf-8"), source, reading)
    refuse_split(reading, source)
    if form in (None, "csv", "tsv"):
        expected = bool(form or wanted or ending in (".csv", ".tsv"))
        if header := tables.find_header(head, reading, expected):
            return tables.read_table(lines, source, reading, header[1], header[0])
        if wanted:
            header_line = None if all(map(str.isdecimal, wanted)) else head.index(filled[0])
            return tables.read_table(lines, source, reading, tables.guess_delimiter(head, reading), header_line)
        if form or (ending == ".csv" and not _most(["\t" in line for line in filled])):
            raise _unknown_table(source, filled[0], reading)
        form = _line_format(filled, reading, source)

    if form == "jsonl":
        return read_jsonl(lines, source, reading)
    if form == "svmlight":
        return Source(source, svmlight_documents(lines), numeric=True)
    if form == "text":
        return Source(source, line_formats.plain_documents(lines))
    return Source(source, line_formats.labelled_documents(lines, source, form, reading), layout=(("format_in", form),))


def _reuters(data: bytes, source: str, reading: Reading) -> Source:
    from stwtools.formats.sgml import decoded_story, stories_in

    stories = stories_in(decoded_story(data, source, reading.encoding), source)
    return Source(source, divide(stories, source, reading.split, reading.keep_unlabelled))
