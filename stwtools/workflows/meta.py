"""A run of `meta`, for the command and the sweep."""

from dataclasses import replace
from typing import NamedTuple

from stwtools.config.reading import Reading
from stwtools.config.recipe import Recipe
from stwtools.formats.results import read_results
from stwtools.formats.scores import read_scores
from stwtools.training.meta.fitting import fit_meta
from stwtools.training.meta.outside import judge_results
from stwtools.training.meta.verdicts import Verdicts, judge_documents
from stwtools.training.model import Model
from stwtools.training.split import Split


class MetaTraining(NamedTuple):
    """The verdicts are `estimated` if they are those of the training set, out of fold."""

    model: Model
    verdicts: Verdicts
    estimated: bool


def train_meta(split: Split, folds: int | None = None) -> MetaTraining:
    """Judges the test set. With `folds`, or without a test set, it judges the training set out of fold."""
    recipe = replace(split.recipe, inner_folds=folds) if folds else split.recipe
    model, estimates = fit_meta(recipe, split.train, split.precomputed)
    estimated = bool(folds) or not len(split.test)
    verdicts = estimates() if estimated else judge_documents(model, split.test)
    return MetaTraining(replace(model, layout=split.layout), verdicts, estimated)


def judge_outside(
    recipe: Recipe, result_paths: tuple[str, str], table_paths: tuple[str, str] | None, reading: Reading
) -> Verdicts:
    """Judges another classifier. Each pair of paths has the calibration file first, and then the test file."""
    calibration, test = (
        read_results(path, reading.sep, reading.encoding, scores=True, label_spelling=reading.label_spelling)
        for path in result_paths
    )
    tables = None
    if table_paths:
        tables = read_scores(table_paths[0], reading.encoding), read_scores(table_paths[1], reading.encoding)
    return judge_results(recipe, calibration, test, tables)
