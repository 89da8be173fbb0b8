"""Which columns of a table, or keys of JSON records, hold the text, the labels, the id and the split."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice

from stwtools.base.errors import DataError, listed, notes
from stwtools.base.names import unescape
from stwtools.config.reading import Layout, Reading
from stwtools.data.documents import TEST, TRAIN, Document, clean_labels

# In each group, the first tier with a match decides.
TEXT_NAMES = [
    {"text", "texts"},
    {"body", "content", "contents", "document", "sentence", "message", "review", "article", "abstract", "tweet"}
    | {"utterance", "question", "query", "review_text", "comment_text", "tweet_text", "full_text", "sms"},
    {"description", "comment", "summary", "post"},
]
TITLE_NAMES = [{"title", "headline", "subject"}]
PLURAL_NAMES = {"labels", "categories", "classes", "tags", "topics", "intents", "targets"}
LABEL_NAMES = [
    {"label", "labels", "category", "categories"},
    {"class", "classes", "intent", "intents", "target", "targets", "sentiment", "topic", "topics", "tag", "tags"},
]
ID_NAMES = [{"id"}, {"doc_id", "docid", "document_id"}]
DOCUMENT_TABLE = ["id", "split", "categories", "text"]
_PARTS = {"train": TRAIN, "training": TRAIN, "test": TEST, "testing": TEST}
_SET_ASIDE = {"dev", "val", "valid", "validation"}


def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.casefold()).strip("_")


def is_text_name(name: str, reading: Reading) -> bool:
    named = _names([*reading.text_column, *reading.known("text_column")])
    return plain(name) in set().union(*TEXT_NAMES, *TITLE_NAMES, named)


def is_label_name(name: str, reading: Reading) -> bool:
    named = _names([reading.label_column or "1", *reading.known("label_column")])
    return plain(name) in set().union(*LABEL_NAMES, named)


def is_sure_name(name: str, reading: Reading) -> bool:
    """Whether this cell marks a header by itself, as no text would start so."""
    named = _names(name for option, name in reading.known_layout if option.endswith("column"))
    return plain(name) in set().union(TEXT_NAMES[0], *ID_NAMES, named)


def _names(wanted: Iterable[str]) -> set[str]:
    return {plain(name) for name in wanted if not name.isdigit()}


@dataclass(frozen=True)
class Columns:
    names: list[str]
    texts: list[int]
    label: int | None
    id: int | None
    split: int | None
    rivals: list[int]  # unused columns, where the text's was a guess
    unusual: Layout


def _as_in_training(reading: Reading, names: list[str]) -> Reading:
    """The training table's choices hold for the columns that this table has too, unless an option says otherwise."""
    for option in ("text_column", "label_column", "id_column"):
        known = reading.known(option)
        if known and not getattr(reading, option) and set(known) <= set(names):
            reading = replace(reading, **{option: tuple(known) if option == "text_column" else known[0]})  # type: ignore[arg-type]
    return reading


def find_columns(header: Sequence[str], reading: Reading, source: str) -> Columns:
    names = [plain(name) for name in header]
    reading = _as_in_training(reading, names)

    def refuse(problem: str, option: str) -> DataError:
        return DataError(
            f"{source}: {problem}; its columns are {listed(header, 20)}. Choose with {option} NAME or NUMBER"
        )

    def find(wanted: str | None, tiers: list[set[str]], option: str, taken: Sequence[int] = ()) -> int | None:
        if wanted and wanted in header and header.count(wanted) == 1:
            return header.index(wanted)
        if wanted and wanted.isdecimal() and 1 <= int(wanted) <= len(header):
            return int(wanted) - 1
        for tier in [{plain(wanted)}] if wanted else tiers:
            found = [place for place, name in enumerate(names) if name in tier and (wanted or place not in taken)]
            if len(found) > 1:
                raise refuse(f"both {header[found[0]]!r} and {header[found[1]]!r} could be meant", option)
            if found:
                return found[0]
        if wanted:
            raise refuse(f"there is no column {wanted!r}", option)
        return None

    texts = [place for wanted in reading.text_column if (place := find(wanted, [], "--text-column")) is not None]
    label = find(reading.label_column, LABEL_NAMES, "--label-column", texts)
    named = [] if label is None else [label]
    identifier = find(reading.id_column, ID_NAMES, "--id-column", texts + named)
    split = names.index("split") if "split" in names and names.index("split") not in texts + named else None
    if not texts:
        body = find(None, TEXT_NAMES, "--text-column", named)
        alone = body is not None and names[body] in TEXT_NAMES[0]
        title = None if alone else find(None, TITLE_NAMES, "--text-column", named)
        texts = [place for place in (title, body) if place is not None]
    others = [place for place, name in enumerate(names) if name and place not in (*texts, label, identifier, split)]
    if not texts:
        if len(others) != 1:
            raise refuse("no column has a usual name for the text", "--text-column")
        texts = others
    elif label is None and not reading.predicting and len(others) == 1:
        label = others[0]
    if label is None and reading.for_training:
        raise refuse("no column has a usual name for the labels", "--label-column")
    if label in texts:
        raise refuse("one column cannot be both the text and the label", "--text-column")

    plainly_text = [names[place] for place in texts] in (["text"], ["texts"])
    rivals = [] if reading.text_column or plainly_text else [place for place in others if place not in (*texts, label)]
    if rivals and (known := reading.known("text_column")):
        raise refuse(f"the training text came from {' and '.join(known)}", "--text-column")
    unusual = [("text_column", names[place]) for place in texts if not plainly_text]
    for option, place, usual in (("label_column", label, LABEL_NAMES), ("id_column", identifier, ID_NAMES)):
        if place is not None and (getattr(reading, option) or names[place] not in usual[0]):
            unusual.append((option, names[place]))
    return Columns(names, texts, label, identifier, split, rivals, tuple(unusual))


def _refuse_longer_rivals(rows: Sequence[list[str]], columns: Columns, source: str) -> None:
    def words(places: list[int]) -> int:
        return sum(len(cells[place].split()) for cells in rows for place in places)

    for rival in columns.rivals:
        if words([rival]) > 2 * words(columns.texts) + 3 * len(rows):
            raise DataError(
                f"{source}: {listed(columns.names[place] for place in columns.texts)} has a usual name for the text, "
                f"but {columns.names[rival]} holds far more words; choose with --text-column, which can be repeated"
            )


def _listed_labels(cell: str) -> list[str] | None:
    """The names in a cell such as ['a', 'b'], which is how pandas saves a list."""
    try:
        value = ast.literal_eval(cell) if cell[:1] + cell[-1:] == "[]" else None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return [str(name) for name in value] if isinstance(value, list) else None


def refuse_hidden_lists(labels: set[str], plural: bool, source: str) -> None:
    for label in sorted(labels):
        for separator in ",;|" + " " * plural:
            parts = [part.strip() for part in label.split(separator)]
            known = [part in labels for part in parts]
            if len(parts) > 1 and (all(known) if separator == " " else any(known) or plural):
                raise DataError(
                    f"{source}: the label {label!r} may be several categories; give --label-sep '{separator}' to split "
                    "such cells, or --label-sep none to keep them whole"
                )


def documents_of(
    rows: Iterator[tuple[int, list[str]]], columns: Columns, reading: Reading, source: str
) -> Iterator[Document]:
    """From rows of cells, each with its line number."""
    head = list(islice(rows, 50))
    _refuse_longer_rivals([cells for _, cells in head], columns, source)
    ours = set(DOCUMENT_TABLE) <= set(columns.names)
    plural = columns.label is not None and columns.names[columns.label] in PLURAL_NAMES
    separator = reading.label_sep or ("," if plural else "none")
    separator = {"tab": "\t", "space": " "}.get(separator, separator)
    seen: set[str] = set()

    @cache
    def labels_in(cell: str) -> tuple[str, ...] | None:
        names = _listed_labels(cell.strip())
        if names is None and separator == "none":
            seen.update(clean_labels(cell))
            return clean_labels(cell) or None
        if names is None:
            names = cell.split(separator)
            seen.update(clean_labels(*names))
        return clean_labels(*(map(unescape, names) if ours else names))

    set_aside = 0
    for number, (line, cells) in enumerate(chain(head, rows), 1):
        part = "" if columns.split is None else cells[columns.split].strip().lower()
        if columns.split is not None and part not in _PARTS and not reading.predicting:
            if part not in _SET_ASIDE:
                raise DataError(
                    f"{source}, line {line}: the split is {part!r}; write train or test, or drop the column"
                )
            set_aside += 1
            continue
        name = "" if columns.id is None else cells[columns.id].strip()
        yield Document(
            (unescape(name) if ours else name) or str(number),
            "\n".join([cells[place] for place in columns.texts]),
            None if columns.label is None else labels_in(cells[columns.label]),
            _PARTS.get(part, ""),
            line,
            cells,
        )
    if set_aside:
        notes.info(f"{source}: left out {set_aside} rows of the validation split")
    if not reading.label_sep and not reading.predicting:
        refuse_hidden_lists({name for name in seen if not (ours and "%" in name)}, plural, source)
