"""The bundled sample: its Reuters markup, and its single-topic stories as a user's own files would look."""

import csv
import io
from importlib.resources import files

from stwtools.data.documents import TEST, TRAIN
from stwtools.formats.documents.sgml import stories_in
from stwtools.formats.documents.splits import divide

NAME = "sample.sgm"


def sample_files() -> dict[str, bytes]:
    """The bundled sample by file name: its SGML, and tables made from that."""
    markup = (files("stwtools") / "sample" / NAME).read_text("utf-8")
    documents = divide(stories_in(markup, NAME), NAME, "r52")
    texts = {NAME: markup}
    for part in (TRAIN, TEST):
        rows = [[d.id, " ".join(d.text.split()), *(d.labels or ())] for d in documents if d.split == part]
        table = io.StringIO()
        csv.writer(table, lineterminator="\n").writerows([["id", "text", "label"], *rows])
        texts[f"{part}.csv"] = table.getvalue()
    texts["new.txt"] = "".join(" ".join(d.text.split()) + "\n" for d in documents if d.split == TEST)
    return {name: text.encode() for name, text in texts.items()}
