"""What a file is, by its first bytes: a binary format that we read, or one that we can only name."""

import re

from stwtools.base.errors import DataError

SIGNATURE_LENGTH = 512
ZIP = re.compile(rb"PK(?:\x03\x04|\x05\x06)")
TAR = re.compile(rb".{257}ustar(?:\x00| {2}\x00)", re.DOTALL)
OLD_EXCEL = re.compile(rb"\xd0\xcf\x11\xe0")
PARQUET = re.compile(rb"PAR1[\x00-\x1f]")

_AS_TABLE, _UNPACK, _AS_TEXT = "save the table as CSV or Parquet", "unpack it first", "save its text first"
_UNREADABLE = [
    (rb"%PDF-\d", "a PDF document", _AS_TEXT),
    (rb"\{\\rtf1", "an RTF document", _AS_TEXT),
    (rb"\x80[\x02-\x05]", "a Python pickle, which is never opened, as it can run code", _AS_TABLE),
    (rb"\x93NUMPY", "a NumPy array", "give the texts, or the vectors in SVMlight form"),
    (rb"\x89HDF\r\n", "an HDF5 file", _AS_TABLE),
    (rb"ARROW1\x00|FEA1\x00|\xff\xff\xff\xff", "an Arrow or Feather file", _AS_TABLE),
    (rb"SQLite format 3\x00", "an SQLite database", _AS_TABLE),
    (rb"X\n\x00\x00\x00|RDX[23]\n", "an R data file", _AS_TABLE),
    (rb"\$FL[23]@", "an SPSS file", _AS_TABLE),
    (rb"<stata_dta>", "a Stata file", _AS_TABLE),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"7z\xbc\xaf\x27\x1c", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a\x07", "a RAR archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a", "an image", "give text"),
    (rb"version https://git-lfs", "a Git LFS pointer", "get the file itself with 'git lfs pull'"),
]
_MARKUP = [
    (rb"(?i)\s*<(?:!doctype html|html[\s>])", "a web page, perhaps from a failed download", "get the file itself"),
    (rb"\s*<\?xml\s(?![^\x00]*<REUTERS)", "an XML file", _AS_TABLE),
]


def refuse_unreadable(start: bytes, source: str, markup_too: bool) -> None:
    """Names a file for what it is. Markup is text all the same, which some may want to classify line by line."""
    for signature, kind, remedy in _UNREADABLE + (_MARKUP if markup_too else []):
        if re.match(signature, start):
            raise DataError(f"{source} is {kind}; {remedy}")
