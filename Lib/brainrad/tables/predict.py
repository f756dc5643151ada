"""Apply a model to each row of a feature table."""

from dataclasses import asdict, replace

from brainrad.core.case import Value
from brainrad.core.errors import BrainradError, ModelError, TableError
from brainrad.core.files import PathLike
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.studies.patient import predict_values
from brainrad.studies.shipped import load_model
from brainrad.tables.read import Source, read_table
from brainrad.tables.table import FeatureTable

# Means and their ratio have no settings.
_MEANS = ("_Tumor", "_Parenchyma", "_Ratio")


def predict_table(model: Model | PathLike, table: Source) -> list[Prediction]:
    """A prediction for each row, in order. A row that cannot be scored says why, and the rest go on."""
    model = model if isinstance(model, Model) else load_model(model)
    table = read_table(table)
    if table.frame.empty:
        raise TableError("The table has no patients.")
    warnings = check_table(model, table)
    predictions, failures = [], []
    for patient, values in zip(table.frame["patient"], table_rows(model, table), strict=True):
        try:
            prediction = predict_values(model, values, synthetic=table.synthetic)
        except BrainradError as error:
            failures.append(f"{patient}: {error}")
            verdict = f"Not scored. {error}"
            synthetic = table.synthetic or model.synthetic
            prediction = Prediction(
                model=model,
                probabilities=None,
                features=values,
                verdict=verdict,
                warnings=(verdict,),
                synthetic=synthetic,
            )
        said = (*prediction.warnings, *warnings)
        predictions.append(replace(prediction, patient=patient, warnings=said, notes=table.notes))
    if len(failures) == len(predictions):
        raise ModelError(f"No patient of the table can be scored. {failures[0]}")
    return predictions


def table_rows(model: Model, table: FeatureTable) -> list[dict[str, Value]]:
    """Each row's values for the model's inputs, with None where one is missing."""
    columns = _columns(model, table)
    frame = table.frame[list(columns.values())].astype(object)
    return [dict(zip(columns, row, strict=True)) for row in frame.where(frame.notna(), None).to_numpy().tolist()]


def check_table(model: Model, table: FeatureTable) -> tuple[str, ...]:
    """Refuse a table that lacks the model's columns or was measured otherwise; warn of what cannot be checked."""
    columns = _columns(model, table)
    lacking = [column.name for column in model.used if column.name not in columns]
    if lacking and not model.shipped:
        raise ModelError(f"The table has no column for {listed(lacking)}, which this model needs.")
    ours, theirs = model.recipe, table.recipe
    if ours is None or theirs is None:
        unknown = "this table's" if theirs is None else "the model's training"
        return (f"It is not recorded how {unknown} features were measured. The model holds only if both were alike.",)
    if any(c.sequence and not c.name.endswith(_MEANS) for c in model.used):
        _check_settings(ours, theirs)
    if ours.tumor_includes != theirs.tumor_includes:
        return (f"The tumor region is {theirs.tumor_includes} in the table. The model expects {ours.tumor_includes}.",)
    return ()


def _check_settings(ours: Recipe, theirs: Recipe) -> None:
    again = "Extract the cohort again with the model's settings."
    if ours.params != theirs.params:
        raise ModelError(f"The table and the model were not made with the same PyRadiomics parameter file. {again}")
    for wanted, found in ((ours.radiomics, theirs.radiomics), (ours.directional, theirs.directional)):
        if wanted and found and wanted != found:
            pairs = [(name, value, getattr(found, name)) for name, value in asdict(wanted).items()]
            changes = [f"{name.replace('_', ' ')} {b} in place of {a}" for name, a, b in pairs if a != b]
            raise ModelError(f"The table was measured otherwise than the model's: {listed(changes)}. {again}")


def _columns(model: Model, table: FeatureTable) -> dict[str, str]:
    """The table's column for each input, in whatever letter case."""
    folded = {name.casefold(): name for name in table.frame}
    found = {c.name: c.name if c.name in table.frame else folded.get(c.name.casefold()) for c in model.pipeline.inputs}
    return {name: column for name, column in found.items() if column}
