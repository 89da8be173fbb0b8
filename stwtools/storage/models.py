"""Model files. The names here and the classes' field names are the format: renaming one needs a new version."""

from collections.abc import Iterator

from stwtools.base.files import InputFile, is_container
from stwtools.base.guard import PathLike
from stwtools.features.vectors import Weighting
from stwtools.learners.boosting import Booster
from stwtools.learners.ensemble import Background, Ensemble, SecondStage
from stwtools.learners.knn import Neighbours
from stwtools.learners.linear import Linear
from stwtools.learners.thresholds import Rule
from stwtools.storage.sections import Sections, container, value_sections
from stwtools.storage.vectors import FACTOR_CLASSES
from stwtools.training.meta.evidence import Witness
from stwtools.training.meta.judge import Head, Judge
from stwtools.training.meta.representations import Posteriors
from stwtools.training.model import Model

VERSION = 1
CLASSES: dict[str, type] = {
    **FACTOR_CLASSES,
    "model": Model,
    "weighting": Weighting,
    "linear": Linear,
    "neighbours": Neighbours,
    "ensemble": Ensemble,
    "second-stage": SecondStage,
    "background": Background,
    "booster": Booster,
    "rule": Rule,
    "judge": Judge,
    "head": Head,
    "posteriors": Posteriors,
    "witness": Witness,
}


def model_file(model: Model) -> Iterator[bytes]:
    return container("model", VERSION, value_sections("model", model, CLASSES))


def read_model(path: PathLike) -> Model:
    file = InputFile.open(path)
    sections = Sections(file.binary() if is_container(file.start()) else file.start(), file.name, "model", VERSION)
    with sections.understanding():
        model = sections.value("model", CLASSES)
        if not isinstance(model, Model) or len(model.rule.cuts) != len(model.categories):
            raise ValueError("its parts do not fit together")
    return model
