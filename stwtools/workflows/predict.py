"""A trained model on a stream of documents, a batch at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Floats
from stwtools.base.errors import DataError, listed, notes
from stwtools.config.reading import Source
from stwtools.data.collection import Collection
from stwtools.data.documents import Document
from stwtools.data.results import Results
from stwtools.native.sparse import Sparse
from stwtools.training.meta.fitting import judge_documents
from stwtools.training.model import Model, classify
from stwtools.workflows.load import counts_of
from stwtools.workflows.spellings import respelled, spelling_of

BATCH_DOCUMENTS, BATCH_CHARACTERS, BATCH_SCORES = 10_000, 6_000_000, 4_000_000
TERMS_SHOWN = 5
Explanation = dict[str, list[tuple[str, float]]]  # for each assigned category, its strongest terms


@dataclass(frozen=True)
class Batch:
    documents: list[Document]
    results: Results  # the base decisions, rejected or not
    scores: Floats
    reliability: list[float] | None
    accepted: list[bool] | None
    explanations: list[Explanation] | None


def _batches(documents: Iterable[Document], model: Model) -> Iterator[list[Document]]:
    if model.rule.shares is not None:  # PCut ranks the documents against each other
        yield list(documents)
        return
    most = min(BATCH_DOCUMENTS, BATCH_SCORES // len(model.categories))
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.text)
        if len(batch) >= most or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    yield batch


def _explanations(model: Model, counts: Sparse, results: Results) -> list[Explanation]:
    numbers = {name: number for number, name in enumerate(model.categories)}
    decisions = Sparse.of_lists([[numbers[name] for name in output] for output in results.outputs], len(numbers))
    if not len(decisions.columns):
        return [{} for _ in results.outputs]
    amounts = model.scorer.contributions(counts.select(decisions.entry_rows), decisions.columns.astype(np.int64))
    amounts = amounts.with_values(np.maximum(amounts.values, 0)).select()
    amounts = amounts.sorted_by(-amounts.values)
    ranks = np.arange(len(amounts.values)) - amounts.starts[amounts.entry_rows]
    amounts = amounts.with_values(amounts.values * (ranks < TERMS_SHOWN)).select()
    terms = [model.terms.names[term] for term in amounts.columns.tolist()]
    lists = decisions.split_by_row(amounts.split_by_row(list(zip(terms, amounts.values.tolist(), strict=True))))
    return [dict(zip(output, own, strict=True)) for output, own in zip(results.outputs, lists, strict=True)]


def predict(model: Model, source: Source, explain: bool = False) -> Iterator[Batch]:
    if source.numeric != model.numeric:
        kinds = ["text", "SVMlight vectors"]
        raise DataError(
            f"{source.name} holds {kinds[source.numeric]}, but the model learned from {kinds[model.numeric]}"
        )
    usual = str if ("label_spelling", "exact") in model.recipe.layout else spelling_of(model.categories)
    seen = unrecognised = 0
    known, unknown_answers = set(model.categories), Counter[str]()
    for documents in filter(None, _batches(source.documents, model)):
        counts = counts_of(documents, source.name, model.recipe, model.terms, model.numeric)
        ids = [document.id for document in documents]
        answers = [respelled(document.labels or (), usual) for document in documents]
        part = Collection(ids, answers, counts, model.terms, model.categories, model.single_label, model.numeric)
        seen += len(documents)
        unrecognised += int(np.count_nonzero(~model.recognises(counts)))
        unknown_answers.update(label for answer in answers for label in answer if label not in known)
        reliability = accepted = None
        if model.judge:
            verdicts = judge_documents(model, part)
            scores, results = verdicts.scores, verdicts.results
            reliability, accepted = verdicts.reliability.tolist(), verdicts.accepted.tolist()
        else:
            scores, results = classify(model, part)
        explanations = _explanations(model, counts, results) if explain else None
        yield Batch(documents, results, scores, reliability, accepted, explanations)
    if not seen:
        raise DataError(f"{source.name} holds no documents")
    if unrecognised:
        outcome = "and are rejected" if model.judge else "so their categories are guesses"
        notes.warning(f"{unrecognised} of {seen} documents are blank or have no known term, {outcome}")
    if unknown_answers:
        names = listed(name for name, _ in unknown_answers.most_common())
        notes.warning(f"{unknown_answers.total()} answers name categories that the model does not know: {names}")
