"""An outside learner's output on exported vectors: labels or decision values, in one file or one per category."""

import math
import os
import re

import numpy as np

from stwtools.errors import DataError, listed
from stwtools.formats.categories import read_categories, read_category_list
from stwtools.formats.files import display_name, read_text
from stwtools.formats.names import NUMBER, file_names
from stwtools.formats.results import Results
from stwtools.formats.trees import open_tree
from stwtools.learners.thresholds import Rule
from stwtools.model import results_of
from stwtools.native.declare import Flags, Floats

_ENDINGS = ("", ".txt", ".out", ".pred", ".scores")
_OWN_NAMES = ("predictions", "scores", "test")


def _rows(path: str, documents: int) -> tuple[list[int] | None, list[list[float]]]:
    """The labels in LIBLINEAR's header for probabilities, if there is one, and each line's numbers."""
    source, lines = display_name(path), read_text(path).removesuffix("\n").split("\n")
    header = (
        [int(label) for label in lines.pop(0).split()[1:]] if re.fullmatch(r"labels( -?\d+)+ *", lines[0]) else None
    )
    numbered = list(enumerate(lines, 1 + bool(header)))
    if len(lines) != documents:  # otherwise a blank line is a document without labels
        numbered = [(number, line) for number, line in numbered if line.strip()]
    rows = []
    for number, line in numbered:
        cells = re.findall(r"[^\s,;]+", line)
        if not all(NUMBER.fullmatch(cell) and math.isfinite(float(cell)) for cell in cells):
            raise DataError(f"{source}, line {number}: expected numbers only: labels or decision values, and no header")
        rows.append([float(cell) for cell in cells])
    if len(rows) != documents:
        raise DataError(
            f"{source} has {len(rows)} lines for {documents} test documents; predict on this test.svm again"
        )
    return header, rows


def _one_category(path: str, documents: int) -> tuple[list[float], bool]:
    """The values, and whether the file says that they are probabilities."""
    header, rows = _rows(path, documents)
    if any(len(row) != 1 + len(header or ()) for row in rows):
        raise DataError(f"{path}: expected one label or decision value on each line, with a point for decimals")
    if header:
        return [row[1 + header.index(1)] if 1 in header else 0 for row in rows], True
    return [row[0] for row in rows], False


def _from_folder(folder: str, categories: list[str], trained: set[str], documents: int) -> tuple[Floats, Flags]:
    """The scores, and the categories whose files declare probabilities."""
    present, scores = open_tree(folder), np.full((documents, len(categories)), -np.inf, np.float32)
    declared = np.zeros(len(categories), bool)
    for column, (category, name) in enumerate(zip(categories, file_names(categories), strict=True)):
        stems = [name, *(f"{name}/{own}" for own in _OWN_NAMES)]
        found = [stem + ending for stem in stems for ending in _ENDINGS if stem + ending in present]
        if len(found) == 1:
            path = os.path.join(folder, found[0])
            scores[:, column], declared[column] = _one_category(path, documents)
            vectors = os.path.join(os.path.dirname(path), "test.svm")
            if os.path.exists(vectors) and os.path.getmtime(path) < os.path.getmtime(vectors):
                raise DataError(f"{path} is older than the vectors beside it; predict on those again, or touch it")
        elif category in trained:
            raise DataError(
                f"{folder} needs one file of predictions for {category}, named {name}, {name}.txt or "
                f"{name}/predictions; found {listed(found) or 'none'}"
            )
    return scores, declared


def _from_file(path: str, categories: int, known: int, documents: int) -> tuple[Floats, bool]:
    """The scores, and whether they are decisions already (1 for an assigned category)."""
    header, rows = _rows(path, documents)
    rows = [row[:1] for row in rows] if header else rows
    scores = np.full((documents, categories), -np.inf, np.float32)
    if all(len(set(row)) == len(row) and all(1 <= n <= categories and n.is_integer() for n in row) for row in rows):
        for document, row in enumerate(rows):
            scores[document, [int(label) - 1 for label in row]] = 1
        return scores, True
    widths = {len(row) for row in rows}
    if len(widths) == 1 and known <= len(rows[0]) <= categories:
        scores[:, : len(rows[0])] = rows
    elif widths == {1} and known == 2 and not all(row[0].is_integer() for row in rows):
        scores[:, :2] = np.array(rows) * [-1, 1]  # scikit-learn's one column for two classes
    else:
        raise DataError(
            f"{display_name(path)}: expected labels from 1 to {categories} (lines of categories.txt), or {known} "
            "decision values on each line; for +1/-1 predictions, give a folder with a file for each category"
        )
    return scores, False


def read_predictions(path: str, test: str) -> Results:
    """`test` is the export's folder, or a file in it."""
    folder = test if os.path.isdir(test) else os.path.dirname(test) or "."
    named = os.path.isdir(test) or os.path.basename(test).startswith("test.")
    if not (named and os.path.exists(os.path.join(folder, "test.cats"))):
        raise DataError(f"{test} is not a folder from 'weight --format svmlight', nor the test.svm at its top")
    categories = read_category_list(os.path.join(folder, "categories.txt"))
    train, answers = (read_categories(os.path.join(folder, f"{part}.cats")) for part in ("train", "test"))
    trained = set().union(*train.values())
    decided, declared = False, np.zeros(len(categories), bool)
    if os.path.isdir(path):
        scores, declared = _from_folder(path, categories, trained, len(answers))
    else:
        scores, decided = _from_file(path, len(categories), 1 + max(map(categories.index, trained)), len(answers))
    best_only = not decided and all(len(labels) == 1 for labels in train.values())
    given = scores[np.isfinite(scores)]
    chances = not decided and given.min(initial=0) >= 0 and given.max(initial=0) <= 1
    cuts = np.where(declared | chances, 0.5, 0).astype(np.float32)
    rule = Rule(cuts, fewest=int(best_only), ranks_only=best_only)
    return results_of(scores, rule.assign(scores), categories, list(answers), list(answers.values()))
