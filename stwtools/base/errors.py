"""The errors that a user can cause and mend, and the logger for notes that stop nothing."""

import logging
from collections.abc import Iterable

notes = logging.getLogger("stwtools")


class DataError(ValueError):
    """Bad input. The message gives the file, the line, the cause and the remedy."""


class SettingError(ValueError):
    """A wrong call: an unknown, impossible or contradictory setting."""


def how_to_install(extra: str) -> str:
    """The remedy for a missing optional library."""
    return f"in the stwtools checkout, run: pip install '.[{extra}]'"


def listed(names: Iterable[object], most: int = 8) -> str:
    """The first few names, for a message."""
    shown = [str(name)[:60] for name in names]
    return ", ".join(shown[:most]) + (f" and {len(shown) - most} more" if len(shown) > most else "")
