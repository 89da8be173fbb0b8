"""--label-names: names for labels that are numbers, codes or URIs."""

import csv
import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from typing import Any

from stwtools.base.errors import DataError, listed, notes
from stwtools.base.files import display_name, read_text
from stwtools.base.names import spelling_key
from stwtools.base.normal_forms import normalised
from stwtools.formats.labels.cells import cell_text

CodeNames = tuple[tuple[str, str], ...]
_HEADINGS = {"name", "names", "label", "labels", "category", "categories", "class", "classes"}


def _plain_code(code: str) -> str:
    return code.strip().removeprefix("<").removesuffix(">")


def code_names(names: Mapping[Any, Any] | Sequence[Any]) -> CodeNames:
    """From names by code, or in the order of the numbers from 0. Codes that share a name stay apart."""
    pairs = names.items() if isinstance(names, Mapping) else enumerate(names)
    cleaned = [(_plain_code(cell_text(code)), normalised("NFC", cell_text(name).strip())) for code, name in pairs]
    uses = Counter(name for _, name in cleaned)
    return tuple((code, name if uses[name] == 1 else f"{name} ({code})") for code, name in cleaned if name)


def _pairs_in(lines: list[str], source: str) -> dict[str, str] | None:
    """None for a plain list. Names can hold commas, so those separate only if no code has a space."""
    for delimiter in "\t;,":
        rows = list(csv.reader([line[:10_000] for line in lines], delimiter=delimiter))
        paired = [row for row in rows if len(row) > 1]
        all_paired = len(paired) == len(rows) and not any(" " in row[0].strip() for row in paired[1:])
        if all_paired or (paired and delimiter == "\t"):
            pairs: dict[str, str] = {}
            for code, name, *_ in paired:
                if pairs.setdefault(code, name) != name:
                    raise DataError(f"{source}: the code {code!r} has two names; keep one of them")
            return pairs
    return None


def read_label_names(path: str, encoding: str | None) -> CodeNames:
    """`code<TAB>name` lines, one name per line from 0, or either in JSON."""
    source, text = display_name(path), read_text(path, encoding)
    with suppress(json.JSONDecodeError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            return code_names(json.loads(text))
    lines = [line for line in text.split("\n") if line.strip(" \t,;")]
    if not lines:
        raise DataError(f"{source} is empty")
    if pairs := _pairs_in(lines, source):
        return code_names(pairs)
    if len(lines) < len(text.strip().split("\n")) or lines[0].strip().lower() in _HEADINGS:
        raise DataError(
            f"{source} has a blank line or a header, so it is unclear which name is number 0; remove it, or write "
            "'code<TAB>name' lines"
        )
    return code_names([row[0] if len(row) == 1 else line for line, row in zip(lines, csv.reader(lines), strict=False)])


def namer(names: CodeNames) -> Callable[[str], str]:
    """Gives a label its name, if it has one. 1.0 is the code 1, and a URI may stand in angle brackets."""
    exact, by_spelling = dict(names), {spelling_key(code): name for code, name in names}
    return lambda label: exact.get(_plain_code(label)) or by_spelling.get(spelling_key(label), label)


def check_coverage(labels: Collection[str], names: CodeNames, source: str) -> None:
    """A list that starts at the wrong number would give every category its neighbour's name."""
    name_of, all_names = namer(names), {name for _, name in names}
    unnamed = sorted(label for label in labels if name_of(label) not in all_names)
    if labels and len(unnamed) == len(labels):
        raise DataError(f"{source} names none of the labels ({listed(unnamed, 3)}); write 'code<TAB>name' lines")
    numbered_from_0 = [code for code, _ in names] == [str(number) for number in range(len(names))]
    if numbered_from_0 and str(len(names)) in unnamed and "0" not in labels:
        raise DataError(
            f"{source} numbers its {len(names)} names from 0, but the labels go from 1 to {len(names)}; write "
            "'code<TAB>name' lines"
        )
    if unnamed:
        notes.warning(f"{source} has no name for {listed(unnamed)}")
