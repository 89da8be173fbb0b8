"""A folder of finished vectors in SVMlight form, for other tools to learn from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from stwtools.base.errors import notes
from stwtools.base.names import escape, file_names, unescape
from stwtools.base.writing import Content, write_folder
from stwtools.data.collection import Collection
from stwtools.data.documents import TEST, TRAIN
from stwtools.formats.categories import category_lines
from stwtools.formats.pairs import pair_lines
from stwtools.native.sparse import Sparse
from stwtools.training.split import Split
from stwtools.workflows.weight import weighting_of


def _svmlight_lines(vectors: Sparse, labels: Iterable[str]) -> Iterator[bytes]:
    rows = vectors.select().transposed().transposed()  # sorts each row by index
    if len(rows) and not (rows.columns == rows.width - 1).any():  # readers take a file's width from its last index
        starts = np.append(rows.starts[:-1], rows.starts[-1] + 1)
        columns, values = np.append(rows.columns, np.int32(rows.width - 1)), np.append(rows.values, np.float32(0))
        rows = Sparse(starts, columns, values, rows.width)
    # scikit-learn drops a row with neither labels nor features, so an empty one gets an explicit zero.
    heads = (label + (" " if length else " 1:0") for label, length in zip(labels, rows.lengths.tolist(), strict=True))
    return pair_lines(rows, first_column=1, heads=heads)


def _earlier_export(folder: Path) -> Iterator[Path]:
    if (folder / "categories.txt").exists() and (folder / "terms.txt").exists():
        categories = (folder / "categories.txt").read_text("utf-8", errors="replace").split()
        for name in [".", *file_names([*map(unescape, categories)])]:
            yield from (folder / name / f"{part}.svm" for part in (TRAIN, TEST) if (folder / name).is_dir())


def _files(split: Split, per_category: bool) -> Iterator[tuple[str, Content]]:
    train, weighting, virtual = split.train, weighting_of(split), split.precomputed.virtual
    parts: dict[str, Collection] = {TRAIN: train, TEST: split.test}
    categories = train.categories + sorted(set().union(*split.test.answers) - set(train.categories))
    terms = np.flatnonzero(weighting.factors.used)
    yield "categories.txt", [f"{escape(name)}\n" for name in categories]
    yield "terms.txt", [f"{train.vocabulary.terms.names[term]}\n" for term in terms.tolist()]
    for name, part in parts.items():
        yield f"{name}.ids", [f"{escape(document)}\n" for document in part.ids]
        yield f"{name}.cats", category_lines(zip(part.ids, part.answers, strict=True))
        vectors = weighting.vectors(part.counts, terms)
        if not vectors.local:
            labels = replace(part, categories=categories).labels
            numbers = labels.split_by_row([str(number + 1) for number in labels.columns.tolist()])
            unlabelled = "0" if train.single_label else ""
            yield f"{name}.svm", _svmlight_lines(vectors.rows, (",".join(row) or unlabelled for row in numbers))
        for category, folder in enumerate(file_names(train.categories) if per_category else []):
            signs, own = np.where(part.members.span(category, category + 1).dense()[0], "+1", "-1"), vectors
            if virtual and name == TRAIN:
                own = vectors.extended(virtual[category].applied_to(train.counts))
                signs = np.concatenate([signs, signs[virtual[category].sources]])
            yield f"{folder}/{name}.svm", _svmlight_lines(own.of_category(category), signs.tolist())


def export(folder: str, split: Split, per_category: bool) -> None:
    """Writes the files that docs/formats.md lists, in the place of any earlier export."""
    needed = split.recipe.policy == "local" or split.precomputed.virtual is not None
    if needed and not per_category:
        notes.info("each category has its own vectors, and so its own folder; --policy global gives one set for all")
    write_folder(folder, _files(split, per_category or needed), _earlier_export)
