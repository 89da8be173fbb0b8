"""Snowball's stemmers change between releases, and a model must count new text as it counted the old."""

import zlib
from collections.abc import Iterable
from itertools import islice

import Stemmer

from stwtools.base.errors import DataError
from stwtools.data.features import StemSample

WORDS_SAMPLED = 10_000  # the first to appear, and so mostly the commonest. They take 5 ms to stem
LONGEST_SAMPLED = 100


def _checksum(language: str, words: list[str]) -> int:
    stems = Stemmer.Stemmer(language, 0).stemWords([word[:LONGEST_SAMPLED] for word in words])
    return zlib.crc32("\n".join(stems).encode())


def sample_stems(language: str, training_words: Iterable[str]) -> StemSample | None:
    """A record of how this installation stems the training words."""
    if language == "none":
        return None
    words = sorted(islice((word for word in training_words if len(word) <= LONGEST_SAMPLED), WORDS_SAMPLED))
    return StemSample(words, _checksum(language, words), Stemmer.version())


def check_stems(language: str, sample: StemSample | None, source: str) -> None:
    """Refuses a model whose words this installation would stem in another way."""
    if sample and language != "none" and _checksum(language, sample.words) != sample.checksum:
        raise DataError(
            f"{source}: the {language} stemmer has changed since this model was trained, so its decisions would be "
            f"wrong (PyStemmer was {sample.stemmer_version}, and is {Stemmer.version()}); train it again, or install "
            "that PyStemmer"
        )
