"""Writes the benchmark's document tables: `python inputs.py CORPORA FOLDER [huge]`."""

import re
import sys
from collections import Counter, defaultdict
from importlib.resources import files
from pathlib import Path
from random import Random

from stwtools.base.writing import write_file
from stwtools.config.reading import Inputs, Reading
from stwtools.data.documents import TEST, TRAIN, Document
from stwtools.formats.documents.delimited import table_lines
from stwtools.workflows.corpus import read_corpus

WORD = re.compile(r"[A-Za-z]{4,}")


def documents_of(*paths, split=None):
    corpus = read_corpus(Inputs.of([str(path) for path in paths]), Reading(split=split))
    return [d._replace(split=name) for name, part in ((TRAIN, corpus.train), (TEST, corpus.test)) for d in part]


def variations(documents, copies):
    """Stories spliced from two with the same categories. Rare words get new endings in each copy, at a rate that
    makes the vocabulary grow with about the square root of the size, as real text's does (Heaps' law)."""
    random, counts = Random(0), Counter(word for d in documents for word in WORD.findall(d.text))
    rare = [word for word, count in counts.items() if count <= 3]
    alike = defaultdict(list)
    for document in documents:
        alike[document.split, document.labels].append(document.text.split())
    for copy in range(copies):
        ending = "q" + chr(97 + copy % 26) + chr(97 + copy // 26)
        renamed = {word: word + ending for word in rare if copy and random.random() < 1.05 / copy**0.5}
        for document in documents:
            first, second = document.text.split(), random.choice(alike[document.split, document.labels])
            words = first[: len(first) // 2] + second[len(second) // 2 :]
            text = " ".join([renamed.get(word, word) for word in words if random.random() < 0.97])
            yield document._replace(id=f"{document.id}-{copy}", text=text)


def huge(documents, size=500_000, tested=20_000, categories=1000):
    """Reuters-like stories in categories of Zipf's sizes, each with some words of its own."""
    random, weights = Random(0), [1 / (rank + 5) for rank in range(categories)]
    for number, document in zip(range(size + tested), variations(documents, 50), strict=False):
        own = set(random.choices(range(categories), weights, k=random.choice([1, 1, 2, 3])))
        words = [f"w{(category * 17 + random.randrange(40)) % 9000}" for category in own for _ in range(4)]
        labels = tuple(f"c{category}" for category in own)
        yield Document(str(number), " ".join([*words, document.text]), labels, TRAIN if number < size else TEST)


def markup(documents):
    from html import escape

    for number, d in enumerate(documents):
        topics = "".join(f"<D>{label}</D>" for label in d.labels)
        tag = f'<REUTERS TOPICS="YES" LEWISSPLIT="{d.split.upper()}" NEWID="{number}">'
        yield f"{tag}<TOPICS>{topics}</TOPICS><TEXT><BODY>{escape(d.text, False)}</BODY></TEXT></REUTERS>\n"


def main(corpora, folder, only=None):
    reuters = documents_of(corpora / "reuters21578")
    if only:
        write_file(folder / "huge.tsv", table_lines(huge(reuters)))
        return
    tables = {
        "tiny": documents_of(files("stwtools") / "sample"),
        "reuters": reuters,
        "ten": documents_of(corpora / "reuters21578", split="modapte10"),
        "ohsumed": documents_of(corpora / "ohsumed-20000.tar.xz"),
        "cooking": documents_of(corpora / "cooking/cooking.train", corpora / "cooking/cooking.valid"),
        "banking": documents_of(corpora / "banking77/train.csv", corpora / "banking77/test.csv"),
        "trec": documents_of(corpora / "trec-qc/train_5500.label", corpora / "trec-qc/TREC_10.label"),
        "pcweb": documents_of(corpora / "pcweb/PCWeb_train.txt", corpora / "pcweb/PCWeb_test.txt"),
        "reuters-x10": list(variations(reuters, 10)),
    }
    for name, documents in tables.items():
        write_file(folder / f"{name}.tsv", table_lines(documents))
        (folder / name).mkdir(exist_ok=True)
        for first in range(0, len(documents), 1000):
            stories = markup(documents[first : first + 1000])
            write_file(folder / name / f"{first:06}.sgm", (s.replace('NEWID="', f'NEWID="{first}-') for s in stories))
    write_file(folder / "100k.txt", (" ".join(d.text.split()) + "\n" for d in tables["reuters-x10"][:100_000]))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *sys.argv[3:])
