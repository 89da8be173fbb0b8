"""The `results` command."""

import click

from stwtools.base.guard import declare
from stwtools.base.writing import write_file
from stwtools.cli.common import PATH, output_option
from stwtools.formats.results import result_lines
from stwtools.workflows.outside_results import KINDS, read_predictions


@click.command("results")
@click.argument("scores", type=PATH)
@click.argument("test", type=PATH)
@click.option("--values", type=click.Choice(list(KINDS)), help="What the numbers are, if that is not clear from them.")
@output_option
def command(scores: str, test: str, values: str | None, output: str) -> None:
    """Turn an outside learner's output on exported vectors into a result file.

    TEST is the folder that 'weight --format svmlight' wrote, or its test.svm. SCORES is a file with one line per test
    document: predicted labels, or a decision value or probability for each category. It can also be a folder with
    one such file per category, named NAME, NAME.txt or NAME/predictions.

    \b
    Example:
      stwtools weight train.csv test.csv --preset tfidf --format svmlight -o vectors
      liblinear-train vectors/train.svm svm.model
      liblinear-predict vectors/test.svm svm.model predictions.txt
      stwtools results predictions.txt vectors/test.svm | stwtools prf
    """
    declare([scores, test], [output])
    write_file(output, result_lines(read_predictions(scores, test, values)))
