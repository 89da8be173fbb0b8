"""Tables as aligned text, Markdown or LaTeX. Cells are users' text, and stay text."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from stwtools.base.names import shown

Table = Sequence[Sequence[str]]  # the first row is the header
_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": r"\textless{}"}
_LATEX |= {">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "]": "{]}", "*": "{*}"}


def percent(share: float) -> str:
    """A share of 1 as a percentage with two decimals."""
    return f"{100 * share:.2f}"


def width_of(cell: str) -> int:
    """Columns on a terminal, where a wide character takes two."""
    return len(cell) if cell.isascii() else sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in cell)


def as_plain(table: Table, labels: int = 1) -> str:
    """The first `labels` columns are set to the left, and the figures to the right."""
    rows = [[shown(cell) for cell in row] for row in table]
    widths = [max(map(width_of, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, place: int) -> str:
        gap = " " * (widths[place] - width_of(cell))
        return cell + gap if place < labels else gap + cell

    return "".join("  ".join(padded(cell, place) for place, cell in enumerate(row)).rstrip() + "\n" for row in rows)


def as_markdown(table: Table, labels: int = 1) -> str:
    """The first `labels` columns are aligned left, and the figures right."""
    rows = [[re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", shown(cell)) for cell in row] for row in table]
    rows.insert(1, ["---" if place < labels else "---:" for place in range(len(rows[0]))])
    return "".join("| " + " | ".join(row) + " |\n" for row in rows)


def as_latex(table: Table, labels: int = 1) -> str:
    """A tabular, aligned as in `as_markdown`."""

    def escaped(cell: str) -> str:
        return re.sub(r"[\\~^<>|\[\]*&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), shown(cell))

    header, *rows = [" & ".join(map(escaped, row)) + " \\\\\n" for row in table]
    alignment = "l" * labels + "r" * (len(table[0]) - labels)
    return f"\\begin{{tabular}}{{{alignment}}}\n\\hline\n{header}\\hline\n{''.join(rows)}\\hline\n\\end{{tabular}}\n"


LAYOUTS: dict[str, Callable[[Table, int], str]] = {"text": as_plain, "markdown": as_markdown, "latex": as_latex}
