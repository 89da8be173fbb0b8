"""A folder or a tar archive as its visible files, by relative path."""

import lzma
import os
import re
import tarfile
from collections.abc import Callable
from functools import partial

from stwtools.errors import DataError
from stwtools.formats.files import LONGEST_TEXT, PathLike, decoding, open_bytes

Tree = dict[str, Callable[[], bytes]]
LARGEST_ARCHIVE = 4 * 2**30  # bytes, unpacked; an archive is read into memory
LARGEST_FILE = 2**30
_ARCHIVE_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


def is_tree(path: PathLike) -> bool:
    return os.path.isdir(path) or os.fspath(path).lower().endswith(_ARCHIVE_ENDINGS)


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _visible(name: str) -> bool:
    return not (name.startswith(".") or name.endswith("~") or name.lower() in _CLUTTER)


def read_bytes(path: PathLike) -> bytes:
    if os.path.isfile(path) and os.path.getsize(path) > LARGEST_FILE:
        raise DataError(
            f"{path}: larger than the limit of 1 GiB (and {LONGEST_TEXT:,} characters a document); split it"
        )
    with decoding(os.fspath(path)), open_bytes(path) as stream:
        return stream.read()


def _raise(error: OSError) -> None:
    raise error


def _folder(root: str) -> Tree:
    tree: Tree = {}
    for folder, subfolders, files in os.walk(root, onerror=_raise, followlinks=True):
        here = os.path.realpath(folder) + os.sep
        targets = {name: os.path.realpath(os.path.join(folder, name)) + os.sep for name in subfolders}
        subfolders[:] = [name for name in subfolders if _visible(name) and not here.startswith(targets[name])]
        prefix = "" if folder == root else os.path.relpath(folder, root).replace(os.sep, "/") + "/"
        for name in filter(_visible, files):
            tree[prefix + name.removesuffix(".gz")] = partial(read_bytes, os.path.join(folder, name))
    return tree


def _archive(path: str) -> Tree:
    tree: Tree = {}
    size = 0
    try:
        with decoding(path), tarfile.open(path) as archive:
            for member in archive:
                parts = [part for part in member.name.split("/") if part not in ("", ".")]
                if (size := size + member.size) > LARGEST_ARCHIVE:
                    raise DataError(f"{path}: unpacks to more than the limit of 4 GiB; unpack it and give the folder")
                if not member.isdir() and all(map(_visible, parts)) and (content := archive.extractfile(member)):
                    tree["/".join(parts)] = partial(bytes, content.read())
    except (tarfile.TarError, lzma.LZMAError, KeyError):
        raise DataError(f"{path}: the archive is damaged or cut off; get it again") from None
    tops = {name.partition("/")[0] for name in tree}
    return below(tree, tops.pop()) if len(tops) == 1 and all("/" in name for name in tree) else tree


def below(tree: Tree, folder: str) -> Tree:
    return {name[len(folder) + 1 :]: read for name, read in tree.items() if name.startswith(folder + "/")}


def open_tree(path: PathLike) -> Tree:
    tree = (_folder if os.path.isdir(path) else _archive)(os.fspath(path))
    if not tree:
        raise DataError(f"{path} holds no files")
    return {name: tree[name] for name in sorted(tree, key=natural_order)}
