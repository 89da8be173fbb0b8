"""Vector files: the recipe so far, the term table, the documents' counts, and any virtual examples."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from stwtools.base.names import cell_of, escape, escape_cell, names_in_cell, unescape
from stwtools.config.settings import Stage
from stwtools.data.collection import Collection, Split
from stwtools.data.documents import TEST, TRAIN
from stwtools.features.factors import Factors, GlobalFactors, LocalFactors
from stwtools.formats.pairs import pair_lines, parse_pairs
from stwtools.learners.virtual import Edits, VirtualExamples
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings
from stwtools.storage.sections import Sections, container, section, value_sections

VERSION = 1
FACTOR_CLASSES = {"global-factors": GlobalFactors, "local-factors": LocalFactors}


def _term_table(train: Collection, factors: Factors) -> Iterator[bytes]:
    heads = [
        f"{term}\t{count}\t" for term, count in zip(train.terms.names, train.document_counts.tolist(), strict=True)
    ]
    if isinstance(factors, GlobalFactors):
        lines = [f"{head}{factor:.9g}\n" for head, factor in zip(heads, factors.values.tolist(), strict=True)]
        return section("terms", len(heads), ["".join(lines).encode()], "term", "documents", "factor")
    body = pair_lines(train.counts_by_category.transposed(), heads=heads)
    return section("terms", len(heads), body, "term", "documents", "category:documents")


def _document_lines(part: Collection, name: str) -> Iterator[bytes]:
    cells = {answer: cell_of(answer) for answer in set(part.answers)}
    rows = zip(part.ids, part.answers, strict=True)
    return pair_lines(part.counts, heads=(f"{escape_cell(id_)}\t{name}\t{cells[answer]}\t" for id_, answer in rows))


def _virtual_lines(train: Collection, virtual: VirtualExamples) -> Iterator[bytes]:
    ids, words = [*map(escape_cell, train.ids)], [*map(escape, train.terms.names)]
    for category, edits in zip(map(escape_cell, train.categories), virtual, strict=True):
        changes = zip(edits.changes.columns.tolist(), edits.changes.values.tolist(), strict=True)
        marked = edits.changes.split_by_row([("+" if change > 0 else "-") + words[term] for term, change in changes])
        rows = zip(edits.sources.tolist(), marked, strict=True)
        yield "".join(f"{ids[source]}\t{category}\t{' '.join(row)}\n" for source, row in rows).encode(errors="replace")


def vector_file(split: Split, factors: Factors, virtual: VirtualExamples | None = None) -> Iterator[bytes]:
    recipe, train, test = split.recipe, split.train, split.test
    about = {"single_label": train.single_label, "numeric": train.numeric, "categories": train.categories}
    documents = chain(_document_lines(train, TRAIN), _document_lines(test, TEST))
    sections = [
        value_sections("recipe", recipe, {}),
        value_sections("collection", about, {}),
        _term_table(train, factors),
        section("documents", len(train) + len(test), documents, "id", "split", "categories", "term:count"),
    ]
    if isinstance(factors, LocalFactors) and ":" in recipe.scheme + recipe.select:
        # A later stage will not run a user's function, so it cannot get these from the term table.
        sections.append(value_sections("factors", factors, FACTOR_CLASSES))
    if split.first_copies is not None:
        copies = [f"{row}\t{first}\n".encode() for row, first in enumerate(split.first_copies) if first != row]
        sections.append(section("copies", len(copies), copies, "document", "original"))
    if virtual is not None:
        lines = sum(len(edits.sources) for edits in virtual)
        sections.append(section("virtual", lines, _virtual_lines(train, virtual), "source", "category", "edits"))
    return container("vectors", VERSION, chain.from_iterable(sections))


def _read_virtual(rows: list[str], train: Collection) -> VirtualExamples:
    row_of = {escape_cell(name): row for row, name in enumerate(train.ids)}
    term_of = {escape(name): term for term, name in enumerate(train.terms.names)}
    by_category = defaultdict(list)
    for row in rows:
        source, category, edits = row.split("\t")
        by_category[unescape(category)].append((row_of[source], edits.split()))

    def edits_of(examples: list[tuple[int, list[str]]]) -> Edits:
        sources = np.array([source for source, _ in examples], np.int64)
        changes = Sparse.of_lists([[term_of[edit[1:]] for edit in edits] for _, edits in examples], len(term_of))
        added = [edit[0] == "+" for _, edits in examples for edit in edits]
        distinct, places = np.unique(sources, return_inverse=True)
        counts = train.counts.select(distinct).values_at(places[changes.entry_rows], changes.columns)
        return Edits(sources, changes.with_values(np.where(added, 1, -counts)))

    return [edits_of(by_category[category]) for category in train.categories]


def read_vectors(data: bytes, source: str) -> tuple[Split, Stage]:
    """The file's contents, and the last stage that it has been through."""
    sections = Sections(data, source, "vectors", VERSION)
    with sections.understanding():
        recipe, about = sections.value("recipe", {}), sections.value("collection", {})
        table = sections.rows("terms")
        terms = Strings.of([row.partition("\t")[0] for row in table])
        rows = [row.split("\t") for row in sections.rows("documents")]

        def part(name: str) -> Collection:
            own = [row for row in rows if row[1] == name]
            counts = parse_pairs("\n".join([*(row[3] for row in own), ""]).encode(), len(terms))
            answers = {cell: names_in_cell(cell) for cell in {row[2] for row in own}}
            return Collection(
                [unescape(row[0]) for row in own], [answers[row[2]] for row in own], counts, terms, **about
            )

        train = part(TRAIN)
        if "factors" in sections:
            train = replace(train, stored_factors=sections.value("factors", FACTOR_CLASSES))
        elif recipe.policy == "global":
            factors = np.array([float(row.rpartition("\t")[2]) for row in table], np.float32)
            train = replace(train, stored_factors=GlobalFactors(factors))
        if "virtual" in sections:
            train = replace(train, stored_virtual=_read_virtual(sections.rows("virtual"), train))
        copies = None
        if "copies" in sections:
            originals = {int(copy): int(original) for copy, original in map(str.split, sections.rows("copies"))}
            copies = [originals.get(row, row) for row in range(len(train))]
        return Split(recipe, train, part(TEST), copies), Stage.VIRTUAL if "virtual" in sections else Stage.WEIGHTING
