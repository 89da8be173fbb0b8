"""The stages before learning: from inputs and options to counted parts and the recipe that goes with them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from stwtools.base.errors import DataError, SettingError, listed, notes
from stwtools.base.files import InputFile, is_container
from stwtools.base.randomness import random_stream
from stwtools.config import defaults
from stwtools.config.reading import Reading
from stwtools.config.recipe import Recipe
from stwtools.config.settings import option_name
from stwtools.data.collection import Collection, Split
from stwtools.data.copies import first_copies
from stwtools.data.documents import Document
from stwtools.features.counting import count_known_terms, learn_terms
from stwtools.formats.sources import open_source
from stwtools.formats.svmlight import feature_values
from stwtools.formats.trees import is_tree
from stwtools.native.sparse import Sparse
from stwtools.native.strings import Strings
from stwtools.storage.vectors import read_vectors
from stwtools.workflows.corpus import Corpus, read_corpus, refuse_second_test_part
from stwtools.workflows.holdout import held_out_rows

Options = Mapping[str, object]
MOST_CATEGORIES = 50_000


def count_texts(texts: Sequence[str], recipe: Recipe, terms: Strings) -> Sparse:
    return count_known_terms(defaults.for_counting(recipe), texts, terms)


def counts_of(documents: Sequence[Document], source: str, recipe: Recipe, terms: Strings, numeric: bool) -> Sparse:
    if numeric:
        return feature_values(documents, source, terms)[1]
    return count_texts([document.text for document in documents], recipe, terms)


def _is_single_label(answers: Sequence[tuple[str, ...] | None], recipe: Recipe, source: str) -> bool:
    others = sum(len(answer or ()) != 1 for answer in answers)
    if others and recipe.labels == "single":
        raise DataError(f"{source}: {others} training documents do not have exactly one category; drop --labels single")
    return not others and recipe.labels != "multi"


def _sampled(corpus: Corpus, recipe: Recipe) -> list[Document]:
    """With one seed, each sample contains the smaller ones."""
    if recipe.sample > len(corpus.train):
        raise DataError(f"{corpus.train_name} has {len(corpus.train)} training documents; give a smaller --sample")
    if not recipe.sample:
        return corpus.train
    rows = random_stream(recipe.seed, "sample").permutation(len(corpus.train))[: recipe.sample]
    return [corpus.train[row] for row in np.sort(rows).tolist()]


def recipe_for(corpus: Corpus, options: Options) -> Recipe:
    if corpus.numeric:
        # Another tool's values stay as they are, whatever the preset, unless an option itself says otherwise.
        preset = Recipe().with_options({"preset": options.get("preset")})
        as_they_are = preset.with_options({"scheme": "none", "tf": "raw", "norm": "none"})
        return defaults.for_features(as_they_are.with_options(options))
    recipe = Recipe(layout=corpus.layout).with_options(options)
    single_label = _is_single_label([document.labels for document in corpus.train], recipe, corpus.train_name)
    return defaults.for_texts(recipe, [document.text for document in corpus.train], single_label)


def count_corpus(corpus: Corpus, recipe: Recipe) -> Split:
    categories = sorted({name for document in corpus.train for name in document.labels or ()})
    if len(categories) > MOST_CATEGORIES:
        raise DataError(f"{corpus.train_name}: over the limit of {MOST_CATEGORIES:,} categories; check --label-column")
    single_label = _is_single_label([document.labels for document in corpus.train], recipe, corpus.train_name)
    train = _sampled(corpus, recipe)
    if corpus.numeric:
        terms, counts = feature_values(train, corpus.train_name)
    else:
        terms, counts = learn_terms(defaults.for_counting(recipe), [document.text for document in train])
    if not len(terms):
        raise DataError(f"{corpus.train_name}: no term is left in the training part; check --text-column and --min-df")

    def collection(documents: list[Document], counted: Sparse) -> Collection:
        ids, answers = [document.id for document in documents], [document.labels or () for document in documents]
        return Collection(ids, answers, counted, terms, categories, single_label, corpus.numeric)

    test_counts = counts_of(corpus.test, corpus.test_name, recipe, terms, corpus.numeric)
    copies = None if corpus.test else first_copies([document.text for document in train], corpus.numeric)
    return Split(recipe, collection(train, counts), collection(corpus.test, test_counts), copies)


def _held_out(split: Split, share: float, rows: str | None) -> Split:
    refuse_second_test_part(len(split.test))
    if split.recipe.sample:
        raise SettingError("the vector file holds a --sample only; give --holdout to the stage that drew it")
    copies = split.first_copies or split.train.twins.tolist()
    held_out = np.array(held_out_rows(share, rows, split.train.answers, copies))
    train, test = split.train.subset(np.flatnonzero(~held_out)), split.train.subset(np.flatnonzero(held_out))
    categories = sorted(set().union(*train.answers))
    single_label = _is_single_label(train.answers, split.recipe, "the vector file")
    train, test = (replace(part, categories=categories, single_label=single_label) for part in (train, test))
    return Split(split.recipe, train, test)


def _continued(data: bytes, source: str, options: Options, holdout: float | None, rows: str | None) -> Split:
    stored, applied = read_vectors(data, source)
    split = replace(stored, recipe=stored.recipe.continued(options, applied, source))
    if stored.recipe.auto:  # the weighting is still to be chosen
        split = replace(split, train=split.train.afresh())
    elif split.recipe.auto:
        notes.info("the terms and weights are fixed already; to have them chosen too, give --auto to 'weight'")
    return _held_out(split, holdout, rows) if holdout else split


def _load(inputs: Sequence[str], reading: Reading, options: Options, holdout: float | None) -> Split:
    first = None
    if not is_tree(inputs[0]):
        file = InputFile.open(inputs[0])
        if is_container(file.start()):
            if len(inputs) > 1 or reading != Reading(holdout_rows=reading.holdout_rows):
                raise SettingError(f"{file.name} is a vector file, which takes no second input and no input options")
            return _continued(file.binary(), file.name, options, holdout, reading.holdout_rows)
        first = open_source(inputs[0], reading, file)
    corpus = read_corpus(inputs, reading, holdout, first)
    return count_corpus(corpus, recipe_for(corpus, options))


def load(inputs: Sequence[str], reading: Reading, options: Options, holdout: float | None = None) -> Split:
    """From a vector file, or from documents by running the earlier stages in memory."""
    Recipe().with_options(options)  # a wrong call fails before any input is read
    split = _load(inputs, reading, options, holdout)
    if idle := [option_name(name) for name, value in options.items() if value and not split.recipe.uses(name)]:
        notes.warning(f"this recipe makes no use of {listed(idle)}; --help says what each is for")
    return split


def note_settled_categories(train: Collection, test: Collection) -> None:
    sizes = dict(zip(train.categories, train.members.lengths.tolist(), strict=True))
    if never := sorted(name for name in set(sizes).union(*set(test.answers)) if not sizes.get(name)):
        notes.warning(f"never assigned, as no training document has them: {listed(never)}")
    if always := [name for name, size in sizes.items() if size == len(train)]:
        notes.warning(f"always assigned, as every training document has them: {listed(always)}")
