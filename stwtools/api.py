"""Functions to load documents and to score decisions, on the code behind the commands."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stwtools.base.errors import DataError, SettingError, listed
from stwtools.base.guard import PathLike
from stwtools.config.reading import reading_from, take_reading_options
from stwtools.data.results import Names, Results
from stwtools.evaluation.measures import Conventions, evaluate
from stwtools.workflows.corpus import read_corpus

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


def as_column(values: Any) -> Any:
    """A table with one column stands for that column."""
    return (
        np.asarray(values)[:, 0] if getattr(values, "shape", ())[1:] == (1,) and not hasattr(values, "nnz") else values
    )


def is_matrix(labels: Any) -> bool:
    """Nested lists are one if they are even and hold only 0 and 1."""
    if not isinstance(labels, list | tuple):
        return getattr(labels, "ndim", 1) == 2
    if not labels or not all(
        isinstance(row, list | tuple | np.ndarray) and len(row) == len(labels[0]) for row in labels
    ):
        return False
    return len(labels[0]) > 1 and {value for row in labels for value in row} <= {0, 1}


def is_missing(label: Any) -> bool:
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>"))


def label_lists(labels: Any, matrix: bool) -> list[list[Any]]:
    """Each document's labels, from single labels, lists of labels, or a 0/1 matrix (whose labels are its columns)."""
    if not matrix:
        return [list(own) if isinstance(own, LABEL_LISTS) else [own] for own in labels]
    from scipy import sparse

    table: Any = labels if sparse.issparse(labels) else np.asarray(labels)
    if not np.isin(table.tocoo().data if sparse.issparse(table) else table, [0, 1]).all():
        raise DataError("a matrix of labels may hold only 0 and 1")
    return list(sparse.lil_array(table.astype(bool)).rows)


def named_labels(
    answers: Iterable[Any], outputs: Iterable[Any], categories: Sequence[Any] | None = None
) -> tuple[list[Names], list[Names], list[str] | None]:
    """All three as category names, from labels in any form that `TextClassifier` takes."""
    sides = [as_column(side) if hasattr(side, "shape") else list(side) for side in (answers, outputs)]
    spellings: dict[Any, str] = {}  # 1, 1.0 and True are one label

    def name_of(label: Any) -> str:
        return spellings.get(label) or spellings.setdefault(label, str(label))

    def names(side: Any) -> list[Names]:
        lists = label_lists(side, getattr(side, "ndim", 1) == 2 or all(map(is_matrix, sides)))
        return [tuple({name_of(label): 0 for label in own if not is_missing(label)}) for own in lists]

    expected, assigned = map(names, sides)
    if not expected or len(expected) != len(assigned):
        raise DataError(f"there are {len(expected)} answers and {len(assigned)} outputs; give one of each per document")
    return expected, assigned, None if categories is None else [*map(name_of, categories)]


def score(
    answers: Iterable[Any], outputs: Iterable[Any], categories: Sequence[Any] | None = None, empty: int = 1
) -> dict[str, Any]:
    """What `stwtools prf --json -Odetail` prints, for labels in any form that `TextClassifier` takes."""
    expected, assigned, scored = named_labels(answers, outputs, categories)
    return evaluate(Results([""] * len(expected), assigned, expected), Conventions(scored, empty=empty))
