"""What `predict` writes: result lines, JSON Lines or CSV."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from stwtools.base.names import as_text
from stwtools.config.reading import Source
from stwtools.data.predictions import Batch
from stwtools.formats.columns import plain
from stwtools.formats.results import result_lines
from stwtools.formats.scores import verdict_word


def _results(batches: Iterable[Batch], source: Source) -> Iterator[str]:
    for batch in batches:
        yield "".join(result_lines(batch.results.rejecting(batch.accepted) if batch.accepted else batch.results))


def _records(batch: Batch) -> Iterator[dict[str, Any]]:
    results = batch.results
    for row, (name, output, scores) in enumerate(zip(results.ids, results.outputs, results.scores or (), strict=True)):
        record: dict[str, Any] = {"id": name, "categories": output, "scores": [round(score, 6) for score in scores]}
        if batch.reliability and batch.accepted:
            record |= {"reliability": batch.reliability[row], "verdict": verdict_word(batch.accepted[row])}
        if batch.explanations:
            record["explanation"] = {
                category: [{"term": term, "contribution": round(amount, 6)} for term, amount in terms]
                for category, terms in batch.explanations[row].items()
            }
        yield record


def _jsonl(batches: Iterable[Batch], source: Source) -> Iterator[str]:
    encode = json.JSONEncoder(ensure_ascii=False).encode
    for batch in batches:
        yield "".join(encode(record) + "\n" for record in _records(batch))


def _added_cells(record: dict[str, Any]) -> dict[str, str]:
    cells = {"category": ", ".join(record["categories"]), "score": ", ".join(map(str, record["scores"]))}
    if "verdict" in record:
        cells |= {"reliability": f"{record['reliability']:.6f}", "verdict": record["verdict"]}
    if "explanation" in record:
        lists = [
            f"{name}: {', '.join(part['term'] for part in parts)}" for name, parts in record["explanation"].items()
        ]
        cells["explanation"] = "; ".join(lists)
    return cells


def _csv(batches: Iterable[Batch], source: Source) -> Iterator[str]:
    header = source.header or ["id", "text"]
    taken = set(map(plain, header))
    for number, batch in enumerate(batches):
        added = [_added_cells(record) for record in _records(batch)]
        rows = [] if number else [[*header, *(f"predicted_{name}" if name in taken else name for name in added[0])]]
        for document, cells in zip(batch.documents, added, strict=True):
            rows.append([*(document.cells or [document.id, document.text]), *cells.values()])
        text = io.StringIO()
        csv.writer(text).writerows(map(as_text, row) for row in rows)
        yield text.getvalue()


WRITERS: dict[str, Callable[[Iterable[Batch], Source], Iterator[str]]] = {
    "results": _results,
    "jsonl": _jsonl,
    "csv": _csv,
}
