"""Getting Reuters-21578, verified."""

import hashlib
import http.client
import io
import tarfile
import urllib.request
from collections.abc import Sequence

from tqdm import tqdm

from stwtools.base.errors import DataError

REUTERS_URLS = (
    "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz",
    "https://archive.ics.uci.edu/ml/machine-learning-databases/reuters21578-mld/reuters21578.tar.gz",
)
REUTERS_SHA256 = "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30"
LARGEST_DOWNLOAD = 100 * 2**20  # over ten times the archive
TIMEOUT_SECONDS = 30


def _download(url: str) -> bytes:
    received = bytearray()
    with urllib.request.urlopen(url, timeout=TIMEOUT_SECONDS) as response:
        size = int(response.headers.get("Content-Length") or 0) or None
        with tqdm(desc="downloading", total=size, unit="B", unit_scale=True, disable=None, leave=False) as bar:
            while piece := response.read(1 << 16):
                received += piece
                bar.update(len(piece))
                if len(received) > LARGEST_DOWNLOAD:
                    raise ValueError("the download is far larger than the collection")
    return bytes(received)


def verified_files(urls: Sequence[str], sha256: str) -> dict[str, bytes]:
    """The files at the top of the first archive that has this checksum. Nothing touches the disk."""
    failures = []
    for url in urls:
        try:
            data = _download(url)
            if (found := hashlib.sha256(data).hexdigest()) != sha256.lower():
                raise ValueError(f"its SHA-256 checksum is {found}, not {sha256}")
            with tarfile.open(fileobj=io.BytesIO(data)) as archive:
                files = {member.name.removeprefix("./"): archive.extractfile(member) for member in archive}
                return {name: file.read() for name, file in files.items() if file and "/" not in name}
        except (OSError, ValueError, http.client.HTTPException, tarfile.TarError) as error:
            failures.append(f"{url}: {getattr(error, 'reason', error)}")
    raise DataError(f"no download succeeded ({'; '.join(failures)}); try again later, or give a mirror with --url")
