"""One document per line: bare text, `label<TAB>text`, `label text`, and fastText's `__label__a __label__b text`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator

from stwtools.base.errors import DataError
from stwtools.base.names import unquoted
from stwtools.config.reading import Reading
from stwtools.data.documents import Document, clean_labels
from stwtools.formats.columns import refuse_hidden_lists

FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)", re.IGNORECASE)
Parsed = tuple[list[str], str]


def _label_tab(line: str) -> Parsed:
    label, tab, text = line.partition("\t")
    if not tab:
        raise ValueError("there is no tab between a label and a text; remove a title, or join a text's lines")
    return [unquoted(label)], text if unquoted(label) == label else unquoted(text)


def _label_space(line: str) -> Parsed:
    label, *text = line.split(None, 1)
    return [label], "".join(text)


def _fasttext(line: str) -> Parsed:
    pieces = FASTTEXT_LABEL.split(line)
    return [label.rstrip(",") for label in pieces[1::2]], "".join(pieces[::2]).strip()


PARSERS: dict[str, Callable[[str], Parsed]] = {
    "label-tab": _label_tab,
    "label-space": _label_space,
    "fasttext": _fasttext,
}


def plain_documents(lines: Iterator[str]) -> Iterator[Document]:
    """Blank lines before the last text count too, so that the results line up with the input."""
    given = 0
    for last, line in enumerate(lines, 1):
        if not line.isspace():
            for number in range(given + 1, last + 1):
                yield Document(str(number), line.rstrip("\r\n") if number == last else "", None, line=number)
            given = last


def labelled_documents(lines: Iterator[str], source: str, form: str, reading: Reading) -> Iterator[Document]:
    parse = PARSERS[form]
    separator = None if reading.label_sep in (None, "none") else reading.label_sep
    sizes: Counter[str] = Counter()
    first, count = None, 0
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        try:
            names, text = parse(line.rstrip("\r\n"))
        except ValueError as error:
            raise DataError(f"{source}, line {number}: {error}") from None
        if separator:
            names = [name for cell in names for name in cell.split({"space": " "}.get(separator, separator))]
        count += 1
        labels = clean_labels(*names)
        document = Document(str(count), text, labels if labels or separator else None, line=number)
        first = first or document
        if reading.for_training:
            sizes.update(labels)
        yield document
    if first and reading.for_training and form != "fasttext":
        if not reading.format_in:
            _refuse_doubtful_labels(first, sizes, form, source)
        if not reading.label_sep:
            refuse_hidden_lists(set(sizes), False, source)


def _refuse_doubtful_labels(first: Document, sizes: Counter[str], form: str, source: str) -> None:
    """Any file can be read as labelled lines, so that guess must be borne out by labels that recur."""
    lone = [label for label, size in sizes.items() if size == 1]
    wordy = sum(len(label.split()) > 4 for label in lone)
    if (sizes.total() >= 10 and len(lone) > 0.6 * sizes.total()) or 2 * wordy > sizes.total():
        raise DataError(
            f"{source}: the lines do not seem to start with labels, as few of those recur. For a table, give "
            f"--label-column and --text-column (numbers from 1); if they do, give --format-in {form}"
        )
    if len(first.text.split()) <= 2 or (form == "label-space" and len(lone) == 1):
        refuse_lone_first_label(first, sizes, form, source)


def refuse_lone_first_label(first: Document, sizes: Counter[str], form: str, source: str) -> None:
    if first.labels and sizes[first.labels[0]] == 1 and sizes.total() >= 8:
        raise DataError(
            f"{source}, line {first.line}: this may be a title or header, as no other line has the label "
            f"{first.labels[0]!r}. Remove it, give --text-column and --label-column the header's names, or if it is a "
            f"document give --format-in {form}"
        )
