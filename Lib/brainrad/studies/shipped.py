"""Models by name or by path."""

from functools import cache
from pathlib import Path

from brainrad.core.errors import ModelError
from brainrad.core.files import PathLike
from brainrad.models.file import read_model
from brainrad.models.migrations import SHIPPED
from brainrad.models.model import Model
from brainrad.studies.catalog import STUDIES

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


@cache
def _shipped(study: str) -> Model:
    return read_model(SHIPPED / _FILES[study])
