"""Adds dense vectors to counted documents: an encoder's, or those that came with the documents."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from stwtools.base.arrays import Shorts
from stwtools.base.errors import DataError, SettingError
from stwtools.config.recipe import Recipe
from stwtools.data.collection import Collection
from stwtools.data.dense import DenseSpace
from stwtools.data.documents import Document
from stwtools.data.features import Features
from stwtools.training.split import Split
from stwtools.workflows.corpus import Corpus


class TextEncoder(Protocol):
    """An encoder, or what one has made before."""

    @property
    def space(self) -> DenseSpace:
        """What the columns of its vectors mean."""

    def encode(self, texts: Sequence[str]) -> Shorts:
        """Texts x columns."""


@dataclass(frozen=True, eq=False)
class EncodedTexts:
    """Stands in for an encoder in a sweep, whose cells and workers then need none."""

    space: DenseSpace
    rows: dict[str, int]
    vectors: Shorts

    @staticmethod
    def of(encoder: TextEncoder, texts: Iterable[str]) -> "EncodedTexts":
        """Encodes each of the texts once."""
        rows = {text: row for row, text in enumerate(dict.fromkeys(texts))}
        return EncodedTexts(encoder.space, rows, encoder.encode(list(rows)))

    def encode(self, texts: Sequence[str]) -> Shorts:
        """Looks them up."""
        return self.vectors[[self.rows[text] for text in texts]]


def has_embeddings(corpus: Corpus) -> bool:
    """Whether the documents came with vectors."""
    return corpus.train[0].vector is not None


def check_dense_sources(corpus: Corpus, recipe: Recipe) -> None:
    """Refuses an encoder that cannot be used, before it is downloaded."""
    if recipe.encoder != "none" and has_embeddings(corpus):
        raise SettingError("give --encoder or --embeddings, not both")
    if recipe.encoder != "none" and corpus.numeric:
        raise SettingError(f"{corpus.train_name} holds SVMlight vectors, and --encoder needs texts")
    check_views(recipe, recipe.encoder != "none" or has_embeddings(corpus))


def check_views(recipe: Recipe, has_dense: bool) -> None:
    """Refuses to learn from vectors that are not there."""
    if recipe.views != "terms" and not has_dense:
        raise SettingError(f"--views {recipe.views} needs dense vectors; give --encoder or --embeddings")


def encoder_for(recipe: Recipe) -> TextEncoder | None:
    """The encoder that a recipe names, if it makes use of one."""
    if recipe.encoder == "none" or recipe.views == "terms":
        return None
    from stwtools.features.encoders.loading import open_encoder

    return open_encoder(recipe.encoder)


def recorded_encoder(space: DenseSpace | None, name: str | None = None) -> TextEncoder | None:
    """The encoder that a model learned with, if any. `name` is the user's word on where it is."""
    if space is None or space.encoder is None:
        if name is not None:
            raise SettingError("the model learned without an encoder; leave --encoder out")
        return None
    from stwtools.features.encoders.loading import open_recorded

    return open_recorded(space.encoder, name)


def name_texts(categories: Iterable[str]) -> list[str]:
    """Names such as card_arrival or CardArrival, as words. A name without a letter says nothing, and becomes empty."""
    spaced = (re.sub(r"(?<=[a-z])(?=[A-Z])|[_:/.|-]", " ", name) for name in categories)
    return [text if any(map(str.isalpha, text)) else "" for text in spaced]


def dense_vectors(documents: Sequence[Document], source: str, space: DenseSpace, encoder: TextEncoder | None) -> Shorts:
    """Documents x the columns of the space."""
    if encoder:
        return encoder.encode([document.text for document in documents])
    vectors = np.empty((len(documents), space.width), np.int16)
    for row, document in enumerate(documents):
        assert document.vector is not None
        if len(document.vector) != space.width:
            raise DataError(
                f"the embeddings of {source} have {len(document.vector)} columns, and those of the first training "
                f"documents {space.width}; make them all with the same model"
            )
        vectors[row] = document.vector
    return vectors


def with_dense(split: Split, corpus: Corpus, encoder: TextEncoder | None) -> Split:
    """`corpus` has the very documents that were counted."""
    own_vector = corpus.train[0].vector
    space = encoder.space if encoder else DenseSpace(0 if own_vector is None else len(own_vector))
    vocabulary = replace(split.train.vocabulary, dense=space)

    def joined(part: Collection, documents: list[Document], source: str) -> Collection:
        dense = dense_vectors(documents, source, space, encoder)
        return replace(part, features=Features(vocabulary, part.counts, dense))

    train, test = (
        joined(split.train, corpus.train, corpus.train_name),
        joined(split.test, corpus.test, corpus.test_name),
    )
    if encoder:
        names = name_texts(train.categories)
        name_vectors = encoder.encode(names)
        name_vectors[[not name for name in names]] = 0
        train = replace(train, name_vectors=name_vectors)
    return replace(split, train=train, test=test)


def without_dense(split: Split) -> Split:
    """For --views terms on a vector file. Its model then needs no encoder."""
    vocabulary = replace(split.train.vocabulary, dense=None)
    train, test = (
        replace(part, features=Features(vocabulary, part.counts), name_vectors=None)
        for part in (split.train, split.test)
    )
    return replace(split, train=train, test=test)
