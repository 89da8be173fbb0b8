from typing import Any

import click

from stwtools.base.errors import notes
from stwtools.cli.common import GroupedCommand
from stwtools.cli.stages import load_input, stage_options
from stwtools.cli.weight import check_export, export_options, write_vectors
from stwtools.config.recipe import Recipe
from stwtools.config.settings import Stage
from stwtools.features.vectors import Weighting
from stwtools.learners.svm import find_supports, make_virtual

SVM_SETTINGS = ["c", "loss", "class_weight", "bias", "tolerance", "max_passes"]


@click.command("augment-vsv", cls=GroupedCommand)
@export_options
@stage_options(Stage.VIRTUAL, also=SVM_SETTINGS)
def command(form: str, per_category: bool, output: str, **options: Any) -> None:
    """Train an SVM per category, and add edited copies of its support vectors to the vector file.

    \b
    Example:
      stwtools extract reuters21578 --split modapte10 | stwtools weight --preset sassano --sample 600 \\
        | stwtools augment-vsv --deletions 2 --additions 2 | stwtools train | stwtools prf
    """
    check_export(form, per_category, output)
    if options["rate"] is None:  # naming any of this stage's settings is what switches it on
        options["rate"] = Recipe.rate
    split = load_input(options, [output] * (form == "vectors"))
    recipe, train = split.recipe, split.train
    weighting = Weighting.fit(recipe, train)
    virtual = train.stored_virtual
    if virtual is None:
        supports = find_supports(recipe, train, weighting.vectors(train.counts))
        virtual = make_virtual(recipe, train, supports)
        made, found = sum(len(edits.sources) for edits in virtual), sum(len(support.rows) for support in supports)
        notes.info(f"{made} virtual examples from {found} support vectors in {len(supports)} categories")
    else:
        notes.warning("the vector file has its virtual examples already; none is added")
    write_vectors(split, weighting, virtual, form, per_category, output)
