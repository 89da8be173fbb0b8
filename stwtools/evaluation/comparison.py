"""Systems side by side on the same documents: intervals, paired tests, and wins by category."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from stwtools.errors import DataError, listed
from stwtools.evaluation import significance
from stwtools.evaluation.measures import Conventions, evaluate, scored_categories, signature
from stwtools.evaluation.resampling import Patterns, share_as_large
from stwtools.formats.results import Results
from stwtools.native.declare import Doubles
from stwtools.parallel import progress

AVERAGES = ("micro", "macro")


def aligned(systems: Mapping[str, Results]) -> list[Results]:
    """All in the order of their ids, so that the order of a file's lines changes nothing."""
    (first_name, first), ordered = next(iter(systems.items())), []
    answers, ids = dict(zip(first.ids, first.answers, strict=True)), sorted(first.ids)
    for name, system in systems.items():
        for owner, extra in ((first_name, answers.keys() - set(system.ids)), (name, set(system.ids) - answers.keys())):
            if extra:
                raise DataError(
                    f"{first_name} and {name} cover different documents: only {owner} has {listed(sorted(extra))}; "
                    "compare results for one test part"
                )
        pairs = zip(system.ids, system.answers, strict=True)
        if differing := [id_ for id_, answer in pairs if answer != answers[id_] and set(answer) != set(answers[id_])]:
            raise DataError(
                f"{first_name} and {name} give different answers for {listed(differing)}; use one test part"
            )
        outputs = dict(zip(system.ids, system.outputs, strict=True))
        ordered.append(Results(ids, [outputs[id_] for id_ in ids], [answers[id_] for id_ in ids]))
    return ordered


def _yang_and_liu(patterns: Patterns, first: int, second: int) -> dict[str, float]:
    weights, answers = patterns.weights, patterns.answers

    def count(matrix: Any) -> int:
        return int((weights @ matrix).sum())

    outputs = [patterns.outputs[system] for system in (first, second)]
    errors = [abs(own - answers) for own in outputs]
    hits, expected = [count(own * answers) for own in outputs], count(answers)
    shared, decisions = count(errors[0] * errors[1]), int(weights.sum()) * answers.shape[1]
    f1, other_f1 = (patterns.category_f1(patterns.totals[system]) for system in (first, second))
    return {
        "micro_sign": significance.sign_test(count(errors[1]) - shared, count(errors[0]) - shared),
        "macro_sign": significance.sign_test(int((f1 > other_f1).sum()), int((f1 < other_f1).sum())),
        "macro_t": significance.paired_t_test(f1, other_f1),
        "macro_rank_t": significance.rank_t_test(f1, other_f1),
        "proportion_precision": significance.proportion_test(hits[0], count(outputs[0]), hits[1], count(outputs[1])),
        "proportion_recall": significance.proportion_test(hits[0], expected, hits[1], expected),
        "proportion_error": significance.proportion_test(count(errors[0]), decisions, count(errors[1]), decisions),
    }


def _interval(values: Doubles, confidence: float) -> list[float]:
    return np.quantile(values, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist()


def _pair(
    patterns: Patterns,
    pair: tuple[int, int],
    resampled: Doubles,
    categories: Sequence[str],
    confidence: float,
    seed: int,
) -> dict[str, Any]:
    first, second = pair
    observed = patterns.f1(patterns.totals[first]) - patterns.f1(patterns.totals[second])
    drawn = resampled[first] - resampled[second]
    shuffled = patterns.shuffled_differences(first, second, len(drawn), np.random.default_rng([seed, 1]))
    nulls = {"bootstrap": drawn - observed, "randomisation": shuffled}
    p = {
        f"{test}_{average}": value
        for test, null in nulls.items()
        for average, value in zip(AVERAGES, share_as_large(null, observed), strict=True)
    }
    lead = patterns.category_f1(patterns.totals[first]) - patterns.category_f1(patterns.totals[second])
    return {
        "difference": {
            average: {"f1": observed[place], "interval": _interval(drawn[:, place], confidence)}
            for place, average in enumerate(AVERAGES)
        },
        "p": p | _yang_and_liu(patterns, first, second),
        "wins": [name for name, gap in zip(categories, lead, strict=True) if gap > 0],
        "losses": [name for name, gap in zip(categories, lead, strict=True) if gap < 0],
        "ties": int((lead == 0).sum()),
    }


def compare(
    named: Mapping[str, Results], conventions: Conventions, resamples: int, confidence: float, seed: int, baseline: bool
) -> dict[str, Any]:
    """What `compare --json` prints. With `baseline`, only the first system is set against each of the others."""
    names, systems = list(named), aligned(named)
    categories = scored_categories(systems, conventions)
    if not categories:
        raise DataError("no file has any category, so there is nothing to compare")
    patterns = Patterns(systems, categories, conventions.empty)
    resampled = patterns.bootstrap(resamples, np.random.default_rng([seed, 0]))

    described = []
    for name, system, drawn in zip(names, systems, resampled, strict=True):
        found = evaluate(system, replace(conventions, categories=categories))
        for place, average in enumerate(AVERAGES):
            found[average]["interval"] = _interval(drawn[:, place], confidence)
        described.append({"name": name} | {key: found[key] for key in (*AVERAGES, "exact_match", "per_category")})
    chosen = [pair for pair in combinations(range(len(names)), 2) if not (baseline and pair[0])]
    pairs = [
        {"a": names[pair[0]], "b": names[pair[1]], **_pair(patterns, pair, resampled, categories, confidence, seed)}
        for pair in progress(chosen, "pairs")
    ]
    for test in pairs[0]["p"]:
        for pair_found, adjusted in zip(pairs, significance.holm([own["p"][test] for own in pairs]), strict=True):
            pair_found.setdefault("p_holm", {})[test] = adjusted
    return {
        "documents": len(systems[0].ids),
        "categories": len(categories),
        "signature": f"{signature(categories, conventions)}|resamples:{resamples}|confidence:{confidence}|seed:{seed}",
        "systems": described,
        "pairs": pairs,
    }
