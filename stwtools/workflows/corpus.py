"""Inputs to a training part and a test part of documents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from stwtools.base.errors import DataError, SettingError, listed, notes
from stwtools.config.reading import Layout, Reading, Source
from stwtools.data.copies import first_copies
from stwtools.data.documents import TEST, TRAIN, Document
from stwtools.formats.categories import read_categories
from stwtools.formats.sources import open_source
from stwtools.workflows.holdout import held_out_rows
from stwtools.workflows.spellings import with_settled_spellings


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


def _to_be_scored(test: list[Document], source: str) -> list[Document]:
    """In a result file an unlabelled document looks like one in no category, and would count as an error."""
    labelled = [document for document in test if document.labels is not None]
    if labelled and len(labelled) < len(test):
        notes.warning(
            f"{source}: left {len(test) - len(labelled)} unlabelled documents out of the test part; "
            "'stwtools predict' classifies every document"
        )
    elif len(labelled) < len(test):
        notes.warning(f"{source}: {len(test)} test documents are unlabelled, so the results cannot be scored")
    return labelled or test


def _note_overlap(corpus: Corpus) -> None:
    if not corpus.test:
        return
    first_rows = first_copies([document.text for document in corpus.train + corpus.test], corpus.numeric)
    if seen := sum(row < len(corpus.train) for row in first_rows[len(corpus.train) :]):
        notes.warning(f"{seen} of {len(corpus.test)} test texts are training texts too, which flatters the scores")


def read_corpus(
    inputs: Sequence[str], reading: Reading, holdout: float | None = None, first: Source | None = None
) -> Corpus:
    """`first` is the first input, if it is open already."""
    if reading.holdout_rows and not holdout:
        raise SettingError("--holdout-rows goes with --holdout SHARE")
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
    test = _to_be_scored(test, test_source.name)
    if not any(document.labels for document in labelled):
        raise DataError(f"{source.name} has no labelled training document; 'stwtools predict' takes unlabelled text")
    train, test = with_settled_spellings((labelled, test), reading.label_spelling, (source.name, test_source.name))
    train, test = _with_distinct_ids(train, source.name), _with_distinct_ids(test, test_source.name)
    if holdout:
        refuse_second_test_part(len(test))
        copies = first_copies([document.text for document in train], source.numeric)
        held_out = held_out_rows(holdout, reading.holdout_rows, [document.labels or () for document in train], copies)
        test = [document for document, tested in zip(train, held_out, strict=True) if tested]
        train = [document for document, tested in zip(train, held_out, strict=True) if not tested]
    given = tuple((name, own) for name in ("label_sep", "label_spelling") if (own := getattr(reading, name)))
    corpus = Corpus(train, test, source.numeric, source.name, test_source.name, source.layout + given)
    _note_overlap(corpus)
    return corpus


def refuse_second_test_part(test_documents: int) -> None:
    if test_documents:
        raise SettingError("--holdout makes a test part, and the input has one already")
