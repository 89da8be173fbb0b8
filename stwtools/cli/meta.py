"""The `meta` command."""

import logging
from typing import Any

import click

from stwtools.base.arrays import Flags
from stwtools.base.errors import listed, notes
from stwtools.base.guard import declare
from stwtools.base.writing import Content, write_files
from stwtools.cli.common import PATH, GroupedCommand, inputs_or_stdin
from stwtools.cli.stages import stage_options
from stwtools.cli.train import load_training, saved, training_options
from stwtools.config.reading import reading_from
from stwtools.config.recipe import Recipe, names_of
from stwtools.config.request import Request
from stwtools.config.settings import Stage, option_name
from stwtools.evaluation.tables import as_plain, percent
from stwtools.formats.results import result_lines
from stwtools.formats.scores import decision_lines, score_lines
from stwtools.training.meta.verdicts import USUAL_TARGET, Verdicts
from stwtools.training.reliability.target import contradicts
from stwtools.workflows.meta import judge_outside, train_meta

CONTRADICTS = "contradicts the promise"


def _promise(right: Flags, recipe: Recipe, estimated: bool) -> str:
    """`right` is of the accepted documents that have answers."""
    target, part = recipe.target, "out-of-fold estimate" if estimated else "test part"
    if not len(right) or right.mean() >= target:
        return f"the cut meets the target {target:g} with confidence {recipe.confidence:g}"
    found = f"{percent(right.mean())}% of its accepted documents are right"
    if contradicts(right, target, recipe.confidence):
        return (
            f"the {part} {CONTRADICTS} of {target:g}: only {found}. Do not rely on this cut for such "
            "documents; add some of them to the training part"
        )
    return f"the {part} falls short of the target {target:g}, by no more than chance explains: {found}"


def _summary(verdicts: Verdicts, recipe: Recipe, estimated: bool) -> str:
    accepted, right, level = verdicts.accepted, verdicts.right, recipe.target or USUAL_TARGET
    answered = any(verdicts.results.answers)
    lines = [_promise(right[accepted & answered], recipe, estimated)] if recipe.target else []
    lines += ["out-of-fold estimates for the training part"] if estimated else []
    lines.append(f"coverage {percent(accepted.mean())}% ({accepted.sum()} of {len(accepted)} documents accepted)")
    if not answered:
        return "\n".join([*lines, "the documents have no answers, so accuracy is not measured\n"])
    on_accepted = f"{percent(right[accepted].mean())}%" if accepted.any() else "undefined"
    lines.append(f"accuracy {on_accepted} on accepted documents, {percent(right.mean())}% on all")
    table = [["reliability from", "AUROC", "area under risk-coverage (AURC)", f"best coverage at {100 * level:g}%"]]
    for name, curve in verdicts.curves().items():
        auroc = "undefined" if curve.auroc is None else f"{curve.auroc:.4f}"
        table.append([name, auroc, f"{curve.risk_area:.4f}", percent(curve.coverage_at(level))])
    return "\n".join([*lines, as_plain(table)])


def _judge_outside(
    calibration: str, tables: tuple[str, ...], options: dict[str, Any], outputs: list[str | None]
) -> tuple[Recipe, Verdicts]:
    (test,) = inputs_or_stdin(options.pop("inputs"))
    reading = reading_from({name: options.pop(name) for name in ("encoding", "sep", "label_spelling")})
    settings = {name: options.pop(name) for name in [*names_of(Stage.META), "seed"]}
    if unused := [option_name(name) for name, value in options.items() if value not in (None, False, ())]:
        raise click.UsageError(f"--calibration trains no base classifier, so it takes no {listed(unused)}")
    if len(tables) == 1:
        raise click.UsageError("give --calibration-scores and --test-scores together")
    declare([calibration, test, *tables], outputs)
    recipe = Request.of(settings).recipe()
    return recipe, judge_outside(recipe, (calibration, test), (tables[0], tables[1]) if tables else None, reading)


@click.command("meta", cls=GroupedCommand)
@click.option("--decisions", type=PATH, metavar="FILE", help="Also write the review queue, as TSV.")
@click.option("--drop-rejected", is_flag=True, help="Leave rejected documents out, so that prf scores the accepted.")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the accuracy-coverage curves (.png, .svg or .pdf).")
@click.option("--calibration", type=PATH, metavar="RESULTS",
              help="Judge an outside classifier: learn from this result file; the input is another.")  # fmt: skip
@click.option("--calibration-scores", type=PATH, metavar="FILE", help="The score table that goes with --calibration.")
@click.option("--test-scores", type=PATH, metavar="FILE", help="The score table that goes with the judged results.")
@training_options
@stage_options(Stage.META)
def command(
    decisions: str | None, drop_rejected: bool, plot: str | None, calibration: str | None,
    calibration_scores: str | None, test_scores: str | None, folds: int | None, scores: str | None, save: str | None,
    output: str, **options: Any,
) -> None:  # fmt: skip
    """As train, with a meta-classifier that rejects unreliable decisions: their output is left empty.

    With --target, a quarter of the training part is kept from all learning, to find the loosest cut that meets it.
    One input without a split gets out-of-fold estimates. A summary goes to standard error.

    \b
    Examples:
      stwtools meta train.csv test.csv --target 0.95 --decisions queue.tsv | stwtools prf
      stwtools meta tickets.csv --target 0.98 --save filing.model
      stwtools meta --calibration dev-results.txt test-results.txt --drop-rejected
    """
    if plot:
        from stwtools.evaluation import plots

        plots.format_of(plot)
    paths, tables = [output, scores, save, decisions, plot], tuple(filter(None, [calibration_scores, test_scores]))
    outputs: list[tuple[str, Content]] = []
    if calibration:
        unusable = {"folds": folds, "scores": scores, "save": save}
        (recipe, verdicts), estimated = _judge_outside(calibration, tables, options | unusable, paths), False
    elif tables:
        raise click.UsageError("score tables go with --calibration")
    else:
        model, verdicts, estimated = train_meta(load_training(options, folds, paths, bool(save)), folds)
        recipe = model.recipe
        if save:
            outputs.append((save, saved(model)))
        if scores:
            outputs.append((scores, score_lines(verdicts.results.ids, model.categories, verdicts.scores)))

    results, accepted = verdicts.results, verdicts.accepted.tolist()
    if decisions:
        outputs.append((decisions, decision_lines(results, verdicts.reliability, verdicts.accepted)))
    if plot:
        outputs.append((plot, [plots.rendered(plots.coverage_chart(verdicts.curves(), recipe.target), plot)]))
    summary = _summary(verdicts, recipe, estimated)
    if notes.isEnabledFor(logging.INFO):
        click.echo(summary, err=True, nl=False)
    elif CONTRADICTS in summary:  # no mere note
        click.echo(summary.partition("\n")[0], err=True)
    write_files(
        [*outputs, (output, result_lines(results.where(accepted) if drop_rejected else results.rejecting(accepted)))]
    )
