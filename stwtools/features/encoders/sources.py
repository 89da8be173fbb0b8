"""Where an encoder's files come from: a folder, the local cache of the Hugging Face Hub, or the Hub itself."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stwtools.base.errors import DataError, how_to_install, listed, notes
from stwtools.config.encoders import SHORT_NAMES

INSTALL_EXTRA = how_to_install("encoder")


def first_line(error: Exception) -> str:
    """Of another library's error, for a message."""
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__


@dataclass(frozen=True)
class ModelFiles:
    """The files of one model. Those of a model on the Hub are downloaded when they are first asked for."""

    name: str
    names: frozenset[str]
    path: Callable[[str], Path]
    revision: str = ""

    def settings(self, name: str) -> Any:
        """The content of a JSON file, or no settings if the model has no such file."""
        return json.loads(self.path(name).read_bytes()) if name in self.names else {}

    def checksum(self, names: Iterable[str]) -> str:
        """One SHA-256 over the names and contents of these files."""
        whole = hashlib.sha256()
        for name in sorted(names):
            with self.path(name).open("rb") as file:
                whole.update(name.encode() + hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()


def in_folder(folder: Path, name: str, revision: str = "") -> ModelFiles:
    """The files of a folder and of its subfolders."""
    paths = [*folder.glob("*"), *folder.glob("*/*")]
    names = frozenset(path.relative_to(folder).as_posix() for path in paths if path.is_file())
    return ModelFiles(name, names, folder.joinpath, revision)


def _check_hub_name(repository: str) -> None:
    try:
        from huggingface_hub.utils import validate_repo_id
    except ImportError:
        raise DataError(f"an encoder needs the extra 'encoder'; {INSTALL_EXTRA}") from None
    try:
        validate_repo_id(repository)
    except ValueError:
        raise _unknown(repository) from None


def _unknown(name: str) -> DataError:
    return DataError(
        f"there is no encoder '{name}', or it is not open to you; give a short name ({listed(SHORT_NAMES)}), "
        "the name of a model on the Hugging Face Hub, or a folder"
    )


def in_cache(repository: str, revision: str) -> ModelFiles | None:
    """What has been downloaded of a model, if anything. It uses no network."""
    _check_hub_name(repository)
    from huggingface_hub import try_to_load_from_cache

    config = try_to_load_from_cache(repository, "config.json", revision=revision or None)
    if not isinstance(config, str):
        return None
    snapshot = Path(config).parent
    return in_folder(snapshot, repository, snapshot.name)


class HubUnreachable(DataError):
    """The Hub gave no answer."""


def _from_hub(repository: str, request: Callable[[], Any]) -> Any:
    try:
        return request()
    except Exception as error:  # each release of the client passes on the errors of another HTTP library
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            raise _unknown(repository) from None
        raise HubUnreachable(
            f"cannot download the encoder {repository} from the Hugging Face Hub ({first_line(error)}); "
            "check the network, or give --encoder a folder that holds the model"
        ) from None


def on_hub(repository: str, revision: str) -> ModelFiles:
    """A model on the Hub, at a revision or else at its latest."""
    _check_hub_name(repository)
    from huggingface_hub import hf_hub_download, model_info, try_to_load_from_cache

    listing = _from_hub(repository, lambda: model_info(repository, revision=revision or None, timeout=20))
    announced = False

    def path(name: str) -> Path:
        nonlocal announced
        is_small = name.endswith(".json")  # read before it is clear whether the model can run at all
        if not announced and not is_small and not try_to_load_from_cache(repository, name, revision=listing.sha):
            notes.info(f"downloading the encoder {repository} from the Hugging Face Hub")
            announced = True
        # Asking for a branch, not its commit, also tells the cache which commit to use without a network.
        return Path(_from_hub(repository, lambda: hf_hub_download(repository, name, revision=revision or None)))

    return ModelFiles(repository, frozenset(file.rfilename for file in listing.siblings), path, listing.sha)
