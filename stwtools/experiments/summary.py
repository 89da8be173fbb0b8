"""The figures of a sweep's cells, and the TSV files that hold them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from stwtools.corpus import Corpus
from stwtools.evaluation.measures import Conventions, evaluate, scored_categories
from stwtools.experiments.grid import Cell, Data, Grid
from stwtools.formats.names import as_text, escape_cell, shown
from stwtools.formats.results import read_results
from stwtools.formats.sweeps import SweepFolder


@dataclass
class Row:
    cell: Cell
    error: str = ""
    training_documents: int = 0
    figures: dict[str, float | None] = field(default_factory=dict)
    scored: dict[str, Any] = field(default_factory=dict)  # as `prf --json -Odetail` has it
    recipe: str = ""


def _add_p_tests(grid: Grid, rows: Sequence[Row]) -> None:
    """Yang and Liu's p-test on the error rate, against the cell that differs only in being the baseline."""
    from stwtools.evaluation.significance import proportion_test

    by_place = {tuple(row.cell.place.values()): row for row in rows if not row.error}
    for row in by_place.values():
        base = by_place.get(tuple((row.cell.place | grid.baseline).values()))
        if base and base is not row and base.cell.data == row.cell.data:
            trials = row.scored["documents"] * row.scored["categories"]
            errors, base_errors = (round(own.scored["error_rate"] * trials) for own in (row, base))
            row.figures["p_error"] = proportion_test(errors, trials, base_errors, trials)


def summarise(
    grid: Grid,
    folder: SweepFolder,
    corpora: Mapping[Data, Corpus],
    records: Mapping[str, Any],
    errors: Mapping[str, str],
) -> list[Row]:
    rows = [Row(cell, errors.get(cell.name, "")) for cell in grid.cells]
    for data, corpus in corpora.items():
        own = [row for row in rows if row.cell.data == data and not row.error]
        systems = [read_results(folder.result_path(row.cell.name), "tab") for row in own]
        if not systems:
            continue
        categories = scored_categories(systems, Conventions())
        if grid.training_categories:
            categories = list(set(categories).union(*(document.labels or () for document in corpus.train)))
        for row, results in zip(own, systems, strict=True):
            record, row.scored = records[row.cell.name], evaluate(results, Conventions(categories, empty=grid.empty))
            averages = {f"{name}_f1": row.scored[name]["f1"] for name in ("micro", "macro")}
            rates = {name: row.scored[name] for name in ("exact_match", "error_rate")}
            row.figures, row.recipe = averages | rates | record["figures"], record["signature"]
            row.training_documents = row.cell.options.get("sample") or len(corpus.train)
    if grid.baseline:
        _add_p_tests(grid, rows)
    return rows


def figure_names(rows: Sequence[Row]) -> list[str]:
    return list({name: None for row in rows for name in row.figures})


def _line(cells: Sequence[object]) -> str:
    texts = ["" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell) for cell in cells]
    return "\t".join(as_text(shown(text)).replace('"', "'") for text in texts) + "\n"


def summary_files(grid: Grid, rows: Sequence[Row]) -> dict[str, Iterator[str]]:
    names = figure_names(rows)

    def summary() -> Iterator[str]:
        yield _line([*grid.axes, *names, "status", "file", "scoring", "signature"])
        for row in rows:
            status = [f"failed: {row.error}", ""] if row.error else ["ok", f"cells/{row.cell.name}.txt"]
            signatures = [row.scored.get("signature"), row.recipe]
            yield _line([*row.cell.place.values(), *map(row.figures.get, names), *status, *signatures])

    def categories() -> Iterator[str]:
        yield _line([*grid.axes, "category", "answers", "f1"])
        for row in rows:
            for name, found in row.scored.get("per_category", {}).items():
                yield _line([*row.cell.place.values(), escape_cell(name), found["answers"], found["f1"]])

    return {"summary.tsv": summary(), "categories.tsv": categories()}


def varied_axes(grid: Grid) -> list[str]:
    """Seeds are repeats, which tables and charts average."""
    return [axis for axis, labels in grid.axes.items() if axis != "seed" and len(labels) > 1]


def grouped(rows: Sequence[Row], axes: Sequence[str]) -> dict[tuple[str, ...], list[Row]]:
    groups: dict[tuple[str, ...], list[Row]] = {}
    for row in rows:
        groups.setdefault(tuple(row.cell.place[axis] for axis in axes), []).append(row)
    return groups
