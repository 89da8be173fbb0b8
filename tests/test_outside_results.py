"""`results` on the numbers that other learners write."""

import numpy as np
import pytest
from sklearn.datasets import load_svmlight_files
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from support import prf, refusal, run, write


def exported(source):
    """The vectors and 0/1 labels of the training part, and then of the test part."""
    run("weight", source, "--preset", "tfidf", "--format", "svmlight", "-o", "out")
    train, labels, test, answers = load_svmlight_files(["out/train.svm", "out/test.svm"], multilabel=True)
    binariser = MultiLabelBinarizer().fit(labels)
    return train.toarray(), binariser.transform(labels), test.toarray(), binariser.transform(answers)


def read_as(values, *options):
    np.savetxt("values", values, "%.7f")
    done = run("results", "values", "out", *options)
    return prf(done.stdout)["micro"]["f1"], done.stderr


def check_every_scale(chances, decision_values, expected):
    strayed = np.where(chances == chances.min(), -0.000001, chances)
    for values, reading in (
        (chances, "probabilities"),
        (strayed, "probabilities"),
        (decision_values, "decision values"),
    ):
        f1, said = read_as(values)
        assert f1 == pytest.approx(expected) and f"values: read as {reading}" in said
    for values, option in ((100 * chances, "percent"), (np.log(chances), "log-probability")):
        assert read_as(values, "--values", option)[0] == pytest.approx(expected)
        assert "--values" in refusal("results", "values", "out")


def test_one_column_for_two_classes(table):
    rows = [line.split("\t") for line in table.read_text().splitlines()[1:]]
    lines = [f"{split}\t{'yes' if 'earn' in own else 'no'}\t{text}\n" for _, split, own, text in rows]
    train, labels, test, answers = exported(write("two.tsv", "".join(["split\tlabel\ttext\n", *lines])))
    learner = LogisticRegression(C=30).fit(train, labels[:, 1])
    expected = learner.score(test, answers[:, 1])
    check_every_scale(learner.predict_proba(test)[:, 1], learner.decision_function(test), expected)


def test_a_column_for_each_category(table):
    train, labels, test, answers = exported(table)
    learner = OneVsRestClassifier(LogisticRegression(C=30)).fit(train, labels)
    expected = f1_score(answers, learner.predict(test), average="micro")
    check_every_scale(learner.predict_proba(test), learner.decision_function(test), expected)
    assert "are no probabilities" in refusal("results", "values", "out", "--values", "probability")


def test_one_file_of_probabilities_among_decision_values(table):
    _, _, _, answers = exported(table)
    with open("out/categories.txt") as names:
        for column, name in enumerate(names.read().split()):
            values = 0.1 + 0.8 * answers[:, column] if name == "coffee" else 3 * answers[:, column] - 1.5
            write(f"values/{name}", "".join(f"{value}\n" for value in values))
    assert "values, coffee: as decision values, 100%" in refusal("results", "values", "out")
