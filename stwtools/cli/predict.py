"""The `predict` command."""

from typing import Any

import click

from stwtools.base.guard import declare
from stwtools.base.writing import write_file
from stwtools.cli.common import PATH, GroupedCommand, inputs_or_stdin, jobs_option, output_option
from stwtools.cli.stages import reading_options, take_reading
from stwtools.formats.predicted import FORMATS, predicted_lines
from stwtools.storage.models import read_model
from stwtools.workflows.predict import open_for, predict


@click.command("predict", cls=GroupedCommand)
@click.argument("model_path", type=PATH, metavar="MODEL")
@click.argument("documents", nargs=-1, type=PATH, metavar="[DOCS]")
@click.option("--format", "form", type=click.Choice(FORMATS),
              help="CSV keeps the input's columns.  [default: results; with --explain, jsonl]")  # fmt: skip
@click.option(
    "--explain", is_flag=True, help="Name the terms, and any nearest training documents, behind each category."
)
@click.option("--encoder", metavar="NAME|DIR", help="Where to get the model's encoder, if it is not on this machine.")
@output_option
@jobs_option
@reading_options
def command(
    model_path: str,
    documents: tuple[str, ...],
    form: str | None,
    explain: bool,
    encoder: str | None,
    output: str,
    **options: Any,
) -> None:
    """Apply a model from 'train --save' or 'meta --save' to documents, labelled or not, as they stream in.

    Plain text is read as one document per line. A meta model adds a reliability and a verdict.

    \b
    Examples:
      cat new.txt | stwtools predict tickets.model --explain
      stwtools predict filing.model new.csv --format csv -o filed.csv
    """
    if explain and form == "results":
        raise click.UsageError("a result file has no place for explanations; use --format jsonl or csv")
    (path,), reading = inputs_or_stdin(documents), take_reading(options)
    declare([model_path, path, *reading.cats, *reading.embeddings, reading.label_names], [output])
    model, source = open_for(read_model(model_path), path, reading)
    form = form or ("jsonl" if explain else "results")
    write_file(output, predicted_lines(form, predict(model, source, explain, encoder), source.layout, model.layout))
