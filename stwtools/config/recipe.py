"""Every setting that affects a result. Options, file headers, grids and estimator parameters derive from here."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from stwtools.base.errors import SettingError, listed
from stwtools.base.files import read_text
from stwtools.config.presets import PRESETS
from stwtools.config.reading import Layout
from stwtools.config.settings import Setting, Stage, option_name, registered, setting

INPUT, TERMS, WEIGHTING, VIRTUAL, LEARNING, META = Stage
FORMULA = "FILE.py:FUNCTION"
ABOVE_ZERO, FROM_ONE, SHARE = (1e-9, 1e9), (1, 1e9), (0, 1)


def _stemmers() -> list[str]:
    import Stemmer

    return ["none", *Stemmer.algorithms()]


# fmt: off
@dataclass(frozen=True)
class Recipe:
    preset: str = setting(INPUT, "none", "Another set of defaults, for every stage down the pipe.",
                          words=["none", *PRESETS])
    sample: int = setting(INPUT, 0, "Train on this many random training documents; 0 takes all.")
    labels: str = setting(INPUT, "auto", "Exactly one category each, or any number; auto follows the training part.",
                          words=["auto", "single", "multi"])

    stem: str = setting(TERMS, "porter", "Porter's stemmer, none, or a Snowball language such as german.",
                        words=_stemmers)
    stopwords: str = setting(TERMS, "none", "Words to drop before stemming.", words=["none", "english"],
                             path_form="FILE")
    numbers: str = setting(TERMS, "keep", "Whether digits are part of words, or separate them.", words=["keep", "drop"])
    ngrams: int = setting(TERMS, 2, "Count phrases of up to N words.", between=(1, 8))
    lead: int = setting(TERMS, 12, "Count the terms of the first N words again, as terms of their own.")
    chars: int = setting(TERMS, 0, "Count character n-grams of length 3 to N inside words; 0 for none.", between=(0, 8))
    min_df: int = setting(TERMS, 1, "Drop terms found in fewer training documents.", between=FROM_ONE)
    min_phrase_df: int = setting(TERMS, 3, "The same for phrases, lead terms and character n-grams.", between=FROM_ONE)

    scheme: str = setting(WEIGHTING, "blend", "The factor that replaces idf.", path_form=FORMULA,
                          words=registered("features.schemes", "TERM_SCHEMES", "CELL_SCHEMES"))
    supervision: float = setting(WEIGHTING, 0.25, "The power of chi-square in the blend.", between=(0, 0.5),
                                 only_for="blend")
    name_boost: float = setting(WEIGHTING, 2.0, "Multiplies the blend for terms in the category's name.",
                                between=(1, 100), only_for="blend")
    char_weight: float = setting(WEIGHTING, 0.5, "Multiplies the blend for character n-grams.", between=(0.01, 100),
                                 only_for="blend")
    policy: str = setting(WEIGHTING, "local", "Factors and terms for each category, or one set for all.",
                          words=["local", "global"])
    pool: str = setting(WEIGHTING, "max", "How the global policy pools the categories.", words=["max", "sum", "wsum"])
    select: str = setting(WEIGHTING, "own", "Ranks terms for selection; own is the scheme, or df for idf and none.",
                          path_form=FORMULA, words=registered("features.schemes", "SELECTORS"))
    reduce: float = setting(WEIGHTING, 0.0, "The share of terms to drop.", between=(0, 0.999999))
    keep: int = setting(WEIGHTING, 0, "The number of terms to keep; 0 keeps all.")
    tf: str = setting(WEIGHTING, "log", "1 + ln(count), the count, or 1.", words=["log", "raw", "binary"])
    norm: str = setting(WEIGHTING, "cosine", "Whether vectors get unit length.", words=["cosine", "none"])

    deletions: int = setting(VIRTUAL, 2, "Copies of each support vector with words deleted.", between=(0, 1000))
    additions: int = setting(VIRTUAL, 2, "Copies of each support vector with words added.", between=(0, 1000))
    rate: float = setting(VIRTUAL, 0.05, "The chance of an edit per word; 0 gives unedited copies.", between=SHARE)

    learner: str = setting(LEARNING, "svm", "The classifier.", words=registered("learners.catalogue", "LEARNERS"))
    c: float | str = setting(LEARNING, 0.7, "SVM: the cost of errors; auto is 1 / mean(x.x).", words=["auto"],
                             between=ABOVE_ZERO, only_for="svm")
    loss: str = setting(LEARNING, "squared-hinge", "SVM: the loss.", words=["hinge", "squared-hinge"], only_for="svm")
    class_weight: str = setting(LEARNING, "sqrt", "SVM: positives cost 1, sqrt(Q/P) or Q/P times C.",
                                words=["none", "sqrt", "balanced"], only_for="svm")
    bias: float = setting(LEARNING, 1.0, "SVM: the constant feature that carries the intercept.", between=(1e-3, 1e3),
                          only_for="svm")
    tolerance: float = setting(LEARNING, 0.05, "SVM: stop when no dual gradient exceeds this.", between=(1e-5, 1),
                               only_for="svm")
    max_passes: int = setting(LEARNING, 1000, "SVM: the limit on passes over the documents.", between=FROM_ONE,
                              only_for="svm")
    k: int = setting(LEARNING, 30, "kNN: the number of neighbours.", between=FROM_ONE, only_for="knn")
    beta: float = setting(LEARNING, 16.0, "Rocchio: the weight of the positive centroid.", between=ABOVE_ZERO,
                          only_for="rocchio")
    gamma: float = setting(LEARNING, 4.0, "Rocchio: the weight of the negative centroid.", only_for="rocchio")
    smoothing: float = setting(LEARNING, 0.01, "Naive Bayes: added to every term's total.", between=ABOVE_ZERO,
                               only_for="nb")
    threshold: str = setting(LEARNING, "own", "Multi-label decisions; own is zero for the SVM and scut otherwise.",
                             words=lambda: ["own", *registered("learners.thresholds", "RULES")()])
    rank: int = setting(LEARNING, 0, "RCut: categories per document; 0 takes the training mean.", only_for="rcut")
    at_least_one: str = setting(LEARNING, "auto", "Never leave a document without a category; auto: if no training "
                                "document is.", words=["auto", "yes", "no"])
    inner_folds: int = setting(LEARNING, 5, "Folds behind tuned thresholds, --auto and meta.", between=(2, 100))
    auto: bool = setting(LEARNING, False, "Choose the settings not given, and more, by cross-validation.", early=True)
    optimize: str = setting(LEARNING, "both", "The F1 that --auto aims at.", words=["micro", "macro", "both"],
                            only_for="auto")
    budget: float = setting(LEARNING, 0.0, "Roughly the seconds that --auto may take on two cores; 0 sets no limit.",
                            only_for="auto")
    seed: int = setting(LEARNING, 0, "Seeds samples, folds, edits and the solver.", between=(0, 2**32 - 1), early=True)

    representation: str = setting(META, "all", "What the meta-classifier sees of a decision.",
                                  words=["instances", "distribution", "statistics", "neighbours", "all"])
    scope: str = setting(META, "global", "One meta-classifier, or one per predicted class.", words=["global", "local"])
    target: float = setting(META, 0.0, "The accuracy to guarantee on accepted documents; 0 keeps what is likely right.",
                            between=(0, 0.999999))
    confidence: float = setting(META, 0.95, "The probability with which the target holds.", between=(0.5, 0.999999))
    # fmt: on

    given: frozenset[str] = frozenset()  # chosen by the user or a preset: no default rule and no tuning changes these
    stop_list: tuple[str, ...] = ()  # the words of a user's stop list, which travel with vector files and models
    layout: Layout = ()  # how the training input was read, so that `predict` reads its own alike
    formulas: tuple[tuple[str, str], ...] = ()  # a user's functions by name, as source; never stored or read back

    @property
    def virtual(self) -> bool:
        """Whether the SVM trains with virtual examples, which naming any of their settings asks for."""
        return bool(self.given & set(names_of(VIRTUAL))) and self.deletions + self.additions > 0

    def uses(self, name: str) -> bool:
        """Whether a setting bears on this recipe's results. Of the schemes only the blend has settings."""
        blend = "blend" * ("blend" in (self.scheme, self.select))
        return SETTINGS[name].only_for in ("", blend, self.learner, self.threshold, "auto" * self.auto)

    def with_options(self, options: Mapping[str, object]) -> "Recipe":
        """The recipe with a user's choices, checked, on top of any preset among them. None means not given."""
        if unknown := sorted(options.keys() - SETTINGS.keys()):
            raise SettingError(f"unknown setting {listed(unknown)}; the settings are {', '.join(SETTINGS)}")
        chosen = {name: SETTINGS[name].checked(name, value) for name, value in options.items() if value is not None}
        if chosen.get("preset", self.preset) != self.preset:
            chosen = PRESETS.get(chosen["preset"], {}) | chosen
        recipe = replace(self, **chosen, given=self.given | chosen.keys())
        if recipe.reduce and recipe.keep:
            raise SettingError("give --reduce or --keep, not both")
        if recipe.chars in (1, 2):
            raise SettingError("--chars takes 0, or a length from 3 to 8")
        if recipe.virtual and recipe.learner != "svm":
            raise SettingError(f"--learner {recipe.learner} cannot use virtual examples; only the SVM does")
        return recipe._with_files(chosen)

    def _with_files(self, chosen: Mapping[str, Any]) -> "Recipe":
        paths = {name: path for name, value in chosen.items() if (path := SETTINGS[name].path_in(value)) is not None}
        recipe = self
        if "stopwords" in paths:
            lines = read_text(paths.pop("stopwords")).replace(",", " ").replace(";", " ").split("\n")
            words = {word for line in lines for word in line.split("#")[0].split("|")[0].split()}
            recipe = replace(recipe, stop_list=tuple(sorted(words)))
        sources = {chosen[name]: read_text(path) for name, path in paths.items()}
        return replace(recipe, formulas=tuple(sorted((dict(self.formulas) | sources).items())))

    def with_defaults(self, **values: Any) -> "Recipe":
        """These values, for the settings that nobody has given."""
        return replace(self, **{name: value for name, value in values.items() if name not in self.given})

    def continued(self, options: Mapping[str, object], applied: Stage, source: str) -> "Recipe":
        """The recipe for a later stage of the pipe, whose options may not contradict what is already applied."""
        recipe = self.with_options(options)
        fixed = [name for name in names_up_to(applied) if name != "preset"]
        for name in fixed:
            if getattr(recipe, name) != getattr(self, name):
                raise SettingError(
                    f"{source} was made with {option_name(name)} {getattr(self, name)}, which cannot become "
                    f"{getattr(recipe, name)} now; give the option or preset to the stage that made it"
                )
        return recipe if self.auto else replace(recipe, given=recipe.given | (set(fixed) - set(names_of(INPUT))))

    def values(self, last: Stage = META) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names_up_to(last)}

    def to_json(self) -> dict[str, Any]:
        return self.values() | {"given": sorted(self.given), "stop_list": self.stop_list, "layout": self.layout}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Recipe":
        values = {name: SETTINGS[name].checked(name, stored[name]) for name in SETTINGS if name in stored}
        layout = tuple((option, value) for option, value in stored["layout"])
        return Recipe(**values, given=frozenset(stored["given"]), stop_list=tuple(stored["stop_list"]), layout=layout)

    def signature(self, last: Stage = LEARNING) -> str:
        """The settings behind a result, without those that have no bearing on it."""
        unused = [name for name in SETTINGS if not self.uses(name)] + ([] if self.virtual else names_of(VIRTUAL))
        return "|".join(f"{name}:{value}" for name, value in self.values(last).items() if name not in unused)


SETTINGS: dict[str, Setting] = {f.name: f.metadata["setting"] for f in fields(Recipe) if f.metadata}


def names_of(stage: Stage) -> list[str]:
    return [name for name, declared in SETTINGS.items() if declared.stage == stage]


def names_up_to(last: Stage) -> list[str]:
    return [name for name, declared in SETTINGS.items() if declared.stage <= last]
