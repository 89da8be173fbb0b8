"""How often `meta --target` breaks its promise when texts repeat: `python check_promise.py [TRIALS]`.

Each trial draws a training set from a known source, fits `meta`, and measures the accuracy on accepted documents
among many new ones from that source.
"""

import sys
from typing import NamedTuple

import numpy as np

from stwtools.base.errors import DataError
from stwtools.data.documents import Document
from stwtools.evaluation.tables import as_markdown
from stwtools.training.meta.fitting import fit_meta
from stwtools.training.meta.verdicts import judge_documents
from stwtools.workflows.corpus import Corpus
from stwtools.workflows.load import read_request, split_of

TARGET, CONFIDENCE = 0.95, 0.95
CATEGORIES, WORDS, TEXT_LENGTH, NEW_DOCUMENTS = 4, 400, 7, 20_000
TASTES = np.random.default_rng(0).dirichlet(np.full(WORDS, 0.6), CATEGORIES)


class Setting(NamedTuple):
    documents: int
    stock_texts: int = 0  # which together make up 15% of the traffic, each labelled 70/30
    copies: tuple[int, ...] = (1,) * CATEGORIES  # of each training document, by category


SETTINGS = {
    "No text repeats": Setting(3000),
    "Real traffic: one stock text": Setting(3000, stock_texts=1),
    "Real traffic: 20 stock texts": Setting(3000, stock_texts=20),
    "Upsampled: every row five times": Setting(2000, copies=(5, 5, 5, 5)),
    "Upsampled: one category ten times": Setting(2000, copies=(10, 1, 1, 1)),
}


def texts_of(categories, random):
    words = np.empty((len(categories), TEXT_LENGTH), int)
    for category, taste in enumerate(TASTES):
        words[categories == category] = random.choice(WORDS, (np.sum(categories == category), TEXT_LENGTH), p=taste)
    return [" ".join(f"w{word}" for word in row) for row in words.tolist()]


def traffic(size, stock_texts, random):
    """Texts and their categories, as independent draws."""
    categories = random.integers(CATEGORIES, size=size)
    texts = texts_of(categories, random)
    stock = texts_of(np.zeros(stock_texts, int), np.random.default_rng(1))
    for row in np.flatnonzero(random.random(size) < 0.15) if stock else []:
        texts[row], categories[row] = stock[random.integers(stock_texts)], random.random() < 0.3
    return list(zip(texts, categories.tolist(), strict=True))


def trial(setting, seed):
    """The accuracy and coverage on new documents, or None if `meta` makes no promise."""
    random = np.random.default_rng(seed)
    drawn = traffic(setting.documents, setting.stock_texts, random)
    train = [(text, category) for text, category in drawn for _ in range(setting.copies[category])]
    parts = (train, traffic(NEW_DOCUMENTS, setting.stock_texts, random))
    corpus = Corpus(*([Document(str(n), text, (f"c{own}",)) for n, (text, own) in enumerate(part)] for part in parts))
    options = {"preset": "tfidf", "target": TARGET, "confidence": CONFIDENCE, "seed": seed}
    split = split_of(corpus, read_request(options))
    try:
        verdicts = judge_documents(fit_meta(split.recipe, split.train)[0], split.test)
    except DataError:
        return None
    return verdicts.right[verdicts.accepted].mean(), verdicts.accepted.mean()


if __name__ == "__main__":
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 100
    table = [["Training set", "Promises made", "Promises broken", "Mean accuracy", "Mean coverage"]]
    for name, setting in SETTINGS.items():
        promised = np.array([found for seed in range(trials) if (found := trial(setting, seed))]).reshape(-1, 2)
        means = [f"{100 * mean:.1f}%" for mean in promised.mean(axis=0)]
        table.append([name, str(len(promised)), str(np.sum(promised[:, 0] < TARGET)), *means])
    print(as_markdown(table))
