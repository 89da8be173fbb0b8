"""Unicode normalisation in linear time.

Python puts combining marks in order by insertion sort, which on a long run of them never ends.
"""

import re
import unicodedata
from itertools import groupby
from typing import Literal

# Combining marks are neither ASCII nor word characters. Nor are some symbols, which do no harm here.
_LONG_RUN_OF_MARKS = re.compile(r"[^\x00-\x7f\w]{32,}")


def normalised(form: Literal["NFC", "NFKC"], text: str) -> str:
    """What `unicodedata.normalize` returns, with long runs of marks put in order beforehand."""
    if text.isascii():
        return text
    if form == "NFKC":
        # The half-width voicing marks of kana are the only word characters that turn into combining marks.
        text = text.replace("\uff9e", "\u3099").replace("\uff9f", "\u309a")
    decomposition: Literal["NFD", "NFKD"] = "NFKD" if form == "NFKC" else "NFD"

    def in_order(run: re.Match[str]) -> str:
        decomposed = "".join(unicodedata.normalize(decomposition, character) for character in run[0])
        stretches = groupby(decomposed, key=lambda character: unicodedata.combining(character) > 0)
        return "".join("".join(sorted(stretch, key=unicodedata.combining)) for _, stretch in stretches)

    return unicodedata.normalize(form, _LONG_RUN_OF_MARKS.sub(in_order, text))
