"""The one guard for all outputs: none may be a file that the run reads, or another of its outputs.

Files are told apart by device and inode, so links and other spellings of a path change nothing. The guard is on for
the length of a command. A program that calls the Python API answers for its own files.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from stwtools.base.errors import SettingError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"
Identity = tuple[int, int] | str  # a file's device and inode, or the real path of one that does not exist yet
MOST_LINKS = 40


@dataclass
class _Run:
    inputs: set[Identity] = field(default_factory=set)
    outputs: dict[Identity, str] = field(default_factory=dict)  # with the name that a message uses
    streams: dict[Identity, str] = field(default_factory=dict)  # the files that the shell opened for writing


_run: _Run | None = None


def descriptor_of(path: PathLike) -> int | None:
    """The open stream that an output such as `-`, /dev/stdout or /dev/fd/3 stands for."""
    if path == STANDARD_STREAM:
        return 1
    for _ in range(MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def _identity(file: PathLike | int) -> Identity | None:
    """None for a device or a pipe, which holds nothing that could be lost."""
    try:
        status = os.stat(file)
    except OSError:
        return None if isinstance(file, int) else os.path.realpath(file)
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _clash(name: str, role: str) -> SettingError:
    return SettingError(f"{name} is also {role}; choose another name for the output")


@contextmanager
def guarding() -> Iterator[None]:
    """Switches the guard on for one command."""
    global _run
    _run = _Run()
    for descriptor, name in ((2, "standard error"), (1, "standard output")):
        if identity := _identity(descriptor):
            _run.streams[identity] = name
    try:
        yield
    finally:
        _run = None


def note_input(file: PathLike | int) -> None:
    """Records a file that is about to be read, and refuses it if it is a declared output."""
    if _run is None or (identity := _identity(file)) is None:
        return
    if name := _run.outputs.get(identity) or _run.streams.get(identity):
        raise _clash(name, "an input")
    _run.inputs.add(identity)


def declare(inputs: Iterable[str | None], outputs: Iterable[str | None]) -> None:
    """Checks the files that a command names before it does any work. Those it finds later are checked then."""
    if _run is None:
        return
    for path in filter(None, inputs):
        note_input(0 if path == STANDARD_STREAM else path)
    named = [path for path in outputs if path]
    if named.count(STANDARD_STREAM) > 1:
        raise _clash("standard output", "another output")
    for path in named:
        descriptor = descriptor_of(path)
        if descriptor is None:
            os.stat(os.path.dirname(path) or ".")  # a missing folder should not show only after the work
            check_replaceable(path, declared=False)
        if identity := _identity(path if descriptor is None else descriptor):
            if identity in _run.inputs:
                raise _clash(path, "an input")
            if identity in _run.outputs:
                raise _clash(path, "another output")
            (_run.outputs if descriptor is None else _run.streams).setdefault(identity, path)


def check_replaceable(path: PathLike, declared: bool) -> None:
    """Refuses to replace or remove a file that the run needs. `declared` says that the command may have named it."""
    if _run is None or (identity := _identity(path)) is None:
        return
    if identity in _run.inputs:
        raise _clash(os.fspath(path), "an input")
    if identity in _run.streams:
        raise _clash(os.fspath(path), f"where {_run.streams[identity]} goes")
    if identity in _run.outputs and not declared:
        raise _clash(os.fspath(path), "another output")
