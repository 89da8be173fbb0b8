"""The `compare` command, and its tables."""

import json
from collections.abc import Iterator
from typing import Any

import click

from stwtools.base.guard import declare
from stwtools.base.writing import write_file
from stwtools.cli.common import PATH, GroupedCommand, output_option, scoring_options
from stwtools.config.reading import reading_from
from stwtools.evaluation.comparison import AVERAGES, compare
from stwtools.evaluation.measures import Conventions
from stwtools.evaluation.significance import LEVEL
from stwtools.evaluation.tables import LAYOUTS, Table, percent
from stwtools.workflows.score import read_systems


def _with_interval(figure: dict[str, Any]) -> str:
    return f"{percent(figure['f1'])} ({' to '.join(map(percent, figure['interval']))})"


def _p_value(p: float) -> str:
    return "<0.0001" if p < 0.00005 else f"{p:.4f}"


def _findings(recommended: dict[str, Any], p_heads: dict[str, str]) -> Table:
    title = f"Report for {recommended['data']} data: {recommended['name']}"
    rows = [
        [
            f"{pair['a']} against {pair['b']}",
            pair["ahead"] or "neither",
            percent(pair["by"]),
            *(_p_value(pair[kind]) for kind in p_heads),
            "yes" if pair["significant"] else "no",
        ]
        for pair in recommended["pairs"]
    ]
    margin_head = f"by ({recommended['measure']})"
    return [[title, "ahead", margin_head, *p_heads.values(), f"significant at {LEVEL:.0%}"], *rows]


def _tests(pair: dict[str, Any], p_heads: dict[str, str]) -> Table:
    rows = []
    for test in pair["p"]:
        name = test.replace("_", " ")
        if reason := pair["not_applicable"].get(test):
            rows.append([f"{name} ({reason})", *["n/a"] * len(p_heads)])
        else:
            rows.append([name, *(_p_value(pair[kind][test]) for kind in p_heads)])
    return [[f"{pair['a']} against {pair['b']}", *p_heads.values()], *rows]


def _tables(found: dict[str, Any], confidence: float, detail: bool) -> Iterator[Table]:
    systems, pairs = found["systems"], found["pairs"]
    p_heads = {"p": "p", "p_holm": "p after Holm"} if len(pairs) > 1 else {"p": "p"}
    yield _findings(found["recommended"], p_heads)
    f1_heads = [f"{average}-F1 ({100 * confidence:g}% interval)" for average in AVERAGES]
    rows = [[own["name"], *(_with_interval(own[a]) for a in AVERAGES), percent(own["exact_match"])] for own in systems]
    yield [["system", *f1_heads, "exact match"], *rows]
    rows = [
        [f"{pair['a']} - {pair['b']}", *(_with_interval(pair["difference"][average]) for average in AVERAGES)]
        + [f"{len(pair['wins'])} / {len(pair['losses'])} / {pair['ties']}"]
        for pair in pairs
    ]
    yield [["difference", *f1_heads, "categories won / lost / tied"], *rows]
    for pair in pairs:
        yield _tests(pair, p_heads)
    if detail:
        rows = [
            [name, str(row["answers"]), *(percent(own["per_category"][name]["f1"]) for own in systems)]
            for name, row in systems[0]["per_category"].items()
        ]
        yield [["F1 by category", "answers", *(own["name"] for own in systems)], *rows]


@click.command("compare", cls=GroupedCommand)
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="A B ...")
@click.option("--format", "form", type=click.Choice(list(LAYOUTS)), default="text", show_default=True)
@click.option("--json", "as_json", is_flag=True, help="Write JSON, with figures between 0 and 1.")
@click.option("--detail", is_flag=True, help="Show each category's F1 too.")
@click.option("--baseline", is_flag=True, help="Test only the first file against each other one, not all pairs.")
@click.option("--resamples", type=click.IntRange(1, 10**7), default=10_000, show_default=True, metavar="N")
@click.option("--confidence", type=click.FloatRange(0.5, 1, max_open=True), default=0.95, show_default=True,
              metavar="X", help="Of the intervals.")  # fmt: skip
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True, metavar="N")
@output_option
@scoring_options
def command(
    paths: tuple[str, ...], form: str, as_json: bool, detail: bool, baseline: bool, resamples: int, confidence: float,
    seed: int, output: str, categories: str | None, empty: int, **reading: Any,
) -> None:  # fmt: skip
    """Set result files for the same documents side by side, with bootstrap intervals and paired significance tests.

    The first table has the one test to report for this kind of data, and says which system is ahead.

    \b
    Examples:
      stwtools compare tfidf.txt default.txt
      stwtools compare plain.txt vsv.txt auto.txt --baseline --format latex
    """
    if len(paths) < 2:
        raise click.UsageError("give two or more result files")
    declare([*paths, categories], [output])
    names = [f"{path} ({place + 1})" if path in paths[:place] else path for place, path in enumerate(paths)]
    systems, conventions = read_systems(paths, categories, Conventions(empty=empty), reading_from(reading))
    found = compare(dict(zip(names, systems, strict=True)), conventions, resamples, confidence, seed, baseline)
    if as_json:
        write_file(output, [json.dumps(found, indent=2, ensure_ascii=False) + "\n"])
        return
    footer = {"text": "signature  {}\n", "markdown": "Signature: `{}`\n", "latex": "% {}\n"}[form]
    tables = [LAYOUTS[form](table, 1) for table in _tables(found, confidence, detail)]
    write_file(output, ["\n".join([*tables, footer.format(found["signature"])])])
