"""Files of earlier versions, as today's states. Nothing else knows how those files looked.

A sweep's folder needs no migration: its records of version 1 name no code, so their cells count as out of date.
"""

from typing import Any

import numpy as np

from stwtools.base.errors import notes
from stwtools.config.layout import Columns, Layout
from stwtools.config.recipe import SETTINGS, names_of, names_up_to
from stwtools.config.settings import Stage
from stwtools.data.state import State
from stwtools.native.sparse import Sparse
from stwtools.storage.envelope import Envelope
from stwtools.storage.sections import Sections

# Version 1 knew the features of its boosted trees by their order alone.
_SECOND_STAGE_FEATURES = [
    *("lead", "positive_lead", "best_rival", "log_rank", "belief_in_others", "best_support", "log_support"),
    *("mean_support", "neighbour_vote", "sharp_neighbour_vote", "nearest_member", "nearest_member_gap"),
    *("name_words_present", "log_length", "log_prior", "labels_per_member"),
]
_NEIGHBOUR_FEATURES = [
    *("nearest_unlike", "nearest_like", "like_lead", "like_vote", "sharp_like_vote", "weakest_assigned_vote"),
    *("best_rival_vote", "labels_per_neighbour", "mean_similarity"),
]
_STATISTICS_FEATURES = [
    *("decision_log_odds", "weakest_log_odds", "rival_log_odds", "top_margin_1", "top_margin_2", "top_margin_3"),
    *("top_gap", "closest_margin_1", "closest_margin_2", "entropy", "assigned_count", "expected_count"),
    *("log_prior_of_best", "log_prior_of_rarest", "log_prior_of_set", "log_length"),
]
_RANKS = 8
_AUTO_CHARS = 4


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name}_{place}" for place in range(1, count + 1)]


def _tree(sections: Sections, name: str) -> Any:
    """Version 1 stored each object field by field, in sections with dotted names."""
    kind, *details = sections.details[name]
    if kind == "object":
        fields = [own[len(name) + 1 :] for own in sections.details if own.rpartition(".")[0] == name]
        return {"class": details[0]} | {field: _tree(sections, f"{name}.{field}") for field in fields}
    if kind == "tuple":
        return [_tree(sections, f"{name}.{place}") for place in range(int(details[0]))]
    return sections.text(name) if kind == "strings" else sections.value(name)


def _recipe(old: State) -> State:
    """Its behaviour followed from the list of options that had been named."""
    given, settings = set(old["given"]), {name: old[name] for name in SETTINGS if name in old}
    tunable = sorted(set(names_up_to(Stage.LEARNING)) - given) if old["auto"] else []
    named_virtual = not given.isdisjoint(names_of(Stage.VIRTUAL))
    return settings | {
        "virtual": named_virtual and old["deletions"] + old["additions"] > 0,
        "tunable": tunable,
        "trial_chars": _AUTO_CHARS if "chars" in tunable else 0,
        "stop_list": old["stop_list"],
    }


def _layout(old_recipe: State) -> State:
    """Version 1 kept pairs of an input option and its value, and of the columns only those with unusual names."""
    pairs, options = old_recipe["layout"], dict(old_recipe["layout"])
    roles = [option for option, _ in pairs if option.endswith("_column")]
    texts, labels, ids = (
        tuple(place for place, role in enumerate(roles) if role == f"{wanted}_column")
        for wanted in ("text", "label", "id")
    )
    header = tuple(value for option, value in pairs if option.endswith("_column"))
    return Layout(
        format=options.get("format_in", ""),
        columns=Columns(header, len(header), texts, labels, id=min(ids, default=None)),
        label_sep=options.get("label_sep", ""),
        label_spelling=options.get("label_spelling", ""),
    ).state()


def _factors(old: State) -> State:
    return old | {"policy": old["class"].removesuffix("-factors")}


def _scorer(old: State, learner: str) -> State:
    if old["class"] == "ensemble":
        members = zip(old["members"], old["shares"], strict=True)
        stage = old["second_stage"]
        return {
            "kind": "ensemble",
            "members": [{"share": share, "scorer": _scorer(member, learner)} for member, share in members],
            "second_stage": stage and _second_stage(stage, len(old["members"])),
        }
    weighting = old["weighting"] | {"factors": _factors(old["weighting"]["factors"])}
    return old | {"kind": old["class"], "weighting": weighting, "scale": "margins" if learner == "svm" else "other"}


def _booster(old: State, feature_names: list[str]) -> State:
    return old | {"feature_names": feature_names, "split_features": old["features"], "split_values": old["cuts"]}


def _second_stage(old: State, members: int) -> State:
    background = old["background"]
    names = ["mean_score", *_numbered("member_score", members), *_SECOND_STAGE_FEATURES]
    return {
        "statistics": {"neighbours": _scorer(background["neighbours"], "knn"), "name_words": background["names"]},
        "booster": _booster(old["booster"], names),
        "shortlist_length": old["shortlist_length"],
    }


def _meta_features(old: State) -> list[str]:
    representation, names = old["representation"], []
    if old["witness"]["neighbours"]:
        names += _NEIGHBOUR_FEATURES
    if representation in ("statistics", "all"):
        names += _STATISTICS_FEATURES
    if representation in ("distribution", "all"):
        names += _numbered("ranked_log_odds", _RANKS)
        names += _numbered("large_category_posterior", len(old["posteriors"]["largest"]))
    return names


def _meta(old: State, terms: int) -> State:
    names, labels, neighbours = _meta_features(old), old["witness"]["labels"], old["witness"]["neighbours"]

    def head(old_head: State) -> State:
        instances = old_head["instances"]
        booster = _booster(old_head["booster"], [*names, "instance_score"] if instances else names)
        return {"booster": booster, "instances": instances and _scorer(instances, "svm")}

    return {
        "representation": old["representation"],
        "threshold": old["cut"],
        "posteriors": old["posteriors"],
        "heads": [head(old_head) for old_head in old["heads"]],
        "head_of_class": np.array(old["head_of_class"]),
        "reference": {
            "labels": labels,
            "neighbours": neighbours and _scorer(neighbours, "knn"),
            "disputed_counts": Sparse.of_lists([], terms),
            "disputed_labels": Sparse.of_lists([], labels.width),
        },
    }


def model_state(envelope: Envelope) -> State:
    """Of a model of version 1."""
    old = _tree(Sections(envelope), "model")
    recipe, rule = old["recipe"], old["rule"]
    if recipe["stem"] not in ("none", "porter"):  # Porter's is frozen
        notes.warning(
            f"{envelope.source} does not record how its words were stemmed; if PyStemmer has been upgraded since, "
            "train it again"
        )
    return {
        "recipe": _recipe(recipe),
        "layout": _layout(recipe),
        "categories": old["categories"],
        "single_label": old["single_label"],
        "vocabulary": {"terms": old["terms"], "from_text": not old["numeric"]},
        "scorer": _scorer(old["scorer"], recipe["learner"]),
        "rule": rule | {"thresholds": rule["cuts"]},
        "meta": old["judge"] and _meta(old["judge"], old["terms"].count("\n")),
    }


def vector_description(sections: Sections) -> State:
    """Of a vector file of version 1, whose terms, documents and virtual examples read as today's do."""
    recipe, collection = sections.value("recipe"), sections.value("collection")
    return {
        "recipe": _recipe(recipe),
        "chosen": recipe["given"],
        "layout": _layout(recipe),
        "categories": collection["categories"],
        "single_label": collection["single_label"],
        "vocabulary": {"from_text": not collection["numeric"]},
    }
