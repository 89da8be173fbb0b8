"""Documents with the same text, but for letter case, spacing and punctuation."""

import string
from collections.abc import Hashable, Sequence

_LOWER_CASE = bytes.maketrans(string.ascii_uppercase.encode(), string.ascii_lowercase.encode())
_NOT_IN_WORDS = (string.whitespace + string.punctuation).encode()


def _wording(text: str) -> Hashable:
    folded = text if text.isascii() else text.casefold()
    return folded.encode(errors="surrogatepass").translate(_LOWER_CASE, _NOT_IN_WORDS)


def _feature_pairs(text: str) -> Hashable:
    return " ".join(text.split())


def first_copies(texts: Sequence[str], numeric: bool) -> list[int]:
    """For each text, the first row that has it, which may be its own. `numeric` texts are SVMlight features."""
    key = _feature_pairs if numeric else _wording
    first_rows: dict[Hashable, int] = {}
    return [first_rows.setdefault(key(text), row) for row, text in enumerate(texts)]
