"""The `prf` command, and its report."""

import json
from typing import Any

import click

from stwtools.base.guard import declare
from stwtools.base.writing import Content, write_files
from stwtools.cli.common import PATH, PerlCommand, inputs_or_stdin, output_option, scoring_options
from stwtools.config.reading import reading_from
from stwtools.evaluation.measures import Conventions, Figures
from stwtools.evaluation.tables import as_plain, percent
from stwtools.workflows.score import score_file


def _figures(scores: dict[str, float]) -> list[str]:
    return [percent(scores[name]) for name in Figures._fields]


def _report(found: dict[str, Any]) -> str:
    tables = []
    if "per_category" in found:
        counts = ["answers", "assigned", "right"]
        rows = [[name, *(str(row[c]) for c in counts), *_figures(row)] for name, row in found["per_category"].items()]
        tables.append([["category", *counts, "precision", "recall", "F1"], *rows])
    averages = [[name, *_figures(found[name])] for name in ("document", "micro", "macro")]
    tables.append([["average", "precision", "recall", "F1"], *averages])
    tables.append(
        [
            ["documents", str(found["documents"])],
            ["categories", str(found["categories"])],
            ["exact match", percent(found["exact_match"])],
            ["F1 of the averaged P and R", percent(found["f1_of_macro_averages"])],
        ]
    )
    return "\n".join([*map(as_plain, tables), f"signature  {found['signature']}\n"])


@click.command("prf", cls=PerlCommand)
@click.argument("results", nargs=-1, type=PATH, metavar="[RESULTS]")
@click.option("-Odetail", "--detail", is_flag=True, help="Show each category too.")
@click.option("-OCats", "--cats", "first", type=click.IntRange(0), metavar="N", default=0,
              help="Restrict every average to the first N categories, as in -OCats=10.")  # fmt: skip
@click.option("-OSort", "--sort", type=click.IntRange(0, 1), metavar="1|0", default=1,
              help="Order categories by their answers: 1 largest first (the default), 0 smallest first.")  # fmt: skip
@click.option("--json", "as_json", is_flag=True, help="Write JSON, with figures between 0 and 1.")
@click.option("--plot", type=PATH, help="Chart the categories in a .png, .svg or .pdf file.")
@output_option
@scoring_options
def command(
    results: tuple[str, ...], detail: bool, first: int, sort: int, as_json: bool, plot: str | None, output: str,
    categories: str | None, empty: int, **reading: Any,
) -> None:  # fmt: skip
    """prf.pl: document-wise, micro and macro precision, recall and F1 of a result file, in percent.

    \b
    Examples:
      stwtools train train.csv test.csv | stwtools prf
      stwtools prf -Odetail -OCats=10 -OSort=1 result.txt
    """
    (path,) = inputs_or_stdin(results)
    declare([path, categories], [output, plot])
    found = score_file(path, categories, Conventions(None, first, bool(sort), empty), reading_from(reading))
    outputs: list[tuple[str, Content]] = []
    if plot:
        from stwtools.evaluation import plots

        series = {name: [row[name] for row in found["per_category"].values()] for name in Figures._fields}
        sizes = {name: row["answers"] for name, row in found["per_category"].items()}
        outputs.append((plot, [plots.rendered(plots.category_chart(sizes, series, "Scores by category"), plot)]))
    if not detail:
        del found["per_category"]
    text = json.dumps(found, indent=2, ensure_ascii=False) + "\n" if as_json else _report(found)
    write_files([*outputs, (output, [text])])
