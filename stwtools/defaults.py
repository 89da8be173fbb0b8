"""The default rule: the settings that depend on the shape of the training part."""

from collections.abc import Sequence

from stwtools.recipe import Recipe
from stwtools.weighting.schemes import TERM_SCHEMES

DEPENDS_ON_DATA = ["supervision", "c", "lead", "chars"]


def for_texts(recipe: Recipe, texts: Sequence[str], single_label: bool) -> Recipe:
    return with_fitting_policy(recipe)


def with_fitting_policy(recipe: Recipe) -> Recipe:
    """A factor that is the same for all categories needs no local policy, unless terms are selected."""
    same_for_all = recipe.scheme in TERM_SCHEMES and not (recipe.reduce or recipe.keep)
    return recipe.with_defaults(policy="global") if same_for_all else recipe


def for_features(recipe: Recipe) -> Recipe:
    """SVMlight vectors get the SVM that their own tools would run."""
    return with_fitting_policy(recipe).with_defaults(c=1.0, class_weight="none")
