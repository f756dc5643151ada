"""Apply a model to every patient of a feature table, for the Cohort tab."""

from pathlib import Path

from brainrad.charts.chart import Table
from brainrad.core.notices import SYNTHETIC
from brainrad.core.options import ColumnOptions
from brainrad.models.model import Model
from brainrad.tables.save import save_rows


def predict_to_file(model: Model, table: Path, columns: ColumnOptions, out: Path) -> Table:
    """Save one row per patient with the probabilities in full, and return those rows as they are to be shown."""
    from brainrad.tables.predict import predict_table  # These need the training packages.
    from brainrad.tables.read import read_table

    features = read_table(table, **columns.given())
    predictions = predict_table(model, features)
    synthetic = any(one.synthetic for one in predictions)
    saved: list[tuple[object, ...]] = []
    shown = []
    for one in predictions:
        shares = [one.probabilities[label] if one.probabilities else None for label in model.classes]
        percents = [one.percent_of(label) if one.probabilities else "" for label in model.classes]
        warnings = " ".join([SYNTHETIC, *one.warnings] if synthetic else one.warnings)
        saved.append((one.patient, one.call, *shares, one.verdict, warnings))
        shown.append((str(one.patient), one.call or "None", *percents, one.verdict, " ".join(one.warnings)))
    gaps = ("",) * len(model.classes)
    for patient, reason in features.left_out.items():
        saved.append((patient, None, *gaps, "Not measured.", reason))
        shown.append((patient, "None", *gaps, "Not measured.", reason))
    save_rows([("patient", "call", *(f"p_{label}" for label in model.classes), "verdict", "warnings"), *saved], out)
    return Table(
        key="predictions",
        title="Predictions",
        columns=("Patient", "Call", *model.classes, "Verdict", "Warnings"),
        rows=tuple(shown),
        names_patients=True,
        synthetic=synthetic,
    )
