from collections import Counter
from collections.abc import Iterable
from typing import Any

import click

from stwtools.base.errors import DataError, notes
from stwtools.base.files import InputFile, display_name, is_container
from stwtools.base.guard import STANDARD_STREAM, declare
from stwtools.base.writing import write_file, write_files
from stwtools.cli.common import PATH, PerlCommand, inputs_or_stdin, output_option
from stwtools.cli.stages import reading_options, take_reading
from stwtools.config.reading import Reading
from stwtools.data.results import Names
from stwtools.formats.categories import category_lines, count_lines, is_category_file, parse_categories, read_categories
from stwtools.formats.tables import find_header
from stwtools.formats.trees import is_tree


def _assignments(path: str, reading: Reading) -> Iterable[tuple[str, Names]]:
    """Of a category file, a vector file, or any input of labelled documents."""
    source, file = display_name(path), None
    if not is_tree(path):
        file = InputFile.open(path)
        if is_container(file.start()):
            from stwtools.storage.vectors import read_vectors

            split, _ = read_vectors(file.binary(), source)
            return zip(split.train.ids + split.test.ids, split.train.answers + split.test.answers, strict=True)
        start = file.start(20_000).decode(reading.encoding or "utf-8", errors="ignore")
        headed = find_header(start.splitlines()[:50], reading, expected=False)
        if not (reading.format_in or headed) and is_category_file(start, path):
            return parse_categories(file.text(reading.encoding), source, reading.sep).items()
    from stwtools.formats.sources import open_source

    return [(document.id, document.labels or ()) for document in open_source(path, reading, file).documents]


def _update(paths: list[str], reading: Reading) -> None:
    if len(paths) != 2 or STANDARD_STREAM in paths:
        raise click.UsageError("-Oupdate takes two category files")
    tables = [read_categories(path, reading.encoding, reading.sep, rewriting=True) for path in paths]
    shared = set.intersection(*({name for names in table.values() for name in names} for table in tables))
    if not shared:
        raise DataError(f"{paths[0]} and {paths[1]} have no category in common; both are left as they were")
    kept = [
        [(document, tuple(name for name in names if name in shared)) for document, names in table.items()]
        for table in tables
    ]
    kept = [[(document, names) for document, names in rows if names] for rows in kept]
    write_files([(path, category_lines(rows)) for path, rows in zip(paths, kept, strict=True)], rewriting=True)
    notes.info(
        f"{len(shared)} categories are in both files; from {len(tables[0])} + {len(tables[1])} documents "
        f"to {len(kept[0])} + {len(kept[1])}"
    )


@click.command("cats", cls=PerlCommand)
@click.argument("inputs", nargs=-1, type=PATH, metavar="INPUT [INPUT]")
@click.option("-Oupdate", "--update", is_flag=True, help="Rewrite two category files to the categories in both.")
@click.option("-Odump", "--dump", is_flag=True, help="List the categories in use, with their document counts.")
@output_option
@reading_options
def command(inputs: tuple[str, ...], update: bool, dump: bool, output: str, **options: Any) -> None:
    """GetCat.pl: write the category file of a folder of .htm stories, or of any labelled input.

    \b
    Examples:
      stwtools cats test-html > test-cat.txt
      stwtools cats -Oupdate train-cat.txt test-cat.txt
      stwtools cats -Odump train-cat.txt
    """
    if update and dump:
        raise click.UsageError("give -Oupdate or -Odump, not both")
    paths, reading = inputs_or_stdin(inputs, 2 if update or dump else 1), take_reading(options)
    declare(paths, [output])
    if update:
        _update(paths, reading)
        return
    assignments = [row for path in paths for row in _assignments(path, reading)]
    counts = Counter(name for _, names in assignments for name in names)
    if not assignments or (dump and not counts):
        raise DataError(f"{display_name(paths[0])} holds no labelled document")
    write_file(output, count_lines(counts) if dump else category_lines(assignments))
