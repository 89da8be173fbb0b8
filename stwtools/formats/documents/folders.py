"""Documents as files: a folder per category, texts with category files (as in NLTK), or Reuters markup."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from stwtools.base.errors import DataError, listed, notes
from stwtools.config.reading import Reading
from stwtools.data.documents import TEST, TRAIN, Document, clean_labels
from stwtools.data.results import Names
from stwtools.formats.categories import parse_categories, read_categories
from stwtools.formats.documents import sgml
from stwtools.formats.documents.splits import divide
from stwtools.formats.documents.trees import Tree, below, natural_order

NLTK_LIST = "cats.txt"
_PART_NAMES = {TRAIN: re.compile(r"\btrain(ing)?\b"), TEST: re.compile(r"\btest(ing)?\b")}


def _folders(tree: Tree) -> set[str]:
    return {name.partition("/")[0] for name in tree if "/" in name}


def _parts(tree: Tree) -> dict[str, str]:
    """The two subfolders that make a split, if there are such."""
    folders = _folders(tree)
    found = {
        part: [folder for folder in folders if pattern.search(folder.lower().replace("_", " "))]
        for part, pattern in _PART_NAMES.items()
    }
    return {part: names[0] for part, names in found.items()} if all(len(v) == 1 for v in found.values()) else {}


def _text(tree: Tree, name: str, source: str, reading: Reading) -> str:
    text = sgml.decoded_story(tree[name]().document(), f"{source}/{name}", reading.encoding)
    if "\0" in text:
        raise DataError(f"{source}/{name}: this is not plain text (it has NUL bytes); move it away, or give --encoding")
    return text


def _listed_texts(tree: Tree, source: str, reading: Reading, lists: dict[str, dict[str, Names]]) -> Iterator[Document]:
    files, tables = list(lists), list(lists.values())
    part_of = {folder: part for part, folder in _parts(tree).items()}
    used: list[set[str]] = [set() for _ in tables]
    unlisted = 0
    for name in tree:
        base = name.rpartition("/")[2]
        spellings = [name, os.path.splitext(name)[0], base, os.path.splitext(base)[0]]
        spellings += [f"{os.path.basename(source)}/{spelling}" for spelling in spellings[:2]]
        key = next((key for key in spellings if any(key in table for table in tables)), None)
        if key is None:
            unlisted += name not in (NLTK_LIST, "README", "stopwords")
            continue
        labels = {table[key] for table in tables if key in table}
        if len(labels) > 1:
            raise DataError(f"{source}/{name} has different categories in {listed(files)}; give one --cats per folder")
        for table, keys in zip(tables, used, strict=True):
            if key in table:
                keys.add(key)
        yield Document(
            key, _text(tree, name, source, reading), clean_labels(*labels.pop()), part_of.get(name.split("/")[0], "")
        )
    if not any(used):
        raise DataError(f"{source}: none of its files is listed in {listed(files)}; give the category file made for it")
    if unlisted:
        notes.info(f"{source}: left out {unlisted} texts that no category file lists")
    for path, table, keys in zip(files, tables, used, strict=True):
        if keys and len(keys) < len(table):
            notes.warning(
                f"{path} lists documents that {source} lacks: {listed(key for key in table if key not in keys)}"
            )


def _by_category(tree: Tree, source: str, reading: Reading, part: str) -> Iterator[Document]:
    """Files with one name and the same bytes are one document, in each of their folders' categories."""
    if loose := [name for name in tree if "/" not in name]:
        notes.info(f"{source}: left out files that are in no category's folder: {listed(loose)}")
    paths = [name.split("/", 1) for name in tree if "/" in name]
    paths.sort(key=lambda path: (natural_order(path[1]), path[1]))
    for file_name, namesakes in groupby(paths, key=lambda path: path[1]):
        versions: dict[bytes, tuple[str, list[str]]] = {}
        for category, _ in namesakes:
            text = _text(tree, f"{category}/{file_name}", source, reading)
            versions.setdefault(hashlib.sha256(text.encode()).digest(), (text, []))[1].append(category)
        for text, categories in versions.values():
            name = file_name if len(versions) == 1 else f"{categories[0]}/{file_name}"
            yield Document(name, text, clean_labels(*categories), part)


def _documents(tree: Tree, source: str, reading: Reading, part: str = "") -> Iterator[Document]:
    pages, folders = sgml.has_ending(tree, sgml.HTML_ENDINGS), _folders(tree)
    if parts := {} if part else _parts(tree):
        for inner_part, folder in parts.items():
            yield from _documents(below(tree, folder), f"{source}/{folder}", reading, inner_part)
    elif folders and not (reading.predicting and set(clean_labels(*folders)).isdisjoint(reading.known_categories)):
        yield from _by_category(tree, source, reading, part)
    elif pages and b"<REUTERS" in tree[pages[0]]().document():
        stories = sgml.pages_of_tree(tree, source, reading.encoding)
        yield from (Document(story.id, story.text, story.labels, part) for story in stories)
    elif reading.for_training:
        raise DataError(
            f"{source} has no folder per category; for a folder of texts give --cats FILE, and for a table give the "
            f"file itself, unpacked (it holds {listed(tree, 4)})"
        )
    else:
        yield from (
            Document(name.removesuffix(".txt"), _text(tree, name, source, reading), None, part) for name in tree
        )


def read_folder(tree: Tree, source: str, reading: Reading) -> tuple[str, Iterable[Document]]:
    """The name of the folder's format, and its documents."""
    lists = {path: read_categories(path, reading.encoding, reading.sep) for path in reading.cats}
    if not lists and NLTK_LIST in tree and _parts(tree):
        file = tree[NLTK_LIST]()
        lists = {file.name: parse_categories(file.text(reading.encoding), file.name, reading.sep)}
    if lists:
        return "texts", _listed_texts(tree, source, reading, lists)
    if sgml.has_ending(tree, sgml.SGML_ENDINGS):
        stories = sgml.stories_of_tree(tree, source, reading.encoding)
        return "reuters", divide(stories, source, reading.split, reading.keep_unlabelled)
    return "folders", _documents(tree, source, reading)
