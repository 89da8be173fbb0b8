"""Texts to dense vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stwtools.base.arrays import Shorts
from stwtools.base.errors import DataError
from stwtools.base.parallel import lazy, parallel_map
from stwtools.data.dense import DenseSpace, EncoderRecord, as_dense
from stwtools.features.encoders.runtime import Encoded, Runtime
from stwtools.features.encoders.sources import first_line

OPENING_TOKENS = 2
TEXTS_PER_TASK = 16
CHARACTERS_PER_TOKEN = 100  # far more than a token has: it only spares the tokenizer a text that the model never sees


@dataclass(frozen=True, eq=False)
class Encoder:
    """A pretrained model, ready to run."""

    record: EncoderRecord
    runtime: Runtime
    token_limit: int

    @lazy
    def _empty(self) -> Encoded:
        with self.runtime.running():
            return self._run("")

    @lazy
    def space(self) -> DenseSpace:
        """What the columns of its vectors mean."""
        return DenseSpace(len(self._empty.pooled), self._empty.tokens.shape[1], self.record)

    def _run(self, text: str) -> Encoded:
        try:
            return self.runtime.encode(text)
        except Exception as error:  # the runtimes have no common class of errors
            raise DataError(f"the encoder {self.record.name} failed on '{text[:40]}': {first_line(error)}") from None

    def _vector(self, text: str) -> Shorts:
        pooled, tokens = self._run(text)
        if not np.isfinite(tokens).all():
            raise DataError(f"the encoder {self.record.name} gives values that are not finite for '{text[:40]}'")
        # An empty text has only the prompt and the marks around it, of which the last closes the text.
        first = min(len(self._empty.tokens), len(tokens)) - 1
        return np.concatenate([as_dense(pooled), as_dense(tokens[first : first + OPENING_TOKENS].mean(axis=0))])

    def _cleaned(self, text: str) -> str:
        """Line breaks and runs of spaces differ between the formats of one text, so they count as one space."""
        seen = " ".join(text.split())[: CHARACTERS_PER_TOKEN * self.token_limit]
        return seen.encode(errors="replace").decode()

    def encode(self, texts: Sequence[str]) -> Shorts:
        """Texts x the columns of `space`. Each row depends on its own text alone."""
        places: dict[str, int] = {}
        rows = [places.setdefault(self._cleaned(text), len(places)) for text in texts]
        distinct, vectors = list(places), np.empty((len(places), self.space.columns), np.int16)

        def fill(first: int) -> None:
            for row, text in enumerate(distinct[first : first + TEXTS_PER_TASK], first):
                vectors[row] = self._vector(text)

        with self.runtime.running():
            parallel_map(fill, range(0, len(distinct), TEXTS_PER_TASK), "encoding")
        return vectors[rows]
