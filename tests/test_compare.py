import json
from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import f1_score
from support import refusal, run, write

from stwtools.evaluation.comparison import compare
from stwtools.evaluation.measures import Conventions
from stwtools.evaluation.significance import holm
from stwtools.formats.results import Results


def simulated(seed, documents, error_rates, categories=6):
    random = np.random.default_rng(seed)
    truth = random.random((documents, categories)) < 0.35
    return truth, [truth ^ (random.random(truth.shape) < rate) for rate in error_rates]


def compared(truth, systems, resamples=2000):
    def lists(matrix):
        return [tuple(map(str, np.flatnonzero(row))) for row in matrix]

    ids = [*map(str, range(len(truth)))]
    named = {str(n): Results(ids, lists(own), lists(truth)) for n, own in enumerate(systems)}
    return compare(named, Conventions(empty=0), resamples, 0.95, 0, baseline=False)


def test_yang_and_lius_tests_agree_with_scipy():
    truth, (a, b) = simulated(0, 80, [0.1, 0.14], categories=14)
    (pair,) = compared(truth, [a, b], 10)["pairs"]
    f1_a, f1_b = (f1_score(truth, own, average=None) for own in (a, b))
    ranks = stats.rankdata([*f1_a, *f1_b])

    def proportions(*groups):
        return stats.chi2_contingency([[own.sum(), (~own).sum()] for own in groups], correction=False).pvalue

    expected = {
        "micro_sign": stats.binomtest(int(((a == truth) & (b != truth)).sum()), int((a != b).sum())).pvalue,
        "macro_sign": stats.binomtest(int((f1_a > f1_b).sum()), int((f1_a != f1_b).sum())).pvalue,
        "macro_t": stats.ttest_rel(f1_a, f1_b).pvalue,
        "macro_rank_t": stats.ttest_rel(ranks[:14], ranks[14:]).pvalue,
        "proportion_precision": proportions(truth[a], truth[b]),
        "proportion_recall": proportions(a[truth], b[truth]),
        "proportion_error": proportions(a != truth, b != truth),
    }
    assert {test: pair["p"][test] for test in expected} == pytest.approx(expected)
    assert (len(pair["wins"]), len(pair["losses"])) == ((f1_a > f1_b).sum(), (f1_a < f1_b).sum())


def f1(truth, output):
    hits, totals = (truth & output).sum(axis=0), truth.sum(axis=0) + output.sum(axis=0)
    return np.array([2 * hits.sum() / totals.sum(), np.mean(2 * hits / np.maximum(totals, 1))])


def test_randomisation_approaches_the_exact_test():
    truth, (a, b) = simulated(1, 10, [0.1, 0.25])
    swaps = [np.array(swap)[:, None] for swap in product([False, True], repeat=10)]
    gaps = np.abs([f1(truth, np.where(swap, b, a)) - f1(truth, np.where(swap, a, b)) for swap in swaps])
    p = compared(truth, [a, b], 20_000)["pairs"][0]["p"]
    assert [p["randomisation_micro"], p["randomisation_macro"]] == pytest.approx(
        (gaps >= gaps[0] - 1e-12).mean(0), abs=0.015
    )


def test_the_bootstrap_matches_a_plain_loop():
    truth, (a, b) = simulated(2, 150, [0.1, 0.12])
    draws = np.random.default_rng(0).integers(150, size=(4000, 150))
    first, second = (np.array([f1(truth[rows], own[rows]) for rows in draws]) for own in (a, b))
    found, observed = compared(truth, [a, b], 10_000), f1(truth, a) - f1(truth, b)
    for place, average in enumerate(["micro", "macro"]):
        interval = np.quantile(first[:, place], [0.025, 0.975])
        assert found["systems"][0][average]["interval"] == pytest.approx(interval, abs=0.004)
        p = np.mean(np.abs(first - second - observed)[:, place] >= abs(observed[place]))
        assert found["pairs"][0]["p"][f"bootstrap_{average}"] == pytest.approx(p, abs=0.03)


def test_equal_systems_are_rarely_called_different_and_unequal_ones_are():
    def rejections(rates, trials):
        tables = [compared(*simulated(seed, 100, rates, 10), 200)["pairs"][0]["p"] for seed in range(trials)]
        return [np.mean([table[test] <= 0.05 for table in tables]) for test in tables[0]]

    assert max(rejections([0.15, 0.15], 200)) <= 0.1 and min(rejections([0.05, 0.2], 10)) >= 0.9


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])


def test_identical_systems_get_one_whatever_the_order_of_lines():
    lines = ["1 : a : a\n", "2 : b : a c\n", "3 : : b\n"]
    found = json.loads(
        run("compare", write("a", "".join(lines)), write("b", "".join(lines[::-1])), "a", "--json").stdout
    )
    assert {p for pair in found["pairs"] for kind in ("p", "p_holm") for p in pair[kind].values()} == {1}
    assert [(pair["a"], pair["b"]) for pair in found["pairs"]] == [("a", "b"), ("a", "a (3)"), ("b", "a (3)")]


def test_different_documents_or_answers_are_refused_by_id():
    write("a", "d1 : x : x\nd2 : x : y\n")
    assert "only a has d2" in refusal("compare", "a", write("b", "d1 : x : x\n"))
    assert "answers for d2" in refusal("compare", "a", write("b", "d1 : x : x\nd2 : x : x\n"))


def test_names_stay_text_in_every_layout():
    write("a_1", "1 : R&D|x : R&D|x\n"), write("b", "1 : : R&D|x\n")
    latex, markdown = (
        run("compare", "a_1", "b", "--detail", "--format", form).stdout for form in ("latex", "markdown")
    )
    assert r"R\&D\textbar{}x" in latex and r"a\_1" in latex and r"R\&D\|x" in markdown
