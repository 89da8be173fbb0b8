"""Tables of named fields: JSON Lines, a JSON array of objects, Parquet and ARFF."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from stwtools.base import limits
from stwtools.base.errors import DataError, how_to_install
from stwtools.base.files import InputFile
from stwtools.config.layout import Columns
from stwtools.config.reading import Reading
from stwtools.formats.documents.table import Row, Table, sampled

RECORDS_FOR_KEYS = 200
MOST_KEYS = 1000  # beyond these, keys are data rather than columns
ABSENT = float("nan")  # the cell of a key that an object lacks; it is known by its identity
_ARFF_LAYOUT = (
    "after @relation, the @attribute lines and @data, each row has a value for each attribute, with commas between "
    "them, texts in quotes and classes as declared"
)
Record = tuple[int, dict[str, Any]]


def _table_of(records: Iterator[Record], source: str, reading: Reading) -> Table:
    sample = sampled(records, reading, RECORDS_FOR_KEYS)
    keys = list({key: None for _, record in sample[:RECORDS_FOR_KEYS] for key in record})
    later_keys = {key: None for _, record in sample[RECORDS_FOR_KEYS:] for key in record}
    keys = list(dict.fromkeys([*keys, *list(later_keys)[:MOST_KEYS]]))

    def row_of(record: Record) -> Row:
        return record[0], [record[1].get(key, ABSENT) for key in keys]

    return Table(source, tuple(keys), [*map(row_of, sample)], map(row_of, records))


def with_texts(rows: Iterator[Row], columns: Columns, source: str) -> Iterator[Row]:
    """Stops at an object that has no key for the text, which is likelier a slip than an empty document."""
    for line, cells in rows:
        if cells[columns.texts[0]] is ABSENT and all(cells[place] is ABSENT for place in columns.texts):
            raise DataError(f"{source}, line {line}: the object has no {columns.header[columns.texts[0]]!r}; add it")
        yield line, cells


def _parsed(text: str, source: str, line: int, remedy: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = "too deeply nested" if isinstance(error, RecursionError) else getattr(error, "msg", error)
        line += getattr(error, "lineno", 1) - 1
        raise DataError(f"{source}, line {line}: not a JSON object ({cause}); {remedy}") from None


def read_json_lines(lines: Iterator[str], source: str, reading: Reading) -> Table:
    """One object on each line."""
    remedy = "JSON Lines has one whole object per line"

    def records() -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            if not line.isspace():
                record = _parsed(line.rstrip(), source, number, remedy)
                if not isinstance(record, dict):
                    raise DataError(f"{source}, line {number}: not a JSON object; {remedy}")
                yield number, record

    return _table_of(records(), source, reading)


def _are_objects(values: Any) -> bool:
    return isinstance(values, list) and bool(values) and all(isinstance(value, dict) for value in values)


def objects_in(whole: Any) -> list[dict[str, Any]] | None:
    """The rows of a JSON file: an array of objects, bare or under one key, or a table as pandas writes it."""
    if _are_objects(whole):
        return whole
    if not isinstance(whole, dict) or not whole:
        return None
    values = list(whole.values())
    if {"columns", "data"} <= whole.keys():
        with suppress(TypeError, ValueError):
            return [dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]]
    if _are_objects(values) and all(key.isdecimal() for key in whole):
        return values
    if _are_objects(values) and all(key.isdecimal() for column in values for key in column):
        return [{name: column.get(row) for name, column in whole.items()} for row in values[0]]
    if all(isinstance(column, list) for column in values) and len(values) > 1:
        with suppress(ValueError):
            return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    arrays = [value for value in values if _are_objects(value)]
    return arrays[0] if len(arrays) == 1 else None


def read_json(text: str, source: str, reading: Reading) -> Table:
    """One JSON value that holds all the rows. Their numbers stand in for lines."""
    remedy = 'give an array of objects such as {"text": "...", "label": "..."}, or one object on each line'
    objects = objects_in(_parsed(text, source, 1, remedy))
    if objects is None:
        raise DataError(f"{source}: this JSON is no list of documents; {remedy}")
    return _table_of(enumerate(objects, 1), source, reading)


def _class_names(metadata: Any) -> dict[str, list[str]]:
    """Hugging Face stores labels as numbers, and each column's names for them in the schema."""
    with suppress(TypeError, ValueError, LookupError, AttributeError):
        features = json.loads(metadata[b"huggingface"])["info"]["features"]
        items = {column: own[0] if isinstance(own, list) else own for column, own in features.items()}
        names = {column: own.get("feature", own).get("names") for column, own in items.items()}
        return {column: [*map(str, own)] for column, own in names.items() if own}
    return {}


def read_parquet(file: InputFile, reading: Reading) -> Table:
    """Its rows' numbers stand in for lines."""
    try:
        import pyarrow
        import pyarrow.parquet
    except ImportError:
        raise DataError(f"{file.name}: Parquet files need pyarrow; {how_to_install('parquet')}") from None
    damage = (pyarrow.ArrowException, OSError, ValueError)
    data = file.archive()

    def damaged(error: Exception) -> DataError:
        return DataError(f"{file.name}: the Parquet file is damaged or cut off ({error}); make it again")

    def rows() -> Iterator[Row]:
        size = number = 0
        try:
            for batch in parquet.iter_batches(1000, use_threads=False):
                size += batch.nbytes + batch.num_rows * limits.BYTES_PER_ROW
                limits.check_expansion(size, len(data), file.name)
                for cells in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    number += 1
                    yield number, list(cells)
        except damage as error:
            raise error if isinstance(error, DataError) else damaged(error) from None

    try:
        parquet = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        schema = parquet.schema_arrow
    except damage as error:
        raise damaged(error) from None
    groups = map(parquet.metadata.row_group, range(parquet.metadata.num_row_groups))
    declared_size = sum(group.total_byte_size + group.num_rows * limits.BYTES_PER_ROW for group in groups)
    limits.check_expansion(declared_size, len(data), file.name)
    rest = rows()
    return Table(
        file.name, tuple(schema.names), sampled(rest, reading), rest, label_names=_class_names(schema.metadata)
    )


def read_arff(lines: Iterator[str], source: str, reading: Reading) -> Table:
    """Weka's format. A lone string attribute is the text, and a lone nominal one the class."""
    import arff

    line_number = 0

    def counted() -> Iterator[str]:
        nonlocal line_number
        for line in lines:  # the library takes one at a time, so this is the line of its latest row
            line_number += 1
            yield line

    try:
        relation = arff.load(counted(), return_type=arff.DENSE_GEN)
        rows = [(line_number, list(cells)) for cells in relation["data"]]
    except (arff.ArffException, ValueError, IndexError) as error:
        if isinstance(error, DataError):
            raise
        raise DataError(
            f"{source}, line {line_number}: this is not valid ARFF ({type(error).__name__}); {_ARFF_LAYOUT}"
        ) from None
    kinds = [kind for _, kind in relation["attributes"]]
    strings = tuple(place for place, kind in enumerate(kinds) if kind == "STRING")
    nominals = [place for place, kind in enumerate(kinds) if isinstance(kind, list)]
    if not strings and not reading.text_column:
        raise DataError(f"{source} has no string attribute; give the texts, or have Weka save its vectors as LIBSVM")
    declared = Columns(texts=strings if len(strings) == 1 else ())
    if len(nominals) == 1:
        declared = replace(declared, labels=(nominals[0],))
    return Table(source, tuple(name for name, _ in relation["attributes"]), rows, iter(()), declared)
