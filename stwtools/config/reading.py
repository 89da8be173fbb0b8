"""What every reader of documents takes and gives."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from stwtools.base.errors import SettingError
from stwtools.base.files import codec
from stwtools.data.documents import Document

SPLITS = ["modapte90", "modapte", "modapte115", "modapte10", "r52", "r8", "modlewis", "modhayes"]
DEFAULT_SPLIT = SPLITS[0]
FILE_FORMATS = ["csv", "tsv", "label-tab", "label-space", "fasttext", "jsonl", "svmlight", "reuters", "text"]
CHOICES = {
    "format_in": FILE_FORMATS,
    "split": SPLITS,
    "sep": ["tab", "space", "comma"],
    "label_spelling": ["merge", "exact"],
    "holdout_rows": ["random", "last"],
}

# Input options and their values, as far as a training input needed them, so that later ones are read alike.
Layout = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Reading:
    """The input options."""

    format_in: str | None = None
    encoding: str | None = None
    text_column: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None
    label_sep: str | None = None
    label_spelling: str | None = None
    cats: tuple[str, ...] = ()
    sep: str | None = None
    split: str | None = None
    keep_unlabelled: bool = False
    holdout_rows: str | None = None
    # Not options. A further input is read in the light of the training part.
    known_categories: Collection[str] | None = None
    known_layout: Layout = ()
    predicting: bool = False  # labels and splits do not matter
    streaming: bool = False  # no document is kept, so the input may be endless

    @property
    def for_training(self) -> bool:
        return self.known_categories is None

    def known(self, option: str) -> list[str]:
        return [value for name, value in self.known_layout if name == option]


@dataclass(frozen=True)
class Source:
    name: str
    documents: Iterable[Document]
    numeric: bool = False  # the texts are SVMlight features
    header: list[str] | None = None
    layout: Layout = ()


_NOT_OPTIONS = ("known_categories", "known_layout", "predicting", "streaming")


def take_reading_options(options: dict[str, Any]) -> dict[str, Any]:
    """Removes the input options from the others."""
    names = [field.name for field in fields(Reading) if field.name not in _NOT_OPTIONS]
    return {name: options.pop(name) for name in names if name in options}


def reading_from(options: Mapping[str, Any]) -> Reading:
    """From the options of a command, a grid or a call, checked."""
    values: dict[str, Any] = {}
    for name, value in options.items():
        if name in ("text_column", "cats"):
            values[name] = tuple(map(str, value if isinstance(value, list | tuple) else [value]))
        elif value is not None:
            values[name] = bool(value) if name == "keep_unlabelled" else str(value)
    for name, choices in CHOICES.items():
        if values.get(name, choices[0]) not in choices:
            raise SettingError(f"{name} is one of {', '.join(choices)}, not {values[name]!r}")
    codec(values.get("encoding"))
    return Reading(**values)
