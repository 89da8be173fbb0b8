import click

from stwtools.cli.common import PATH, output_option
from stwtools.formats.files import write_file
from stwtools.formats.guard import declare
from stwtools.formats.predictions import read_predictions
from stwtools.formats.results import result_lines


@click.command("results")
@click.argument("scores", type=PATH)
@click.argument("test", type=PATH)
@output_option
def command(scores: str, test: str, output: str) -> None:
    """Turn an outside learner's output on exported vectors into a result file.

    TEST is the folder that 'weight --format svmlight' wrote, or its test.svm. SCORES is a file with one line per test
    document: predicted labels, or a decision value for each category. It can also be a folder with one file of
    labels or decision values per category, named NAME, NAME.txt or NAME/predictions.

    \b
    Example:
      stwtools weight train.csv test.csv --preset tfidf --format svmlight -o vectors
      liblinear-train vectors/train.svm svm.model
      liblinear-predict vectors/test.svm svm.model predictions.txt
      stwtools results predictions.txt vectors/test.svm | stwtools prf
    """
    declare([scores, test], [output])
    write_file(output, result_lines(read_predictions(scores, test)))
