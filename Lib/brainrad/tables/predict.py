"""Apply a model to each row of a feature table."""

from collections.abc import Collection
from dataclasses import asdict, replace

from brainrad.core.errors import BrainradError, ModelError, TableError
from brainrad.core.feature_names import CONTRASTS, RATIOS, split_feature_name
from brainrad.core.files import PathLike
from brainrad.core.recipe import Recipe
from brainrad.core.text import listed
from brainrad.models.inputs import SITE
from brainrad.models.model import Model
from brainrad.models.prediction import Prediction
from brainrad.models.prior import Prior, with_prior
from brainrad.models.scope import facts_in
from brainrad.models.wording import prior_note
from brainrad.studies.patient import predict_values
from brainrad.studies.shipped import load_model
from brainrad.tables.columns import SOURCE_TABLE
from brainrad.tables.read import Source, read_table
from brainrad.tables.segments import check_segments
from brainrad.tables.table import FeatureTable
from brainrad.tables.versions import in_version_of


def predict_table(
    model: Model | PathLike, table: Source, *, prior: Prior | None = None, accept: Collection[str] = ()
) -> list[Prediction]:
    """Predict each patient's first reading, in order. A row that cannot be scored says why, and the rest go on."""
    model = with_prior(load_model(model), prior)
    table = in_version_of(read_table(table), model.recipe)
    if table.frame.empty:
        raise TableError("The table has no patients.")
    warnings = check_table(model, table)
    notes = tuple(filter(None, [prior_note(model), *table.notes]))
    predictions, failures = [], []
    frame = table.first_readings()
    if table.roles.reserved.get(SITE) == SOURCE_TABLE:  # This "table 1" is not the one that the model knows.
        frame = frame.drop(columns=SITE)
    for patient, values, diagnostics in zip(frame["patient"], model.rows_of(frame), facts_in(frame), strict=True):
        try:
            prediction = predict_values(
                model, values, diagnostics=diagnostics, accept=accept, synthetic=table.synthetic
            )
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
        predictions.append(replace(prediction, patient=patient, warnings=said, notes=notes))
    if len(failures) == len(predictions):
        raise ModelError(f"No patient of the table can be scored. {failures[0]}")
    return predictions


def check_table(model: Model, table: FeatureTable) -> tuple[str, ...]:
    """Refuse a table that lacks the model's columns or was measured otherwise; warn of what cannot be checked."""
    table.roles.require(one.name for one in model.needed)
    model.columns_in(table.frame)
    return (*_check_recipe(model, table), *check_segments(model.settings, table.frame))


def _check_recipe(model: Model, table: FeatureTable) -> tuple[str, ...]:
    ours, theirs = model.recipe, table.recipe
    if ours is None or theirs is None:
        unknown = "this table's" if theirs is None else "the model's training"
        return (f"It is not recorded how {unknown} features were measured. The model holds only if both were alike.",)
    if ours.directional and theirs.directional and ours.version != theirs.version:
        raise ModelError(
            f"The table was measured with version {theirs.version} of the recipe, and the model needs version"
            f" {ours.version}. Apply the model to the images, or train it again on tables like this one."
        )
    # Ratios and contrasts are measured on the scan's own voxels, whatever the settings.
    if any(c.sequence and split_feature_name(c.name).family not in (RATIOS, CONTRASTS) for c in model.used):
        _check_settings(ours, theirs)
    if ours.tumor_includes != theirs.tumor_includes:
        return (f"The tumor region is {theirs.tumor_includes} in the table. The model expects {ours.tumor_includes}.",)
    return ()


def _check_settings(ours: Recipe, theirs: Recipe) -> None:
    again = "Extract the cohort again with the model's settings."
    # Files that differ only in their comments or layout are the same.
    if ours.params != theirs.params and not (ours.parameters and ours.parameters == theirs.parameters):
        raise ModelError(f"The table and the model were not made with the same PyRadiomics parameter file. {again}")
    for wanted, found in ((ours.radiomics, theirs.radiomics), (ours.directional, theirs.directional)):
        if wanted and found and wanted != found:
            pairs = [(name, value, getattr(found, name)) for name, value in asdict(wanted).items()]
            changes = [f"{name.replace('_', ' ')} {b} in place of {a}" for name, a, b in pairs if a != b]
            raise ModelError(f"The table was measured otherwise than the model's: {listed(changes)}. {again}")
