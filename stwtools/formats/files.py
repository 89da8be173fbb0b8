"""Opening files: gzip by name, `-` for the standard streams, and outputs that appear whole or not at all."""

import codecs
import gzip
import io
import os
import stat
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, cast

from stwtools.errors import DataError, SettingError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
LONGEST_TEXT = 50_000_000  # characters in one line, field or document


def display_name(path: PathLike) -> str:
    return "standard input" if path == STANDARD_STREAM else os.fspath(path)


def codec(encoding: str | None) -> str:
    """UTF-8 input may start with a byte order mark."""
    try:
        "".encode(encoding or "utf-8")
    except (LookupError, UnicodeError):
        raise SettingError(f"{encoding} is not an encoding; try cp1252, latin-1, utf-16 or big5") from None
    return "utf-8-sig" if not encoding or codecs.lookup(encoding).name == "utf-8" else encoding


@contextmanager
def decoding(name: str) -> Iterator[None]:
    """Names the file in whatever goes wrong while its bytes become text."""
    try:
        yield
    except UnicodeError as error:
        expected = getattr(error, "encoding", "readable").upper().removesuffix("-SIG")
        raise DataError(
            f"{name}: this is not {expected} text; name its encoding with --encoding (such as cp1252 or utf-16), "
            "or save it as UTF-8 text"
        ) from None
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DataError(f"{name}: the compressed file is damaged or cut off ({error}); make it again") from None


def is_container(start: bytes) -> bool:
    """Whether a file that starts so is a vector file or a model."""
    return start[:32].removeprefix(codecs.BOM_UTF8).startswith((b"stwtools-vectors", b"stwtools-model"))


def open_bytes(path: PathLike) -> IO[bytes]:
    if path == STANDARD_STREAM:
        return open(0, "rb", closefd=False)
    return cast(IO[bytes], gzip.open(path)) if os.fspath(path).lower().endswith(".gz") else open(path, "rb")


def lines_of(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """The lines with their own endings. Closes the stream."""
    with decoding(name), io.TextIOWrapper(stream, codec(encoding), newline="") as text:
        while line := text.readline(LONGEST_TEXT + 1):
            if len(line) > LONGEST_TEXT:
                raise DataError(f"{name}: a line is longer than the limit of {LONGEST_TEXT:,} characters; split it")
            if "\0" in line:
                raise DataError(f"{name}: this is not plain text (it has NUL bytes); for UTF-16, give --encoding")
            yield line


def text_of(stream: IO[bytes], name: str, encoding: str | None = None) -> str:
    """The whole text, with every kind of line end as a line feed. Closes the stream."""
    with decoding(name), io.TextIOWrapper(stream, codec(encoding)) as text:
        return text.read()


def read_text(path: PathLike, encoding: str | None = None) -> str:
    return text_of(open_bytes(path), display_name(path), encoding)


def _scratch_beside(target: Path) -> Path:
    return target.with_name(f".stwtools-{os.urandom(6).hex()}.part")


@contextmanager
def _blaming(path: PathLike, scratch: Path | None = None) -> Iterator[None]:
    """A failed write names the file that the user asked for."""
    try:
        yield
    except OSError as error:
        if error.filename is None or (scratch and str(error.filename).startswith(str(scratch))):
            error.filename = os.fspath(path)
        raise


@contextmanager
def replacing(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose bytes replace the file only if the block succeeds."""
    if os.path.exists(path) and not os.path.isfile(path):  # a device or a named pipe must stay what it is
        with _blaming(path), open(path, "wb") as stream:
            yield stream
        return
    target = Path(os.path.realpath(path))
    scratch = _scratch_beside(target)
    try:
        with _blaming(path, scratch):
            with open(scratch, "xb") as stream:
                if target.exists():
                    scratch.chmod(stat.S_IMODE(target.stat().st_mode))
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def _standard_output() -> Iterator[IO[bytes]]:
    """Buffered, whatever PYTHONUNBUFFERED says. A reader that has seen enough is no failure."""
    with suppress(BrokenPipeError), _blaming("standard output"), open(1, "wb", 1 << 16, closefd=False) as stream:
        yield stream


Content = Iterable[str | bytes]


def _pour(content: Content, stream: IO[bytes]) -> None:
    for piece in content:
        stream.write(piece.encode(errors="replace") if isinstance(piece, str) else piece)


def write_files(outputs: Sequence[tuple[PathLike, Content]]) -> None:
    """Writes everything before it replaces any file. Standard output comes last, as it cannot be taken back."""
    with ExitStack() as stack:
        for path, content in sorted(outputs, key=lambda output: output[0] == STANDARD_STREAM):
            stream = stack.enter_context(_standard_output() if path == STANDARD_STREAM else replacing(path))
            if os.fspath(path).lower().endswith(".gz"):
                with gzip.GzipFile("", "wb", 6, stream, mtime=0) as packed:
                    _pour(content, cast(IO[bytes], packed))
            else:
                _pour(content, stream)
            stream.flush()


def write_file(path: PathLike, content: Content) -> None:
    write_files([(path, content)])


def write_folder(
    path: PathLike, files: Iterable[tuple[str, Content]], stale: Callable[[Path], Iterable[Path]] = lambda _: ()
) -> None:
    """Writes the files aside, then moves them in. `stale` lists what an earlier run left, which goes first."""
    import shutil

    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_dir():
        raise DataError(f"{path}: this is a file, where a folder is needed; choose another name")
    existed = target.exists()
    scratch = _scratch_beside(target / "any" if existed else target)
    try:
        with _blaming(path, scratch):
            scratch.mkdir(parents=True)
            names = []
            for name, content in files:
                if "/" in name:
                    (scratch / name).parent.mkdir(parents=True, exist_ok=True)
                with open(scratch / name, "xb") as stream:
                    _pour(content, stream)
                names.append(name)
            if not existed:
                scratch.rename(target)
                return
            emptied = set()
            for old in list(stale(target)):
                old.unlink(missing_ok=True)
                emptied.add(old.parent)
            for name in names:
                (target / name).parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).replace(target / name)
            for folder in emptied - {target}:
                if folder.is_dir() and not any(folder.iterdir()):
                    folder.rmdir()
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
