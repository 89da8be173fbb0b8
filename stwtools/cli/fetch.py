"""The `fetch` command."""

from pathlib import Path

import click

from stwtools.base.errors import DataError, notes
from stwtools.base.writing import write_folder
from stwtools.cli.common import PATH
from stwtools.formats.download import REUTERS_SHA256, REUTERS_URLS, verified_files
from stwtools.formats.sample import sample_files

TERMS = {
    "reuters21578": "it is for research use only; its README.txt says how to cite it",
    "sample": "its stories are invented, model-written and model-labelled",
}


@click.command("fetch")
@click.argument("name", type=click.Choice(list(TERMS)))
@click.option("-o", "--output", type=PATH, metavar="DIR", help="The folder to fill.  [default: the collection's name]")
@click.option(
    "--url", metavar="URL", multiple=True, help="A mirror of reuters21578.tar.gz, instead of the UCI archive."
)
@click.option("--sha256", metavar="HEX", default=REUTERS_SHA256, help="The checksum, if a mirror has repacked it.")
def command(name: str, output: str | None, url: tuple[str, ...], sha256: str) -> None:
    """Download and verify Reuters-21578, or copy out the small bundled sample, which needs no network.

    \b
    Examples:
      stwtools fetch reuters21578 -o data/reuters21578
      stwtools fetch sample
    """
    folder = output or name
    contents = sample_files() if name == "sample" else verified_files(url or REUTERS_URLS, sha256)
    for file_name, data in contents.items():
        if (path := Path(folder, file_name)).exists() and path.read_bytes() != data:
            raise DataError(f"{path} exists with other contents; remove it, or choose another folder with -o")
    write_folder(folder, ((file_name, [data]) for file_name, data in contents.items()))
    notes.info(f"{name} is in {folder}; {TERMS[name]}")
