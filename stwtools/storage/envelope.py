"""The first and last lines that vector files and models share.

stwtools-KIND VERSION
...
end CRC32                of everything above, so that a cut or damaged file is refused
"""

import codecs
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain

from stwtools.base.errors import DataError
from stwtools.base.files import InputFile, is_container

VECTORS, MODEL = "vectors", "model"
_DESCRIPTIONS = {VECTORS: "vector file", MODEL: "model"}
_FIRST_LINE = re.compile(rb"stwtools-(\w+) (\d{1,9})[ \t\r]*\n")


def first_line(kind: str, version: int) -> bytes:
    """What a file of this kind starts with."""
    return f"stwtools-{kind} {version}\n".encode()


def sealed(kind: str, version: int, body: Iterable[bytes]) -> Iterator[bytes]:
    """The body, which ends in a line feed, between its first and last lines."""
    checksum = 0
    for piece in chain([first_line(kind, version)], body):
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield f"end {checksum:08x}\n".encode()


@dataclass(frozen=True)
class Envelope:
    """A whole file of the right kind, whose body is data[start:stop]."""

    source: str
    description: str
    version: int
    data: bytes
    start: int
    stop: int

    @staticmethod
    def open(file: InputFile, kind: str, newest: int) -> "Envelope":
        """Refuses a file of another kind, of a version after `newest`, or with a wrong checksum."""
        source, description = file.name, _DESCRIPTIONS[kind]
        head = file.start().removeprefix(codecs.BOM_UTF8)
        first = _FIRST_LINE.match(head)
        if not first and is_container(head):
            raise DataError(f"{source}: the {description} is cut off or damaged in its first line; make it again")
        if not first or first[1].decode() != kind:
            found = f"a {_DESCRIPTIONS.get(first[1].decode(), 'file of another kind')}" if first else "something else"
            raise DataError(f"{source} is {found if head else 'empty'}, where a stwtools {description} is expected")
        version = int(first[2])
        if version > newest:
            raise DataError(
                f"{source} is a {description} of version {version}, from a newer stwtools than this one, "
                f"which reads up to {newest}; upgrade stwtools"
            )

        data = file.binary().removeprefix(codecs.BOM_UTF8)
        if b"\r" in first[0]:  # saved as text on Windows
            data = data.replace(b"\r\n", b"\n")
        stop = data.rfind(b"\nend ") + 1
        if not re.fullmatch(rb"end [0-9a-f]{8}\s*", data[stop : stop + 100]):
            raise DataError(f"{source}: the {description} is cut off (it has no end marker); make it again")
        if int(data[stop + 4 : stop + 12], 16) != zlib.crc32(memoryview(data)[:stop]):
            raise DataError(f"{source}: the {description} is damaged (its checksum is wrong); make it again")
        return Envelope(source, description, version, data, data.index(b"\n") + 1, stop)

    @contextmanager
    def understanding(self) -> Iterator[None]:
        """Whatever goes wrong while the body is taken apart is the file's fault, and is reported as that."""
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise DataError(
                f"{self.source}: the {self.description} is damaged ({cause[:200]}); make it again"
            ) from None
