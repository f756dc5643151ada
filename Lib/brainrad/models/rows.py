"""One patient's values as a model's inputs. Nothing that the model needs is made up without a word."""

from collections.abc import Collection, Mapping

import numpy as np

from brainrad.core.arrays import Floats
from brainrad.core.case import Value
from brainrad.core.errors import ModelError
from brainrad.core.text import listed
from brainrad.models.inputs import SITE, Input
from brainrad.models.model import Model
from brainrad.models.steps import Impute

# The share of its imaging features that a model may fill in, as it did for the gaps in its training table.
_MAX_FILLED = 0.25


def encode_row(model: Model, values: Mapping[str, Value]) -> Floats:
    """A number for each input, NaN where it is missing. Only an input that the model uses can be refused."""
    used = {column.name for column in model.used} - {SITE}
    row = np.full(len(model.pipeline.inputs), np.nan)
    for i, column in enumerate(model.pipeline.inputs):
        try:
            row[i] = column.code(values.get(column.name))
        except ModelError:
            if column.name in used:
                raise
    return row


def completed(model: Model, row: Floats) -> Floats:
    """`row` with a harmless value for each input that cannot change the probabilities."""
    if model.reference is None:
        return row
    keep = [*model.reference.used, *(i for i, column in enumerate(model.pipeline.inputs) if column.name == SITE)]
    full = model.reference.typical([0])
    full[keep] = row[keep]
    return full


def row_probabilities(model: Model, row: Floats) -> Floats:
    """The probabilities for an encoded row, whether or not it is in range."""
    x = completed(model, row)[None]
    with np.errstate(all="ignore"):
        probabilities = model.pipeline.probabilities(x)[0]
        # A tree would send NaN down one side and give an answer.
        if not (np.isfinite(probabilities).all() and np.isfinite(model.pipeline.transform(x)).all()):
            raise ModelError("The model cannot take these values: one is too large, or must be positive and is not.")
    return probabilities


def require_inputs(model: Model, *, sequences: Collection[str | None], clinical: Collection[str]) -> None:
    """Refuse unless the sequences and clinical values that the model uses are among those given."""
    lacking = [sequence for sequence in model.needed_sequences if sequence not in sequences]
    lacking += [_described(c) for c in model.needed_clinical if c.name not in clinical and c.name != SITE]
    if lacking:
        raise ModelError(f"This model needs {listed(lacking)}, which {'is' if len(lacking) == 1 else 'are'} missing.")


def check_gaps(model: Model, row: Floats) -> tuple[str, ...]:
    """Warnings for the gaps in `row` that the model can bear. It refuses the others."""
    inputs = model.pipeline.inputs
    given = [column for column, value in zip(inputs, row, strict=True) if not np.isnan(value)]
    names = {column.name for column in given}
    require_inputs(model, sequences={column.sequence for column in given}, clinical=names)
    imaging = [column.name for column in model.used if not column.clinical and column.name != SITE]
    gaps = [name for name in imaging if name not in names]
    fills = any(isinstance(step, Impute) for step in model.pipeline.steps)
    if len(gaps) > fills * _MAX_FILLED * len(imaging):
        raise ModelError(f"This model needs a value for {listed(gaps)}.")
    warnings = [f"There is no value for {listed(gaps)}. A typical training value stands in."] if gaps else []
    for column in inputs:
        if column.name == SITE and SITE not in names:
            warnings.append(
                f"The model corrects for the sites {listed(column.levels)}. This patient's site is not given as one"
                " of them, so the features are uncorrected and the validation may not hold."
            )
    return tuple(warnings)


def _described(column: Input) -> str:
    return f"{column.name} ({' or '.join(column.levels)})" if column.levels else column.name
