"""A sweep encodes each text once for each encoder, before its cells run."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from stwtools.config.recipe import Recipe
from stwtools.data.dense import DenseSpace
from stwtools.data.documents import categories_of
from stwtools.workflows.corpus import Corpus
from stwtools.workflows.dense import EncodedTexts, TextEncoder, check_dense_sources, encoder_for, name_texts
from stwtools.workflows.sampling import sampled
from stwtools.workflows.sweep.cells import Job
from stwtools.workflows.sweep.grid import Data


class Encoders:
    """Those that a grid names, each opened once."""

    def __init__(self) -> None:
        self.by_name: dict[str, TextEncoder] = {}

    def prepare(self, corpus: Corpus, recipe: Recipe) -> DenseSpace | None:
        """The space of a cell's encoder, if any. What would fail in `encode` fails here, for this cell alone."""
        check_dense_sources(corpus, recipe)
        if recipe.views == "terms" or not (encoder := self.by_name.get(recipe.encoder) or encoder_for(recipe)):
            return None
        sampled(corpus, recipe)  # refuses a --sample that is too large
        self.by_name[recipe.encoder] = encoder
        return encoder.space

    def encode(self, jobs: Sequence[Job], corpora: Mapping[Data, Corpus]) -> dict[str, EncodedTexts]:
        """For each encoder, all the texts and names that these jobs will ask it for."""
        texts: dict[str, dict[str, None]] = defaultdict(dict)
        for job in {job.counting: job for job in jobs}.values():
            if job.recipe.views != "terms" and job.recipe.encoder in self.by_name:
                corpus = corpora[job.cell.data]
                names = name_texts(categories_of(corpus.train))
                documents = sampled(corpus, job.recipe) + corpus.test
                texts[job.recipe.encoder] |= dict.fromkeys([*names, *(document.text for document in documents)])
        return {name: EncodedTexts.of(self.by_name[name], own) for name, own in texts.items()}
