"""Scoring result files, for `prf` and `compare`. Nothing here imports NumPy, so that `prf` starts at once."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from stwtools.base.errors import DataError, listed, notes
from stwtools.config.reading import Reading
from stwtools.data.results import Results
from stwtools.evaluation.measures import Conventions, evaluate, scored_categories
from stwtools.formats.categories import read_category_list
from stwtools.formats.results import read_results


def _listed_categories(source: str, encoding: str | None, systems: Sequence[Results], empty: int) -> list[str]:
    """From a file, in which a misspelt name would pass for a category with nothing expected and nothing assigned."""
    names, seen = read_category_list(source, encoding), set(scored_categories(systems, Conventions()))
    absent = [name for name in names if name not in seen]
    if seen and len(absent) == len(names):
        raise DataError(f"{source}: the results have none of its categories ({listed(names, 3)}); give their own list")
    if absent:
        notes.warning(f"{source}: in no answer or output, and so scored {empty} (see --empty): {listed(absent)}")
    return names


def read_systems(
    paths: Sequence[str], categories_path: str | None, conventions: Conventions, reading: Reading
) -> tuple[list[Results], Conventions]:
    """The result files, and the conventions with the categories of any list."""
    systems = [
        read_results(path, reading.sep, reading.encoding, label_spelling=reading.label_spelling) for path in paths
    ]
    if categories_path:
        names = _listed_categories(categories_path, reading.encoding, systems, conventions.empty)
        conventions = replace(conventions, categories=names)
    return systems, conventions


def score_file(path: str, categories_path: str | None, conventions: Conventions, reading: Reading) -> dict[str, Any]:
    """What `prf --json -Odetail` prints."""
    (system,), conventions = read_systems([path], categories_path, conventions, reading)
    if not any(system.answers):
        notes.warning("no document has an answer, so these figures say nothing of accuracy")
    return evaluate(system, conventions)
