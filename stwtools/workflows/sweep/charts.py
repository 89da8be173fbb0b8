"""Which charts a sweep gets, and which axes become their lines."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean
from typing import Any

from stwtools.evaluation import plots
from stwtools.workflows.sweep.grid import Grid
from stwtools.workflows.sweep.summary import Row, grouped, varied_axes

CURVES = {"sample": "training documents", "reduce": "reduction factor", "keep": "terms kept"}
MEASURES = {"micro_f1": "micro-F1", "macro_f1": "macro-F1", "error_rate": "error rate"}
META_MEASURES = {"auroc": "AUROC", "best_coverage": "best coverage at the target", "base_accuracy": "base accuracy"}
MOST_CHARTS = 24  # of each kind


def _lines_and_charts(grid: Grid, axes: Sequence[str]) -> tuple[list[str], list[str]]:
    """The last axes share a chart while there are colours for them; the first ones get a chart for each value."""
    first = 0
    while first < len(axes) - 1 and math.prod(len(grid.axes[axis]) for axis in axes[first:]) > len(plots.COLOURS):
        first += 1
    return list(axes[first:]), list(axes[:first])


def _described(axes: Sequence[str], labels: Sequence[str]) -> str:
    return ", ".join(f"{axis} {label}" for axis, label in zip(axes, labels, strict=True))


def _curves(grid: Grid, rows: Sequence[Row], x_axis: str) -> Iterator[tuple[str, Any]]:
    def x_of(row: Row) -> float:
        return row.training_documents if x_axis == "sample" else row.cell.options.get(x_axis, 0)

    lines, charts = _lines_and_charts(grid, [axis for axis in varied_axes(grid) if axis != x_axis])
    for labels, own in list(grouped(rows, charts).items())[:MOST_CHARTS]:
        panels = {
            title: {
                ", ".join(line) or grid.title: {
                    x_of(repeats[0]): [row.figures[measure] or 0.0 for row in repeats]
                    for repeats in grouped(points, [x_axis]).values()
                }
                for line, points in grouped(own, lines).items()
            }
            for measure, title in list(MEASURES.items())[: 3 if x_axis == "sample" else 2]
        }
        title = f"By {CURVES[x_axis]}" + (f": {_described(charts, labels)}" if charts else "")
        yield title, plots.curve_chart(panels, CURVES[x_axis], min(map(x_of, own)) > 0 and x_axis != "reduce", title)


def _categories(grid: Grid, rows: Sequence[Row]) -> Iterator[tuple[str, Any]]:
    """For each set of documents: the best cell by micro-F1, and those that differ from it on the last axes."""
    lines, _ = _lines_and_charts(grid, [axis for axis in varied_axes(grid) if axis not in CURVES])
    others = [axis for axis in varied_axes(grid) if axis not in lines]
    for data in list({row.cell.data: None for row in rows})[:MOST_CHARTS]:
        groups = grouped([row for row in rows if row.cell.data == data], others)
        labels = max(groups, key=lambda key: max(row.figures["micro_f1"] or 0 for row in groups[key]))
        sizes = {name: found["answers"] for name, found in groups[labels][0].scored["per_category"].items()}
        series = {
            ", ".join(line) or "F1": [fmean(row.scored["per_category"][name]["f1"] for row in own) for name in sizes]
            for line, own in grouped(groups[labels], lines).items()
        }
        title = "F1 by category" + (f": {_described(others, labels)}" if others else "")
        yield title, plots.category_chart(sizes, series, title)


def _reliability(grid: Grid, rows: Sequence[Row]) -> Iterator[tuple[str, Any]]:
    if groups := grouped([row for row in rows if row.figures.get("auroc") is not None], varied_axes(grid)):
        series = {
            title: [fmean(row.figures[measure] or 0 for row in own) for own in groups.values()]
            for measure, title in META_MEASURES.items()
        }
        title = "Reliability of the decisions"
        yield title, plots.row_chart([", ".join(labels) for labels in groups], series, title, "percent")


def charts_of(grid: Grid, rows: Sequence[Row]) -> Iterator[tuple[str, str, bytes]]:
    """File name, title and SVG."""
    kinds = {axis: _curves(grid, rows, axis) for axis in varied_axes(grid) if axis in CURVES}
    kinds |= {"reliability": _reliability(grid, rows), "categories": _categories(grid, rows)}
    for kind, charts in kinds.items():
        for number, (title, figure) in enumerate(charts, 1):
            name = f"{kind}-{number}.svg"
            yield name, title, plots.rendered(figure, name)
