"""Models by name or by path."""

from collections.abc import Collection
from functools import cache
from pathlib import Path

from brainrad.core.case import EDEMA, ENHANCING
from brainrad.core.errors import ModelError
from brainrad.core.files import PathLike
from brainrad.core.recipe import Recipe
from brainrad.models.file import read_model
from brainrad.models.migrations import SHIPPED
from brainrad.models.model import Model
from brainrad.studies.catalog import STUDIES
from brainrad.studies.study import Study

_FILES = {"posterior-fossa": "posterior-fossa-1.brainrad", "gbm-vs-met": "gbm-vs-met-1.brainrad"}


def load_model(model: Model | PathLike) -> Model:
    """Open a `.brainrad` file, or the model that ships for the study of that name. A Model comes back as it is."""
    if isinstance(model, Model):
        return model
    if model in _FILES:
        return _shipped(model)
    if model in STUDIES and not Path(model).is_file():
        raise ModelError(f"No model ships for {model}. Train one on your cohort, and give its model.brainrad.")
    return read_model(model)


def with_named_regions(study: Study, recipe: Recipe, regions: Collection[str]) -> Recipe:
    """Add a user's regions, and the enhancing one where it can be found and the study's shipped model needs it."""
    can_find = EDEMA in regions and "T1CE" in recipe.sequences
    if can_find and study.ships_model and ENHANCING in _shipped(study.name).needed_regions:
        regions = [*regions, ENHANCING]
    return recipe.with_regions(regions)


@cache
def _shipped(study: str) -> Model:
    return read_model(SHIPPED / _FILES[study])
