"""A sweep's report: one HTML page that needs no other file, and its charts as files too."""

import re
from base64 import b64encode
from collections import Counter
from collections.abc import Sequence
from html import escape
from pathlib import Path
from statistics import fmean, stdev

from stwtools.base.errors import SettingError, notes
from stwtools.base.writing import write_file, write_folder
from stwtools.evaluation.significance import LEVEL
from stwtools.evaluation.tables import Table, percent
from stwtools.workflows.sweep.grid import Grid
from stwtools.workflows.sweep.summary import Row, baseline_name, figure_names, grouped, varied_axes

HEADINGS = {"micro_f1": "micro-F1", "macro_f1": "macro-F1", "auroc": "AUROC", "aurc": "AURC"}
HEADINGS |= {"best_coverage": "best coverage at the target"}
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; color: #222; background: #fff; max-width: 84rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }}
div {{ overflow-x: auto; overflow-wrap: normal }}
table {{ border-collapse: collapse; font-variant-numeric: tabular-nums }}
th, td {{ padding: .15rem .7rem; text-align: left; border-bottom: 1px solid #ddd }}
th {{ border-bottom: 2px solid #222; vertical-align: bottom }}
.figure {{ text-align: right }}
td.figure {{ white-space: nowrap }}
tr:hover {{ background: #f3f6fa }}
img {{ max-width: 100%; display: block; margin: 1.5rem 0 }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def _html_table(table: Table, labels: int) -> str:
    def row(cells: Sequence[str], tag: str) -> str:
        kinds = [""] * labels + [' class="figure"'] * len(cells)
        return "<tr>" + "".join(f"<{tag}{kinds[n]}>{escape(cell)}</{tag}>" for n, cell in enumerate(cells)) + "</tr>\n"

    return f"<div><table>\n{row(table[0], 'th')}{''.join(row(cells, 'td') for cells in table[1:])}</table></div>"


def _over_repeats(name: str, repeats: Sequence[Row]) -> str:
    values = [value for row in repeats if (value := row.figures.get(name)) is not None]
    if not values:
        return ""
    return percent(fmean(values)) + (f" ± {percent(stdev(values))}" if len(values) > 1 else "")


def _against_baseline(repeats: Sequence[Row]) -> str:
    tests = [row.baseline_test for row in repeats if row.baseline_test.p is not None]
    if not tests:
        return repeats[0].baseline_test.direction
    significant = Counter(test.direction for test in tests if test.p is not None and test.p < LEVEL)
    outcomes = [f"{direction} in {count} of {len(tests)}" for direction, count in sorted(significant.items())]
    return ", ".join(outcomes) or "no significant difference"


def _figures_table(grid: Grid, rows: Sequence[Row]) -> str:
    axes, names = varied_axes(grid), figure_names(rows)
    groups = grouped(rows, axes)
    header = [*axes, *(HEADINGS.get(name, name.replace("_", " ")) for name in names)]
    lines = [[*labels, *(_over_repeats(name, repeats) for name in names)] for labels, repeats in groups.items()]
    explanation = ""
    if grid.baseline:
        header.append(f"against {baseline_name(grid)}")
        for line, repeats in zip(lines, groups.values(), strict=True):
            line.append(_against_baseline(repeats))
        explanation = (
            f"<p>The baseline is {escape(baseline_name(grid))}. The last column counts the runs with significantly "
            "fewer errors than the baseline (better) or more (worse), by an exact paired test over documents at "
            f"p &lt; {LEVEL}. It is not corrected for the number of cells.</p>\n"
        )
    return explanation + _html_table([header, *lines], len(axes))


def _earlier_charts(folder: Path) -> list[Path]:
    ours = re.compile(r"(sample|reduce|keep|reliability|categories)-\d+\.svg")
    return [path for path in folder.iterdir() if ours.fullmatch(path.name)]


def _charts(grid: Grid, rows: Sequence[Row], folder: Path) -> list[str]:
    try:
        from stwtools.workflows.sweep.charts import charts_of
    except SettingError as error:
        notes.warning(f"the report has no charts: {error}")
        return [f"<p>There are no charts: {escape(str(error))}</p>"]
    charts = list(charts_of(grid, rows))
    write_folder(folder / "plots", [(name, [image]) for name, _, image in charts], _earlier_charts)
    return [
        f'<img alt="{escape(title)}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'
        for _, title, svg in charts
    ]


def write_report(grid: Grid, rows: Sequence[Row], folder: Path) -> None:
    """Writes report.html, and the charts in `plots/`."""
    done, failed = [row for row in rows if not row.error], [row for row in rows if row.error]
    repeats = " They are means ± standard deviations over the seeds." if len(grid.axes.get("seed", ())) > 1 else ""
    body = [
        f"<p>{len(done)} of {len(rows)} cells finished. Figures are in percent.{repeats} "
        '<a href="#table">The table</a> follows the charts.</p>'
    ]
    if failed:
        table = [[*grid.axes, "error"], *([*row.cell.place.values(), row.error] for row in failed)]
        body += ["<h2>Failed cells</h2>", _html_table(table, len(table[0]))]
    if done:
        body += [
            "<h2>Charts</h2>",
            *_charts(grid, done, folder),
            '<h2 id="table">Table</h2>',
            _figures_table(grid, done),
        ]
        common = [part for part in done[0].recipe.split("|") if all(part in row.recipe.split("|") for row in done)]
        scorings = {row.scored["signature"]: None for row in done}
        body += ["<h2>Settings common to all cells</h2>", f"<p>{escape(', '.join(common))}</p>", "<h2>Scoring</h2>"]
        body += [f"<p><code>{escape(scoring)}</code></p>" for scoring in scorings]
    write_file(folder / "report.html", [PAGE.format(title=escape(grid.title), body="\n".join(body))])
