"""The container of vector files and models.

    stwtools-KIND VERSION
    @NAME LINES [DETAILS...]     a section's head, then that many lines
    end CRC32                    of everything above, so that a cut or damaged file is refused

A dataclass is stored field by field, under dotted names. Only listed classes are ever built, and no code is run.
"""

import json
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields
from itertools import chain
from typing import Any

import numpy as np

from stwtools.base.errors import DataError
from stwtools.base.files import is_container
from stwtools.config.recipe import Recipe
from stwtools.formats.pairs import pair_lines, parse_pairs
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings

_FIRST_LINE = re.compile(rb"(?:\xef\xbb\xbf)?stwtools-(\w+) (\d{1,9})\s*\n")
_DESCRIPTIONS = {"vectors": "vector file", "model": "model"}
_ARRAY_TYPES = ("float32", "int32", "int64")
Classes = Mapping[str, type]


def container(kind: str, version: int, sections: Iterable[bytes]) -> Iterator[bytes]:
    checksum = 0
    for piece in chain([f"stwtools-{kind} {version}\n".encode()], sections):
        checksum = zlib.crc32(piece, checksum)
        yield piece
    yield f"end {checksum:08x}\n".encode()


def section(name: str, lines: int, body: Iterable[bytes], *details: object) -> Iterator[bytes]:
    yield " ".join(map(str, [f"@{name}", lines, *details])).encode() + b"\n"
    yield from body


def value_sections(name: str, value: Any, classes: Classes) -> Iterator[bytes]:
    names = {stored: label for label, stored in classes.items()}
    if type(value) in names:
        yield from section(name, 0, [], "object", names[type(value)])
        for field in fields(value):
            yield from value_sections(f"{name}.{field.name}", getattr(value, field.name), classes)
    elif isinstance(value, tuple):
        yield from section(name, 0, [], "tuple", len(value))
        for place, item in enumerate(value):
            yield from value_sections(f"{name}.{place}", item, classes)
    elif isinstance(value, Sparse):
        yield from section(name, len(value), pair_lines(value), "sparse", value.width)
    elif isinstance(value, np.ndarray):
        rows = Sparse.of_dense(np.atleast_2d(value))
        yield from section(name, len(rows), pair_lines(rows), value.dtype.name, *value.shape)
    elif isinstance(value, Strings):
        yield from section(name, len(value), [value.text.encode()], "strings")
    else:
        kind, plain = ("recipe", value.to_json()) if isinstance(value, Recipe) else ("json", value)
        yield from section(name, 1, [json.dumps(plain, ensure_ascii=False).encode(errors="replace") + b"\n"], kind)


class Sections:
    def __init__(self, data: bytes, source: str, kind: str, newest: int) -> None:
        self.source, self.description = source, _DESCRIPTIONS[kind]
        first = _FIRST_LINE.match(data)
        if not first and is_container(data):
            raise DataError(f"{source}: the {self.description} is cut off or damaged in its first line; make it again")
        if not first or first[1].decode() != kind:
            found = f"a {_DESCRIPTIONS.get(first[1].decode(), 'file of another kind')}" if first else "something else"
            raise DataError(
                f"{source} is {found if data else 'empty'}, where a stwtools {self.description} is expected"
            )
        if int(first[2]) > newest:
            raise DataError(
                f"{source} is a {self.description} of version {int(first[2])}, from a newer stwtools than this one, "
                f"which reads up to {newest}; upgrade stwtools"
            )
        data = data.removeprefix(b"\xef\xbb\xbf")
        data = data.replace(b"\r\n", b"\n") if b"\r" in first[0] else data
        end = data.rfind(b"\nend ") + 1
        body = memoryview(data)[:end]
        if not re.fullmatch(rb"end [0-9a-f]{8}\s*", data[end : end + 100]):
            raise DataError(f"{source}: the {self.description} is cut off (it has no end marker); make it again")
        if int(data[end + 4 : end + 12], 16) != zlib.crc32(body):
            raise DataError(f"{source}: the {self.description} is damaged (its checksum is wrong); make it again")

        line_starts = np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")) + 1
        self._sections: dict[str, tuple[list[str], memoryview]] = {}
        line = 0
        with self.understanding():
            while line + 1 < len(line_starts):
                name, lines, *details = str(body[line_starts[line] : line_starts[line + 1]], "utf-8").split()
                following = line + 1 + abs(int(lines))
                self._sections[name[1:]] = details, body[line_starts[line + 1] : line_starts[following]]
                line = following

    @contextmanager
    def understanding(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise DataError(f"{self.source}: the {self.description} is damaged ({error}); make it again") from None

    def __contains__(self, name: str) -> bool:
        return name in self._sections

    def rows(self, name: str) -> list[str]:
        return str(self._sections[name][1], "utf-8").split("\n")[:-1]

    def value(self, name: str, classes: Classes) -> Any:
        (kind, *details), body = self._sections[name]
        if kind == "object":
            built = classes[details[0]]
            stored = [field.name for field in fields(built) if f"{name}.{field.name}" in self]
            return built(**{field: self.value(f"{name}.{field}", classes) for field in stored})
        if kind == "tuple":
            return tuple(self.value(f"{name}.{place}", classes) for place in range(int(details[0])))
        if kind == "sparse":
            return parse_pairs(body, int(details[0]))
        if kind in _ARRAY_TYPES:
            return parse_pairs(body, int(details[-1])).dense().astype(kind).reshape([*map(int, details)])
        if kind == "strings":
            return Strings.of_text(str(body, "utf-8"))
        plain = json.loads(bytes(body))
        return Recipe.from_json(plain) if kind == "recipe" else plain
