"""JSON Lines: one object per document."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from stwtools.base.errors import DataError
from stwtools.config.reading import Reading, Source
from stwtools.formats.columns import documents_of, find_columns

RECORDS_FOR_KEYS = 200


def _records(lines: Iterator[str], source: str) -> Iterator[tuple[int, dict[str, Any]]]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            record = getattr(error, "msg", "too deeply nested")
        if not isinstance(record, dict):
            cause = f" ({record})" if isinstance(record, str) else ""
            raise DataError(
                f"{source}, line {number}: not a JSON object{cause}; JSON Lines has one whole object per line"
            )
        yield number, record


def _single_value(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None or value != value else json.dumps(value, ensure_ascii=False)


def _cell(value: Any) -> str:
    return repr([_single_value(item) for item in value]) if isinstance(value, list) else _single_value(value)


def read_jsonl(lines: Iterator[str], source: str, reading: Reading) -> Source:
    records = _records(lines, source)
    head = list(islice(records, RECORDS_FOR_KEYS))
    keys = list({key: None for _, record in head for key in record})
    columns = find_columns(keys, reading, source)

    def rows() -> Iterator[tuple[int, list[str]]]:
        for number, record in chain(head, records):
            if not any(keys[place] in record for place in columns.texts):
                raise DataError(f"{source}, line {number}: the object has no {keys[columns.texts[0]]!r}; add it")
            label = None if columns.label is None else record.get(keys[columns.label])
            if any(isinstance(item, dict | list) for item in (label if isinstance(label, list) else [label])):
                raise DataError(f"{source}, line {number}: the label is nested; give a string, a number or a list")
            try:
                yield number, [_cell(record.get(key)) for key in keys]
            except RecursionError:
                raise DataError(f"{source}, line {number}: the object is too deeply nested") from None

    return Source(source, documents_of(rows(), columns, reading, source), header=keys, layout=columns.unusual)
