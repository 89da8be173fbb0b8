from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from sklearn.svm import LinearSVC
from support import counted, dense_vectors, prf, random_corpus, refusal, run

from stwtools.features.vectors import Weighting
from stwtools.learners.svm import find_supports, make_virtual
from stwtools.learners.virtual import Editor
from stwtools.training.fitting import fit


def edits_of(**options):
    split = counted(random_corpus(1), preset="sassano", **options)
    return split.train, Editor(split.recipe, split.train).edit(0, np.arange(len(split.train)))


def test_words_are_deleted_at_the_rate():
    train, edits = edits_of(deletions=200, additions=0, rate=0.2)
    before, after = train.counts.select(edits.sources).dense(), edits.applied_to(train.counts).dense()
    assert ((after == before) | (after == 0)).all()
    assert stats.binomtest(int((after != before).sum()), int((before > 0).sum()), 0.2).pvalue > 0.001


def test_added_words_have_the_right_number_and_come_from_their_own_side():
    train, edits = edits_of(deletions=0, additions=300, rate=0.2)
    counts, positive = train.counts.dense(), train.labels.dense()[:, 0] > 0
    added, words = edits.applied_to(train.counts).dense() - counts[edits.sources], train.counts.lengths[edits.sources]
    assert added.min() == 0 and stats.binomtest(int(added.sum()), int(words.sum()), 0.2).pvalue > 0.001
    assert np.mean((added.sum(axis=1) - 0.2 * words) ** 2) == pytest.approx(0.2 * 0.8 * words.mean(), rel=0.05)
    for side in (True, False):
        pool, drawn = (counts[positive == side] > 0).sum(axis=0), added[positive[edits.sources] == side].sum(0, float)
        assert not drawn[pool == 0].any()
        assert stats.chisquare(drawn[pool > 0], pool[pool > 0] / pool.sum() * drawn.sum()).pvalue > 0.001


@pytest.mark.parametrize("policy", ["local", "global"])
def test_the_second_training_is_an_svm_on_originals_and_edited_support_vectors(policy):
    options = {"scheme": "gr", "policy": policy, "deletions": 1, "additions": 2, "rate": 0.3, "tolerance": 1e-4}
    split = counted(random_corpus(2), preset="tfidf", **options)
    recipe, train = split.recipe, split.train
    weighting = Weighting.fit(replace(recipe, virtual=False), train)  # the statistics of the originals alone
    supports = find_supports(recipe, train, weighting.vectors(train.counts))
    scores = fit(recipe, train).scorer.scores(split.test.features).dense()
    for category, (support, edits) in enumerate(zip(supports, make_virtual(recipe, train, supports), strict=True)):
        assert sorted(edits.sources) == sorted(support.rows.tolist() * 3) and len(support.rows) < len(train)
        parts = [dense_vectors(weighting, own, category) for own in (train.counts, edits.applied_to(train.counts))]
        labels = train.labels.dense()[[*range(len(train)), *edits.sources], category]
        expected = LinearSVC(tol=1e-7).fit(np.vstack(parts), labels)
        test = dense_vectors(weighting, split.test.counts, category)
        assert scores[:, category] == pytest.approx(expected.decision_function(test), abs=3e-3)


def test_the_file_shows_source_category_and_edits(table):
    def virtual_rows(*options):
        text = run("augment-vsv", table, "--preset", "sassano", *options).stdout
        return [line.split("\t") for line in text.partition("\n@virtual ")[2].splitlines()[1:-1]]

    texts = {line.split("\t")[0]: line.lower() for line in table.read_text().splitlines()}
    rows = virtual_rows("--additions", 0)
    deleted = [(source, word) for source, _, edits in rows for word in edits.split()]
    assert deleted and all(word[0] == "-" and word[1:] in texts[source] for source, word in deleted)
    assert "coffee" in {category for _, category, _ in rows}
    assert {edits for _, _, edits in virtual_rows("--rate", 0)} == {""}


def test_they_help_a_small_sample_that_lacks_some_categories(table):
    vectors = run("weight", table, "--preset", "sassano", "--sample", 150, "--seed", 1).stdout
    plain, helped = (run("train", stdin=own).stdout for own in (vectors, run("augment-vsv", stdin=vectors).stdout))
    assert prf(helped)["micro"]["f1"] > prf(plain)["micro"]["f1"] + 0.05
    assert "never assigned" in run("train", table, "--sample", 4, "--deletions", 1).stderr


def test_only_the_svm_takes_them(table):
    vectors = run("augment-vsv", table).stdout
    assert "cannot use virtual examples" in refusal("train", "--learner", "knn", stdin=vectors, status=2)
    assert "AUROC" in run("meta", stdin=vectors).stderr


def test_the_export_has_them_in_their_own_category(table):
    run("augment-vsv", table, "--preset", "sassano", "--format", "svmlight", "-o", "out")
    lines = {name: len(Path("out", name, "train.svm").read_text().splitlines()) for name in (".", "earn", "coffee")}
    assert lines["earn"] > lines["coffee"] > lines["."] and (lines["earn"] - lines["."]) % 4 == 0
