"""A folder or a tar archive as its visible files, by relative path."""

import io
import os
import re
from collections.abc import Callable
from functools import partial

from stwtools.base import limits
from stwtools.base.errors import DataError
from stwtools.base.files import InputFile
from stwtools.base.guard import PathLike

Tree = dict[str, Callable[[], InputFile]]
_ARCHIVE_ENDINGS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


def is_tree(path: PathLike) -> bool:
    return os.path.isdir(path) or os.fspath(path).lower().endswith(_ARCHIVE_ENDINGS)


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def _visible(name: str) -> bool:
    return not (name.startswith(".") or name.endswith("~") or name.lower() in _CLUTTER)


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
            tree[prefix + name.removesuffix(".gz")] = partial(InputFile.open, os.path.join(folder, name))
    return tree


def _archive(path: str) -> Tree:
    import tarfile

    data = InputFile.open(path).archive()  # to its very end, where a compressed file has its checksum
    damaged = DataError(f"{path}: the archive is damaged or cut off; get it again")
    tree: Tree = {}
    size = 0
    try:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            for member in archive:
                parts = [part for part in member.name.split("/") if part not in ("", ".")]
                size += member.size
                if size > limits.LARGEST_HELD:
                    raise limits.too_large(path, "unpack it and give the folder")
                if not member.isdir() and all(map(_visible, parts)) and (content := archive.extractfile(member)):
                    name = "/".join(parts)
                    tree[name] = partial(InputFile.of_bytes, f"{path}/{name}", content.read())
            end = archive.offset
    except (tarfile.TarError, KeyError, ValueError, RecursionError):
        raise damaged from None
    # tarfile takes a damaged or missing header for the end. A true end is a block of zeros, and nothing but zeros.
    if len(data) - end < tarfile.BLOCKSIZE or data.count(0, end) < len(data) - end:
        raise damaged
    tops = {name.partition("/")[0] for name in tree}
    return below(tree, tops.pop()) if len(tops) == 1 and all("/" in name for name in tree) else tree


def below(tree: Tree, folder: str) -> Tree:
    return {name[len(folder) + 1 :]: read for name, read in tree.items() if name.startswith(folder + "/")}


def open_tree(path: PathLike) -> Tree:
    tree = (_folder if os.path.isdir(path) else _archive)(os.fspath(path))
    if not tree:
        raise DataError(f"{path} holds no files")
    return {name: tree[name] for name in sorted(tree, key=natural_order)}
