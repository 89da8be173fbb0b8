import re
from collections.abc import Iterator
from pathlib import Path

import click

from stwtools.base.errors import DataError, notes
from stwtools.base.files import display_name
from stwtools.base.guard import declare
from stwtools.base.names import escape, file_names
from stwtools.base.writing import write_file, write_folder
from stwtools.cli.common import (
    PATH,
    GroupedCommand,
    encoding_option,
    inputs_or_stdin,
    jobs_option,
    output_option,
)
from stwtools.cli.stages import split_options
from stwtools.data.documents import TRAIN
from stwtools.formats.sgml import Story, pages_of_tree, read_stories
from stwtools.formats.splits import divide
from stwtools.formats.tables import table_lines
from stwtools.formats.trees import open_tree


def _earlier_stories(folder: Path) -> Iterator[Path]:
    for page in [*folder.glob("train-html/*.htm"), *folder.glob("test-html/*.htm")]:
        if not re.match(rb"<REUTERS [^\n]*>\n<TOPICS>[^\n]*\n<TEXT>\n<TITLE>", page.read_bytes()):
            raise DataError(f"{page} was not written by 'extract --htm'; move it away, or choose another folder")
        yield page


def _write_texts(html_dir: str, txt_dir: str, encoding: str | None, log: str) -> None:
    stories = list(pages_of_tree(open_tree(html_dir), html_dir.rstrip("/"), encoding))
    write_folder(txt_dir, ((f"{story.id}.txt", [story.text + "\n"]) for story in stories))
    sizes = ((escape(story.id), len(story.title.split()), len(story.body.split())) for story in stories)
    write_file(log, (f"{name} : {title} title words : {body} body words\n" for name, title, body in sizes))
    notes.info(f"{len(stories)} documents written to {txt_dir}")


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
        _write_texts(paths[0], paths[1], encoding, output)
        return
    stories, name = read_stories(paths[0], encoding), display_name(paths[0])
    if htm:
        documents = divide(stories, name, split, keep_unlabelled, Story.markup)
        pages = zip(documents, file_names([document.id for document in documents]), strict=True)
        write_folder(htm, ((f"{page.split}-html/{stem}.htm", [page.text]) for page, stem in pages), _earlier_stories)
    else:
        documents = divide(stories, name, split, keep_unlabelled)
        write_file(output, table_lines(documents))
    trained = sum(document.split == TRAIN for document in documents)
    categories = len({label for document in documents for label in document.labels or ()})
    notes.info(f"{trained} training and {len(documents) - trained} test documents, {categories} categories")
