"""Inputs to a training part and a test part of documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stwtools.errors import DataError, SettingError, listed, notes
from stwtools.formats.categories import read_categories
from stwtools.formats.documents import TEST, TRAIN, Document, Layout, Reading, Source
from stwtools.formats.sources import open_source
from stwtools.spellings import with_settled_spellings


@dataclass(frozen=True)
class Corpus:
    train: list[Document]
    test: list[Document]
    numeric: bool = False
    train_name: str = "the training documents"
    test_name: str = "the test documents"
    layout: Layout = ()


def _documents(source: Source) -> list[Document]:
    documents = [document._replace(cells=None) if document.cells else document for document in source.documents]
    if not documents:
        raise DataError(f"{source.name} holds no documents")
    return documents


def _own_part(documents: list[Document], part: str) -> list[Document]:
    """Of two inputs, one that carries a split gives only the part that it stands for."""
    return [document for document in documents if document.split == part] or documents


def _with_distinct_ids(documents: list[Document], source: str) -> list[Document]:
    """A result file has each id once."""
    counts = Counter(document.id for document in documents)
    if len(counts) == len(documents):
        return documents
    repeated = [name for name, count in counts.items() if count > 1]
    notes.warning(f"{source}: ids occur more than once ({listed(repeated, 3)}); the later ones get #2, #3 and so on")
    seen: Counter[str] = Counter()
    renamed = []
    for document in documents:
        name = document.id
        seen[document.id] += 1
        while name in counts and seen[document.id] > 1:
            name = f"{name}#{seen[document.id]}"
        renamed.append(document._replace(id=name))
    return renamed


def _readings(reading: Reading) -> tuple[Reading, Reading]:
    """Two folders may number their texts alike; then each takes the category file in its own position."""
    if len(reading.cats) == 2:
        first, second = (read_categories(path, reading.encoding, reading.sep) for path in reading.cats)
        if first.keys() & second.keys():
            return replace(reading, cats=reading.cats[:1]), replace(reading, cats=reading.cats[1:])
    return reading, reading


def held_out_count(documents: int, share: float) -> int:
    count = round(documents * share)
    if not 0 < count < documents:
        raise DataError(f"--holdout {share} of {documents} documents leaves a part empty; choose another share")
    return count


def read_corpus(
    inputs: Sequence[str], reading: Reading, holdout: float | None = None, first: Source | None = None
) -> Corpus:
    """`first` is the first input, if it is open already."""
    training, testing = _readings(reading) if len(inputs) == 2 else (reading, reading)
    source = test_source = first or open_source(inputs[0], training)
    documents = _documents(source)
    if len(inputs) == 2:
        known = {label for document in documents for label in document.labels or ()}
        test_source = open_source(inputs[1], replace(testing, known_categories=known, known_layout=source.layout))
        if test_source.numeric != source.numeric:
            raise DataError(f"{source.name} and {test_source.name} must both be text, or both SVMlight")
        train, test = _own_part(documents, TRAIN), _own_part(_documents(test_source), TEST)
    else:
        train, test = ([d for d in documents if (d.split == TEST) == tested] for tested in (False, True))

    labelled = [document for document in train if document.labels is not None]
    if len(labelled) < len(train):
        notes.warning(f"{source.name}: left {len(train) - len(labelled)} unlabelled documents out of training")
    if unlabelled := sum(document.labels is None for document in test):
        notes.warning(
            f"{test_source.name}: {unlabelled} test documents are unlabelled; 'prf' counts their outputs as wrong"
        )
    if holdout:
        refuse_second_test_part(len(test))
        count = held_out_count(len(labelled), holdout)
        labelled, test = labelled[:-count], labelled[-count:]
    if not any(document.labels for document in labelled):
        raise DataError(f"{source.name} has no labelled training document; 'stwtools predict' takes unlabelled text")
    train, test = with_settled_spellings((labelled, test), reading.label_spelling, (source.name, test_source.name))
    train, test = _with_distinct_ids(train, source.name), _with_distinct_ids(test, test_source.name)
    given = tuple((name, own) for name in ("label_sep", "label_spelling") if (own := getattr(reading, name)))
    return Corpus(train, test, source.numeric, source.name, test_source.name, source.layout + given)


def refuse_second_test_part(test_documents: int) -> None:
    if test_documents:
        raise SettingError("--holdout makes a test part, and the input has one already")
