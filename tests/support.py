"""Running the real commands, and building small collections."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np

from stwtools.config.reading import Inputs, Reading
from stwtools.data.documents import Document
from stwtools.workflows.corpus import Corpus, read_corpus
from stwtools.workflows.load import read_request, split_of

ROOT = Path(__file__).parent.parent
PROGRAM = [sys.executable, "-m", "stwtools"]
ENVIRONMENT = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def run(*arguments, stdin="", status=0, **options):
    done = subprocess.run([*PROGRAM, *map(str, arguments)], input=stdin, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def refusal(*arguments, stdin="", status=1):
    """The message of a call that must fail and write nothing."""
    done = run(*arguments, stdin=stdin, status=status)
    assert not done.stdout
    return done.stderr


def shell(script, status=0):
    done = subprocess.run(["bash", "-eo", "pipefail", "-c", script], capture_output=True, text=True, env=ENVIRONMENT)
    assert done.returncode == status and "Traceback" not in done.stderr, done.stderr
    return done


def prf(results, *options):
    return json.loads(run("prf", "--json", *options, stdin=results).stdout)


def write(name, content):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def outputs_of(results):
    return [line.split(" : ")[1] for line in results.splitlines()]


def tsv(path):
    header, *rows = [line.split("\t") for line in Path(path).read_text().splitlines()]
    return [dict(zip(header, row, strict=True)) for row in rows]


def corpus_of(train, test=()):
    """From (text, labels) pairs; a string of labels is split at spaces."""
    parts = (
        [Document(str(n), text, tuple(labels.split())) for n, (text, labels) in enumerate(part, 1)]
        for part in (train, test)
    )
    return Corpus(*parts)


def counted(source, **options):
    corpus = source if isinstance(source, Corpus) else read_corpus(Inputs.of([str(source)]), Reading())
    return split_of(corpus, read_request(options))


def random_corpus(seed, documents=60, words=40, categories=5, single=False):
    random = np.random.default_rng(seed)
    tastes = random.dirichlet(np.full(words, 0.3), categories)

    def document():
        own = random.choice(categories, 1 if single else random.integers(1, 3), replace=False)
        drawn = random.choice(words, random.integers(3, 15), p=tastes[own].mean(axis=0))
        return " ".join(f"w{word}" for word in drawn), " ".join(f"c{category}" for category in own)

    return corpus_of([document() for _ in range(documents)], [document() for _ in range(documents // 3)])


def dense_vectors(weighting, counts, category):
    vectors = weighting.vectors(counts)
    return vectors.over_all_terms(vectors.of_category(category)).dense().astype(float)
