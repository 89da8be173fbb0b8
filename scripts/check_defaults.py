"""Cross-validates the default rule and its neighbours on training parts: `python check_defaults.py CORPORA`."""

import sys
from pathlib import Path

from stwtools.config.reading import Inputs, Reading
from stwtools.evaluation.measures import Conventions, evaluate
from stwtools.evaluation.tables import as_markdown
from stwtools.training.fitting import cross_validate
from stwtools.workflows.corpus import read_corpus
from stwtools.workflows.load import read_request, split_of

TRAINING_PARTS = {
    "Reuters": "reuters21578",
    "Ohsumed": "ohsumed-20000.tar.xz",
    "TREC": "trec-qc/train_5500.label",
    "Banking77": "banking77/train.csv",
    "Cooking": "cooking/cooking.train",
    "PCWeb": "pcweb/PCWeb_train.txt",
}
CHANGES = [
    {},
    {"supervision": 0},
    {"supervision": 0.25},
    {"ngrams": 1},
    {"lead": 0},
    {"chars": 0},
    {"name_boost": 1},
    {"class_weight": "none"},
    {"stopwords": "english"},
    {"preset": "tfidf"},
]


def f1(corpus, options):
    split = split_of(corpus, read_request(options))
    found = evaluate(cross_validate(split.recipe, split.train, 5)[1], Conventions())
    return f"{100 * found['micro']['f1']:.1f} / {100 * found['macro']['f1']:.1f}"


corpora = [read_corpus(Inputs.of([str(Path(sys.argv[1], path))]), Reading()) for path in TRAINING_PARTS.values()]
rows = [["Change", *TRAINING_PARTS]]
for change in CHANGES:
    name = " ".join(f"--{option.replace('_', '-')} {value}" for option, value in change.items()) or "none"
    rows.append([name, *(f1(corpus, change) for corpus in corpora)])
print(as_markdown(rows))
