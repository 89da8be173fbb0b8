"""The `extract` command."""

import click

from stwtools.base.guard import declare
from stwtools.cli.common import (
    PATH,
    GroupedCommand,
    encoding_option,
    inputs_or_stdin,
    jobs_option,
    output_option,
)
from stwtools.cli.stages import split_options
from stwtools.config.reading import Reading
from stwtools.workflows.extract import extract, write_texts


@click.command("extract", cls=GroupedCommand)
@click.argument("source", nargs=-1, type=PATH, metavar="SOURCE | HTML_DIR TXT_DIR")
@click.option("--htm", type=PATH, metavar="DIR", help="Write one file per story to DIR/train-html and DIR/test-html.")
@output_option
@jobs_option
@split_options
@encoding_option
def command(
    source: tuple[str, ...],
    htm: str | None,
    output: str,
    split: str | None,
    keep_unlabelled: bool,
    encoding: str | None,
) -> None:
    """Turn Reuters SGML (a folder, a file or the .tar.gz) into a document table.

    With two folders it is GetTitleBody.pl: one .txt per .htm, title then body, and a log on standard output.

    \b
    Examples:
      stwtools extract reuters21578 --split modapte10 -o documents.tsv
      stwtools extract reuters21578 --htm .
      stwtools extract test-html test-txt > test-log.txt
    """
    paths = inputs_or_stdin(source, 2)
    declare(paths, [output])
    if len(paths) == 2:
        if htm or split or keep_unlabelled:
            raise click.UsageError("--htm, --split and --keep-unlabelled go with one SOURCE, not with two folders")
        write_texts(paths[0], paths[1], encoding, output)
    else:
        extract(paths[0], Reading(encoding=encoding, split=split, keep_unlabelled=keep_unlabelled), htm, output)
