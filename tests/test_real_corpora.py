"""Counts and accuracy on the real collections. Speed is the benchmark's business."""

from functools import cache

import numpy as np
import pytest
from support import counted, prf, run, shell

from stwtools.config.reading import Inputs, Reading
from stwtools.evaluation.measures import Conventions, evaluate
from stwtools.storage.models import model_file
from stwtools.training.fitting import fit
from stwtools.training.meta.fitting import fit_meta
from stwtools.training.meta.verdicts import judge_documents
from stwtools.workflows.corpus import read_corpus

FILES = {
    "reuters": ["reuters21578"],
    "ohsumed": ["ohsumed-20000.tar.xz"],
    "banking": ["banking77/train.csv", "banking77/test.csv"],
    "trec": ["trec-qc/train_5500.label", "trec-qc/TREC_10.label"],
    "cooking": ["cooking/cooking.train", "cooking/cooking.valid"],
    "pcweb": ["pcweb/PCWeb_train.txt", "pcweb/PCWeb_test.txt"],
}


@cache
def corpus(corpora, name, split=None):
    return read_corpus(Inputs.of([str(corpora / path) for path in FILES[name]]), Reading(split=split))


def f1(source, **options):
    split = counted(source, **options)
    found = evaluate(fit(split.recipe, split.train).classify(split.test)[1], Conventions())
    return 100 * np.array([found["micro"]["f1"], found["macro"]["f1"]])


@pytest.mark.parametrize(
    ("name", "split", "train", "test", "categories"),
    [
        ("reuters", "modapte", 9603, 3299, 118),
        ("reuters", "modapte115", 9603, 3299, 115),
        ("reuters", "modapte10", 9603, 3299, 10),
        ("reuters", None, 7770, 3019, 90),
        ("reuters", "r52", 6532, 2568, 52),
        ("reuters", "r8", 5485, 2189, 8),
        ("reuters", "modlewis", 13625, 6188, 118),
        ("reuters", "modhayes", 20856, 722, 120),
        ("ohsumed", None, 6286, 7643, 23),
        ("banking", None, 10003, 3080, 77),
        ("trec", None, 5452, 500, 50),
        ("cooking", None, 12404, 3000, 736),
        ("pcweb", None, 1190, 496, 26),
    ],
)
def test_counts(corpora, name, split, train, test, categories):
    found = corpus(corpora, name, split)
    names = {label for document in found.train + found.test for label in document.labels}
    assert (len(found.train), len(found.test), len(names)) == (train, test, categories)


def test_tsengs_set_up(corpora):
    found = corpus(corpora, "reuters")
    assert [sum(len(document.labels) for document in part) for part in (found.train, found.test)] == [9585, 3744]
    assert [part[end].id for part in (found.train, found.test) for end in (0, -1)] == ["1", "14818", "14826", "21576"]
    said = shell(f"""
        stwtools extract {corpora}/reuters21578 --split modapte --htm .
        GetCat.pl train-html > a; GetCat.pl test-html > b; GetCat.pl -Oupdate a b""").stderr
    assert "90 categories are in both files; from 9603 + 3299 documents to 7770 + 3019" in said


@pytest.mark.parametrize(
    ("name", "least"),
    {
        "reuters": [90.3, 64.5],
        "ohsumed": [70.3, 66.5],
        "trec": [84.4, 72.5],
        "banking": [90.2, 90.2],
        "cooking": [57.5, 45.2],
        "pcweb": [85.2, 75],
    }.items(),
)
def test_the_default(corpora, name, least):
    assert (f1(corpus(corpora, name)) >= least).all()


def test_auto_passes_bert_on_reuters(corpora):
    assert (f1(corpus(corpora, "reuters"), auto=True) >= [91.2, 70]).all()


@pytest.mark.parametrize(("name", "megabytes"), [("reuters", 6), ("cooking", 20)])
def test_default_models_are_small_and_as_good_as_unpruned_ones(corpora, name, megabytes):
    split = counted(corpus(corpora, name))
    assert sum(map(len, model_file(fit(split.recipe, split.train)))) <= megabytes * 10**6
    assert (abs(f1(corpus(corpora, name)) - f1(corpus(corpora, name), prune=0)) <= [0.1, 0.5]).all()


@pytest.mark.parametrize(
    ("scheme", "policy", "micro", "macro"),
    [
        ("idf", "global", 86.7, 40.8),
        ("gr", "global", 87.3, 44.0),
        ("chi2", "global", 86.9, 42.5),
        ("ig", "global", 80.8, 20.1),
        ("gr", "local", 84.3, 37.0),
        ("chi2", "local", 83.4, 37.6),
    ],
)
def test_the_debole_cells(corpora, scheme, policy, micro, macro):
    assert (
        abs(f1(corpus(corpora, "reuters"), preset="debole", scheme=scheme, policy=policy) - [micro, macro]) <= [1, 3]
    ).all()


def test_the_baselines(corpora):
    reuters = corpus(corpora, "reuters")
    assert f1(reuters, preset="tfidf")[0] == pytest.approx(86.3, abs=0.7)
    assert (f1(reuters, preset="debole", scheme="idf", learner="knn") >= [83, 50]).all()
    assert (f1(reuters, preset="debole", scheme="idf", learner="rocchio") >= [75, 48]).all()


def test_sassanos_table(corpora):
    def micro(**options):
        return f1(corpus(corpora, "reuters", "modapte10"), preset="sassano", **options)[0]

    assert [micro(), micro(deletions=2)] == pytest.approx([89.42, 90.45], abs=0.7)
    for size, gain in {1200: 5, 600: 6, 150: 9}.items():
        gains = [micro(sample=size, seed=seed, deletions=2) - micro(sample=size, seed=seed) for seed in range(1, 6)]
        assert np.mean(gains) >= gain


def judged(source, **options):
    split = counted(source, **options)
    return judge_documents(fit_meta(split.recipe, split.train)[0], split.test)


def test_meta_on_reuters(corpora):
    curve = judged(corpus(corpora, "reuters")).curves()["meta-classifier"]
    assert curve.auroc >= 0.95 and curve.coverage_at(0.98) >= 0.73
    verdicts = judged(corpus(corpora, "reuters"), target=0.95)
    assert verdicts.right[verdicts.accepted].mean() >= 0.95 and verdicts.accepted.mean() >= 0.78


@pytest.mark.parametrize("name", ["banking", "trec"])
def test_meta_is_no_worse_than_the_gap(corpora, name):
    meta, gap, _ = judged(corpus(corpora, name)).curves().values()
    assert meta.auroc >= gap.auroc and meta.risk_area <= gap.risk_area


@pytest.mark.parametrize(
    ("files", "documents", "least"),
    [
        (["heart_scale"], 270, 0.8),
        (["yeast_train.txt", "yeast_test.txt"], 917, 0.6),
        (["svmlight_classification.txt"] * 2, 6, 0.3),
        (["svmlight_multilabel.txt"] * 2, 4, 0.5),
    ],
)
def test_svmlight_files_from_other_tools(corpora, files, documents, least):
    folds = ["--folds", 5] * (len(files) == 1)
    found = prf(run("train", *(corpora / "svmlight" / name for name in files), *folds).stdout)
    assert found["documents"] == documents and found["micro"]["f1"] >= least
