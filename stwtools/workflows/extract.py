"""The jobs of `extract`: Reuters markup to a document table, to single stories, or to plain texts."""

import re
from collections.abc import Iterator
from pathlib import Path

from stwtools.base.errors import DataError, notes
from stwtools.base.files import display_name
from stwtools.base.names import escape, file_names
from stwtools.base.writing import write_file, write_folder
from stwtools.config.reading import Reading
from stwtools.data.documents import TRAIN, categories_of
from stwtools.formats.documents.delimited import table_lines
from stwtools.formats.documents.sgml import Story, pages_of_tree, read_stories
from stwtools.formats.documents.splits import divide
from stwtools.formats.documents.trees import open_tree


def _earlier_stories(folder: Path) -> Iterator[Path]:
    for page in [*folder.glob("train-html/*.htm"), *folder.glob("test-html/*.htm")]:
        if not re.match(rb"<REUTERS [^\n]*>\n<TOPICS>[^\n]*\n<TEXT>\n<TITLE>", page.read_bytes()):
            raise DataError(f"{page} was not written by 'extract --htm'; move it away, or choose another folder")
        yield page


def write_texts(html_dir: str, txt_dir: str, encoding: str | None, log: str) -> None:
    """GetTitleBody.pl: a .txt file for each .htm file, and a line about it in the log."""
    stories = list(pages_of_tree(open_tree(html_dir), html_dir.rstrip("/"), encoding))
    write_folder(txt_dir, ((f"{story.id}.txt", [story.text + "\n"]) for story in stories))
    sizes = ((escape(story.id), len(story.title.split()), len(story.body.split())) for story in stories)
    write_file(log, (f"{name} : {title} title words : {body} body words\n" for name, title, body in sizes))
    notes.info(f"{len(stories)} documents written to {txt_dir}")


def extract(source: str, reading: Reading, htm: str | None, output: str) -> None:
    """Writes the split's documents as a table, or if `htm` names a folder as one file per story."""
    stories, name = read_stories(source, reading.encoding), display_name(source)
    if htm:
        documents = divide(stories, name, reading.split, reading.keep_unlabelled, Story.markup)
        pages = zip(documents, file_names([document.id for document in documents]), strict=True)
        write_folder(htm, ((f"{page.split}-html/{stem}.htm", [page.text]) for page, stem in pages), _earlier_stories)
    else:
        documents = divide(stories, name, reading.split, reading.keep_unlabelled)
        write_file(output, table_lines(documents))
    trained = sum(document.split == TRAIN for document in documents)
    categories = len(categories_of(documents))
    notes.info(f"{trained} training and {len(documents) - trained} test documents, {categories} categories")
