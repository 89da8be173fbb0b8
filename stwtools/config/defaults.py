"""The default rule: the settings that depend on the shape of the training part.

`scripts/check_defaults.py` cross-validates the rule against its neighbours.
"""

from collections.abc import Sequence
from statistics import fmean

from stwtools.config.recipe import Recipe
from stwtools.features.schemes import TERM_SCHEMES

SHORT_TEXT = 200  # characters, on average
# A short text has too few words to spare any: it gains from their parts, and loses by strong supervision.
FOR_SHORT_TEXTS = {"supervision": 0.06, "c": 1.0, "lead": 5, "chars": 4, "min_phrase_df": 2}
FOR_SINGLE_LABELS = {"supervision": 0.125, "name_boost": 1.5}
DEPENDS_ON_DATA = list(FOR_SHORT_TEXTS | FOR_SINGLE_LABELS)
AUTO_CHARS = 4


def for_texts(recipe: Recipe, texts: Sequence[str], single_label: bool) -> Recipe:
    if single_label:
        recipe = recipe.with_defaults(**FOR_SINGLE_LABELS)
    if fmean(map(len, texts)) < SHORT_TEXT:
        recipe = recipe.with_defaults(**FOR_SHORT_TEXTS)
    return _with_fitting_policy(recipe)


def for_features(recipe: Recipe) -> Recipe:
    """SVMlight vectors get the SVM that their own tools would run."""
    return _with_fitting_policy(recipe).with_defaults(c=1.0, class_weight="none", ngrams=1, lead=0, chars=0)


def _with_fitting_policy(recipe: Recipe) -> Recipe:
    """A factor that is the same for all categories is global, unless terms are selected."""
    same_for_all = recipe.scheme in TERM_SCHEMES and not (recipe.reduce or recipe.keep)
    return recipe.with_defaults(policy="global") if same_for_all else recipe


def described_default(name: str, by_data: str) -> str:
    """A setting's default, for help and the manual. `by_data` stands for one that the rule above sets."""
    if name == "policy":
        return f"local; global for the schemes {', '.join(TERM_SCHEMES)}, unless terms are selected"
    return by_data if name in DEPENDS_ON_DATA else str(getattr(Recipe, name))


def for_counting(recipe: Recipe) -> Recipe:
    """--auto counts every kind of term that it may try."""
    return recipe.with_defaults(chars=AUTO_CHARS) if recipe.auto else recipe


def plain_tfidf(numeric: bool) -> Recipe:
    """For the helpers of a base classifier, which should not share its blind spots."""
    weights = {"scheme": "none", "tf": "raw"} if numeric else {"scheme": "idf"}
    return Recipe(policy="global", ngrams=1, lead=0, chars=0).with_defaults(**weights)
