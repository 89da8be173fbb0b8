"""Functions to load documents and to score decisions, on the code behind the commands."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stwtools.corpus import read_corpus
from stwtools.errors import DataError, SettingError, listed
from stwtools.evaluation.measures import Conventions, evaluate
from stwtools.formats.documents import reading_from, take_reading_options
from stwtools.formats.files import PathLike
from stwtools.formats.results import Names, Results

LABEL_LISTS = (list, tuple, set, frozenset, np.ndarray)


@dataclass(frozen=True)
class Part:
    ids: list[str]
    texts: list[str]
    labels: list[Any]  # a name for each document of single-label data, and otherwise a list of names


def load_split(
    train: PathLike, test: PathLike | None = None, *, holdout: float | None = None, **options: Any
) -> tuple[Part, Part]:
    """The training and test parts of any input that the commands read.

    `options` are the commands' input options, such as `split="modapte10"`, `encoding` or `text_column`.
    """
    reading = reading_from(take_reading_options(options))
    if options:
        raise SettingError(f"unknown input option {listed(options)}")
    corpus = read_corpus([os.fspath(path) for path in (train, test) if path is not None], reading, holdout)
    if corpus.numeric:
        raise DataError(f"{corpus.train_name} holds vectors, not texts; use sklearn.datasets.load_svmlight_file")
    single_label = all(len(document.labels or ()) == 1 for document in corpus.train + corpus.test)
    parts = [
        Part(
            [document.id for document in documents],
            [document.text for document in documents],
            [(document.labels or ())[0] if single_label else list(document.labels or ()) for document in documents],
        )
        for documents in (corpus.train, corpus.test)
    ]
    return parts[0], parts[1]


def label_lists(labels: Any) -> list[list[Any]]:
    """Each document's labels, from single labels, lists of labels, or a 0/1 matrix (whose labels are its columns)."""
    if getattr(labels, "ndim", 1) == 2:
        from scipy.sparse import lil_array

        matrix = lil_array(labels)
        if any(value != 1 for row in matrix.data for value in row):
            raise DataError("a matrix of labels may hold only 0 and 1")
        return list(matrix.rows)
    return [list(own) if isinstance(own, LABEL_LISTS) else [own] for own in labels]


def _names(labels: Any) -> list[Names]:
    return [tuple(dict.fromkeys(str(label) for label in own if label is not None)) for own in label_lists(labels)]


def score(
    answers: Iterable[Any], outputs: Iterable[Any], categories: Sequence[Any] | None = None, empty: int = 1
) -> dict[str, Any]:
    """What `stwtools prf --json -Odetail` prints, for labels in any form that `TextClassifier` takes."""
    expected, assigned = _names(answers), _names(outputs)
    if not expected or len(expected) != len(assigned):
        raise DataError(f"there are {len(expected)} answers and {len(assigned)} outputs; give one of each per document")
    conventions = Conventions(None if categories is None else [*map(str, categories)], empty=empty)
    return evaluate(Results([""] * len(expected), assigned, expected), conventions)
