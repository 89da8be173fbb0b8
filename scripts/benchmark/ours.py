"""The parts of the benchmark that run stwtools inside Python: `python ours.py NAME ARGUMENTS...`."""

import sys
import time


def api(path, preset):
    from stwtools import TextClassifier, load_split, score

    train, test = load_split(path)
    score(test.labels, TextClassifier(preset=preset).fit(train.texts, train.labels).predict(test.texts))


def solver(path):
    """Seconds for the SVMs alone, on vectors that are already in memory."""
    from stwtools.config.reading import Inputs, Reading
    from stwtools.features.vectors import Weighting
    from stwtools.learners.svm import fit_svm
    from stwtools.workflows.load import load

    split = load(Inputs.of([path]), Reading(), {"preset": "tfidf"})
    vectors = Weighting.fit(split.recipe, split.train).vectors(split.train.counts)
    start = time.perf_counter()
    fit_svm(split.recipe, split.train, vectors)
    print(f"seconds {time.perf_counter() - start}")


def policy(path, name):
    """Seconds from counts to decisions: factors, SVMs and scores."""
    from stwtools.config.reading import Inputs, Reading
    from stwtools.training.fitting import fit
    from stwtools.workflows.load import load

    split = load(Inputs.of([path]), Reading(), {"preset": "debole", "policy": name})
    start = time.perf_counter()
    fit(split.recipe, split.train).classify(split.test)
    print(f"seconds {time.perf_counter() - start}")


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
