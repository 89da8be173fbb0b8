"""Category files (`doc : cat<TAB>cat`, or NLTK's `doc cat cat`) and category lists (`cat<TAB>count`)."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from stwtools.base.errors import DataError
from stwtools.base.files import display_name, read_text
from stwtools.base.guard import PathLike
from stwtools.base.names import category_name, escape, escape_cell, unescape, unquoted
from stwtools.data.results import Names
from stwtools.formats.results import list_separator, names_of, split_columns

_COLON_FORM = re.compile(r"\s*\S+\s+:(?!\S)(?!.*\s:\s)")
_COUNTED = re.compile(r'(.+)[\s,;]"?\d+(?:\.0+)?"?')
_NLTK_FORM = re.compile(r"\W*(?:training|train|test)/\S+\s")


def category_lines(assignments: Iterable[tuple[str, Names]]) -> Iterator[str]:
    """A category file: `document : categories` on each line."""
    column_of = cache(lambda categories: "\t".join(map(escape, categories)))
    for document, categories in assignments:
        yield f"{escape(document)} : {column_of(categories)}\n"


def _numbered_lines(text: str, source: str) -> list[tuple[int, str]]:
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise DataError(f"{source} is empty")
    return lines


def is_category_file(start: str, path: PathLike) -> bool:
    """Whether these first lines are of a category file rather than of documents."""
    lines = [line for line in re.split("[\r\n]", start) if line.strip()][:50]
    with_colon = sum(bool(_COLON_FORM.match(line)) for line in lines)
    nltk = os.path.basename(path) == "cats.txt" or all(_NLTK_FORM.match(line) for line in lines)
    return bool(lines) and (nltk or 2 * with_colon > len(lines))


def read_categories(
    path: PathLike, encoding: str | None = None, sep: str | None = None, rewriting: bool = False
) -> dict[str, Names]:
    """Each document's categories. `rewriting` says that the file is about to be replaced."""
    text = read_text(path, encoding)
    # Nearly any text can be read in NLTK's form, and rewriting some other file would destroy it.
    if rewriting and text.strip() and not is_category_file(text[:20_000], path):
        raise DataError(f"{path} is not a category file ('document : categories'); it is left as it was")
    return parse_categories(text, display_name(path), sep)


def parse_categories(text: str, source: str, sep: str | None) -> dict[str, Names]:
    """From `document : categories` lines, or NLTK's lines without the colon."""
    lines = _numbered_lines(text, source)
    colons = any(len(split_columns(line)) > 1 for _, line in lines)
    lists: dict[str, str] = {}
    for number, line in lines:
        columns = split_columns(line) if colons else (line.split(None, 1) + [""])[:2]
        document = unescape(columns[0].strip())
        if len(columns) != 2 or not document or (not colons and document[-1] == ":"):
            raise DataError(
                f"{source}, line {number}: every line of a category file is 'document : categories', with a space on "
                "each side of the colon, and there is no title or header"
            )
        if document in lists:
            raise DataError(f"{source}, line {number}: {document} is listed twice; give all its categories on one line")
        lists[document] = columns[1]
    if not colons and not any(lists.values()):
        raise DataError(f"{source}: no line has a category; write 'document : categories' on each")
    separator = list_separator(set(lists.values()), sep, source, text)
    return {document: names_of(names, separator) for document, names in lists.items()}


def largest_first(counts: Counter[str]) -> list[str]:
    """Categories by their number of documents, and equal ones by name."""
    return sorted(counts, key=lambda name: (-counts[name], name))


def count_lines(counts: Counter[str]) -> list[str]:
    """Each category with its number of documents."""
    return [f"{escape_cell(name)}\t{counts[name]}\n" for name in largest_first(counts)]


def read_category_list(path: PathLike, encoding: str | None = None) -> list[str]:
    """One name per line, with or without its count."""
    source = display_name(path)
    lines = _numbered_lines(read_text(path, encoding), source)
    counted = [_COUNTED.fullmatch(line.strip()) for _, line in lines]
    if not all(counted) and any(match and "\t" in match[0] for match in counted):
        raise DataError(f"{source}, line {lines[counted.index(None)][0]}: expected 'category<TAB>count', as elsewhere")
    names = [match[1] for match in counted if match] if all(counted) else [line for _, line in lines]
    return list(dict.fromkeys(category_name(unquoted(name.strip())) for name in names))
