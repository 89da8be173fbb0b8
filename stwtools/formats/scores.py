"""Score tables (`id`, then a column per category) and the review queue of `meta --decisions`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stwtools.errors import DataError, listed
from stwtools.formats.files import InputFile, display_name
from stwtools.formats.names import category_name, cell_of, escape_cell, unescape
from stwtools.formats.results import Results
from stwtools.formats.tables import cells_of, table_rows
from stwtools.native.declare import Doubles, Flags, Floats


def verdict_word(accepted: bool) -> str:
    return "accept" if accepted else "reject"


def decision_lines(results: Results, reliability: Doubles, accepted: Flags) -> Iterator[str]:
    yield "id\treliability\tverdict\toutput\tanswer\n"
    rows = zip(results.ids, reliability.tolist(), accepted.tolist(), results.outputs, results.answers, strict=True)
    for name, chance, kept, output, answer in rows:
        yield f"{escape_cell(name)}\t{chance:.6f}\t{verdict_word(kept)}\t{cell_of(output)}\t{cell_of(answer)}\n"


def score_lines(ids: Sequence[str], categories: Sequence[str], scores: Floats) -> Iterator[str]:
    yield "\t".join(["id", *map(escape_cell, categories)]) + "\n"
    template = "%s" + "\t%.6f" * len(categories) + "\n"
    for name, row in zip(ids, scores, strict=True):
        yield template % (escape_cell(name), *row.tolist())


@dataclass(frozen=True)
class ScoreTable:
    source: str
    categories: list[str]
    rows: dict[str, list[float]]

    def of(self, results: Results) -> Floats:
        missing = [name for name in results.ids if name not in self.rows]
        if missing := missing or sorted(set().union(*results.outputs) - set(self.categories)):
            raise DataError(f"{self.source} has no scores for {listed(missing)}; give the table of the same run")
        return np.array([self.rows[name] for name in results.ids])


def read_scores(path: str, encoding: str | None = None) -> ScoreTable:
    source = display_name(path)
    lines = list(InputFile.open(path).lines(encoding))
    heads = ((n, mark, cells_of(line.lower(), mark)) for n, line in enumerate(lines) for mark in "\t,;")
    skipped, delimiter, names = next((head for head in heads if "id" in head[2]), (None, "", []))
    if skipped is None:
        raise DataError(f"{source}: a score table starts with a header: id, then the categories")
    table = table_rows(iter(lines[skipped:]), delimiter, skipped, source)
    (_, header), *body = [(line, [*map(str.strip, cells)]) for line, cells in table if "".join(cells).strip()]
    id_column = names.index("id")
    del header[id_column]
    categories, rows = [category_name(name) for name in header if name], {}
    for line, cells in body:
        name = unescape(cells.pop(min(id_column, len(cells) - 1)))
        try:
            numbers = [float(cell.replace(",", ".")) for cell in cells if cell]
        except ValueError:
            numbers = []
        if not numbers or len(numbers) != len(categories) or np.isnan(numbers).any() or name in rows:
            raise DataError(
                f"{source}, line {line}: expected a new id and a number for each of {len(categories)} categories"
            )
        rows[name] = numbers
    return ScoreTable(source, categories, rows)
