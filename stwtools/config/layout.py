"""How an input is read. One step decides it, readers only follow it, and a model stores it whole."""

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from stwtools.base.files import codec

if TYPE_CHECKING:  # it needs NumPy, which the light commands do without
    from stwtools.data.state import StateReader

DELIMITERS = "\t,;|"
QUOTES = "\"'"
MOST_COLUMNS = 10**6


@dataclass(frozen=True)
class LabelStyle:
    """How the label cells of one input are written."""

    separator: str = ""  # between the names in a plain cell; empty if such a cell is one name
    bare_lists: bool = False  # brackets make a list even around unquoted words, as in [card, fees]
    positions: int = 0  # above 0, a cell has a 0 or 1 for each of so many categories
    blank_is_unlabelled: bool = True  # otherwise a blank cell is a document in no category
    escaped: bool = False  # names and ids are percent-escaped, as in our own document table


@dataclass(frozen=True)
class Columns:
    """The role of each column, by its number from 0. Keys of JSON objects and fields of lines count as columns."""

    header: tuple[str, ...] = ()  # empty if there is none
    width: int = 0
    texts: tuple[int, ...] = ()
    labels: tuple[int, ...] = ()  # these hold names
    indicators: tuple[int, ...] = ()  # these hold 0 or 1, and are named after their category
    id: int | None = None
    split: int | None = None
    verdict: int | None = None  # an annotator's accept, reject or ignore

    def names(self, places: tuple[int, ...]) -> list[str]:
        """What these columns are called."""
        return [self.header[place] if self.header else f"column {place + 1}" for place in places]


@dataclass(frozen=True)
class Layout:
    """Every decision about how an input is read."""

    format: str = ""
    encoding: str = ""
    delimiter: str = ""
    quote: str = '"'
    header_line: int | None = None  # from 0
    sheet: str = ""
    label_prefix: str = ""  # fastText's
    columns: Columns = Columns()
    style: LabelStyle = LabelStyle()
    # Options about labels, which hold for later inputs too.
    label_sep: str = ""
    label_spelling: str = ""
    missing_labels: tuple[str, ...] = ()
    label_names: tuple[tuple[str, str], ...] = ()  # codes and their names

    def state(self) -> dict[str, Any]:
        """What vector files and models store."""
        codes, names = [code for code, _ in self.label_names], [name for _, name in self.label_names]
        columns = {name: list(own) if isinstance(own, tuple) else own for name, own in asdict(self.columns).items()}
        lists = {"missing_labels": list(self.missing_labels), "label_names": {"codes": codes, "names": names}}
        return asdict(replace(self, label_names=())) | {"columns": columns} | lists

    @staticmethod
    def from_state(state: "StateReader") -> "Layout":
        """The checked inverse of `state`."""
        style, names = state.part("style"), state.part("label_names")
        codec(state.text("encoding"))
        return Layout(
            format=state.text("format"),
            encoding=state.text("encoding"),
            delimiter=state.choice("delimiter", ["", *DELIMITERS]),
            quote=state.choice("quote", list(QUOTES)),
            header_line=state.integer("header_line", 0, 10**9) if state.has("header_line") else None,
            sheet=state.text("sheet"),
            label_prefix=state.text("label_prefix"),
            columns=_columns_from_state(state.part("columns")),
            style=LabelStyle(
                separator=style.text("separator"),
                bare_lists=style.flag("bare_lists"),
                positions=style.integer("positions", 0, MOST_COLUMNS),
                blank_is_unlabelled=style.flag("blank_is_unlabelled"),
                escaped=style.flag("escaped"),
            ),
            label_sep=state.text("label_sep"),
            label_spelling=state.choice("label_spelling", ["", "merge", "exact"]),
            missing_labels=tuple(state.texts("missing_labels")),
            label_names=tuple(zip(names.texts("codes"), names.texts("names"), strict=True)),
        )


def _columns_from_state(state: "StateReader") -> Columns:
    header, width = tuple(state.texts("header")), state.integer("width", 0, MOST_COLUMNS)
    state.require(len(header) in (0, width), "header", f"does not have {width} names")

    def place(name: str) -> int | None:
        return state.integer(name, 0, width - 1) if state.has(name) else None

    texts, labels, indicators = (tuple(state.integers(name, width)) for name in ("texts", "labels", "indicators"))
    return Columns(header, width, texts, labels, indicators, place("id"), place("split"), place("verdict"))
