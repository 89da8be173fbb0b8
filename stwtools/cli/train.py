from typing import Any

import click

from stwtools.base.errors import SettingError
from stwtools.base.writing import Content, write_files
from stwtools.cli.common import PATH, GroupedCommand, stacked
from stwtools.cli.stages import load_input, stage_options
from stwtools.config.settings import Stage
from stwtools.data.collection import Split
from stwtools.formats.results import result_lines
from stwtools.formats.scores import score_lines
from stwtools.training.model import Model, classify, cross_validate, fit
from stwtools.workflows.load import note_settled_categories

training_options = stacked(
    [
        click.option(
            "--folds",
            type=click.IntRange(2),
            metavar="K",
            help="Write out-of-fold results for the training part instead; duplicate texts share a fold.",
        ),
        click.option("--scores", type=PATH, metavar="FILE", help="Also write every category's score, as TSV."),
        click.option("--save", type=PATH, metavar="MODEL", help="Also write the model, for 'stwtools predict'."),
    ]
)


def load_training(options: dict[str, Any], folds: int | None, outputs: list[str | None]) -> Split:
    if folds and options["holdout"]:
        raise click.UsageError("give --folds or --holdout, not both")
    split = load_input(options, outputs)
    note_settled_categories(split.train, split.test)
    return split


def saved(model: Model) -> Content:
    from stwtools.storage.models import model_file

    return model_file(model)


@click.command("train", cls=GroupedCommand)
@training_options
@stage_options(Stage.LEARNING)
def command(folds: int | None, scores: str | None, save: str | None, output: str, **options: Any) -> None:
    """Learn from the training part, and write a result file for the test part.

    The input is a vector file, or documents: two files or folders, one that carries its own split, or standard input.
    One input without a split needs --folds, --holdout or --save.

    \b
    Examples:
      stwtools train train.csv test.csv | stwtools prf
      stwtools train tickets.csv --folds 5 | stwtools prf -Odetail
      stwtools train tickets.csv --auto --save tickets.model
      stwtools train train-txt test-txt --cats train-cat.txt --cats test-cat.txt --preset debole --learner knn
    """
    split = load_training(options, folds, [output, scores, save])
    classified = split.train if folds else split.test
    if not len(classified) and (scores or not save):
        raise SettingError("the input has no test part; add a test input, or give --folds 5, --holdout 0.2 or --save")
    outputs: list[tuple[str, Content]] = []
    if save or not folds:
        model = fit(split.recipe, split.train)
        outputs += [(save, saved(model))] if save else []
    if len(classified):
        table, results = cross_validate(split.recipe, split.train, folds) if folds else classify(model, split.test)
        outputs += [(scores, score_lines(classified.ids, classified.categories, table))] if scores else []
        outputs += [(output, result_lines(results))]
    write_files(outputs)
