"""--sample and --shots: training on a part of the training documents."""

from collections import Counter

from stwtools.base.errors import DataError
from stwtools.base.randomness import random_stream
from stwtools.config.recipe import Recipe
from stwtools.data.documents import Document
from stwtools.workflows.corpus import Corpus


def _first_of_each_category(documents: list[Document], order: list[int], shots: int) -> list[int]:
    """A document that is drawn for one category keeps its others, so those may end up with more."""
    seen: Counter[str] = Counter()
    rows = []
    for row in order:
        labels = documents[row].labels or ()
        if any(seen[label] < shots for label in labels):
            rows.append(row)
        seen.update(labels)
    return rows


def sampled(corpus: Corpus, recipe: Recipe) -> list[Document]:
    """The training documents that a recipe uses. With one seed, each sample contains the smaller ones."""
    if recipe.sample > len(corpus.train):
        raise DataError(f"{corpus.train_name} has {len(corpus.train)} training documents; give a smaller --sample")
    if not recipe.sample and not recipe.shots:
        return corpus.train
    order = random_stream(recipe.seed, "sample").permutation(len(corpus.train)).tolist()
    rows = _first_of_each_category(corpus.train, order, recipe.shots) if recipe.shots else order[: recipe.sample]
    return [corpus.train[row] for row in sorted(rows)]
